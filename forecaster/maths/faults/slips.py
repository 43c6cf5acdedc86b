"""A slip of the unit: every reading multiplied by one factor, from one instant to another.

In logarithms that is a step, and the same step back, with the daily pattern unchanged between.
"""

from collections.abc import Iterator

import numpy as np

from forecaster.arrays import Floats
from forecaster.maths.faults.fault import DAY, HOUR, Fault, duration, quantity
from forecaster.maths.faults.trace import (
    LONGEST,
    Trace,
    Usual,
    first_true,
    is_familiar,
    quantile,
    resolution,
    windows,
)

SMALLEST = np.log(2.6)
# Beyond this factor no real change keeps the daily pattern, so less evidence is needed.
LARGE = np.log(50)
# MJ and kWh; kW and kWh a quarter-hour; m³ of gas and kWh; decimal points; seconds and hours.
FACTORS = np.array([3.6, 4, 10, 11, 12, 60, 100, 1000, 3600, 1e6])
_WIDTHS = (1, 4, 16)


def find_slips(trace: Trace) -> Iterator[Fault]:
    if trace.traits.kind == "state":
        return
    positive = trace.level > 0
    logs = np.log(trace.level, out=np.zeros(len(trace)), where=positive)
    for day in _suspect_days(trace, logs, positive).tolist():
        if trace.day_rows[day + 1] > trace.first_wanted:
            yield from _Stretch(trace, logs, day).faults()


def _suspect_days(trace: Trace, logs: Floats, positive: Floats) -> Floats:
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
    return (steady & (leaping | (beyond > 0.6))).nonzero()[0]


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
        hourly = self.trace.seconds[self.rows[self.today.start]] <= 2 * HOUR
        found = []
        for widths in (_WIDTHS[:1], _WIDTHS) if hourly else (_WIDTHS[:1],):
            steps = self._steps(widths)
            noise = self._noise(steps)
            for first in {int(steps[self.today].argmax()), int(steps[self.today].argmin())}:
                if fault := self._judge(steps, self.today.start + first, noise):
                    found.append(fault)
        yield from found

    def _noise(self, steps: Floats) -> float:
        """The largest step of a lively day in the weeks before."""
        past = slice(self.today.start)
        _, firsts = np.unique(self.time[past] // DAY, return_index=True)
        return quantile(np.maximum.reduceat(np.abs(steps[past]), firsts), 0.75)

    def _judge(self, steps: Floats, first: int, noise: float) -> Fault | None:
        size, sign = abs(steps[first]), np.sign(steps[first])
        steps = sign * steps
        if size < max(0.85 * SMALLEST, 1.6 * noise) or steps[max(first - 16, 0) : first + 16].max() > size:
            return None
        horizon = self._at(first, LONGEST + 1)
        stop = first + 1 + first_true(steps[first + 1 : horizon] < -0.65 * size)
        if stop < horizon:
            stop += int(steps[stop : min(stop + 16, horizon)].argmin())
        if stop - first < 3 or self._is_return(first, stop, sign * size):
            return None
        rows = int(self.rows[first]), int(self.rows[stop - 1]) + 1
        if stop == horizon:
            return self._lasting(first, stop, rows, sign * size)
        step = (size - steps[stop]) / 2
        shift = self._shift(first, stop) * sign
        if min(step, shift / 0.6) < SMALLEST:
            return None
        factor = FACTORS[np.abs(np.log(FACTORS) - step).argmin()]
        known = abs(np.log(factor) - step) < 0.12 + noise / 3
        even = abs(size + steps[stop]) < 0.2 + noise and abs(shift - step) < 0.35 + noise / 2
        exact = noise < 0.3 and max(abs(np.log(factor) - edge) for edge in (size, -steps[stop])) < 0.2
        if step > LARGE:
            alike = (known or step > np.log(300)) and min(size, -steps[stop]) > LARGE
        else:
            alike = (exact and sign > 0) or (even and self._keeps_pattern(first, stop, sign, known))
        clear = alike and self._is_well_measured(first, stop)
        if not clear and self.trace.lasts(*rows) < DAY:
            return None
        lasted = duration(self.trace.lasts(*rows))
        message = (
            f"{_times(sign * (np.log(factor) if known else step))} the readings either side, for {lasted}"
        )
        return self.trace.fault("unit" if clear else "level", clear, *rows, message)

    def _is_return(self, first: int, stop: int, step: float) -> bool:
        """Whether the step only goes back to a level held for days in the weeks before."""
        new = quantile(self.rest[first : min(stop, max(self._at(first, DAY), first + 3))])
        before = np.sign(step) * (self.rest[:first] - new)
        steps_back = self._steps(_WIDTHS[:1])[:first] * np.sign(step) < -0.65 * abs(step)
        return is_familiar(before > -0.3 * abs(step)) and bool(steps_back.any())

    def _shift(self, first: int, stop: int) -> float:
        """The step again, from the day or so on each side of both edges."""
        width = max(self._at(first, DAY) - first, 3)
        inside = min(width, stop - first)
        rise = quantile(self.rest[first : first + inside]) - quantile(
            self.rest[max(first - width, 0) : first]
        )
        fall = quantile(self.rest[stop - inside : stop]) - quantile(self.rest[stop : stop + width])
        return (rise + fall) / 2

    def _is_well_measured(self, first: int, stop: int) -> bool:
        """Whether ratios mean much here: not among zeros, nor in a meter's last digit."""
        before = self.trace.value[self.trace.before(self.rows[first], 2 * DAY)]
        inside = self.trace.value[self.rows[first] : self.rows[stop - 1] + 1]
        return all(
            np.count_nonzero(values <= 0) <= 0.02 * len(values) for values in (before, inside)
        ) and quantile(before, 0.1) >= 12 * resolution(before)

    def _keeps_pattern(self, first: int, stop: int, sign: float, known: bool) -> bool:
        """A closure flattens the pattern, and heating that comes on changes it. A unit does neither."""
        if self.trace.seconds[self.rows[first]] > 2 * HOUR:
            return sign > 0 and known
        before = slice(self._at(first, -7 * DAY), first)
        if self.trace.lasts(self.rows[first], self.rows[stop - 1] + 1) < DAY:
            return known and _roughness(self.rest[first:stop]) < 2.5 * _roughness(self.rest[before]) + 0.02
        swing = self._swing(slice(first, stop)) / max(self._swing(before), 1e-9)
        return (known or sign > 0) and (0.4 if sign > 0 else 0.55) < swing < 2.2

    def _swing(self, span: slice) -> float:
        """The typical spread of the logarithms within 24 hours."""
        logs = self.logs[span]
        days = (self.time[span] - self.time[span.start]) // DAY
        counts = np.maximum(np.bincount(days), 1)
        squares = np.bincount(days, (logs - (np.bincount(days, logs) / counts)[days]) ** 2) / counts
        return float(np.sqrt(quantile(squares[counts >= 0.7 * counts.max()])))

    def _lasting(self, first: int, stop: int, rows: tuple[int, int], step: float) -> Fault | None:
        shift = quantile(self.rest[first:stop]) - quantile(self.rest[self._at(first, -7 * DAY) : first])
        if shift * np.sign(step) < SMALLEST:
            return None
        message = (
            f"at once {_times(step)} the readings before, with no way back: a new unit, or a real change"
        )
        known = np.abs(np.log(FACTORS) - abs(step)).min() < 0.15 and self._is_well_measured(first, stop)
        slip = step > np.log(300) or (known and abs(shift - step) < 0.3)
        return self.trace.fault("unit" if slip else "level", False, *rows, message)


def _roughness(values: Floats) -> float:
    return float(np.abs(values[1:] - values[:-1]).mean())


def _times(step: float) -> str:
    factor = quantity(float(f"{np.exp(abs(step)):.2g}"))
    return f"{factor} times" if step > 0 else f"1/{factor} of"
