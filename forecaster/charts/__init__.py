"""The console's charts as Plotly figures, for notebooks and `--plot`. Plotly is imported on first use."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from forecaster.charts.context import context_of
from forecaster.charts.forecasts import forecast_spec
from forecaster.charts.style import CONFIG, Spec, plain
from forecaster.charts.terminal import forecast_text
from forecaster.errors import ForecasterError
from forecaster.storage.files import replacing

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from forecaster.warehouse import Warehouse

__all__ = ["CONFIG", "forecast", "save", "terminal_forecast"]


def forecast(warehouse: "Warehouse", frame: pd.DataFrame, series: str | None = None) -> "Figure":
    """A forecast or stored run with the actual values and drivers. Of many series: `series`, or the first."""
    context = context_of(warehouse, frame, series)
    return _figure(forecast_spec(context), f"{context.model}: forecast from {context.origin:%Y-%m-%d %H:%M}")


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


def _figure(spec: Spec, title: str) -> "Figure":
    from plotly.graph_objects import Figure

    heading = {"text": plain(title), "x": 0.01, "y": 1, "yanchor": "top", "pad": {"t": 16}}
    return Figure(spec).update_layout(title=heading, height=spec["layout"]["height"] + 50, margin_t=86)
