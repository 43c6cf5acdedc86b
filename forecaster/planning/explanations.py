"""Where one value of a stored run came from."""

import json
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from forecaster import exports
from forecaster.arrays import take
from forecaster.errors import ForecasterError
from forecaster.forecasting.replays import reworking
from forecaster.forecasting.working import Working
from forecaster.planning.whatifs import neighbours_frame
from forecaster.storage.store import Store
from forecaster.times import When, to_instant, to_stamp, to_text

DAYS_PRINTED = 10


@dataclass(frozen=True)
class Explanation:
    """`mean` is `conditions` plus `anchor`. `days` and `neighbours` are behind the first, heaviest first."""

    run: int
    model: str
    series: str
    unit: str | None
    time: pd.Timestamp
    mean: float
    conditions: float
    anchor: float
    support: float
    effective_days: float
    prior_share: float
    drivers: dict[str, float]
    days: pd.DataFrame
    neighbours: pd.DataFrame
    sql: str

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        plain = {field.name: getattr(self, field.name) for field in fields(self)}
        frames = {name: json.loads(exports.to_json(plain[name])) for name in ("days", "neighbours")}
        return plain | frames | {"time": self.time.isoformat()}

    def __str__(self) -> str:
        def amount(value: float) -> str:
            return f"{exports.number(value)} {self.unit or ''}".rstrip()

        given = "".join(f", {name} {exports.number(value)}" for name, value in self.drivers.items())
        days = self.days.head(DAYS_PRINTED)
        shown = days.assign(
            day=days["day"].dt.strftime("%a %Y-%m-%d"), weight=days["weight"].map("{:.1%}".format)
        )
        summary = [
            f"Run {self.run} of {self.model}: {self.series} at {self.time:%a %Y-%m-%d %H:%M}{given}",
            "",
            f"  conditions  {amount(self.conditions)}, as similar days gave",
            f"  anchor      {'+' * (self.anchor >= 0)}{amount(self.anchor)}, from how recent demand differed",
            f"  mean        {amount(self.mean)}",
            f"  support     {self.support:.0f} of 100, from {self.effective_days:.0f} effective days; "
            f"the prior has {self.prior_share:.1%} of the weight",
            "",
            f"The {len(days)} most similar of {len(self.days):,} days:",
        ]
        lines = [*map(exports.printable, summary), exports.to_table(shown)]
        return "\n".join([*lines, "The cube that they came from, for `forecaster sql`:", self.sql])


def explain(store: Store, run: int, time: When | None = None) -> Explanation:
    """One value of a stored run (by default its peak), from the data that the run saw."""
    from forecaster import estimator

    with reworking(store, run) as worked:
        step = _position(worked, run, time)
        point = take(worked.future, slice(step, step + 1))
        found = estimator.neighbours(worked.memory, worked.seen_until, point)
    answer, layout = worked.answer, worked.layout
    rows = neighbours_frame(found, layout)
    return Explanation(
        run=int(run),
        model=layout.model.name,
        series=worked.member.name,
        unit=worked.member.unit,
        time=to_stamp(point["time"][0], layout.zone),
        mean=float(answer.mean[step]),
        conditions=float(answer.conditions[step]),
        anchor=float(answer.anchor[step]),
        support=float(answer.support[step]),
        effective_days=float(answer.days[step]),
        prior_share=float(found.prior_share),
        drivers={name: float(point[name][0]) for name in layout.model.drivers if np.isfinite(point[name][0])},
        days=_by_day(rows[["weight", "target", *layout.model.drivers]], found.rows["serial_day"]),
        neighbours=rows,
        sql=found.sql,
    )


def _position(worked: Working, run: int, time: When | None) -> int:
    if time is None:
        return int(np.argmax(worked.answer.mean))
    grid, steps = worked.layout.grid, worked.future["serial_step"]
    step = grid.step_at(to_instant(time, grid.zone))
    if not steps[0] <= step <= steps[-1]:
        first, last = (to_text(instant, grid.zone) for instant in worked.future["time"][[0, -1]])
        raise ForecasterError(
            f"Run {run} has no value at '{time}'. Choose a time from '{first}' to '{last}'."
        )
    return int(step - steps[0])


def _by_day(rows: pd.DataFrame, serial_days: Any) -> pd.DataFrame:
    """Each day's whole weight, and its weighted means."""
    values, day = rows.drop(columns="weight"), serial_days.astype("datetime64[D]")
    days = values.mul(rows["weight"], axis=0).groupby(day).sum()
    days /= values.notna().mul(rows["weight"], axis=0).groupby(day).sum()
    days.insert(0, "weight", rows["weight"].groupby(day).sum())
    return days.sort_values("weight", ascending=False).reset_index(names="day")
