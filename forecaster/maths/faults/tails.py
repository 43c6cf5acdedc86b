"""The newest readings of a model, when a forecast should not anchor on them."""

from typing import NamedTuple

import numpy as np

from forecaster.arrays import Bools, Floats, Ints
from forecaster.maths.faults.fault import DAY, between, duration, quantity
from forecaster.maths.faults.trace import LONGEST, first_true, quantile

# What has lasted this long is taken for real, unless no demand could look like it.
FOLLOWED_AFTER = 3 * DAY
# Shares of the mean level of the week before.
DEAD, IN_USE = 0.04, 0.25
# With more than this share of steps near zero when use was expected, zero is a habit.
HABIT = 0.02
# Multiples of what was expected, and of the peak before.
TOO_HIGH, ABOVE_PEAK, ABSURD = 2.3, 1.3, 100
FEWEST_BEFORE = 4


class Tail(NamedTuple):
    first: int
    reason: str


class _Steps(NamedTuple):
    """The steps that have both values."""

    time: Ints
    actual: Floats
    expected: Floats

    def week_before(self, row: int) -> slice:
        first = int(self.time.searchsorted(self.time[row] - 7 * DAY))
        return slice(max(min(first, row - FEWEST_BEFORE), 0), row)


def suspect_tail(time: Ints, actual: Floats, expected: Floats, unit: str = "") -> Tail | None:
    """The trailing steps, if any, that look like a dead meter or a wrong unit.

    Give a model's last four weeks of steps, with stage 1's values; either may be NaN.
    """
    rows = np.isfinite(actual + expected).nonzero()[0]
    if len(rows) < 2 * FEWEST_BEFORE:
        return None
    steps, seconds = _Steps(time[rows], actual[rows], expected[rows]), int(time[1] - time[0])
    for find, looks in ((_dead, "a dead meter"), (_too_high, "a spike or a wrong unit")):
        if not (found := find(steps)):
            continue
        first, absurd = found
        lasted = steps.time[-1] + seconds - steps.time[first]
        if lasted <= (LONGEST if absurd else FOLLOWED_AFTER) + seconds // 2:
            seen = between(steps.actual[first:].min(), steps.actual[first:].max(), unit)
            first_day = slice(first, int(steps.time.searchsorted(steps.time[first] + DAY)))
            usual = quantity(steps.expected[first_day].mean(), unit, 3)
            reason = (
                f"the last {duration(lasted)} read {seen} where about {usual} was expected, "
                f"which looks like {looks}: the forecast does not anchor on them"
            )
            return Tail(int(rows[first]), reason)
    return None


def _dead(steps: _Steps) -> tuple[int, bool] | None:
    """Where a trailing run near zero starts, and whether it is what a real shut-off never is."""
    size = np.abs(steps.actual)
    first = _start_of_last_run(size <= DEAD * quantile(size, 0.9))
    if not FEWEST_BEFORE <= first < len(size):
        return None
    level = size[steps.week_before(first)].mean()
    silent, in_use = size <= DEAD * level, np.abs(steps.expected) > IN_USE * level
    first = max(first, _start_of_last_run(silent))
    # Zero may be usual at night; the meter is missed only where use was expected.
    if not in_use[first:].any() or _is_habit(in_use & silent, in_use, first):
        return None
    tail, before = steps.actual[first:], steps.actual[:first]
    jitters = np.count_nonzero(tail < 0) >= max(0.2 * len(tail), 2) and quantile(before, 0.05) >= 0
    thousandth = (
        tail.min() > 0 and 0.0004 < tail.mean() / level < 0.0025 and len(np.unique(tail)) > len(tail) / 4
    )
    # A meter dies partway through a step.
    partial = DEAD * level < before[-1] < 0.7 * min(before[-2], steps.expected[first - 1])
    return first - int(partial), bool(jitters or thousandth)


def _is_habit(missed: Bools, in_use: Bools, first: int) -> bool:
    """Whether use has often failed to come, and for about as long as now."""
    if np.count_nonzero(missed[:first]) <= HABIT * np.count_nonzero(in_use[:first]):
        return False
    starts = np.count_nonzero(missed[1:first] & ~missed[: first - 1])
    longest = np.bincount(np.cumsum(in_use[:first] & ~missed[:first]), missed[:first]).max()
    return bool(starts > 2 and np.count_nonzero(missed[first:]) <= 2 * longest + 2)


def _too_high(steps: _Steps) -> tuple[int, bool] | None:
    """Where the readings leapt to several times what was expected and stayed, and whether absurdly so."""
    time, actual, expected = steps
    leaps = (
        (actual[1:] > 1.8 * actual[:-1])
        & (actual[1:] > TOO_HIGH * expected[1:])
        & (time[1:] >= time[-1] - LONGEST)
    )
    for first in (leaps[FEWEST_BEFORE:].nonzero()[0] + FEWEST_BEFORE + 1).tolist():
        week = steps.week_before(first)
        before, tail = actual[week], actual[first:]
        peak, lift = quantile(before, 0.99), max(quantile(before - expected[week]), 0)
        if peak <= 0 or tail.max() < ABOVE_PEAK * peak:
            continue
        # After a day, stage 1 has begun to learn from the tail itself.
        usual = np.clip(expected[first:] + lift, 0.05 * peak, peak)
        if tail.max() > ABSURD * peak and tail[-1] > 3 * peak:
            return first, True
        # Heating that comes on after the summer is no fault: there must have been steady use before.
        steady = quantile(before, 0.1) > 0.2 * before.mean()
        ratios = tail / usual
        if steady and quantile(ratios) > TOO_HIGH and ratios[-4:].mean() > 1.7 and ratios[-1] > 1.3:
            return first, False
    return None


def _start_of_last_run(marked: Bools) -> int:
    return len(marked) - first_true(~marked[::-1])
