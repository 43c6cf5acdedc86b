"""What a forecast is drawn with: the actual values before and during it, and its drivers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from forecaster import marts
from forecaster.arrays import Columns
from forecaster.marts import tables
from forecaster.storage.tables import Connection, fetch
from forecaster.times import DAY, to_instants, to_local

if TYPE_CHECKING:
    from forecaster.warehouse import Warehouse

# The past that is shown: as long as the forecast, within these numbers of steps.
FEWEST_STEPS, MOST_STEPS = 14, 400


@dataclass(frozen=True)
class Driver:
    """`observed` and `assumed` are indexed by local time."""

    name: str
    unit: str | None
    observed: "pd.Series[float]"
    assumed: "pd.Series[float]"


@dataclass(frozen=True)
class Context:
    model: str
    series: str
    unit: str | None
    zone: str
    daily: bool
    forecast: pd.DataFrame
    actual: "pd.Series[float]"
    drivers: list[Driver]

    @property
    def origin(self) -> pd.Timestamp:
        return pd.DatetimeIndex(self.forecast["time"])[0]

    def bands(self) -> list[tuple[str, str, str]]:
        """The name and the two columns of the widest and the narrowest interval that the forecast has."""
        columns = [name for name in self.forecast.columns if name[0] == "p" and name[1:2].isdigit()]
        percent = {name: float(name[1:].replace("_", ".")) for name in columns}
        pairs = list(zip(columns[: len(columns) // 2], reversed(columns), strict=False))
        shown = pairs if len(pairs) <= 2 else [pairs[0], pairs[len(pairs) // 2]]
        return [(f"{percent[high] - percent[low]:g}% interval", low, high) for low, high in shown]


def context_of(warehouse: "Warehouse", forecast: pd.DataFrame, series: str | None = None) -> Context:
    """A forecast of many series stands for the one named, or else its first."""
    model, runs = forecast.attrs["model"], forecast.attrs.get("runs") or []
    if "series" in forecast:
        series = series or str(forecast["series"].iloc[0])
    with marts.fresh(warehouse.store, model) as (db, mart):
        layout, member = mart.layout, mart.layout.member(series)
        if "series" in forecast:
            forecast = forecast[forecast["series"] == member.name]
        instants = to_instants(forecast["time"], layout.zone)
        first = layout.grid.step_at(instants[0]) - int(np.clip(len(instants), FEWEST_STEPS, MOST_STEPS))
        rows = tables.read(db, layout, [member.name], first, layout.grid.step_at(instants[-1]) + 1)
        assumed = _assumed(db, runs, member.name, layout.grid.start(first))
    past = rows.get(member.name, {})
    drivers = [
        Driver(
            name,
            one.unit,
            _column(past, name, layout.zone),
            _column(assumed.get(name, {}), "value", layout.zone),
        )
        for name, one in member.drivers.items()
    ]
    actual = _column(past, "target", layout.zone)
    return Context(
        model, member.name, member.unit, layout.zone, layout.grid.seconds == DAY, forecast, actual, drivers
    )


def _assumed(db: Connection, runs: list[int], series: str, start: int) -> dict[str, Columns]:
    query = """SELECT driver, time, value FROM run_drivers SEMI JOIN (FROM runs WHERE series = ?) USING (run)
        WHERE run BETWEEN ? AND ? AND time >= to_timestamp(?) ORDER BY time"""
    rows = fetch(db, query, [series, min(runs, default=0), max(runs, default=0), start])
    return {name: {key: rows[key][rows["driver"] == name] for key in rows} for name in set(rows["driver"])}


def _column(rows: Columns, name: str, zone: str) -> "pd.Series[float]":
    times = rows.get("time", np.zeros(0, np.int64))
    return pd.Series(rows.get(name, ()), to_local(times, zone), dtype=float)
