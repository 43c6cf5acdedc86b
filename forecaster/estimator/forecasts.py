"""The estimator's two answers: a forecast of the steps after an origin, and a what-if for any conditions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecaster.arrays import Bools, Columns, Floats, Ints, length, stack, take
from forecaster.errors import ForecasterError
from forecaster.estimator import anchor, history
from forecaster.estimator.answer import Answer, Density
from forecaster.estimator.conditions import design_for, expect
from forecaster.estimator.cube import Side
from forecaster.estimator.days import clock_steps, lay_out
from forecaster.estimator.level import Level, level_of
from forecaster.estimator.memory import Extent, Memory
from forecaster.estimator.regressors import Design

Spans = Sequence[tuple[int, int]]

# The anchor learns from this many days: over a year, so that they hold the same season.
RECENT_DAYS, RECENT_DAYS_IF_DAILY = 400, 600
# It looks this far ahead of the newest value. Later steps get the slow correction alone.
MOST_DAYS_ANCHORED, MOST_STEPS_ANCHORED = 42, 1500
# The weight of similar history, in days, at which support reaches 63 of 100.
SUPPORTING_DAYS = 6.0
RECENT_COLUMNS = ("time", "time_of_day", "time_of_year", "day_off", "public_holiday", "target")


def forecast(memory: Memory, origin: int, future: Columns, ignore: Spans = ()) -> Answer:
    """For the consecutive mart rows `future`, which start at `origin`. Spans to `ignore` are not anchored on."""
    recent, values = _recall(memory, extent_before(memory, origin), future, ignore)
    steps_per_day = memory.steps_per_day
    most_days = min(MOST_DAYS_ANCHORED, max(MOST_STEPS_ANCHORED // steps_per_day, 1))
    cells = recent.cells(future)
    near = (cells >= 0) & (cells < most_days * steps_per_day)
    shift, scale = np.zeros((2, len(cells)))
    if not near.all():
        level = recent.level()
        shift, shape = level.shift(values["expected"]), level.shape
        scale = level.scale_at(values["expected"], values["spread"])
    if near.any():
        ahead = take(future | values | {"target": np.full(len(cells), np.nan)}, near)
        rows = stack([recent.rows, ahead])
        days = lay_out(rows, recent.cells(rows), steps_per_day, recent.design.scales)
        familiarity = np.ones(days.seen[days.known :].size)
        familiarity[cells[near]] = np.minimum(ahead["days"] / 3, 1)
        for driver in recent.design.scales.drivers:
            familiarity[cells[near][np.isnan(ahead[driver])]] = 0
        correction = anchor.correct(days, recent.floor, familiarity)
        shift[near], scale[near] = correction.shift[cells[near]], correction.scale[cells[near]]
        shape = correction.shape
    return _answer(recent, future, values, Density(values["expected"] + shift, scale, shape, recent.floor))


def expected(memory: Memory, origin: int, points: Columns) -> Answer:
    """Stage 1 for any mart rows, at the level of demand as of `origin`."""

    def look_back() -> tuple[Recent, Level]:
        recent, _ = _recall(memory, extent_before(memory, origin), take(points, slice(0)), ())
        return recent, recent.level()

    recent, level = memory.remembered("level", dict).get(origin) or look_back()
    kept = memory.remembered("level", dict)
    kept.clear()
    kept[origin] = recent, level
    as_of = np.full(length(points), recent.extent.last_day + 1)
    values = _floored(expect(memory, recent.design, recent.extent, points, as_of), recent.floor)
    centre = values["expected"] + level.shift(values["expected"])
    scale = level.scale_at(values["expected"], values["spread"])
    return _answer(recent, points, values, Density(centre, scale, level.shape, recent.floor))


def extent_before(memory: Memory, origin: int) -> Extent:
    extent = memory.extent(origin)
    if extent is None or extent.last_day == extent.first_day:
        raise ForecasterError(
            f"{memory.series!r} has values on {'only one day' if extent else 'no day'} before the origin, "
            "and at least two days are needed. Load more history, or choose a later origin."
        )
    return extent


@dataclass(frozen=True)
class Recent:
    """The last year or so, with stage 1's honest values, up to the newest value that can be anchored on."""

    memory: Memory
    extent: Extent
    design: Design
    rows: Columns
    floor: float

    def cells(self, rows: Columns) -> Ints:
        """Places by the local clock, from 0 for the step after the newest value."""
        newest = take(self.rows, slice(-1, None))
        return clock_steps(rows, newest, self.memory.step_seconds) - (newest["serial_step"] + 1)

    def level(self) -> Level:
        cells = np.minimum(self.cells(self.rows), -1)
        return level_of(lay_out(self.rows, cells, self.memory.steps_per_day, self.design.scales))


def _recall(memory: Memory, extent: Extent, future: Columns, ignore: Spans) -> tuple[Recent, Columns]:
    """The recent rows, and stage 1 for the future ones. The newest day is fitted along with those."""
    today = extent.last_day
    first = max(today - (RECENT_DAYS if memory.steps_per_day > 1 else RECENT_DAYS_IF_DAILY), extent.first_day)
    design = design_for(memory, extent, today)
    known = Side("serial_step", high=extent.last_step)
    rows = memory.recall([Side("serial_day", first, today), known], [*RECENT_COLUMNS, *memory.drivers])
    newest = memory.recall([Side("serial_day", today, today), known], design.columns)
    points = stack([{name: part[name] for name in design.columns} for part in (newest, future)])
    as_of = np.repeat([today, today + 1], [length(newest), length(future)])
    values = expect(memory, design, extent, points, as_of)

    if memory.loaded:
        history.fill_ahead(memory, today - 1)
    earlier = history.whole_days(memory, extent, range(first, today))
    rows |= stack(
        [
            history.rounded(take(values, slice(length(newest))))
            if n
            else {k: earlier[k] for k in ("expected", "spread")}
            for n in (0, 1)
        ]
    )
    floor = -np.inf if (rows["target"] < 0).any() else 0.0
    for start, end in ignore:
        rows["target"] = np.where((rows["time"] >= start) & (rows["time"] < end), np.nan, rows["target"])
    usable = np.isfinite(rows["target"]).nonzero()[0]
    rows = take(rows, slice(usable[-1] + 1 if len(usable) else None))
    del rows["time"]
    recent = Recent(memory, extent, design, _floored(rows, floor), floor)
    return recent, _floored(take(values, slice(length(newest), None)), floor)


def _floored(values: Columns, floor: float) -> Columns:
    return values | {"expected": np.maximum(values["expected"], floor)}


def _answer(recent: Recent, points: Columns, values: Columns, density: Density) -> Answer:
    drivers = recent.memory.drivers
    return Answer(
        density=density,
        conditions=values["expected"],
        support=-100 * np.expm1(-values["days"] / SUPPORTING_DAYS) / np.sqrt(1 + values["leverage"]),
        days=values["days"],
        extrapolated=(values["days"] < 0.5) | _beyond_history(recent, points),
        sensitivity=dict(zip(drivers, values["slopes"].T, strict=True)),
        sensitivity_sd=dict(zip(drivers, values["slope_sd"].T, strict=True)),
    )


def _beyond_history(recent: Recent, points: Columns) -> Bools:
    """Whether a driver is higher or lower than ever before. Older years are read only if recent ones fall short."""
    beyond = np.zeros(length(points), bool)
    measured = [Side("serial_step", high=recent.extent.last_step), Side("target")]
    for driver in recent.memory.drivers:
        values: Floats = points[driver]
        for sign, bound in ((1, "low"), (-1, "high")):
            record = np.fmax.reduce(sign * recent.rows[driver], initial=-np.inf)
            if (sign * values > record).any() and np.isfinite(record):
                side = Side(driver, **{bound: float(sign * record)})
                record = (sign * recent.memory.recall([*measured, side], [driver])[driver]).max(
                    initial=record
                )
            beyond |= sign * values > record
    return beyond
