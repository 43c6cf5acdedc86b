"""From readings over their own intervals to one value per step.

A reading is a constant level over its interval. Each step's value depends only on the readings
near it, summed in the same order every time, so a refresh gives what a rebuild gives, to the bit.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from forecaster.arrays import Floats, Ints
from forecaster.storage.readings import Readings
from forecaster.times import DAY, HOUR

# The share of a step that readings must cover.
TARGET_COVERAGE, DRIVER_COVERAGE = 0.9, 0.75
# A reading this many steps long says too little about any one of them.
COARSE = 1.5
LONGEST_GAP = 6 * HOUR
LONGEST_INTERPOLATED = DAY + HOUR
# How far before its start a reading can change an interpolated value.
INTERPOLATION_REACH = LONGEST_GAP + LONGEST_INTERPOLATED // 2


def as_levels(readings: Readings, kind: str | None) -> Readings:
    """Amounts per hour, so that intervals of any length compare; rates and states as they are."""
    if kind != "amount":
        return readings
    return Readings(readings.time, readings.seconds, readings.value * (HOUR / readings.seconds))


def added(parts: Sequence[Readings]) -> Readings:
    """The sum of several levels, wherever all of them are known."""
    return reduce(_add, parts)


def not_coarser(readings: Readings, step_seconds: int) -> Readings:
    return readings[readings.seconds <= COARSE * step_seconds]


def per_step(levels: Readings, edges: Ints, statistic: str, coverage: float = TARGET_COVERAGE) -> Floats:
    """The statistic of each step, or NaN where too little is covered. A sum is the level times hours."""
    lengths = np.diff(edges)
    reading, step, shared = _pieces(levels, Readings(edges[:-1], lengths, np.zeros(len(lengths))))
    covered = np.bincount(step, shared, len(lengths))
    if statistic in ("max", "min"):
        values = np.full(len(lengths), np.nan)
        (np.fmax if statistic == "max" else np.fmin).at(values, step, levels.value[reading])
    else:
        values = np.bincount(step, levels.value[reading] * (shared / covered[step]), len(lengths)).astype(
            float
        )
        if statistic == "sum":
            values *= lengths / HOUR
    return np.where(covered >= np.maximum(coverage * lengths, 1), values, np.nan)


def driver_per_step(levels: Readings, edges: Ints, step_seconds: int) -> Floats:
    """Each step's mean. Within a day, coarse readings and short gaps are interpolated."""
    if step_seconds >= DAY:
        return per_step(levels, edges, "mean", DRIVER_COVERAGE)
    values = per_step(not_coarser(levels, step_seconds), edges, "mean", DRIVER_COVERAGE)
    missing = np.flatnonzero(np.isnan(values))
    usable = levels[levels.seconds <= LONGEST_INTERPOLATED]
    if len(missing) and len(usable):
        values[missing] = _interpolated(usable, (edges[missing] + edges[missing + 1]) / 2)
    return values


def _interpolated(levels: Readings, moments: Floats) -> Floats:
    """Linear between the middles of readings, and level from a middle to the edge of a long gap."""
    middles = levels.time + levels.seconds / 2
    following = np.searchsorted(middles, moments)
    before, after = levels[np.maximum(following - 1, 0)], levels[np.minimum(following, len(levels) - 1)]
    bridged = (after.time > before.time) & (after.time - before.end <= LONGEST_GAP)
    in_before, in_after = ((side.time <= moments) & (moments < side.end) for side in (before, after))
    return np.select(
        [bridged, in_before, in_after],
        [np.interp(moments, middles, levels.value), before.value, after.value],
        np.nan,
    )


def _pieces(one: Readings, other: Readings) -> tuple[Ints, Ints, Ints]:
    """For every overlap: the row of `one`, the row of `other`, and the seconds that they share."""
    one_end, other_end = one.end, other.end
    first = np.searchsorted(other_end, one.time, "right")
    counts = np.maximum(np.searchsorted(other.time, one_end) - first, 0)
    left = np.repeat(np.arange(len(one)), counts)
    right = np.arange(len(left)) + (first - np.cumsum(counts) + counts)[left]
    return (
        left,
        right,
        np.minimum(one_end[left], other_end[right]) - np.maximum(one.time[left], other.time[right]),
    )


def _add(one: Readings, other: Readings) -> Readings:
    left, right, shared = _pieces(one, other)
    return Readings(
        np.maximum(one.time[left], other.time[right]), shared, one.value[left] + other.value[right]
    )
