"""A meter that falls to zero, or to jitter round zero, from demand that never goes there."""

from collections.abc import Iterator

import numpy as np

from forecaster.arrays import Floats
from forecaster.maths.faults.fault import DAY, HOUR, Fault, between, duration
from forecaster.maths.faults.trace import Trace, Usual, earlier, first_true, is_familiar, quantile, resolution

# Shares of the usual level: below the first a reading may be dead; below the second, a span is.
NEAR_ZERO, DEAD = 0.12, 0.025


def find_dropouts(trace: Trace) -> Iterator[Fault]:
    size = trace.size
    falls = trace.joined.copy()
    falls[1:] &= size[1:] < 0.25 * size[:-1]
    if not falls[trace.first_wanted :].any():
        return
    typical = trace.per_row(Usual(trace.mean_size, before=14, after=-1)(0.8))
    falls &= size <= NEAR_ZERO * typical
    # Sun, occupancy and cycling boilers fall to zero day after day. Jitter is down there already.
    habitual = falls.copy()
    habitual[1:] &= size[:-1] > DEAD * typical[1:]
    habit = Usual(trace.per_day(np.maximum, habitual), before=10)(0.6)
    rows = trace.wanted(falls)
    for row in rows[habit[trace.day_of(rows)] == 0].tolist():
        if fault := _judge(trace, row):
            yield fault


def _judge(trace: Trace, row: int) -> Fault | None:
    recent = trace.level[trace.before(row, DAY)]
    floor, usual = quantile(recent, 0.15), quantile(recent)
    if len(recent) < 3 or floor <= 0.1 * usual or usual <= 0:
        return None
    limit = min(0.5 * floor, 0.25 * usual)
    # A meter dies, and revives, partway through an interval.
    first = row - 1 if trace.level[row - 1] < 0.5 * floor else row
    if trace.size[row] > limit or trace.level[first - 1] < 0.5 * floor or not trace.joined[first]:
        return None
    horizon = trace.horizon(row)
    stop = row + first_true(trace.size[row:horizon] > limit)
    check = _diagnose(trace.level[row:stop], usual, earlier(trace.mean_size, trace.day_of(row)))
    if (
        not check
        or _is_ordinary_fall(trace, first, row, stop)
        or _is_scheduled(trace, row, stop, DEAD * usual)
    ):
        return None
    clear = stop < horizon and _is_sudden(trace, row, stop, floor)
    if not clear and stop < horizon and trace.lasts(first, stop) < DAY:
        return None
    if stop == horizon:
        stop += first_true(trace.size[stop:] > limit)
    seen = between(trace.value[row:stop].min(), trace.value[row:stop].max(), trace.unit)
    before = between(trace.as_read(floor, row), trace.as_read(recent.max(), row), trace.unit)
    message = f"{seen} for {duration(trace.lasts(first, stop))}; just before, it gave {before}"
    return trace.fault(check, clear, first, stop, message)


def _diagnose(levels: Floats, usual: float, daily_means: Floats) -> str | None:
    size = quantile(np.abs(levels))
    if size == 0:
        return "dropout"
    jitters = len(levels) > 3 and 0.2 < np.count_nonzero(levels < 0) / len(levels) < 0.8
    if jitters and size <= 3 * DEAD * usual:
        return "dead"
    return "dead" if size <= DEAD * usual and not is_familiar(daily_means < 5 * size) else None


def _is_ordinary_fall(trace: Trace, first: int, row: int, stop: int) -> bool:
    """Whether the series reached zero as it often moves: a temperature by degrees, a boiler by cycling."""
    fall = float(trace.level[first - 1] - trace.level[row])
    weeks = trace.before(first, 14 * DAY)
    jumps = trace.jump[weeks][1:]
    signed = np.count_nonzero(earlier(trace.low, trace.day_of(row), 14) < -0.3 * fall) > 1
    if signed or trace.traits.kind == "state":
        return fall < 2 * quantile(np.abs(jumps), 0.95)
    if trace.lasts(row, stop) >= DAY and stop - row > 3:
        return False
    if trace.level[row:stop].any():
        return fall < 3 * quantile(np.abs(jumps[-96:]), 0.75)
    stopped = int(np.count_nonzero((trace.level[weeks][1:] == 0) & (jumps < 0)))
    return stopped >= 2 and fall < -quantile(jumps, 0.02)


def _is_scheduled(trace: Trace, row: int, stop: int, limit: float) -> bool:
    """Whether it is also off at this time in the weeks about, as a plant that rests on Sundays is."""
    if trace.lasts(row, stop) > 4 * DAY:
        return False
    slack = min(HOUR, int(trace.seconds[row]))
    off = []
    for weeks in (-3, -2, -1, 1, 2):
        start = trace.time[row] + weeks * 7 * DAY
        rows = slice(trace.row_at(start - slack - HOUR), trace.row_at(start + slack + 1))
        sizes = trace.size[max(rows.start - 1, 0) : rows.stop] if rows.stop > rows.start else np.zeros(0)
        off.append(bool(((sizes[1:] <= limit) & (sizes[:-1] > limit)).any()))
    return sum(off) >= 2 or off[2] or off[3]


def _is_sudden(trace: Trace, row: int, stop: int, floor: float) -> bool:
    """Whether demand was well clear of zero on both sides, as it is not when heating tapers off."""
    week = trace.before(row, 7 * DAY)
    levels = trace.level[week]
    natural = np.count_nonzero((np.abs(levels) > 0.1 * floor) & (levels < 0.3 * floor))
    resumed = trace.level[trace.after(stop, 0, 2)].max()
    slid = trace.jump[trace.before(row, 0, 2)].max() < 0.5 * trace.jump[row]
    climbs = trace.level[trace.after(stop, 0, 4)].max() > 1.3 * trace.level[stop]
    coarse = trace.as_read(floor, row) < 4 * resolution(trace.value[week]) < np.inf
    return bool(
        natural <= 0.03 * len(levels) and resumed >= 0.4 * floor and not (coarse or (slid and climbs))
    )
