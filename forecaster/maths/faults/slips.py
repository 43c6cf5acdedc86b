"""A slip of the unit: every reading multiplied by one factor, from one instant to another.

In logarithms that is a step, and the same step back, with the daily pattern unchanged between.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from forecaster.arrays import Bools, Floats, Ints
from forecaster.maths.faults.fault import DAY, HOUR, Fault, duration, quantity
from forecaster.maths.faults.trace import (
    COARSE,
    FEW_JUMPS,
    LONGEST,
    Trace,
    Usual,
    earlier,
    first_true,
    is_familiar,
    quantile,
    resolution,
    windows,
)

SMALLEST = np.log(2.6)
# The larger the factor, the less else it takes to rule out a real change.
LARGE, HUGE = np.log(50), np.log(300)
# MJ and kWh; kW and kWh a quarter-hour; m³ of gas and kWh; decimal points; seconds and hours.
FACTORS = np.log([3.6, 4, 10, 11, 12, 60, 100, 1000, 3600, 1e6])
# How many readings either side an edge is measured over.
_SHARP, _WIDE, _WIDER = (1,), (1, 4, 16), (3, 12, 40)
_NEAR = 16
# Where readings step this far on ordinary days, their ratios prove nothing.
TOO_NOISY = np.log(5)


class _Step(NamedTuple):
    """A span of a stretch, with the sizes of its two edges and of ordinary ones."""

    first: int
    stop: int
    sign: float
    rise: float
    fall: float | None
    noise: float


def find_slips(trace: Trace) -> Iterator[Fault]:
    if trace.traits.kind == "state":
        return
    positive = trace.level > 0
    logs = np.log(trace.level, out=np.zeros(len(trace)), where=positive)
    for day in _suspect_days(trace, logs, positive).tolist():
        if trace.day_rows[day + 1] > trace.first_wanted:
            yield from _Stretch(trace, logs, day).faults()


def _suspect_days(trace: Trace, logs: Floats, positive: Bools) -> Ints:
    """Days with a rare leap between readings, or a mean that leaves the range of the week before."""
    leaps = np.zeros(len(trace))
    np.subtract(logs[1:], logs[:-1], out=leaps[1:], where=positive[1:] & positive[:-1])
    largest = trace.per_day(np.maximum, np.abs(leaps))
    counted = trace.per_day(np.add, positive)
    means = trace.per_day(np.add, logs) / np.where(counted > 0, counted, np.nan)
    week = windows(means, 7, 1)
    soon = np.where(np.isnan(week[:, 8]), means, week[:, 8])
    beyond = np.fmax(soon - np.fmax.reduce(week[:, 4:7], 1), np.fmin.reduce(week[:, :7], 1) - soon)
    leaping = largest > 0.8 * SMALLEST
    if not (leaping | (beyond > 0.6)).any():
        return np.zeros(0, int)
    leaping &= largest > 1.3 * Usual(largest)(0.7)
    steady = Usual(counted / np.maximum(trace.counts, 1), before=7, after=-1)(0.3) == 1
    return np.flatnonzero(steady & (leaping | (beyond > 0.6)))


class _Stretch:
    """The logarithms of the positive readings about a suspect day, less their daily pattern."""

    def __init__(self, trace: Trace, logs: Floats, day: int) -> None:
        self.trace = trace
        midnight = (trace.first_day + day) * DAY
        first, stop = trace.row_at(midnight - 21 * DAY), trace.row_at(midnight + LONGEST + 4 * DAY)
        self.rows = first + (trace.level[first:stop] > 0).nonzero()[0]
        self.time, self.logs = trace.time[self.rows], logs[self.rows]
        self.today = slice(*self.time.searchsorted([midnight, midnight + DAY]))
        self.rest = self.logs - self._pattern()

    def _pattern(self) -> Floats:
        """Each time of day's usual offset in the week before."""
        week = slice(self._at(self.today.start, -7 * DAY), self.today.start)
        slots = self.time % DAY // (HOUR // 2)
        days = self.time[week] // DAY - self.time[0] // DAY
        means = np.bincount(days, self.logs[week]) / np.maximum(np.bincount(days), 1)
        totals = np.bincount(slots[week], self.logs[week] - means[days], 48)
        pattern: Floats = (totals / np.maximum(np.bincount(slots[week], minlength=48), 1))[slots]
        return pattern

    def _at(self, index: int, offset: int) -> int:
        return int(self.time.searchsorted(self.time[min(index, len(self.time) - 1)] + offset))

    def _steps(self, widths: tuple[int, ...]) -> Floats:
        """At each reading, the rise from the readings before it to those from it on."""
        totals = np.concatenate([[0], self.rest.cumsum()])
        here, steps = np.arange(1, len(self.rest)), np.zeros(len(self.rest))
        for width in widths:
            back, ahead = np.maximum(here - width, 0), np.minimum(here + width, len(self.rest))
            steps[1:] += (totals[ahead] - totals[1:-1]) / (ahead - here)
            steps[1:] -= (totals[1:-1] - totals[back]) / (here - back)
        return steps / len(widths)

    def faults(self) -> Iterator[Fault]:
        """Sharp edges suit smooth demand and short slips; wider ones see through noise."""
        if self.today.start < 7 or self.today.start == self.today.stop:
            return
        seconds = self.trace.seconds[self.rows[self.today.start]]
        for widths in (_SHARP, _WIDE, _WIDER)[: 1 + int(seconds <= 2 * HOUR) + int(seconds <= HOUR / 2)]:
            steps = self._steps(widths)
            today = steps[self.today]
            if np.abs(today).max() < 0.85 * SMALLEST:
                continue
            noise = self._noise(steps)
            for first in (int(today.argmin()), int(today.argmax())):
                step = self._follow(steps, self.today.start + first, noise)
                if step and (
                    fault := self._lasting(step) if step.fall is None else self._ended(step, step.fall)
                ):
                    yield fault

    def _noise(self, steps: Floats) -> float:
        """The largest step of a lively day in the weeks before."""
        past = slice(self.today.start)
        _, firsts = np.unique(self.time[past] // DAY, return_index=True)
        coarse = self.trace.seconds[self.rows[past.stop]] >= COARSE
        return quantile(np.maximum.reduceat(np.abs(steps[past]), firsts), 0.75) * (FEW_JUMPS if coarse else 1)

    def _follow(self, steps: Floats, first: int, noise: float) -> _Step | None:
        """The step at `first`, if it stands out, up to where it is taken back."""
        rise, sign = abs(steps[first]), np.sign(steps[first])
        steps = sign * steps
        if (
            rise < max(0.85 * SMALLEST, 1.6 * noise)
            or steps[max(first - _NEAR, 0) : first + _NEAR].max() > rise
        ):
            return None
        horizon = self._at(first, LONGEST + 1)
        stop = first + 1 + first_true(steps[first + 1 : horizon] < -0.65 * rise)
        if stop < horizon:
            stop += int(steps[stop : min(stop + _NEAR, horizon)].argmin())
        if stop - first < 3:
            return None
        return _Step(first, stop, sign, rise, -steps[stop] if stop < horizon else None, noise)

    def _ended(self, step: _Step, fall: float) -> Fault | None:
        first, stop, sign, rise, _, noise = step
        size, shift = (rise + fall) / 2, sign * self._shift(first, stop)
        if min(size, shift / 0.6) < SMALLEST:
            return None
        nearest = _nearest_factor(size)
        known = abs(nearest - size) < 0.12 + noise / 3
        if size > LARGE:
            slipped = (known or size > HUGE) and min(rise, fall) > LARGE
        elif sign > 0 and noise < 0.3 and max(abs(nearest - rise), abs(nearest - fall)) < 0.2:
            slipped = True
        else:
            even = abs(rise - fall) < 0.2 + noise and abs(shift - size) < 0.35 + noise / 2
            slipped = even and self._keeps_pattern(step, known)
        if noise > TOO_NOISY or ((returns := self._is_return(step)) and size < LARGE):
            return None
        clear = slipped and not returns and self._is_well_measured(first, stop) and self._is_foreign(step)
        lasted = self.trace.lasts(*self._span(first, stop))
        if not clear and lasted < DAY and size < HUGE:
            return None
        message = (
            f"{_times(sign * (nearest if known else size))} the readings either side, for {duration(lasted)}"
        )
        return self.trace.fault("unit" if clear else "level", clear, *self._span(first, stop), message)

    def _lasting(self, step: _Step) -> Fault | None:
        first, stop, sign, rise, _, _ = step
        shift = sign * (
            quantile(self.rest[first:stop]) - quantile(self.rest[self._at(first, -7 * DAY) : first])
        )
        if shift < SMALLEST or self._is_return(step):
            return None
        nearest = _nearest_factor(rise)
        known = max(abs(nearest - rise), abs(shift - rise) / 2) < 0.15
        slipped = rise > HUGE or (known and sign > 0 and self._is_well_measured(first, stop))
        times = _times(sign * (nearest if known else rise))
        message = f"at once {times} the readings before, and not back: a new unit, or a real change"
        return self.trace.fault("unit" if slipped else "level", False, *self._span(first, stop), message)

    def _span(self, first: int, stop: int) -> tuple[int, int]:
        """As rows of the trace."""
        return int(self.rows[first]), int(self.rows[stop - 1]) + 1

    def _is_return(self, step: _Step) -> bool:
        """Whether the step only goes back to a level held for days in the weeks before."""
        first, stop, sign, rise, _, _ = step
        new = quantile(self.rest[first : min(stop, max(self._at(first, DAY), first + 3))])
        like_it = sign * (self.rest[:first] - new) > -0.3 * rise
        return is_familiar(like_it) and bool((sign * self._steps(_SHARP)[:first] < -0.65 * rise).any())

    def _shift(self, first: int, stop: int) -> float:
        """The step again, from the day or so on each side of both edges."""
        width = max(self._at(first, DAY) - first, 3)
        inside = min(width, stop - first)
        before, after = self.rest[max(first - width, 0) : first], self.rest[stop : stop + width]
        head, tail = self.rest[first : first + inside], self.rest[stop - inside : stop]
        return (quantile(head) - quantile(before) + quantile(tail) - quantile(after)) / 2

    def _is_foreign(self, step: _Step) -> bool:
        """Whether the edges are abrupt and the span leaves the usual range, unlike frost or a car charger."""
        edges = step.sign * (self.rest[[step.first, step.stop - 1]] - self.rest[[step.first - 1, step.stop]])
        day = self.trace.day_of(self.rows[step.first])
        extremes = earlier(self.trace.high if step.sign > 0 else self.trace.low, day, 7)
        usual = quantile(step.sign * np.log(extremes[extremes > 0]), 0.5)
        reached = (step.sign * self.logs[step.first : step.stop]).max()
        week = self.rest[self._at(step.first, -7 * DAY) : step.first]
        held = step.sign * (quantile(self.rest[step.first : step.stop]) - quantile(week))
        # A lull is likelier than a surge, so a fall must hold better.
        holds = held > (0.45 if step.sign > 0 else 0.7) * step.rise
        return bool(holds and edges.min() > 0.35 * step.rise and reached - usual > 0.3 * step.rise)

    def _is_well_measured(self, first: int, stop: int) -> bool:
        """Whether ratios mean much here: not among zeros, nor in a meter's last digit."""
        before = self.trace.value[self.trace.before(self.rows[first], 2 * DAY)]
        inside = self.trace.value[slice(*self._span(first, stop))]
        return all(
            np.count_nonzero(values <= 0) <= 0.02 * len(values) for values in (before, inside)
        ) and quantile(before, 0.1) >= 12 * resolution(before)

    def _keeps_pattern(self, step: _Step, known: bool) -> bool:
        """A closure flattens the pattern, and heating that comes on changes it. A unit does neither."""
        first, stop, sign, _, _, noise = step
        if self.trace.seconds[self.rows[first]] > 2 * HOUR:
            return sign > 0 and known and noise < 0.6
        before = slice(self._at(first, -7 * DAY), first)
        if self.trace.lasts(*self._span(first, stop)) < DAY:
            inside, usual = _roughness(self.rest[first:stop]), _roughness(self.rest[before])
            return known and noise < 0.8 and 0.25 * usual - 0.02 < inside < 2.5 * usual + 0.02
        swing = self._swing(slice(first, stop)) / max(self._swing(before), 1e-9)
        return (known or sign > 0) and (0.4 if sign > 0 else 0.55) < swing < 2.2

    def _swing(self, span: slice) -> float:
        """The typical spread of the logarithms within 24 hours."""
        logs = self.logs[span]
        days = (self.time[span] - self.time[span.start]) // DAY
        counts = np.maximum(np.bincount(days), 1)
        squares = np.bincount(days, (logs - (np.bincount(days, logs) / counts)[days]) ** 2) / counts
        return float(np.sqrt(quantile(squares[counts >= 0.7 * counts.max()])))


def _nearest_factor(size: float) -> float:
    return float(FACTORS[np.abs(FACTORS - size).argmin()])


def _roughness(values: Floats) -> float:
    return float(np.abs(values[1:] - values[:-1]).mean())


def _times(step: float) -> str:
    factor = quantity(np.exp(abs(step)), figures=2)
    return f"{factor} times" if step > 0 else f"1/{factor} of"
