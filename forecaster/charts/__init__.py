"""The console's charts as Plotly figures, for notebooks and `--plot`. Plotly is imported on first use."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from forecaster.charts.accuracy import lead_spec, record_spec
from forecaster.charts.context import context_of
from forecaster.charts.forecasts import forecast_spec
from forecaster.charts.quality import coverage_spec, finding_view
from forecaster.charts.stacking import stacked
from forecaster.charts.style import CONFIG, Spec
from forecaster.charts.terminal import forecast_text
from forecaster.errors import ForecasterError
from forecaster.storage.files import replacing

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from forecaster.forecasting.backtests import Backtest
    from forecaster.warehouse import Warehouse

__all__ = ["CONFIG", "backtest", "finding", "forecast", "save", "terminal_forecast", "validation"]

MOST_SERIES, MOST_FINDINGS = 40, 6


def forecast(warehouse: "Warehouse", frame: pd.DataFrame, series: str | None = None) -> "Figure":
    """A forecast or stored run with the actual values and drivers. Of many series: `series`, or the first."""
    context = context_of(warehouse, frame, series)
    return _figure(
        {f"{context.model}: forecast from {context.origin:%Y-%m-%d %H:%M}": forecast_spec(context)}
    )


def backtest(warehouse: "Warehouse", result: "Backtest") -> "Figure":
    """Error and coverage by lead, and the end of the period against what happened."""
    by_lead = lead_spec(result.by_lead, result.unit)
    record = record_spec(result.forecasts, result.unit, warehouse.store.zone)
    return _figure({f"{result.model}: backtest by lead": by_lead, "Each step by its newest forecast": record})


def validation(warehouse: "Warehouse", series: str | None = None) -> "Figure":
    """Coverage and findings by day, and the longest open faults and warnings against what was expected."""
    found = warehouse.findings(series=series).query("status == 'open' and severity != 'notice'")
    gravest = found.assign(shortness=found["start"] - found["end"]).sort_values(["severity", "shortness"])
    names = [series] if series else [*gravest["series"], *warehouse.sql("FROM series ORDER BY 1")["series"]]
    days = coverage_spec(warehouse, list(dict.fromkeys(names))[:MOST_SERIES])
    if days is None:
        raise ForecasterError("There are no readings to draw. Load some first.")
    views = [finding_view(warehouse, number) for number in gravest["id"].head(MOST_FINDINGS)]
    return _figure({"Coverage and findings by day": days} | {_caption(row): spec for row, spec in views})


def finding(warehouse: "Warehouse", number: int) -> "Figure":
    """One finding's readings against what was expected."""
    row, spec = finding_view(warehouse, number)
    return _figure({_caption(row): spec})


def terminal_forecast(warehouse: "Warehouse", frame: pd.DataFrame, series: str | None = None) -> str:
    """The same forecast as a small chart and a summary, in text with ANSI colours."""
    return forecast_text(context_of(warehouse, frame, series), shutil.get_terminal_size().columns)


def save(figure: "Figure", path: str | Path) -> None:
    """Write one HTML file that needs no network."""
    try:
        with replacing(Path(path)) as draft:
            figure.write_html(draft, config=CONFIG, include_plotlyjs=True)
    except OSError as error:
        raise ForecasterError(f"Could not write {path}: {error.strerror}") from error


def _caption(row: dict[str, Any]) -> str:
    return f"Finding {row['id']} in {row['series']}: {row['message']}"


def _figure(titled: dict[str, Spec]) -> "Figure":
    from plotly.graph_objects import Figure

    return Figure(stacked(titled))
