"""The report's charts, from the rows of the views."""

import pandas as pd

from forecaster.charts import style
from forecaster.charts.style import AMBER, BLUE, FAINT, GREEN, INK, INNER_BAND, MUTED, Spec


def cumulative(days: pd.DataFrame, unit: str, band: str) -> Spec:
    days = days.dropna(subset="cumulative_avoided")
    x = style.clock(days["time"])
    traces = [
        *style.band(band, x, days["cumulative_low"], days["cumulative_high"], INNER_BAND),
        style.line("Avoided", x, days["cumulative_avoided"], BLUE),
    ]
    return _over_time(days, traces, 340, style.with_unit("Avoided", unit))


def daily(before: pd.DataFrame, after: pd.DataFrame, unit: str, band: str) -> Spec:
    past, x = style.clock(before["time"]), style.clock(after["time"])
    both = pd.concat([before, after])
    traces = [
        *style.band(band, x, after["actual"] + after["low"], after["actual"] + after["high"], INNER_BAND),
        style.line("Fitted", past, before["fitted"], FAINT, 1),
        style.line("Expected", x, after["expected"], BLUE, 1),
        style.dots("Actual", past + x, both["actual"], size=3.5, color=INK),
    ]
    marked = {
        "Beyond the baseline's conditions": (after[after["outside"]], "circle-open", AMBER),
        "Not counted": (both[both["actual"].isna() & both["metered"].notna()], "x", MUTED),
    }
    for name, (days, symbol, colour) in marked.items():
        if len(days):
            traces.append(
                style.dots(
                    name, style.clock(days["time"]), days["metered"], size=7, symbol=symbol, color=colour
                )
            )
    return _over_time(after, traces, 400, style.with_unit("Use a day", unit))


def monthly(months: pd.DataFrame, unit: str) -> Spec:
    above, below = months["high"] - months["avoided"], months["avoided"] - months["low"]
    bars = {
        "type": "bar",
        "name": "Avoided",
        "x": months["time"].dt.strftime("%b %Y").tolist(),
        "y": style.values(months["avoided"]),
        "marker": {"color": [GREEN if low > 0 else FAINT for low in months["low"]]},
        "error_y": {
            "array": style.values(above),
            "arrayminus": style.values(below),
            "color": INK,
            "thickness": 1,
        },
    }
    x_axis = style.axis("Month; green where the interval is above zero", type="category")
    return style.chart([bars], 300, xaxis=x_axis, yaxis=style.axis(style.with_unit("Avoided", unit)))


def signature(
    before: pd.DataFrame, after: pd.DataFrame, driver: str, driver_unit: str | None, unit: str
) -> Spec:
    traces = [
        style.dots(
            name,
            style.values([day[driver] for day in days["drivers"]]),
            days["actual"],
            size=5,
            color=colour,
            opacity=0.6,
        )
        for name, days, colour in (("Baseline", before, AMBER), ("Reporting", after, BLUE))
    ]
    x_axis = style.axis(style.with_unit(driver, driver_unit), zeroline=False)
    return style.chart(traces, 380, xaxis=x_axis, yaxis=style.axis(style.with_unit("Use a day", unit)))


def _over_time(days: pd.DataFrame, traces: list[Spec], height: int, label: str) -> Spec:
    return style.chart(
        traces,
        height,
        xaxis=style.time_axis(str(days["time"].dt.tz)),
        yaxis=style.axis(label),
        hovermode="x unified",
    )
