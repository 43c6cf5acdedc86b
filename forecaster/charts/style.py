"""What all charts share. A chart is Plotly's JSON as plain dicts, which cost a page no validation."""

from collections.abc import Iterable
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from forecaster.arrays import groups

Spec = dict[str, Any]
Times = pd.Index | pd.Series

INK, MUTED, GRID, FAINT = "#1b2536", "#5d6b80", "#e8ecf2", "#b9c3d1"
BLUE, TEAL, AMBER, RED, GREEN = "#1f62d6", "#0d8a8a", "#e08a00", "#d23b3b", "#1d8f5a"
INNER_BAND, OUTER_BAND = "rgba(31,98,214,0.20)", "rgba(31,98,214,0.10)"
FONT = "Inter, 'Segoe UI', system-ui, sans-serif"

# Plotly's own tool bar has a button that uploads the data to its cloud.
CONFIG = {
    "responsive": True,
    "displaylogo": False,
    "showSendToCloud": False,
    "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
}


def plain(text: object) -> str:
    """Users' text, in which Plotly would otherwise obey tags and templates."""
    return escape(str(text), quote=False).replace("%{", "&#37;{")


def with_unit(name: str, unit: str | None) -> str:
    return plain(f"{name} ({unit or 'no unit'})")


def amount(field: str, unit: str | None) -> str:
    """A number and its unit in a hover template."""
    return f"%{{{field}:,.4~r}} {plain(unit or '')}".rstrip()


def values(numbers: ArrayLike) -> list[float | None]:
    return [float(f"{one:.7g}") if np.isfinite(one) else None for one in np.asarray(numbers, float).tolist()]


def clock(times: Times) -> list[str]:
    """Places on a time axis, which knows no zones. Both passes of a repeated hour share its room."""
    index = pd.DatetimeIndex(times)
    wall = index.tz_localize(None)
    repeated = np.asarray(wall.tz_localize(index.tz, ambiguous="NaT").isna())
    if repeated.any():
        first_pass = wall.tz_localize(index.tz, ambiguous=np.ones(len(wall), bool))
        wall = wall.where(~repeated, wall + ((index - first_pass) - (wall - wall.floor("h"))) / 2)
    return np.datetime_as_string(wall.to_numpy("datetime64[s]")).tolist()  # type: ignore[no-any-return]


def moments(times: Times) -> list[str]:
    """The same times for a hover label."""
    return pd.DatetimeIndex(times).strftime("%a %d %b %Y, %H:%M %Z").tolist()


def line(
    name: str, x: Iterable[Any], y: ArrayLike, colour: str, width: float = 2, dash: str = "solid"
) -> Spec:
    pen = {"color": colour, "width": width, "dash": dash}
    return {"type": "scatter", "mode": "lines", "name": name, "x": list(x), "y": values(y), "line": pen}


def dots(name: str, x: Iterable[Any], y: ArrayLike, **marker: Any) -> Spec:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": list(x),
        "y": values(y),
        "marker": marker,
    }


def timed_line(name: str, times: Times, y: ArrayLike, unit: str | None, colour: str, **pen: Any) -> Spec:
    """A line over local time, whose hover label gives the time with its zone."""
    label = f"%{{text}}<br>{name} <b>{amount('y', unit)}</b><extra></extra>"
    return line(name, clock(times), y, colour, **pen) | {"text": moments(times), "hovertemplate": label}


def band(name: str, x: Iterable[Any], low: ArrayLike, high: ArrayLike, colour: str) -> list[Spec]:
    """One closed outline for each stretch in which both bounds are known."""
    places, lows, highs = list(x), np.asarray(low, float), np.asarray(high, float)
    across, up = [], []
    for known, rows in groups(np.isfinite(lows + highs)):
        if known:
            across += [*places[rows], *places[rows][::-1], None]
            up += [*lows[rows], *highs[rows][::-1], np.nan]
    return [line(name, across, up, colour, 0) | {"fill": "toself", "fillcolor": colour, "hoverinfo": "skip"}]


def axis(title: str, **options: Any) -> Spec:
    return {
        "title": {"text": title, "font": {"size": 12, "color": MUTED}, "standoff": 10},
        "tickfont": {"size": 11, "color": MUTED},
        "gridcolor": GRID,
        "linecolor": FAINT,
        "zerolinecolor": FAINT,
        "automargin": True,
        "ticks": "",
        "ticklabelstandoff": 4,
        "exponentformat": "none",
        "separatethousands": True,
    } | options


def time_axis(zone: str, **options: Any) -> Spec:
    formats = [
        {"dtickrange": [None, 86_399_999], "value": "%H:%M\n%a %-d %b %Y"},
        {"dtickrange": [86_400_000, 1_300_000_000], "value": "%a %-d %b\n%Y"},
        {"dtickrange": [1_300_000_001, None], "value": "%b\n%Y"},
    ]
    return axis(f"Local time ({zone})", type="date", showline=True, tickformatstops=formats, **options)


def chart(traces: list[Spec], height: int, **layout: Any) -> Spec:
    base = {
        "height": height,
        "template": {},
        "font": {"family": FONT, "size": 12, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 60, "r": 16, "t": 36, "b": 52},
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "traceorder": "normal"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "bordercolor": FAINT, "font": {"family": FONT, "color": INK}},
    }
    return {"data": traces, "layout": base | layout}


def panels(heights: list[int], gap: int) -> list[list[float]]:
    """The domains of panels of these heights in pixels, from the top down."""
    total = sum(heights) + gap * (len(heights) - 1)
    tops = total - np.cumsum([0, *heights[:-1]]) - gap * np.arange(len(heights))
    return [
        [float(top - height) / total, float(top) / total] for top, height in zip(tops, heights, strict=True)
    ]


def span(start: str, end: str, colour: str, yref: str = "y domain") -> Spec:
    """A shaded stretch of time behind the traces."""
    box = {"type": "rect", "xref": "x", "yref": yref, "x0": start, "x1": end, "y0": 0, "y1": 1}
    return box | {"fillcolor": colour, "line": {"width": 0}, "layer": "below"}
