"""Readings that leap away from their neighbours, further than this series ever moves."""

from collections.abc import Iterator

import numpy as np

from forecaster.maths.faults.fault import DAY, FAULT, HOUR, Fault, between, duration, quantity
from forecaster.maths.faults.trace import (
    COARSE,
    FAMILIAR,
    FEW_JUMPS,
    FEWEST_DAYS,
    Trace,
    Usual,
    earlier,
    first_true,
    quantile,
    resolution,
)

# In multiples of a day's largest jump: on a lively day, or, in case spikes are frequent, on a middling one.
TIMES_LIVELY, TIMES_MIDDLING = 3.0, 6.0
LONGEST_SPIKE = 3
# In multiples of the usual peak: more than a boiler draws when it starts from cold.
FAR_ABOVE = 1.8


def find_spikes(trace: Trace) -> Iterator[Fault]:
    largest = Usual(trace.per_day(np.maximum, np.abs(trace.jump)))
    limits = np.minimum(TIMES_LIVELY * largest(0.85), TIMES_MIDDLING * largest(0.5))
    if (coarse := trace.per_day(np.minimum, trace.seconds) >= COARSE).any():
        # Within a day the weather can cross the whole range of the last weeks.
        levels = Usual(trace.high)
        limits[coarse] = np.maximum(FEW_JUMPS * limits, 2 * (levels(0.8) - levels(0.2)))[coarse]
    limits[limits == 0] = np.nan
    # In noisy demand, half such a leap will do if it ends far above the usual peak.
    by_row = trace.per_row(limits)
    for row in trace.wanted((trace.jump > by_row / 2) | (trace.jump < -by_row)).tolist():
        limit = limits[trace.day_of(row)]
        full = abs(trace.jump[row]) > limit
        if not (full or trace.level[row] > FAR_ABOVE * _usual_peak(trace, row)):
            continue
        fault = _judge_leap(trace, row, limit) if _leaves_range(trace, row, limit) else None
        if fault and (full or (fault.check, fault.severity) == ("spike", FAULT)):
            yield fault


def _judge_leap(trace: Trace, first: int, limit: float) -> Fault | None:
    jump, horizon = trace.jump[first], trace.horizon(first)
    away = (trace.level[first:horizon] - trace.level[first - 1]) / jump
    stop = first + first_true(away < 0.4)
    brief = stop - first <= LONGEST_SPIKE or trace.lasts(first, stop) <= HOUR
    if not brief:
        stop = first + 1 + first_true(trace.jump[first + 1 : horizon] / jump < -0.5)
    if not _stands_out(trace, first, stop) or _recurs(trace, first):
        return None
    values, before = trace.value[first:stop], quantity(trace.value[first - 1], trace.unit)
    seen = f"{between(values.min(), values.max(), trace.unit)} for {duration(trace.lasts(first, stop))}"
    if brief and stop == len(trace):
        return trace.fault("spike", False, first, stop, f"{seen}, straight after {before}")
    if stop == horizon or abs(trace.jump[stop]) < 0.4 * min(abs(jump), 2 * limit):
        return None
    message = f"{seen}, between readings of {before} and {quantity(trace.value[stop], trace.unit)}"
    if brief:
        clear = away[stop - first] > -0.7 and _is_clear_spike(trace, first, stop, limit)
        return trace.fault("spike", clear, first, stop, message)
    if quantile(away[: stop - first]) < 0.4 or _is_way_back(trace, first, stop):
        return None
    # Demand can be switched for days on end. Weather cannot.
    weather = trace.traits.kind == "state" and not _idles(trace, first)
    return trace.fault("unit" if weather else "level", weather, first, stop, message)


def _usual_peak(trace: Trace, row: int) -> float:
    """A high daily peak of the last weeks, or of the last days if demand has fallen; NaN with no history."""
    peaks = earlier(trace.high, trace.day_of(row))
    return min(quantile(peaks, 0.8), 1.25 * quantile(peaks), peaks[-3:].max(initial=np.inf))


def _leaves_range(trace: Trace, row: int, limit: float) -> bool:
    """Whether a leap leads out of the range of recent days, and not back into it."""
    day, sign = trace.day_of(row), np.sign(trace.jump[row])
    extremes = sign * earlier(trace.high if sign > 0 else trace.low, day)
    return len(extremes) < FEWEST_DAYS or bool(
        sign * trace.level[row] > min(quantile(extremes, 0.3), quantile(extremes[-3:])) + 0.3 * limit
    )


def _is_way_back(trace: Trace, first: int, stop: int) -> bool:
    """Whether a long span is the sound stretch between two faults."""
    day = trace.day_of(first)
    lows, highs = earlier(trace.low, day), earlier(trace.high, day)
    margin = 0.25 * abs(trace.jump[first])
    inside = quantile(trace.level[first : min(stop, trace.after(first, DAY).stop)])
    return bool(
        np.count_nonzero((lows - margin <= inside) & (inside <= highs + margin)) > FAMILIAR * len(lows)
    )


def _recurs(trace: Trace, row: int) -> bool:
    """Whether a like jump comes at this time on other days, as a weekly boiler test does."""
    jump = trace.jump[row]
    seen = 0
    for days in (-14, -7, -2, -1, 1, 2, 7, 14):
        start = trace.time[row] + days * DAY
        ratios = trace.jump[trace.row_at(start - HOUR) : trace.row_at(start + HOUR + 1)] / jump
        seen += bool(((ratios > 0.6) & (ratios < 1.6)).any())
    return seen >= 2


def _idles(trace: Trace, row: int) -> bool:
    """Whether the series is often off, so that it may have far more power than it has lately shown."""
    day = trace.day_of(row)
    if trace.seconds[row] >= COARSE:
        means = earlier(trace.mean_size, day)
        return quantile(means, 0.1) <= 0.35 * quantile(means, 0.95)
    days = slice(max(day - 7, 0), day + 1)
    known = trace.counts[days] > 0
    low, high = quantile(trace.low[days][known]), quantile(trace.high[days][known])
    values = trace.value[trace.before(row, 7 * DAY)]
    return bool(0 <= low <= 0.1 * high or np.ptp(values) < 8 * resolution(values))


def _stands_out(trace: Trace, first: int, stop: int) -> bool:
    """Whether a spike is large beside its neighbours too. On very smooth demand, one more pump is a leap."""
    sides = trace.level[[first - 1, stop if stop < trace.horizon(first) else first - 1]]
    if trace.traits.kind == "state" or min(sides.min(), trace.level[first]) < 0:
        return True
    # In daily data a holiday is a dip, and the one cold day of a month a peak.
    up, down = (2.5, 0.1) if trace.seconds[first] >= COARSE else (1.5, 0.55)
    return bool(trace.level[first] > up * sides.max() or trace.level[first] < down * sides.min())


def _is_clear_spike(trace: Trace, first: int, stop: int, limit: float) -> bool:
    peaks, size = earlier(trace.high, trace.day_of(first)), trace.size[first:stop].max()
    if trace.seconds[first] >= COARSE and stop - first > 1 and trace.jump[first] > 0:
        return bool(size > 20 * quantile(peaks, 0.85) > 0)  # a few cold days in summer come close
    if _idles(trace, first):
        return bool(size > 8 * quantile(peaks, 0.85) and is_lively(trace, first))
    if trace.jump[first] < -limit or (trace.traits.kind == "state" and trace.jump[first] > limit):
        return True
    needed = 1.3 if trace.jump[first] > 2 * limit else FAR_ABOVE
    needed = 2 * FAR_ABOVE if trace.seconds[first] >= COARSE and trace.jump[first] < 3 * limit else needed
    return trace.traits.kind != "state" and not size < needed * _usual_peak(trace, first)


def is_lively(trace: Trace, row: int) -> bool:
    """Whether recent days show real use, not only a pilot flame or a meter's last digit."""
    peak = quantile(earlier(trace.high, trace.day_of(row), 7))
    return trace.as_read(peak, row) >= 12 * resolution(trace.value[trace.before(row, 7 * DAY)])
