"""A value that repeats for much longer than this series' values do."""

from collections.abc import Iterator

import numpy as np

from forecaster.arrays import Bools, Floats, Ints
from forecaster.maths.faults.fault import DAY, HOUR, Fault, duration, quantity
from forecaster.maths.faults.trace import (
    DAYS_AFTER,
    DAYS_BEFORE,
    LONGEST,
    Trace,
    Usual,
    earlier,
    quantile,
    resolution,
    runs,
)

FEWEST_READINGS = 4
SHORTEST = 2 * HOUR
TIMES_USUAL = 3


def find_stuck(trace: Trace) -> Iterator[Fault]:
    repeats = trace.joined.copy()
    repeats[1:] &= trace.value[1:] == trace.value[:-1]
    first_repeats, stops = runs(repeats)
    firsts = first_repeats - 1
    if not (stops - firsts >= FEWEST_READINGS).any():
        return
    # The verdict may not wait for the end of a run.
    lengths = np.minimum(stops, trace.time.searchsorted(trace.time[firsts] + LONGEST)) - firsts
    days, zero = trace.day_of(firsts), trace.value[firsts] == 0
    # A long night of zeros says nothing about how long other values last.
    usual = _usual_length(trace, repeats, days[~zero], lengths[~zero])[days]
    if zero.any():
        usual[zero] = _usual_length(trace, repeats, days, lengths)[days[zero]]
    long = lengths >= np.maximum(FEWEST_READINGS, TIMES_USUAL * usual + 1)
    suspect = long & (stops >= trace.first_wanted)
    for first, stop, length in zip(firsts[suspect], stops[suspect], usual[suspect], strict=True):
        if trace.lasts(first, stop) >= SHORTEST and (fault := _judge(trace, first, stop, length)):
            yield fault


def _usual_length(trace: Trace, repeats: Bools, days: Ints, lengths: Ints) -> Floats:
    """How many readings the longest run of a day has, on the calmer days."""
    longest = np.where(trace.per_day(np.minimum, repeats) == 0, 1.0, np.nan)
    np.fmax.at(longest, days, lengths.astype(float))
    return Usual(longest)(0.85)


def _judge(trace: Trace, first: int, stop: int, usual: float) -> Fault | None:
    value, start, lasted = trace.value[first], trace.time[first], trace.lasts(first, stop)
    before = trace.value[trace.row_at(start - DAYS_BEFORE * DAY) : first]
    others = before if len(before) >= 12 else trace.value[stop : trace.row_at(start + DAYS_AFTER * DAY)]
    if not len(others):
        return None
    seen = f"exactly {quantity(value, trace.unit)} for {duration(lasted)}"
    habit = f"a value seldom lasts over {duration(usual * trace.seconds[first])}"
    idle = _is_off(value, others)
    if idle and trace.traits.daylight and 2 * DAY <= lasted <= LONGEST and stop < len(trace):
        return trace.fault("dropout", True, first, stop, f"{seen}, by day as by night")
    if _may_rest_at(trace, first, others):
        check = "dropout" if idle else "stuck"
        return trace.fault(check, False, first, stop, f"{seen}; {habit}") if lasted >= 2 * DAY else None
    # A coarse meter repeats itself whenever demand is calm, though not for a whole day.
    coarse = usual > 1 and lasted < min(DAY, 4 * usual * trace.seconds[first])
    return trace.fault("stuck", not coarse, first, stop, f"{seen}; {habit}")


def _is_off(value: float, others: Floats) -> bool:
    """Zero, in a series that goes no lower. Sensors and arithmetic leave small errors round it."""
    return bool(abs(value) <= 1e-9 * others.max() and others.min() >= -0.02 * others.max())


def _may_rest_at(trace: Trace, row: int, others: Floats) -> bool:
    """Whether real demand could stay at this value: off, at base load, or at full power."""
    value, level, day = trace.value[row], trace.level[row], trace.day_of(row)
    if _is_off(value, others):
        return trace.traits.kind != "state" or bool(quantile(others, 0.02) <= 1e-9 * others.max())
    share = np.count_nonzero(others == value) / len(others)
    lows, highs = earlier(trace.low, day), earlier(trace.high, day)
    at_floor, at_ceiling = not level > quantile(lows, 0.6), not level < quantile(highs, 0.4)
    if share >= (0.1 if at_floor or at_ceiling else 0.25):
        return True
    step = resolution(others)
    few_counts = 0 < value <= (15 if at_floor or share > 0.05 else 5) * step and others.min() >= 0
    # A meter sticks at a value that it had. One far below them all is a pilot flame or a standby load.
    standby = 0 < value < 0.7 * others.min() and trace.traits.kind != "state"
    if np.ptp(others) <= 5 * step or few_counts or standby:
        return True
    is_round = float(f"{value:.2g}") == value
    return bool(value >= others.max() and (is_round or np.count_nonzero(others == value) > 2))
