"""The estimator's two answers: a forecast of the steps after an origin, and a what-if for any conditions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecaster.arrays import Columns, Floats, take
from forecaster.estimator import anchor
from forecaster.estimator.answer import Answer, Density
from forecaster.estimator.memory import Memory
from forecaster.estimator.recent import Recent, look_back

Spans = Sequence[tuple[int, int]]

# The anchor looks this far ahead of the newest value. Later steps get the slow correction alone.
MOST_DAYS_ANCHORED, MOST_STEPS_ANCHORED = 42, 1500
# The weight of similar history, in days, at which support reaches 63 of 100.
SUPPORTING_DAYS = 6.0
# With less than these, conditions start to be unfamiliar, and then count as extrapolated.
FAMILIAR_DAYS, LEAST_DAYS = 3.0, 0.5


@dataclass(frozen=True)
class Outlook:
    """A forecast half made, so that the caller can inspect `past` before it is anchored on."""

    recent: Recent
    future: Columns
    values: Columns

    @classmethod
    def at(cls, memory: Memory, origin: int, future: Columns) -> "Outlook":
        """`future` holds consecutive mart rows, which start at `origin`."""
        recent, values = look_back(memory, origin, future)
        return cls(recent, future, values)

    @property
    def past(self) -> Columns:
        """The year or so up to the newest value before the origin: `time`, `target`, `expected`, `spread`."""
        return self.recent.rows

    def forecast(self, ignore: Spans = (), *, guessed_weather: bool = False) -> Answer:
        """The values in the spans to `ignore` are not anchored on.

        Nor are those that lack the leading driver, unless its future values are `guessed_weather` too.
        """
        time, leader = self.past["time"], self.recent.design.scales.leader
        guessed_weather |= bool(leader and np.isnan(self.future[leader][0]))
        unwanted = self.recent.weatherless & (not guessed_weather)
        for start, end in ignore:
            unwanted |= (time >= start) & (time < end)
        recent, values = self.recent.without(unwanted), self.values
        slots = recent.memory.steps_per_day
        cells = np.maximum(recent.cells(self.future), 0)
        near = cells < slots * min(MOST_DAYS_ANCHORED, max(MOST_STEPS_ANCHORED // slots, 1))
        shift, scale = np.zeros((2, len(cells)))
        if not near.all():
            (shift, scale), shape = recent.level.applied(values), recent.level.shape
        if near.any():
            ahead, cells = take(self.future | values, near), cells[near]
            days = recent.days(ahead)
            familiarity = np.ones(days.seen[days.known :].size)
            familiarity[cells] = _familiarity(recent, ahead)
            correction = anchor.correct(days, self.recent.likeness(), familiarity)
            shift[near], scale[near], shape = (
                correction.shift[cells],
                correction.scale[cells],
                correction.shape,
            )
        density = Density(values["expected"] + shift, scale, shape, recent.floor)
        return _answer(recent, self.future, values, density)


def forecast(memory: Memory, origin: int, future: Columns, ignore: Spans = ()) -> Answer:
    """Both halves of an `Outlook` at once."""
    return Outlook.at(memory, origin, future).forecast(ignore)


def expected(memory: Memory, origin: int, points: Columns) -> Answer:
    """Stage 1 for any mart rows, at the level of demand as of `origin`."""
    recent = memory.remembered("recent", origin, lambda: look_back(memory, origin, take(points, slice(0)))[0])
    values, level = recent.expect(points), recent.level
    shift, scale = level.applied(values)
    return _answer(
        recent, points, values, Density(values["expected"] + shift, scale, level.shape, recent.floor)
    )


def _familiarity(recent: Recent, ahead: Columns) -> Floats:
    familiarity: Floats = np.minimum(ahead["days"] / FAMILIAR_DAYS, 1)
    leader = recent.design.scales.leader
    return familiarity * (np.isfinite(ahead[leader]) & ~recent.weatherless[-1]) if leader else familiarity


def _answer(recent: Recent, points: Columns, values: Columns, density: Density) -> Answer:
    drivers = recent.memory.drivers
    return Answer(
        density=density,
        conditions=values["expected"],
        support=-100 * np.expm1(-values["days"] / SUPPORTING_DAYS) / np.sqrt(1 + values["leverage"]),
        days=values["days"],
        extrapolated=(values["days"] < LEAST_DAYS) | recent.beyond_history(points),
        sensitivity=dict(zip(drivers, values["slopes"].T, strict=True)),
        sensitivity_sd=dict(zip(drivers, values["slope_sd"].T, strict=True)),
        extra_sd=values["doubt"],
    )
