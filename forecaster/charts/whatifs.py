"""The chart of a what-if: the answer on its curve, over the history that it came from."""

from dataclasses import dataclass

import pandas as pd

from forecaster.charts import style
from forecaster.charts.style import Spec, amount

MOST_LIT = 120


@dataclass(frozen=True)
class Plane:
    """The two axes. `across` names a driver, or `time` in a model that has none."""

    across: str
    across_unit: str | None
    series: str
    unit: str | None
    zone: str

    def places(self, rows: pd.DataFrame) -> list[str] | list[float | None]:
        return style.clock(rows["time"]) if self.across == "time" else style.values(rows[self.across])


def whatif_spec(
    plane: Plane, answer: pd.DataFrame, curve: pd.DataFrame, history: pd.DataFrame, neighbours: pd.DataFrame
) -> Spec:
    """`answer` is one row of a what-if and `curve` several; the others have time, target and the driver."""
    lit = neighbours.head(MOST_LIT)
    sizes = style.values(4 + 5 * lit["weight"] / lit["weight"].max())
    places = plane.places(curve)
    hover = {"hovertemplate": f"<b>{amount('y', plane.unit)}</b><extra></extra>"}
    ring = {"color": "white", "width": 2.5}
    traces = [
        _readings("History", plane, history, color=style.FAINT, size=4.5, opacity=0.7),
        *style.band("95% interval", places, curve["p2_5"], curve["p97_5"], style.OUTER_BAND),
        *style.band("80% interval", places, curve["p10"], curve["p90"], style.INNER_BAND),
        _readings("Neighbours", plane, lit, color=style.AMBER, size=sizes, opacity=0.75),
        style.line("Expected", places, curve["mean"], style.BLUE, 2.4) | hover,
        style.dots("Answer", plane.places(answer), answer["mean"], color=style.INK, size=16, line=ring)
        | hover,
    ]
    xaxis = (
        style.time_axis(plane.zone)
        if plane.across == "time"
        else style.axis(style.with_unit(plane.across, plane.across_unit), showline=True, zeroline=False)
    )
    return style.chart(traces, 440, xaxis=xaxis, yaxis=style.axis(style.with_unit(plane.series, plane.unit)))


def _readings(name: str, plane: Plane, rows: pd.DataFrame, **marker: object) -> Spec:
    at = "" if plane.across == "time" else f" at {amount('x', plane.across_unit)}"
    label = f"%{{text}}<br><b>{amount('y', plane.unit)}</b>{at}<extra></extra>"
    points = style.dots(name, plane.places(rows), rows["target"], line={"width": 0}, **marker)
    return points | {"text": style.moments(rows["time"]), "hovertemplate": label}
