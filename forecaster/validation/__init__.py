"""Validation: rule checks at every load, each model's conditions check, and operators' decisions."""

from forecaster.validation.conditions import check_recent
from forecaster.validation.deciding import accept, correct, exclude, reject, undo
from forecaster.validation.evidence import evidence
from forecaster.validation.fitness import model_fitness
from forecaster.validation.ledger import Finding
from forecaster.validation.loads import check_loaded, keep_corrections
from forecaster.validation.reports import coverage, decisions, findings, series_health
from forecaster.validation.validating import validate

__all__ = [
    "Finding",
    "accept",
    "check_loaded",
    "check_recent",
    "correct",
    "coverage",
    "decisions",
    "evidence",
    "exclude",
    "findings",
    "keep_corrections",
    "model_fitness",
    "reject",
    "series_health",
    "undo",
    "validate",
]
