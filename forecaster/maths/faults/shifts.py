"""Slow news, judged on whole days and only ever flagged: a new level, and a shifted clock."""

from collections.abc import Iterator

import numpy as np

from forecaster.arrays import Bools, Floats, Ints
from forecaster.maths.faults.fault import DAY, HOUR, WARNING, Fault, quantity
from forecaster.maths.faults.trace import Trace, windows

WEEK = 7
SMALLEST_CHANGE = 1.25


def find_level_changes(trace: Trace) -> Iterator[Fault]:
    """A step between three steady weeks and three more, which no turn of the weather makes."""
    if trace.traits.kind == "state" or trace.days <= 6 * WEEK:
        return
    means = trace.mean_size[:-1]  # the last day may be incomplete
    logs = np.log(np.where(means > 0, means, np.nan))
    weekly = windows(logs, 0, WEEK - 1).mean(axis=1)
    weeks = windows(weekly, 3 * WEEK, 2 * WEEK)[:, ::WEEK]
    before, after = weeks[:, :3], weeks[:, 3:]
    step = after[:, 0] - before[:, -1]
    apart = np.maximum(after.min(axis=1) - before.max(axis=1), before.min(axis=1) - after.max(axis=1))
    wander = np.maximum(np.ptp(before, axis=1), np.ptp(after, axis=1))
    changed = (apart > np.log(SMALLEST_CHANGE)) & (apart > 3 * wander)
    for day in _peaks(np.abs(step), changed).tolist():
        row = trace.day_rows[day]
        old, new = (trace.as_read(np.exp(side[day].mean()), row) for side in (before, after))
        message = f"the level went from about {quantity(old)} to {quantity(new, trace.unit)}, and stayed"
        yield _from_day(trace, "level", day + 1, message)


def find_clock_shifts(trace: Trace) -> Iterator[Fault]:
    """A week whose daily pattern is that of the week before, an hour early or late."""
    if trace.days <= 2 * WEEK or trace.seconds.min() > HOUR:
        return
    offsets = trace.traits.hours_ahead(range(trace.first_day, trace.first_day + trace.days))
    shapes = _daily_shapes(trace)
    # People follow the local clock and weather follows the sun; of an unknown kind, either may hold.
    if trace.traits.kind in ("rate", "amount"):
        shapes = np.take_along_axis(shapes, (np.arange(24) - offsets[:-1, None]) % 24, axis=1)
        judged = np.ones(trace.days - 1, bool)
    else:
        nearby = windows(offsets[:-1].astype(float), WEEK, WEEK)
        judged = np.fmax.reduce(nearby, axis=1) == np.fmin.reduce(nearby, axis=1)
    totals = np.zeros((trace.days, 24))
    shapes.cumsum(axis=0, out=totals[1:])
    weeks = _unit_rows(totals[WEEK:] - totals[:-WEEK])
    before, after = weeks[:-WEEK], weeks[WEEK:]
    misfit = 1 - np.einsum("ij,ij->i", before, after)
    misfit[trace.counts[: len(misfit)] == 0] = np.nan  # or the verdict would depend on where a window starts
    for lag, word in ((1, "later"), (-1, "earlier")):
        shifted = 1 - np.einsum("ij,ij->i", before[:, (np.arange(24) - lag) % 24], after)
        better = (shifted < 0.1) & (misfit > 4 * shifted + 0.04) & judged[WEEK : WEEK + len(misfit)]
        for day in _peaks(misfit - shifted, better).tolist():
            message = f"the daily pattern runs 1 h {word} than in the week before: has a clock moved?"
            yield _from_day(trace, "clock", day + WEEK, message)


def _daily_shapes(trace: Trace) -> Floats:
    """For each day but the last, its changes from hour to hour, scaled to length one."""
    rows = trace.time.searchsorted((trace.first_day * 24 + np.arange((trace.days - 1) * 24 + 1)) * HOUR)
    counts = rows[1:] - rows[:-1]
    means = np.add.reduceat(trace.level, rows)[:-1] / np.maximum(counts, 1)
    changes = np.zeros(len(means))
    np.subtract(means[1:], means[:-1], out=changes[1:], where=(counts[1:] > 0) & (counts[:-1] > 0))
    return _unit_rows(changes.reshape(-1, 24))


def _unit_rows(matrix: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    scaled: Floats = matrix / np.where(lengths > 1e-9 * np.abs(matrix[:, 0]), lengths, np.inf)[:, None]
    return scaled


def _peaks(score: Floats, eligible: Bools) -> Ints:
    """The eligible days whose score is the highest within two days."""
    if not eligible.any():
        return np.zeros(0, np.int64)
    return np.flatnonzero(eligible & (score >= np.fmax.reduce(windows(score, 2, 2), axis=1)))


def _from_day(trace: Trace, check: str, day: int, message: str) -> Fault:
    start = (trace.first_day + day) * DAY
    return Fault(check, WARNING, start, start + WEEK * DAY, False, message)
