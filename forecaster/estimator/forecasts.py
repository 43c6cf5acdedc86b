"""The estimator's two answers: a forecast of the steps after an origin, and a what-if for any conditions."""

from dataclasses import dataclass

import numpy as np

from forecaster.arrays import Columns, Floats, take
from forecaster.estimator import anchor
from forecaster.estimator.answer import Answer, Density
from forecaster.estimator.memory import Memory
from forecaster.estimator.recent import Recent, look_back
from forecaster.estimator.similar import similar_days
from forecaster.estimator.threads import one_thread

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
    @one_thread()
    def at(cls, memory: Memory, origin: int, future: Columns) -> "Outlook":
        """From the rows before `origin`, for consecutive mart rows that start then or later."""
        recent, values = look_back(memory, origin, future)
        return cls(recent, future, values)

    @property
    def past(self) -> Columns:
        """The year or so up to the newest value before the origin: `time`, `target`, `expected`, `spread`."""
        return self.recent.rows

    @one_thread()
    def forecast(self, *, guessed_weather: bool = False) -> Answer:
        """Values that lack the leading driver are anchored on only if the future's is a guess too."""
        leader, values = self.recent.design.scales.leader, self.values
        guessed_weather |= bool(leader and np.isnan(self.future[leader][0]))
        recent = self.recent if guessed_weather else self.recent.with_weather()
        slots = recent.memory.steps_per_day
        cells = np.maximum(recent.cells(self.future), 0)
        near = cells < slots * min(MOST_DAYS_ANCHORED, max(MOST_STEPS_ANCHORED // slots, 1))
        shift, scale = np.zeros((2, len(cells)))
        if not near.all():
            (shift, scale), shape = recent.level.applied(values), recent.level.shape
        if near.any():
            ahead, cells = take(self.future | values, near), cells[near]
            days = recent.days(ahead)
            familiarity = np.ones(days.seen[days.known :].shape)
            familiarity.flat[cells] = _familiarity(recent, ahead)
            correction = anchor.correct(days, similar_days(days, self.recent.likeness(), familiarity))
            shift[near], scale[near], shape = (
                correction.shift[cells],
                correction.scale[cells],
                correction.shape,
            )
        density = Density(values["expected"] + shift, scale, shape, recent.floor)
        return _answer(recent, self.future, values, density)


@one_thread()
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
