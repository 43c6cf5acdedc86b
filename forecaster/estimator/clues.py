"""What is known at an origin: clues to the residual ahead, and warnings that the error will be large."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forecaster.arrays import Floats
from forecaster.estimator.days import Days, ahead, fading_mean
from forecaster.estimator.similar import Similar
from forecaster.maths.local.robust import Singles

Array = NDArray[Any]
# Its values, and its coefficient at each lead before any case has been seen.
Clue = tuple[Array, Floats | float]

# An error beyond this many of its usual size counts as only that many.
LARGEST_ERROR = 10


class Cases:
    """Views of the days that broadcast to (days ahead, origins, times of day)."""

    def __init__(self, days: Days) -> None:
        self.days, self.known = days, slice(days.known)
        self.shape = (len(days.seen) - days.known, days.known, days.slots)
        # In days, to the end of each step.
        self.lead = np.arange(1, self.shape[0] * days.slots + 1) / days.slots
        self.per_spread = self.ahead(1 / days.spread)
        self.expected = self.ahead(days.expected)
        self._coverage = days.seen[self.known].mean(axis=1)

    def ahead(self, grid: Array) -> Array:
        return ahead(grid, self.days.known)

    def level(self, grid: Floats, half_life: float) -> Floats:
        """The fading mean of all times of day, up to each origin."""
        totals = np.einsum("ds,ds->d", grid[self.known], self.days.seen[self.known])
        daily = totals / np.maximum(self._coverage * self.days.slots, 1e-9)
        return fading_mean(daily, self._coverage, half_life)[:, None]

    def tables(self, variables: Sequence[Array]) -> Singles:
        """(leads, variables, origins)"""
        days_ahead, origins, slots = self.shape
        laid = np.empty((days_ahead, slots, len(variables), origins), np.float32)
        for number, values in enumerate(variables):
            laid[:, :, number].transpose(0, 2, 1)[...] = values
        return laid.reshape(days_ahead * slots, len(variables), origins)

    def table(self, values: Array) -> Singles:
        return self.tables([values])[:, 0]


def clues(cases: Cases, similar: Similar) -> tuple[Singles, Singles]:
    """The regressors (leads, clues, origins), and their default coefficients (leads, clues)."""
    days, unit = cases.days, cases.per_spread
    residual = days.bounded * days.spread
    proportion = cases.level(residual, 3) / (cases.level(np.abs(days.expected), 3) + days.usual_spread)
    # By default the last residual rules the first hours, and similar days the rest.
    fresh = 0.7 * np.exp(-cases.lead / 0.15)
    found: list[Clue] = [
        (similar.demand * unit, 0.6 * (1 - fresh)),
        (similar.residual * unit, 0.25 * (1 - fresh)),
        (days.residual[cases.known, -1:] * unit, fresh),
        (proportion * cases.expected * unit, 0),
        (np.ones(1), 0),
    ]
    if days.slots > 1:
        found += [(values, 0) for values in _within_the_day(cases, similar, residual[cases.known])]
    default = np.column_stack([np.broadcast_to(value, len(cases.lead)) for _, value in found])
    return cases.tables([values for values, _ in found]), default.astype(np.float32)


def _within_the_day(cases: Cases, similar: Similar, residual: Floats) -> list[Array]:
    days, known, unit = cases.days, cases.known, cases.per_spread
    hours = np.arange(days.slots) * (24 / days.slots)
    fading = 0.5 ** (hours[::-1] / 2)
    last_hours = (days.bounded[known] @ fading) / (days.seen[known] @ fading + 1e-3)
    nearby = np.exp(-0.5 * np.minimum(((hours[:, None] - hours) / 0.7) ** 2, 60))
    guess = cases.expected + 0.5 * (similar.demand + similar.residual)
    return [
        last_hours[:, None],
        days.bounded[known].mean(axis=1, keepdims=True),
        # The same time on the last day: its residual, and how conditions have changed since.
        residual * unit,
        (cases.expected - days.expected[known]) * unit,
        # What smoothing the profile would change, which helps where the meter is noisy.
        (guess @ (nearby / nearby.sum(axis=0)) - guess) * unit,
        *(departure * (4 * days.usual_spread) * unit for departure in similar.weather),
    ]


def warnings(cases: Cases, similar: Similar, errors: Singles, shift: Singles, weights: Singles) -> Singles:
    """The terms of the variance (leads, terms, origins), each with a root whose mean is about 1."""
    days, known, unit = cases.days, cases.known, cases.per_spread
    # How large the error was on each day, when forecast the day before.
    missed = np.ones((days.known, days.slots))
    missed[1:] = np.minimum(np.abs(errors[: days.slots, :-1].T), LARGEST_ERROR)
    by_time_of_day = fading_mean(missed * days.spread[known], days.seen[known], 7)
    share_of_demand = days.usual_spread / (np.abs(days.expected[known]).mean() + days.usual_spread)
    terms = cases.tables(
        [
            np.ones(1),
            days.residual[known, -1:] * unit,
            cases.level(missed, 2),
            cases.level(missed, 15),
            by_time_of_day * unit,
            cases.expected * share_of_demand * unit,
            (similar.demand - similar.residual) * unit,
            shift.reshape(-1, days.slots, days.known).transpose(0, 2, 1),
        ]
    )
    np.abs(terms, out=terms)
    terms *= 1 / (((terms @ weights[..., None]).sum(axis=0) + 1) / (weights.sum() + 1) + 1e-3)
    return np.square(terms, out=terms)
