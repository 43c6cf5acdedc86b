"""Charts of how good past forecasts were."""

import pandas as pd

from forecaster.charts import style
from forecaster.charts.style import Spec, amount

HEIGHTS, GAP, MARGINS = [240, 130], 26, 100
SHOWN_STEPS = 1500
LONGEST_IN_HOURS = 72


def lead_spec(scores: pd.DataFrame, unit: str | None) -> Spec:
    """Error and coverage by lead. `scores` is a scorecard, or a backtest's `by_lead`."""
    hours = scores["lead"]
    name, size = ("hours", 1) if hours.max() <= LONGEST_IN_HOURS else ("days", 24)
    leads = (hours / size).round(3).tolist()
    top, bottom = style.panels(HEIGHTS, GAP)
    errors = [
        style.line("Forecast", leads, scores["mae"], style.BLUE, 2.4),
        style.line("Seasonal naive", leads, scores["naive_mae"], style.MUTED, 1.5, "dot"),
    ]
    traces = [trace | {"hovertemplate": amount("y", unit)} for trace in errors]
    targets = []
    for level, colour in ((80, style.TEAL), (95, style.AMBER)):
        held = style.line(f"{level}% interval", leads, 100 * scores[f"cover{level}"], colour, 1.6)
        traces.append(held | {"yaxis": "y2", "hovertemplate": "held %{y:.0f}%"})
        place = {"type": "line", "xref": "paper", "yref": "y2", "x0": 0, "x1": 1, "y0": level, "y1": level}
        targets.append(place | {"line": {"color": colour, "width": 1, "dash": "dash"}})
    return style.chart(
        [trace | {"mode": "lines+markers"} for trace in traces] if len(leads) < 3 else traces,
        sum(HEIGHTS) + GAP + MARGINS,
        xaxis=style.axis(
            f"Lead ({name} ahead)", anchor="y2", showline=True, zeroline=False, rangemode="tozero"
        ),
        yaxis=style.axis(style.with_unit("Mean absolute error", unit), domain=top, rangemode="tozero"),
        yaxis2=style.axis(
            "Actuals held (%)", domain=bottom, nticks=5, autorangeoptions={"include": [70, 102]}
        ),
        shapes=targets,
        hovermode="x unified",
    )


def record_spec(forecasts: pd.DataFrame, unit: str | None, zone: str) -> Spec:
    """A backtest's first series: the end of its period, each step by the newest forecast of it."""
    series = forecasts["series"].iloc[0]
    rows = forecasts[forecasts["series"] == series].drop_duplicates("time", keep="last")
    rows = rows.sort_values("time").tail(SHOWN_STEPS)
    traces = [
        style.timed_line("Actual", rows["time"], rows["actual"], unit, style.INK, width=1.2),
        style.timed_line("Forecast", rows["time"], rows["mean"], unit, style.BLUE, width=1.4),
    ]
    return style.chart(
        traces, 340, xaxis=style.time_axis(zone), yaxis=style.axis(style.with_unit(series, unit))
    )
