"""Baselines: frozen models of a building's use before a change, and the savings measured against them."""

from forecaster.baselines.report import Report, Section, report_html, report_parts
from forecaster.baselines.results import (
    Baseline,
    Savings,
    baseline_drivers,
    baselines,
    list_savings,
)
from forecaster.baselines.verbs import baseline_whatif, fit_baseline, savings, stored_savings

__all__ = [
    "Baseline",
    "Report",
    "Savings",
    "Section",
    "baseline_drivers",
    "baseline_whatif",
    "baselines",
    "fit_baseline",
    "list_savings",
    "report_html",
    "report_parts",
    "savings",
    "stored_savings",
]
