"""The newest readings of a model, when a forecast should not anchor on them."""

from typing import NamedTuple

import numpy as np

from forecaster.arrays import Bools, Floats, Ints
from forecaster.maths.faults.fault import DAY, between, duration, quantity
from forecaster.maths.faults.trace import first_true, quantile

# What has lasted this long is taken for real.
FOLLOWED_AFTER = 3 * DAY
# Shares of the mean level before, and a multiple of the peak before.
DEAD, IN_USE, TOO_HIGH = 0.04, 0.25, 1.8
# More readings than this share near zero when use was expected, and zero is a habit.
HABIT = 0.02


class Tail(NamedTuple):
    first: int
    reason: str


def suspect_tail(time: Ints, actual: Floats, expected: Floats, unit: str = "") -> Tail | None:
    """The trailing steps, if any, that look like a dead meter or a wrong unit.

    Give a model's last few weeks of steps, with stage 1's values; either may be NaN.
    """
    rows = np.isfinite(actual + expected).nonzero()[0]
    if len(rows) < 8:
        return None
    step = int(time[1] - time[0])
    time, actual, expected = time[rows], actual[rows], expected[rows]
    young = int(time.searchsorted(time[-1] + step - FOLLOWED_AFTER - step // 2))
    if young < 4:
        return None
    for find, looks in ((_dead_from, "a dead meter"), (_too_high_from, "a spike or a wrong unit")):
        first = find(actual, expected, young)
        if young <= first < len(rows):
            seen = between(actual[first:].min(), actual[first:].max(), unit)
            usual = quantity(expected[first:].mean(), unit, 3)
            reason = (
                f"the last {duration(time[-1] + step - time[first])} read {seen} where about {usual} was "
                f"expected, which looks like {looks}: the forecast does not anchor on them"
            )
            return Tail(int(rows[first]), reason)
    return None


def _dead_from(actual: Floats, expected: Floats, young: int) -> int:
    level = float(np.abs(actual[young * 3 // 4 : young]).mean())
    silent = np.abs(actual) <= DEAD * level
    first = _start_of_last_run(silent)
    in_use = np.abs(expected) > IN_USE * level
    if not in_use[first:].any() or first < young:
        return len(actual)
    # Zero may be usual at night; the meter is missed from the first step at which use was expected.
    missed = in_use & silent
    if np.count_nonzero(missed[:first]) > HABIT * np.count_nonzero(in_use[:first]) and not _is_record(
        missed, first
    ):
        return len(actual)
    # A meter dies partway through a step.
    partial = first > young and DEAD * level < actual[first - 1] < 0.7 * min(
        actual[first - 2], expected[first - 1]
    )
    return first - int(partial)


def _is_record(missed: Bools, first: int) -> bool:
    """Whether use has failed to come for much longer than it ever did before."""
    longest = np.bincount(np.cumsum(~missed[:first]), missed[:first]).max()
    return bool(np.count_nonzero(missed[first:]) > 2 * longest + 2)


def _too_high_from(actual: Floats, expected: Floats, young: int) -> int:
    errors = np.abs(actual[:young] - expected[:young])
    lift = max(quantile(actual[young * 3 // 4 : young] - expected[young * 3 // 4 : young]), 0)
    usual = np.maximum(expected + lift, 0)
    high = (actual > 2.4 * usual) & (actual - usual > 3 * quantile(errors, 0.98))
    first = _start_of_last_run(high)
    if first == len(actual) or first < young:
        return len(actual)
    # Heating that comes on after the summer is no fault: there must have been real use just before.
    before, peak = actual[young * 3 // 4 : first], actual[first:].max()
    steady = quantile(before, 0.1) > 0.2 * before.mean() > 0
    sudden = actual[first] > 2.4 * actual[first - 1]
    return first if sudden and peak > (TOO_HIGH if steady else 100) * before.max() > 0 else len(actual)


def _start_of_last_run(marked: Bools) -> int:
    return len(marked) - first_true(~marked[::-1])
