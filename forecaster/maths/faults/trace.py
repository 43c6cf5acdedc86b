"""One series as the rule checks see it: its readings, and what is usual for it day by day.

Every check keeps one promise. Whether a fault starts at some instant depends only on the readings
from `REACH_BACK` before it to `REACH_AHEAD` after it. So judging a window gives what judging the
whole history gives. Days are UTC days, so that they fall alike in every window.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forecaster.arrays import Bools, Floats, Ints
from forecaster.maths.faults.fault import DAY, FAULT, HOUR, WARNING, Fault

# What lasts longer than this may be the new truth, and is only flagged.
LONGEST = 15 * DAY
DAYS_BEFORE, DAYS_AFTER = 21, 7
REACH_BACK, REACH_AHEAD = 25 * DAY, 25 * DAY
FEWEST_DAYS = 3
# From this step on a day has too few readings for its largest jump to be a large one, by about this factor.
COARSE, FEW_JUMPS = 6 * HOUR, 2.2
# The longest clear fault leaves more than this share of the days before it ends untouched.
FAMILIAR = 0.2


@dataclass(frozen=True)
class Traits:
    """What is known of a series besides its readings."""

    unit: str = ""
    kind: str | None = None
    possible: tuple[float, float] = (-np.inf, np.inf)
    daylight: bool = False  # cannot be zero for days on end
    # The hours by which the local clock is ahead of UTC on each of some days.
    hours_ahead: Callable[[range], Ints] = np.zeros_like


class Trace:
    """At least two readings in order of time. Only faults that start at or after `since` are wanted."""

    def __init__(self, time: Ints, seconds: Ints, value: Floats, traits: Traits, since: int) -> None:
        self.time, self.seconds, self.value, self.traits = time, seconds, value, traits
        self.unit = traits.unit
        # Amounts over intervals of different lengths compare only as rates.
        self.level = value / seconds if traits.kind == "amount" else value
        self.first_day = int(time[0]) // DAY
        midnights = np.arange(self.first_day, int(time[-1]) // DAY + 2) * DAY
        self.day_rows = time.searchsorted(midnights)
        self.counts = self.day_rows[1:] - self.day_rows[:-1]
        self.days = len(self.counts)
        self.first_wanted = max(self.row_at(since), 1)

    def __len__(self) -> int:
        return len(self.time)

    def row_at(self, instant: float) -> int:
        """The first row that starts at or after an instant."""
        return int(self.time.searchsorted(int(instant)))

    def day_of(self, rows: Any) -> Any:
        return self.time[rows] // DAY - self.first_day

    def wanted(self, marked: Bools) -> Ints:
        """The marked rows at which a wanted fault may start."""
        return marked[self.first_wanted :].nonzero()[0] + self.first_wanted

    def per_day(self, reduce: np.ufunc, values: NDArray[Any]) -> Floats:
        """A reduction of each day's values; NaN for a day with none."""
        return np.where(self.counts > 0, reduce.reduceat(values, self.day_rows[:-1], dtype=float), np.nan)

    def per_row(self, by_day: Floats) -> Floats:
        return by_day.repeat(self.counts)

    def before(self, row: int, seconds: float, fewest: int = 7) -> slice:
        """The rows in some time before a row; where steps are long, a few more."""
        start = self.time[row]
        first = min(self.row_at(start - seconds), row - fewest)
        return slice(max(first, self.row_at(start - DAYS_BEFORE * DAY)), row)

    def after(self, row: int, seconds: float, fewest: int = 7) -> slice:
        """The rows in some time from a row on."""
        start = self.time[row]
        stop = max(self.row_at(start + seconds), row + fewest)
        return slice(row, min(stop, self.row_at(start + DAYS_AFTER * DAY)))

    def horizon(self, row: int) -> int:
        """The row before which a fault that starts at `row` must have ended, to be clear."""
        return self.row_at(self.time[row] + LONGEST + 1)

    def lasts(self, first: int, stop: int) -> int:
        return int(self.time[stop - 1] + self.seconds[stop - 1] - self.time[first])

    def as_read(self, level: float, row: int) -> float:
        """A level in the terms of the reading at `row`."""
        return float(level * self.seconds[row]) if self.traits.kind == "amount" else float(level)

    def fault(self, check: str, clear: bool, first: int, stop: int, message: str) -> Fault:
        start = int(self.time[first])
        severity = FAULT if clear else WARNING
        return Fault(check, severity, start, start + self.lasts(first, stop), stop == len(self), message)

    @cached_property
    def size(self) -> Floats:
        return np.abs(self.level)

    @cached_property
    def joined(self) -> Bools:
        """Whether each reading follows the one before it with no long gap."""
        joined = np.zeros(len(self), bool)
        joined[1:] = self.time[1:] - self.time[:-1] <= 2 * DAY
        return joined

    @cached_property
    def jump(self) -> Floats:
        """The change from the reading before; none across a gap."""
        jump = np.zeros(len(self))
        np.subtract(self.level[1:], self.level[:-1], out=jump[1:])
        jump[1:][self.time[1:] - self.time[:-1] > 2 * self.seconds[:-1] + HOUR] = 0
        return jump

    @cached_property
    def low(self) -> Floats:
        return self.per_day(np.minimum, self.level)

    @cached_property
    def high(self) -> Floats:
        return self.per_day(np.maximum, self.level)

    @cached_property
    def mean_size(self) -> Floats:
        return self.per_day(np.add, self.size) / self.counts


class Usual:
    """For each day, quantiles of a daily figure over the days about it; NaN where they are too few."""

    def __init__(self, by_day: Floats, before: int = DAYS_BEFORE, after: int = DAYS_AFTER) -> None:
        self._sorted = windows(by_day, before, after)
        self._sorted.sort()
        self._known = np.isfinite(self._sorted).sum(axis=1)
        self._sorted[self._known < FEWEST_DAYS] = np.nan
        self._days = np.arange(len(by_day))

    def __call__(self, share: float) -> Floats:
        result: Floats = self._sorted[self._days, (share * (self._known - 1)).astype(np.intp)]
        return result


def windows(by_day: Floats, before: int, after: int) -> Floats:
    """A row for each day: the figures from `before` days earlier to `after` days later."""
    padded = np.full(before + len(by_day) + max(after, 0), np.nan)
    padded[before : before + len(by_day)] = by_day
    return np.asarray(padded[np.arange(len(by_day))[:, None] + np.arange(before + after + 1)])


def earlier(by_day: Floats, day: int, days: int = DAYS_BEFORE) -> Floats:
    """The known figures of the days before a day."""
    figures = by_day[max(day - days, 0) : day]
    return figures[~np.isnan(figures)]


def is_familiar(like_it: Bools) -> bool:
    """Whether a level is so well known from the weeks before that going to it ends a fault, not starts one.

    A level that both came and went in those weeks, and held for less than half of them, was itself a fault.
    """
    share = np.count_nonzero(like_it) / max(len(like_it), 1)
    return bool(share > 0.5 or (share > FAMILIAR and like_it[: len(like_it) // 12 + 1].any()))


def quantile(values: Floats, share: float = 0.5) -> float:
    """An order statistic, NaN of nothing. On short arrays it is ten times faster than NumPy's."""
    return float(np.sort(values)[int(share * (len(values) - 1))]) if len(values) else np.nan


def resolution(values: Floats) -> float:
    """The smallest difference between two values: what a meter counts in. Infinite if all are equal."""
    ordered = np.sort(values)
    steps = ordered[1:] - ordered[:-1]
    return float(steps.min(where=steps > 1e-9 * np.abs(ordered[1:]), initial=np.inf))


def first_true(marked: Bools) -> int:
    """The index of the first mark, or the length if there is none."""
    index = int(marked.argmax()) if len(marked) else 0
    return index if len(marked) and marked[index] else len(marked)


def runs(marked: Bools) -> tuple[Ints, Ints]:
    """Where each run of marks starts and stops."""
    padded = np.zeros(len(marked) + 2, bool)
    padded[1:-1] = marked
    edges = (padded[1:] != padded[:-1]).nonzero()[0]
    return edges[::2], edges[1::2]
