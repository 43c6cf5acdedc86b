"""Values that are wrong in themselves: error codes, and what physics rules out."""

from collections.abc import Iterator

import numpy as np

from forecaster.arrays import Bools, Floats
from forecaster.maths.faults.fault import DAY, Fault, between, duration, quantity
from forecaster.maths.faults.trace import DAYS_AFTER, Trace, Traits, Usual, quantile, runs

_NINES = [10.0**digits - rest for digits in range(3, 10) for rest in (1, 0.1, 0.01)]
_REGISTER_LIMITS = [2.0**bits - rest for bits in (15, 16, 31, 32) for rest in (0, 1)] + [3276.7, 6553.5]
_CODES = np.sort([-99, -99.9, -99.99, -3276.8, *_NINES, *_REGISTER_LIMITS])
_CODES = np.unique([*_CODES, *-_CODES[_CODES > 0]])
_HUGE = 1e15
# Real demand passes through 999, but does not stay there.
_LONGEST_PASSAGE = 12


def is_code(value: Floats) -> Bools:
    """Which values are among those that loggers write for 'no value'."""
    return np.isin(
        value, _CODES[_CODES.searchsorted(value.min()) : _CODES.searchsorted(value.max(), "right")]
    )


def is_impossible(value: Floats, traits: Traits) -> Bools:
    lowest, highest = traits.possible
    return (value < max(lowest, -_HUGE)) | (value > min(highest, _HUGE))


def find_bad_values(trace: Trace, code: Bools, impossible: Bools) -> Iterator[Fault]:
    for first, stop in zip(*runs(impossible & ~code), strict=True):
        values = trace.value[first:stop]
        seen = f"{between(values.min(), values.max(), trace.unit)} for {duration(trace.lasts(first, stop))}"
        yield trace.fault("impossible", True, first, stop, f"{seen}, which cannot be")
    ordinary = ~(code | impossible)
    for first, stop in zip(*runs(code), strict=True):
        if impossible[first] or _is_out_of_place(trace, ordinary, first, stop):
            seen = f"{trace.value[first]:.10g} for {duration(trace.lasts(first, stop))}"
            yield trace.fault("sentinel", True, first, stop, f"{seen}, a logger's code for no value")


def _is_out_of_place(trace: Trace, ordinary: Bools, first: int, stop: int) -> bool:
    """Whether a code is far from the readings about it, as a real 999 is not."""
    code, start = trace.value[first], trace.time[first]
    ahead = trace.row_at(start + DAYS_AFTER * DAY)
    if min(stop, ahead) - first >= _LONGEST_PASSAGE and not 0 < code < 100:
        return True
    about = slice(trace.row_at(start - DAYS_AFTER * DAY), ahead)
    others = trace.value[about][ordinary[about]]
    if len(others) < 3:
        return bool(code <= -999 or min(stop, ahead) - first > 2)
    if code == round(code) and len(others) > 50 and np.count_nonzero(others == others.round()) < 2:
        return True
    # Neighbours, where they exist, say more than the range does.
    sides = [row for row in (first - 1, stop) if about.start <= row < ahead and ordinary[row]]
    distance = np.abs((trace.value[sides] if sides else others) - code).min()
    if code < 0 <= others.min():
        return bool(distance > -0.5 * code and others.min() - code > 0.01 * quantile(others))
    return bool(distance > 2 * quantile(np.abs(others[1:] - others[:-1]), 0.99) + 0.02 * abs(code))


def find_negatives(trace: Trace) -> Iterator[Fault]:
    """Demand below zero for the first time in weeks. It may be export, so it is only flagged."""
    if trace.traits.kind not in ("rate", "amount") or not (trace.low < 0).any():
        return
    lowest = Usual(trace.low, after=-1)(0)
    for day in ((trace.low < 0) & (lowest >= 0)).nonzero()[0]:
        rows = (trace.level[trace.day_rows[day] : trace.day_rows[day + 1]] < 0).nonzero()[0]
        first, stop = trace.day_rows[day] + rows[[0, -1]] + (0, 1)
        deepest = quantity(trace.value[first:stop].min(), trace.unit)
        yield trace.fault("negative", False, first, stop, f"down to {deepest}, after weeks never below zero")
