"""A meter's days, cut from the valid readings by the code that builds marts."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np

from forecaster.arrays import Bools, Columns, Floats, Ints
from forecaster.baselines.periods import Period, month_and_day
from forecaster.marts import resampling
from forecaster.marts.layout import Layout, Member
from forecaster.marts.rows import ReadingsById, build_rows, reach, target_levels
from forecaster.storage import readings as stored
from forecaster.storage.calendar import Calendar
from forecaster.storage.model import Model
from forecaster.storage.series import all_series
from forecaster.storage.store import Store

LEAST_COVERAGE = 0.5  # CalTRACK: a day needs half its intervals
WARM_UP_DAYS = 14  # read before a period, for the average of past temperatures
BATCH = 50


@dataclass(frozen=True)
class Meter:
    """What stays the same about a target from one period to the next."""

    name: str
    targets: list[str]
    drivers: dict[str, str]  # the series behind each driver, which differ where the driver is a pattern
    driver_units: dict[str, str | None]
    unit: str | None
    temperature: str | None
    fuel: str


@dataclass(frozen=True)
class Extract:
    """Days, with NaN for what is missing.

    `day_types` has four columns: a day off, a weekend's last day, a holiday, and 24 December to
    1 January. `whole` is false where the total was scaled up from part of the day.
    `withheld` marks the days that would be complete but for readings that validation withholds.
    """

    meter: Meter
    time: Ints
    day: Ints
    day_types: Bools
    time_of_year: Floats
    drivers: Mapping[str, Floats]
    target: Floats
    whole: Bools
    withheld: Bools

    @classmethod
    def of(cls, meter: Meter, calendar: Calendar, rows: Columns, whole: Bools, withheld: Bools) -> "Extract":
        day = rows["serial_day"]
        turn = np.isin(month_and_day(day), [*range(1224, 1232), 101])
        last = calendar.is_weekend(day) & ~calendar.is_weekend(day + 1)
        types = np.column_stack([rows["day_off"], last, rows["public_holiday"], turn])
        drivers = {name: rows[name] for name in meter.drivers}
        return cls(
            meter, rows["time"], day, types, rows["time_of_year"], drivers, rows["target"], whole, withheld
        )

    def to_json(self) -> str:
        """Every number survives the round trip to the bit."""
        return json.dumps(vars(self) | {"meter": vars(self.meter)}, default=_listed)

    @classmethod
    def from_json(cls, text: str) -> "Extract":
        table = json.loads(text)
        meter = Meter(**table.pop("meter"))
        drivers = {name: np.array(values, float) for name, values in table.pop("drivers").items()}
        target = np.array(table.pop("target"), float)
        return cls(
            meter=meter, drivers=drivers, target=target, **{key: np.array(one) for key, one in table.items()}
        )


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def daily_layout(store: Store, name: str, target: Any, drivers: Any, day_start: Any) -> Layout:
    """The layout of a mart of daily totals."""
    table = {"target": target, "drivers": drivers, "step": "1d", "statistic": "sum", "day_start": day_start}
    with store.reading() as db:
        return Layout.resolve(store.definitions, Model.parse(name, table), all_series(db))


def layout_of(store: Store, meters: Sequence[Meter], day_start: int) -> Layout:
    """The same for stored meters, whatever their pattern would match today."""
    with store.reading() as db:
        catalogue = all_series(db)
    members = tuple(
        Member(
            meter.name,
            tuple(catalogue[name] for name in meter.targets),
            {driver: catalogue[name] for driver, name in meter.drivers.items()},
            "sum",
        )
        for meter in meters
    )
    model = Model.parse("baseline", {"target": "*", "step": "1d", "day_start": day_start})
    return Layout(model, store.zone, store.definitions.calendar, members)


def read_extracts(
    store: Store, layout: Layout, period: Period, version: int, fuels: Mapping[str, str | None]
) -> Iterator[Extract]:
    """An extract for each member. The lease is held for one batch at a time."""
    period = Period(period.first - WARM_UP_DAYS, period.end)
    start, end = layout.grid.start(period.first), layout.grid.start(period.end)
    for offset in range(0, len(layout.members), BATCH):
        members = layout.members[offset : offset + BATCH]
        series = {one.id: one for member in members for one in member.series}
        earliest = start - max(map(reach, series.values()))
        with store.reading() as db:
            valid = stored.valid(db, series, earliest, end, version)
            raw = stored.current(db, series, earliest, end)
        for member in members:
            yield _extract(layout, member, valid, raw, period, fuels.get(member.name))


def _extract(
    layout: Layout, member: Member, valid: ReadingsById, raw: ReadingsById, period: Period, fuel: str | None
) -> Extract:
    edges = layout.grid.edges(period.first, period.end)
    fuel = fuel or _likely_fuel(target_levels(layout, member, valid), edges)
    if fuel == "electricity":
        valid, raw = _without_zeros(valid, member), _without_zeros(raw, member)
    rows, raw_rows = (
        build_rows(layout, member, readings, period.first, period.end, coverage=LEAST_COVERAGE)
        for readings in (valid, raw)
    )
    gaps, raw_gaps = (
        np.isnan([one[name] for name in ("target", *member.drivers)]).any(axis=0) for one in (rows, raw_rows)
    )
    whole = ~np.isnan(resampling.per_step(target_levels(layout, member, valid), edges, "sum", 0.999))
    return Extract.of(_meter(member, fuel), layout.calendar, rows, whole, np.asarray(gaps & ~raw_gaps))


def _without_zeros(readings: ReadingsById, member: Member) -> ReadingsById:
    return dict(readings) | {one.id: readings[one.id][readings[one.id].value != 0] for one in member.targets}


def _meter(member: Member, fuel: str) -> Meter:
    temperatures = [
        name
        for name, one in member.drivers.items()
        if one.unit in ("°C", "°F", "K") or "temp" in name.lower()
    ]
    return Meter(
        name=member.name,
        targets=[one.name for one in member.targets],
        drivers={name: one.name for name, one in member.drivers.items()},
        driver_units={name: one.unit for name, one in member.drivers.items()},
        unit=member.unit,
        temperature=next(iter(temperatures), None),
        fuel=fuel,
    )


def _likely_fuel(levels: stored.Readings, edges: Ints) -> str:
    """A meter that never idles behaves as electricity does: a zero from it is a missing reading."""
    totals, least = (
        resampling.per_step(levels, edges, statistic, LEAST_COVERAGE) for statistic in ("sum", "min")
    )
    running = totals > 0
    if not running.any():
        return "gas"
    idles = (
        np.quantile(totals[running], 0.05) < 0.25 * totals[running].mean()
        or np.mean(least[running] <= 0) > 0.1
    )
    return "gas" if idles else "electricity"


def _listed(values: Any) -> list[Any]:
    return [None if value != value else value for value in values.tolist()]
