"""The last year or so before an origin, with stage 1's honest values: what both corrections learn from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from forecaster.arrays import Bools, Columns, Floats, Ints, length, stack, take
from forecaster.errors import ForecasterError
from forecaster.estimator import cache, history
from forecaster.estimator.conditions import expect
from forecaster.estimator.cube import Side, cut
from forecaster.estimator.days import Days, clock_steps, lay_out
from forecaster.estimator.level import Level, level_of
from forecaster.estimator.memory import Extent, Memory
from forecaster.estimator.regressors import Design
from forecaster.estimator.scales import CHECKPOINT_DAYS, checkpoint, scales_at
from forecaster.estimator.similar import LEAST_DAYS_TO_FIT, fit_likeness
from forecaster.times import HOUR

# Over a year, so that these days hold the same season, and all that the scales are measured on.
RECENT_DAYS, RECENT_DAYS_IF_DAILY = 400, 600
LONGEST_BRIDGE = 6 * HOUR
COLUMNS = ("time", "serial_step", "serial_day", "time_of_day", "day_off", "public_holiday", "target")


@dataclass(frozen=True)
class Recent:
    """`rows` end with the newest value that can be anchored on. No answer lies below `floor`."""

    memory: Memory
    extent: Extent
    design: Design
    rows: Columns
    floor: float

    @property
    def weatherless(self) -> Bools:
        """The rows that lack the leading driver, whose residuals therefore hold the weather's effect too."""
        leader = self.design.scales.leader
        return np.isnan(self.rows[leader]) if leader else np.zeros(length(self.rows), bool)

    def with_weather(self) -> "Recent":
        """Without the targets of weatherless rows, unless that would leave none."""
        target = np.where(self.weatherless, np.nan, self.rows["target"])
        usable = np.isfinite(target + self.rows["expected"]).nonzero()[0]
        if not len(usable):
            return self
        return replace(self, rows=take(self.rows | {"target": target}, slice(usable[-1] + 1)))

    def cells(self, rows: Columns) -> Ints:
        """Places by the local clock, from 0 for the step after the newest value."""
        newest = take(self.rows, slice(-1, None))
        return clock_steps(rows, newest, self.memory.step_seconds) - int(newest["serial_step"][0] + 1)

    def days(self, ahead: Columns | None = None) -> Days:
        # The hour that the clock repeats must not push a known value among those ahead.
        rows, cells = self.rows, np.minimum(self.cells(self.rows), -1)
        if ahead:
            rows = stack([rows, ahead | {"target": np.full(length(ahead), np.nan)}])
            cells = np.concatenate([cells, np.maximum(self.cells(ahead), 0)])
        return lay_out(rows, cells, self.memory.steps_per_day, self.design.scales, self.floor)

    @cached_property
    def level(self) -> Level:
        return level_of(self.with_weather().days())

    def likeness(self) -> Floats | None:
        """The sizes that suited the days before the last checkpoint. They are fitted once, and cached."""
        day = checkpoint(self.extent.last_day, self.extent.first_day) - 1
        if (sizes := self.memory.sizes(day)) is not None:
            return sizes
        first = day - _days_kept(self.memory) + CHECKPOINT_DAYS
        rows = cut(self.rows, [Side("serial_day", first, day)], list(self.rows))
        if np.isfinite(rows["target"]).sum() < LEAST_DAYS_TO_FIT * self.memory.steps_per_day:
            return None
        sizes = fit_likeness(replace(self, rows=rows, floor=_floor(rows)).days())
        self.memory.keep([cache.rows_of_sizes(day, int(rows["serial_step"][-1]), sizes)])
        return self.memory.sizes(day)

    def expect(self, points: Columns) -> Columns:
        as_of = np.full(length(points), self.extent.last_day + 1)
        return _floored(expect(self.memory, self.design, self.extent, points, as_of), self.floor)

    def beyond_history(self, points: Columns) -> Bools:
        """Whether a driver is higher or lower than ever before. Older years are read only if need be."""
        beyond = np.zeros(length(points), bool)
        measured = [Side("serial_step", high=self.extent.last_step), Side("target")]
        for driver in self.memory.drivers:
            for sign, bound in ((1, "low"), (-1, "high")):
                record = np.fmax.reduce(sign * self.rows[driver], initial=-np.inf)
                if (sign * points[driver] > record).any() and np.isfinite(record):
                    older = self.memory.recall([*measured, Side(driver, **{bound: sign * record})], [driver])
                    record = (sign * older[driver]).max(initial=record)
                beyond |= sign * points[driver] > record
        return beyond


def extent_before(memory: Memory, origin: int) -> Extent:
    extent = memory.extent(origin)
    if extent is None or extent.last_day == extent.first_day:
        raise ForecasterError(
            f"{memory.series!r} has values on {'only one day' if extent else 'no day'} before the origin, "
            "and at least two days are needed. Load more history, or choose a later origin."
        )
    return extent


def look_back(memory: Memory, origin: int, future: Columns) -> tuple[Recent, Columns]:
    """The recent rows, and stage 1 for the `future` ones, which share a cube with the newest day."""
    extent = extent_before(memory, origin)
    today, end = extent.last_day, extent.last_step + 1
    first = max(today - _days_kept(memory), extent.first_day)
    # A day more for today, and one for clock changes.
    held = memory.hold(end - (_days_kept(memory) + 2) * memory.steps_per_day, end)
    rows = cut(held, [Side("serial_day", first, today)], [*COLUMNS, *memory.drivers])
    design = Design(scales_at(memory, checkpoint(today, extent.first_day), rows), memory.step_seconds)

    newest = cut(held, [Side("serial_day", today, today)], design.columns)
    following = take(future, future["serial_step"] == end) if length(future) else future
    for driver in memory.drivers:
        bridged = _bridged(rows[driver], following[driver], LONGEST_BRIDGE // memory.step_seconds)
        # Earlier days stay as they are, like their cached values.
        newest[driver] = bridged[-length(newest) :]
        rows[driver] = np.concatenate([rows[driver][: -length(newest)], newest[driver]])
    points = stack([{name: part[name] for name in design.columns} for part in (newest, future)])
    as_of = np.repeat([today, today + 1], [length(newest), length(future)])
    values = expect(memory, design, extent, points, as_of)
    of_today, of_future = take(values, slice(length(newest))), take(values, slice(length(newest), None))

    earlier = history.whole_days(memory, extent, range(first, today))
    rows |= {name: np.concatenate([earlier[name], of_today[name]]) for name in ("expected", "spread")}
    floor = _floor(rows)
    return Recent(memory, extent, design, rows, floor), _floored(of_future, floor)


def _bridged(values: Floats, following: Floats, longest: int) -> Floats:
    """A weather feed often lags the meter. A short gap at the end is filled on the way to the next value."""
    known = np.isfinite(values[-longest - 1 :]).nonzero()[0] + max(len(values) - longest - 1, 0)
    if not len(known) or known[-1] == len(values) - 1:
        return values
    last = values[known[-1]]
    goal = following[0] if np.isfinite(following).any() else last
    return np.concatenate(
        [values[: known[-1]], np.linspace(last, goal, len(values) - known[-1], endpoint=False)]
    )


def _days_kept(memory: Memory) -> int:
    return RECENT_DAYS if memory.steps_per_day > 1 else RECENT_DAYS_IF_DAILY


def _floor(rows: Columns) -> float:
    return -np.inf if (rows["target"] < 0).any() else 0.0


def _floored(values: Columns, floor: float) -> Columns:
    return values | {"expected": np.maximum(values["expected"], floor)}
