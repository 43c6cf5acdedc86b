"""Readings hundreds of times too large, also in series that touch or cross zero."""

from collections.abc import Iterator

import numpy as np

from forecaster.maths.faults.fault import DAY, Fault, duration, quantity
from forecaster.maths.faults.spikes import LONGEST_SPIKE, is_lively
from forecaster.maths.faults.trace import Trace, Usual, earlier, first_true, is_familiar

# In multiples of a day's peak: what starts a surge, and what no start of a heating season reaches.
SURGE, CLEAR_SURGE = 25, 150


def find_surges(trace: Trace) -> Iterator[Fault]:
    peaks = np.maximum(trace.high, -trace.low)
    usual = Usual(peaks, after=-1)(0.5)
    usual[usual == 0] = np.nan
    for day in (peaks > SURGE * usual).nonzero()[0].tolist():
        limit = SURGE * usual[day]
        first, stop = trace.day_rows[day : day + 2]
        row = first + first_true(trace.size[first:stop] > limit)
        if row < trace.first_wanted or is_familiar(earlier(peaks, day) > 0.1 * peaks[day]):
            continue
        if trace.size[trace.before(row, DAY, 1)].max(initial=0) <= limit:
            yield _judge_surge(trace, row, usual[day])


def _judge_surge(trace: Trace, first: int, usual: float) -> Fault:
    horizon = trace.horizon(first)
    sizes = trace.size[first:horizon]
    over = first + (sizes > SURGE * usual).nonzero()[0]
    # Nights and weekends may be zero in any unit; the surge is over once ordinary values are back.
    ordinary = np.cumsum((sizes > 0.05 * usual) & (sizes < 3 * usual))[over - first]
    stop = over[first_true(np.diff(ordinary) > 2)] + 1
    ended = stop < horizon and bool((trace.size[stop:horizon] > 0).any() or trace.lasts(stop, horizon) > DAY)
    times = trace.size[first:stop].max() / usual
    clear = ended and times > CLEAR_SURGE and is_lively(trace, first)
    peak = trace.value[first + trace.size[first:stop].argmax()]
    message = (
        f"up to {quantity(peak, trace.unit)} for {duration(trace.lasts(first, stop))}, "
        f"{quantity(times, figures=2)} times the usual daily peak"
    )
    check = "spike" if stop - first <= LONGEST_SPIKE else "unit" if times > CLEAR_SURGE else "level"
    return trace.fault(check, clear, first, stop, message)
