"""Readings that are far from what the same conditions always gave."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forecaster.arrays import Floats, Ints
from forecaster.maths.faults.fault import DAY, HOUR, WARNING, Fault, between, duration, quantity
from forecaster.maths.faults.trace import runs

# "Always" needs some history to stand on.
FEWEST_DAYS = 28
# In spreads: where a span begins and ends, and how far off it must be for an hour, or for a day and more.
OFF, FAR_FOR_AN_HOUR, FAR_FOR_A_DAY = 2.0, 6.0, 3.2
# However sure the model is, a reading this close to it is of no interest.
SMALLEST_SHARE = 0.25


class Condition(NamedTuple):
    name: str
    unit: str
    values: Floats


def usual_range(expected: Floats, spread: Floats, never_negative: bool) -> tuple[Floats, Floats]:
    low = expected - 2 * spread
    return np.maximum(low, 0) if never_negative else low, expected + 2 * spread


def find_surprises(
    edges: Ints,
    actual: Floats,
    expected: Floats,
    spread: Floats,
    unit: str = "",
    conditions: Sequence[Condition] = (),
) -> list[Fault]:
    """Warnings on consecutive steps between `edges`. `expected` and `spread` come from earlier days."""
    seconds = np.diff(edges)
    known = np.isfinite(actual + expected + spread)
    rows = (known & (np.cumsum(seconds * known) > FEWEST_DAYS * DAY)).nonzero()[0]
    if not len(rows):
        return []
    # A boiler that was off all summer has no spread, and its first warm-up is not infinitely surprising.
    scale = np.maximum(spread[rows], 0.02 * (np.abs(actual[rows]) + np.abs(expected[rows])) + 1e-300)
    scores = (actual[rows] - expected[rows]) / scale
    low, high = usual_range(expected, spread, bool(actual[known].min() >= 0))
    # Nor is a trickle where there was none.
    trickle = 0.05 * np.abs(actual[known]).mean()
    faults = []
    for first, stop in sorted(_spans(edges[rows], scores) + _spans(edges[rows], -scores)):
        span = rows[first:stop]
        start, end = int(edges[span[0]]), int(edges[span[-1] + 1])
        if np.abs(actual[span] - expected[span]).max() > trickle and _is_far(
            scores[first:stop], actual[span], expected[span], seconds[span]
        ):
            seen, usual = _contrast(actual[span], expected[span], low[span].min(), high[span].max(), unit)
            message = (
                f"{seen} for {duration(end - start)}{''.join(_at(one, span) for one in conditions)}; "
                f"similar {'days' if seconds[0] > DAY / 2 else 'hours'} gave {usual}"
            )
            faults.append(Fault("conditions", WARNING, start, end, stop == len(rows), message))
    return faults


def _spans(time: Ints, scores: Floats) -> list[tuple[int, int]]:
    """Runs of high scores, joined over pauses: at night a dead meter is not far off."""
    spans: list[tuple[int, int]] = []
    for first, stop in zip(*(side.tolist() for side in runs(scores > OFF)), strict=True):
        if spans:
            begun, paused = spans[-1]
            patience = min(DAY, max(2 * HOUR, 2 * (time[paused] - time[begun])))
            if time[first] - time[paused] <= patience and scores[paused:first].min() > -1:
                first = spans.pop()[0]
        spans.append((first, stop))
    return spans


def _is_far(scores: Floats, actual: Floats, expected: Floats, seconds: Ints) -> bool:
    off = np.abs(scores) > OFF
    hours = seconds[off].sum() / HOUR if seconds[0] < DAY / 2 else 3.0 * off.sum()
    needed = np.interp(np.log(hours), np.log([1, 24]), [FAR_FOR_AN_HOUR, FAR_FOR_A_DAY])
    error = np.abs(actual[off] - expected[off]).mean() / max(np.abs(expected[off]).mean(), 1e-300)
    # Zero can be no further below the expectation than it is, however wide the spread.
    silent = np.abs(actual).max() <= 0.05 * np.abs(expected).mean() and hours >= 3
    return bool(error > SMALLEST_SHARE and (silent or np.abs(scores[off]).mean() > needed))


def _contrast(actual: Floats, expected: Floats, low: float, high: float, unit: str) -> tuple[str, str]:
    """What was read and what is usual: as ranges where those lie apart, and else as means."""
    if actual.max() < low or actual.min() > high:
        return between(actual.min(), actual.max(), unit), between(low, high, unit, figures=3)
    return f"on average {quantity(actual.mean(), unit, 3)}", quantity(expected.mean(), unit, 3)


def _at(condition: Condition, span: Ints) -> str:
    values = condition.values[span]
    if np.isnan(values).all():
        return ""
    mean = float(np.nanmean(values))
    mean = round(mean, 1) if abs(mean) > 0.5 or "°" in condition.unit else mean
    return (
        f" at {quantity(mean, condition.unit)}"
        if condition.unit
        else f" with {condition.name} at {quantity(mean)}"
    )
