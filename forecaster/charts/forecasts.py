"""The chart of a forecast: actual values running into it, its intervals, and the drivers below."""

from forecaster.charts import style
from forecaster.charts.context import Context, Driver
from forecaster.charts.style import Spec, amount

MOST_DRIVERS = 3
DEMAND_HEIGHT, DRIVER_HEIGHT, GAP, MARGINS = 290, 90, 22, 100


def forecast_spec(context: Context) -> Spec:
    drivers = context.drivers[:MOST_DRIVERS]
    heights = [DEMAND_HEIGHT, *[DRIVER_HEIGHT] * len(drivers)]
    top, *below = style.panels(heights, GAP)
    traces = _demand(context)
    axes = {"yaxis": style.axis(style.with_unit(context.series, context.unit), domain=top)}
    for number, (driver, domain) in enumerate(zip(drivers, below, strict=True), 2):
        traces += [trace | {"yaxis": f"y{number}", "showlegend": number == 2} for trace in _driver(driver)]
        title = f"{style.plain(driver.name)}<br>({style.plain(driver.unit or 'no unit')})"
        axes[f"yaxis{number}"] = style.axis(title, domain=domain, nticks=4)
    origin, *_, end = style.clock(context.forecast["time"].iloc[[0, -1]])
    return style.chart(
        traces,
        sum(heights) + GAP * len(drivers) + MARGINS,
        xaxis=style.time_axis(context.zone, anchor=f"y{len(heights)}" if drivers else "y"),
        shapes=[style.span(origin, end, "rgba(31,98,214,0.035)", "paper"), _origin_line(origin)],
        hoverdistance=120,
        **axes,
    )


def _demand(context: Context) -> list[Spec]:
    forecast, unit = context.forecast, context.unit
    places, traces = style.clock(forecast["time"]), []
    for (name, low, high), colour in zip(context.bands(), (style.OUTER_BAND, style.INNER_BAND), strict=False):
        traces += style.band(name, places, forecast[low], forecast[high], colour)
    if "model_mean" in forecast and forecast["adjustment"].notna().any():
        own = forecast["model_mean"]
        traces.append(
            style.timed_line("Before adjustment", forecast["time"], own, unit, style.AMBER, dash="dot")
        )
    if len(last := context.actual.dropna().tail(1)) and last.index[0] < context.origin:
        ends = [*style.clock(last.index), places[0]], [last.iloc[0], forecast["mean"].iloc[0]]
        traces.append(
            style.line("", *ends, style.MUTED, 1, "dot") | {"showlegend": False, "hoverinfo": "skip"}
        )
    actual = style.timed_line("Actual", context.actual.index, context.actual, unit, style.INK, width=1.5)
    marked = {"mode": "lines+markers", "marker": {"size": 5}} if context.daily or len(forecast) < 3 else {}
    return [*traces, actual | marked | {"legendrank": 1}, _mean(context) | marked | {"legendrank": 2}]


def _mean(context: Context) -> Spec:
    """Its custom data has each step's time, which the console reads on a click, then support and bounds."""
    forecast, columns = context.forecast, ["support"]
    label = f"%{{text}}<br>Forecast <b>{amount('y', context.unit)}</b>"
    for name, *bounds in context.bands():
        low, high = (amount(f"customdata[{len(columns) + place}]", None) for place in (1, 2))
        label += f"<br>{name}: {low} to {high}"
        columns += bounds
    rows = zip(forecast["time"], forecast[columns].to_numpy(), strict=True)
    return style.timed_line(
        "Forecast", forecast["time"], forecast["mean"], context.unit, style.BLUE, width=2.4
    ) | {
        "customdata": [[time.isoformat(), *style.values(row)] for time, row in rows],
        "hovertemplate": label + "<br>Support %{customdata[1]:.0f}<extra></extra>",
    }


def _driver(driver: Driver) -> list[Spec]:
    kinds = (("Observed", driver.observed, "solid"), ("Assumed", driver.assumed, "dot"))
    return [
        style.timed_line(name, values.index, values, driver.unit, style.TEAL, width=1.6, dash=dash)
        for name, values, dash in kinds
    ]


def _origin_line(origin: str) -> Spec:
    label = {"text": " origin", "textposition": "end", "textangle": 0, "xanchor": "left", "yanchor": "top"}
    return {
        **{"type": "line", "yref": "paper", "x0": origin, "x1": origin, "y0": 0, "y1": 1},
        "line": {"color": style.FAINT, "width": 1, "dash": "dash"},
        "label": label | {"font": {"size": 11, "color": style.MUTED}},
    }
