"""Readings that leap away from their neighbours, further than this series ever moves."""

from collections.abc import Iterator

import numpy as np

from forecaster.maths.faults.fault import DAY, HOUR, Fault, between, duration, quantity
from forecaster.maths.faults.trace import (
    FEWEST_DAYS,
    Trace,
    Usual,
    earlier,
    first_true,
    is_familiar,
    quantile,
    resolution,
)

# In multiples of a day's largest jump: on a lively day, or, in case spikes are frequent, on a middling one.
TIMES_LIVELY, TIMES_MIDDLING = 3.0, 6.0
LONGEST_SPIKE = 3
# In multiples of a day's peak: what starts a surge, and what no start of a heating season reaches.
SURGE, CLEAR_SURGE = 25, 150


def find_spikes(trace: Trace) -> Iterator[Fault]:
    leap = np.abs(trace.jump)
    largest = Usual(trace.per_day(np.maximum, leap))
    lively, middling = largest(0.85), largest(0.5)
    limits = np.minimum(TIMES_LIVELY * lively, TIMES_MIDDLING * middling)
    limits[limits == 0] = np.nan
    for row in trace.wanted(leap > trace.per_row(limits)).tolist():
        if fault := _judge_leap(trace, row, limits[trace.day_of(row)]):
            yield fault


def _judge_leap(trace: Trace, first: int, limit: float) -> Fault | None:
    jump, base = trace.jump[first], trace.level[first - 1]
    sign = np.sign(jump)
    reach = trace.horizon(first)
    back = first + 1 + first_true(sign * trace.jump[first + 1 : reach] < -0.5 * abs(jump))
    away = sign * (trace.level[first:back] - base)
    if not (_leaves_range(trace, first, sign, limit) and _stands_out(trace, first, back)) or _recurs(
        trace, first
    ):
        return None
    brief = back - first <= LONGEST_SPIKE or trace.lasts(first, back) <= HOUR
    returned = back < reach and abs(trace.jump[back]) > 0.7 * limit and quantile(away) > 0.4 * abs(jump)
    seen = between(trace.value[first:back].min(), trace.value[first:back].max(), trace.unit)
    seen += f" for {duration(trace.lasts(first, back))}"
    before = quantity(trace.as_read(base, first), trace.unit)
    if brief and back == len(trace):
        return trace.fault("spike", False, first, back, f"{seen}, straight after {before}")
    if not returned:
        return None
    message = f"{seen}, between readings of {before} and {quantity(trace.value[back], trace.unit)}"
    if brief:
        return trace.fault("spike", _is_clear_spike(trace, first, back, limit), first, back, message)
    if _is_way_back(trace, first, back):
        return None
    # Demand can be switched for days on end. Weather cannot.
    weather = trace.traits.kind == "state" and not _idles(trace, first)
    return trace.fault("unit" if weather else "level", weather, first, back, message)


def _leaves_range(trace: Trace, row: int, sign: float, limit: float) -> bool:
    """Whether a leap leads out of the range of recent days, and not back into it."""
    day = trace.day_of(row)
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
    return is_familiar((lows - margin <= inside) & (inside <= highs + margin))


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
    days = slice(max(day - 7, 0), day + 1)
    known = trace.counts[days] > 0
    low, high = quantile(trace.low[days][known]), quantile(trace.high[days][known])
    values = trace.value[trace.before(row, 7 * DAY)]
    return 0 <= low <= 0.1 * high or np.ptp(values) < 8 * resolution(values)


def _stands_out(trace: Trace, first: int, stop: int) -> bool:
    """Whether a spike is large beside its neighbours too. On very smooth demand, one more pump is a leap."""
    sides = trace.level[[first - 1, stop if stop < trace.horizon(first) else first - 1]]
    if trace.traits.kind == "state" or sides.min() <= 0:
        return True
    # In daily data a holiday is a dip, and the one cold day of a month a peak.
    up, down = (2.5, 0.1) if trace.seconds[first] >= DAY / 2 else (1.5, 0.55)
    return bool(trace.level[first] > up * sides.max() or trace.level[first] < down * sides.min())


def _is_clear_spike(trace: Trace, first: int, stop: int, limit: float) -> bool:
    peaks, size = earlier(trace.high, trace.day_of(first)), trace.size[first:stop].max()
    if _idles(trace, first):
        return bool(size > 8 * quantile(peaks, 0.85) and _is_lively(trace, first))
    if trace.jump[first] < 0 or trace.traits.kind == "state":
        return True
    # A boiler that starts from cold draws about twice its load for a while.
    peak = min(quantile(peaks, 0.8), 1.25 * quantile(peaks), peaks[-3:].max(initial=0))
    return not size < (1.3 if trace.jump[first] > 2 * limit else 1.8) * peak


def _is_lively(trace: Trace, row: int) -> bool:
    """Whether recent days show real use, not only a pilot flame or a meter's last digit."""
    peak = quantile(earlier(trace.high, trace.day_of(row), 7))
    return trace.as_read(peak, row) >= 12 * resolution(trace.value[trace.before(row, 7 * DAY)])


def find_surges(trace: Trace) -> Iterator[Fault]:
    """Readings hundreds of times too large, also in series that touch or cross zero."""
    peaks = np.maximum(trace.high, -trace.low)
    usual = Usual(peaks, after=-1)(0.5)
    usual[usual == 0] = np.nan
    if not (peaks > SURGE * usual).any():
        return
    for day in (peaks > SURGE * usual).nonzero()[0].tolist():
        limit = SURGE * usual[day]
        row = trace.day_rows[day] + first_true(
            trace.size[trace.day_rows[day] : trace.day_rows[day + 1]] > limit
        )
        if row < trace.first_wanted or is_familiar(earlier(peaks, day) > 0.1 * peaks[day]):
            continue
        if trace.size[trace.before(row, DAY, 1)].max(initial=0) <= limit:
            yield _judge_surge(trace, row, usual[day])


def _judge_surge(trace: Trace, first: int, usual: float) -> Fault:
    horizon = trace.horizon(first)
    over = first + (trace.size[first:horizon] > SURGE * usual).nonzero()[0]
    # Nights and weekends may be zero in any unit; the surge is over once ordinary values are back.
    sizes = trace.size[first:horizon]
    ordinary = np.cumsum((sizes > 0.05 * usual) & (sizes < 3 * usual))[over - first]
    stop = over[first_true(np.diff(ordinary) > 2)] + 1
    ended = stop < horizon and bool((trace.size[stop:horizon] > 0).any() or trace.lasts(stop, horizon) > DAY)
    times = trace.size[first:stop].max() / usual
    clear = ended and times > CLEAR_SURGE and _is_lively(trace, first)
    peak = trace.value[first + trace.size[first:stop].argmax()]
    message = (
        f"up to {quantity(peak, trace.unit)} for {duration(trace.lasts(first, stop))}, "
        f"{quantity(float(f'{times:.2g}'))} times the usual daily peak"
    )
    check = "spike" if stop - first <= LONGEST_SPIKE else "unit" if times > CLEAR_SURGE else "level"
    return trace.fault(check, clear, first, stop, message)
