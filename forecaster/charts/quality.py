"""Charts of data quality: maps of days, and a finding against what was expected."""

from calendar import day_abbr
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from forecaster import validation
from forecaster.charts import style
from forecaster.charts.style import Spec

if TYPE_CHECKING:
    from forecaster.warehouse import Warehouse

# From the least grave to the gravest, which is the one that a day shows.
STATES = {
    "Complete": "#a9cdf5",
    "Readings missing": "#8793a5",
    "Flagged": "#f2b13c",
    "Withheld": style.RED,
}
ROW, YEAR, GAP, MARGINS = 30, 119, 34, 92
WEEKS = 53
MOST_POINTS = 4000


def coverage_spec(warehouse: "Warehouse", names: list[str], start: pd.Timestamp | None = None) -> Spec | None:
    """A calendar of one series, or a row of days for each of several. None if no day has a reading."""
    days = validation.coverage(warehouse.store, names, start)
    draw = _calendar if len(names) == 1 else _strips
    return draw(days, warehouse.store.zone) if len(days) else None


def _strips(coverage: pd.DataFrame, zone: str) -> Spec:
    """A row of days for each series."""
    days = _judged(coverage)
    names = list(dict.fromkeys(days["series"]))
    days["row"] = days["series"].map(names.index)
    tiles = _tiles(days, "row", "day", range(len(names)), pd.date_range(days["day"].min(), days["day"].max()))
    tiles |= {"x": [f"{day:%Y-%m-%d} 12:00" for day in tiles["x"]], "ygap": 8}
    rows = _labels("", range(len(names)), [style.plain(name) for name in names]) | {"autorange": "reversed"}
    xaxis = style.time_axis(zone, showgrid=False)
    return style.chart([tiles, *_legend()], ROW * len(names) + MARGINS, xaxis=xaxis, yaxis=rows)


def _calendar(coverage: pd.DataFrame, zone: str) -> Spec:
    """One series by week and weekday, in rows of a year back from its newest day."""
    days = _judged(coverage)
    days["weekday"] = days["day"].dt.day_of_week
    mondays = days["day"] - pd.to_timedelta(days["weekday"], "D")
    weeks_ago = (mondays.max() - mondays).dt.days // 7
    days["week"] = WEEKS - 1 - weeks_ago % WEEKS
    years = [year for _, year in days.groupby(weeks_ago // WEEKS)]
    traces, axes = [], {}
    for number, (year, domain) in enumerate(
        zip(years, style.panels([YEAR] * len(years), GAP), strict=True), 1
    ):
        x, y = (f"x{number}", f"y{number}") if number > 1 else ("x", "y")
        tiles = _tiles(year, "weekday", "week", range(7), range(WEEKS))
        traces.append(tiles | {"xgap": 2, "ygap": 2, "xaxis": x, "yaxis": y})
        title = f"Local days ({zone})" if year is years[-1] else ""
        axes[f"xaxis{x[1:]}"] = _months(title, year) | {"anchor": y}
        weekdays = _labels("", range(0, 7, 2), day_abbr[::2])
        axes[f"yaxis{y[1:]}"] = weekdays | {"domain": domain, "anchor": x, "autorange": "reversed"}
    return style.chart([*traces, *_legend()], (YEAR + GAP) * len(years) - GAP + MARGINS, **axes)


def _months(title: str, days: pd.DataFrame) -> Spec:
    named = days[days["day"].dt.day == 15] if len(days) > 31 else days.head(1)
    new_year = ~named["day"].dt.year.duplicated()
    texts = named["day"].dt.strftime("%b").mask(new_year, named["day"].dt.strftime("<b>%b %Y</b>"))
    placing = {"range": [-0.5, WEEKS - 0.5], "tickangle": 0, "ticklabeloverflow": "allow"}
    return _labels(title, named["week"], texts) | placing


def finding_view(warehouse: "Warehouse", number: int) -> tuple[dict[Any, Any], Spec]:
    """A finding's row, and its chart."""
    evidence = validation.evidence(warehouse.store, number)
    finding = warehouse.sql("FROM findings WHERE id = ?", [int(number)]).iloc[0].to_dict()
    return finding, _finding(finding, _thinned(evidence), evidence.attrs["unit"], warehouse.store.zone)


def _finding(finding: dict[Any, Any], rows: pd.DataFrame, unit: str | None, zone: str) -> Spec:
    withheld = rows[rows["withheld"]]
    if finding["check"] == "gap":  # an empty row breaks the line
        rows = pd.concat([rows, pd.DataFrame({"time": [finding["start"]]})]).sort_values("time")
    start, end = style.clock(pd.DatetimeIndex([finding["start"], finding["end"]]))
    marks = {"mode": "markers", "marker": {"size": 6, "color": style.RED}}
    traces = [
        *style.band("Usual range", style.clock(rows["time"]), rows["low"], rows["high"], style.OUTER_BAND),
        style.timed_line("Expected", rows["time"], rows["expected"], unit, style.BLUE, width=1.4, dash="dot"),
        style.timed_line("Reading", rows["time"], rows["value"], unit, style.INK, width=1.5),
        style.timed_line("Withheld", withheld["time"], withheld["value"], unit, style.RED) | marks,
    ]
    return style.chart(
        traces,
        380,
        xaxis=style.time_axis(zone),
        yaxis=style.axis(style.with_unit(finding["series"], unit)),
        shapes=[style.span(start, end, "rgba(224,138,0,0.14)")],
    )


def _thinned(evidence: pd.DataFrame) -> pd.DataFrame:
    """Of a long span, the lowest and highest reading of each stretch, so that no spike is lost."""
    if len(evidence) <= MOST_POINTS:
        return evidence
    stretches = (
        evidence["value"].fillna(0).groupby(np.arange(len(evidence)) * MOST_POINTS // 2 // len(evidence))
    )
    return evidence.loc[np.union1d(stretches.idxmin(), stretches.idxmax())]


def _judged(coverage: pd.DataFrame) -> pd.DataFrame:
    """Each day with its place in `STATES`, and a label."""
    # A series' first and last days are seldom whole, and that is no gap.
    inner = coverage["series"].duplicated() & coverage["series"].duplicated(keep="last")
    missing, withheld = (1 - coverage["present"]) * inner, coverage["present"] - coverage["valid"]
    shares = {"missing": missing, "flagged": coverage["flagged"], "withheld": withheld}
    days = pd.DatetimeIndex(coverage["day"]).tz_localize(None).normalize()
    state, label = np.zeros(len(days), int), pd.Series(days.strftime("%a %d %b %Y"), coverage.index)
    for number, (name, share) in enumerate(shares.items(), 1):
        applies = share > 1e-6
        state[applies] = number
        label += ("<br>" + np.ceil(share.round(6) * 100).astype(int).astype(str) + f"% {name}").where(
            applies, ""
        )
    return pd.DataFrame({"series": coverage["series"], "day": days, "state": state, "label": label})


def _tiles(days: pd.DataFrame, down: str, across: str, rows: range, columns: Any) -> Spec:
    def grid(value: str) -> list[list[Any]]:
        table = days.pivot(index=down, columns=across, values=value).reindex(index=rows, columns=columns)
        return table.astype(object).where(table.notna(), None).to_numpy().tolist()  # type: ignore[no-any-return]

    steps = [
        [(number + edge) / len(STATES), colour]
        for number, colour in enumerate(STATES.values())
        for edge in (0, 1)
    ]
    return {
        **{"type": "heatmap", "x": list(columns), "y": list(rows), "z": grid("state"), "text": grid("label")},
        **{"colorscale": steps, "zmin": -0.5, "zmax": len(STATES) - 0.5, "showscale": False},
        **{"hovertemplate": "%{text}<extra></extra>", "hoverongaps": False},
    }


def _legend() -> list[Spec]:
    return [
        style.dots(name, [None], [np.nan], color=colour, symbol="square", size=11)
        for name, colour in STATES.items()
    ]


def _labels(title: str, places: Any, texts: Any) -> Spec:
    bare = {"showgrid": False, "zeroline": False, "showline": False, "fixedrange": True}
    return style.axis(title, tickvals=list(places), ticktext=list(texts), **bare)
