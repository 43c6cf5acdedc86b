"""Mart rows from readings, with no database: for a refresh, a replay, future steps or a baseline."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from forecaster.arrays import Columns, Floats, Ints, length
from forecaster.errors import ForecasterError
from forecaster.marts import axes, resampling
from forecaster.marts.grid import Grid
from forecaster.marts.layout import Layout, Member
from forecaster.storage.calendar import Calendar
from forecaster.storage.readings import Readings
from forecaster.storage.series import Series
from forecaster.times import HOUR, to_text

MOST_STEPS, MOST_STEPS_REMEMBERED = 5_000_000, 120_000

ReadingsById = Mapping[int, Readings]


def target_levels(layout: Layout, member: Member, readings: ReadingsById) -> Readings:
    fine = [resampling.not_coarser(readings[one.id], layout.grid.seconds) for one in member.targets]
    return resampling.added([resampling.as_levels(part, member.targets[0].kind) for part in fine])


def driver_values(layout: Layout, series: Series, readings: Readings, edges: Ints) -> Floats:
    """One value per step: the amount in it, or else the mean."""
    values = resampling.driver_per_step(
        resampling.as_levels(readings, series.kind), edges, layout.grid.seconds
    )
    return values * (np.diff(edges) / HOUR) if series.kind == "amount" else values


def condition_rows(
    layout: Layout, first: int, end: int, drivers: Mapping[str, Floats], previous: Columns | None = None
) -> Columns:
    """Every axis of the steps in [first, end). The drivers' averages go on from the row `previous`."""
    make = _calendar_rows if end - first <= MOST_STEPS_REMEMBERED else _calendar_rows.__wrapped__
    rows = dict(make(layout.grid, layout.calendar, first, end))
    for driver, values in drivers.items():
        rows |= axes.driver_axes(driver, values, layout.grid.seconds, previous)
    return rows


@lru_cache(8)
def _calendar_rows(grid: Grid, calendar: Calendar, first: int, end: int) -> Columns:
    """The members of a fleet mostly ask for the same steps."""
    rows = axes.calendar_axes(grid, calendar, np.arange(first, end))
    for values in rows.values():
        values.flags.writeable = False
    return rows


def build_rows(
    layout: Layout,
    member: Member,
    readings: ReadingsById,
    first: int,
    end: int,
    previous: Columns | None = None,
    coverage: float = resampling.TARGET_COVERAGE,
) -> Columns:
    """The axes and the target of the steps in [first, end)."""
    if end - first > MOST_STEPS:
        start, stop = (to_text(layout.grid.start(step), layout.zone) for step in (first, end))
        raise ForecasterError(
            f"{member.name!r} runs from {start} to {stop}, which is more than {MOST_STEPS:,} steps. "
            "Give the model a longer step, or a later `since`."
        )
    edges = layout.grid.edges(first, end)
    drivers = {
        name: driver_values(layout, one, readings[one.id], edges) for name, one in member.drivers.items()
    }
    target = resampling.per_step(target_levels(layout, member, readings), edges, member.statistic, coverage)
    return condition_rows(layout, first, end, drivers, previous) | {"target": target}


def history_steps(layout: Layout, member: Member, readings: ReadingsById) -> range:
    """From the first step with a reading of the target, or from `since`, to the last."""
    levels = target_levels(layout, member, readings)
    if not len(levels):
        return range(0)
    first, end = layout.grid.step_at(levels.time[0]), layout.grid.step_from(levels.end[-1])
    return range(first if layout.first_step is None else min(max(first, layout.first_step), end), end)


def history_rows(layout: Layout, member: Member, readings: ReadingsById) -> Columns:
    """A member's whole mart, from all of its readings."""
    steps = history_steps(layout, member, readings)
    return build_rows(layout, member, readings, steps.start, steps.stop)


def steps_of(rows: Columns) -> range:
    return range(rows["serial_step"][0], rows["serial_step"][-1] + 1) if length(rows) else range(0)


def earliest_change(member: Member, changed: Mapping[int, int]) -> int | None:
    """From when a member's rows can differ, given from when each series' readings do."""
    instants = [changed[one.id] for one in member.targets if one.id in changed]
    instants += [
        changed[one.id] - min(resampling.INTERPOLATION_REACH, resampling.LONGEST_GAP + one.longest)
        for one in member.drivers.values()
        if one.id in changed
    ]
    return min(instants, default=None)


def reach(series: Series) -> int:
    """How many seconds before or after a step one of this series' readings can start and still bear on it."""
    return series.longest + resampling.LONGEST_GAP + min(series.longest, resampling.LONGEST_INTERPOLATED)
