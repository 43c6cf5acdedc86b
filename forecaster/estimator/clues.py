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
DROP = ()


class Cases:
    """Views of the days that broadcast to (days ahead, origins, times of day)."""

    def __init__(self, days: Days) -> None:
        self.days, self.known = days, slice(days.known)
        self.shape = (len(days.seen) - days.known, days.known, days.slots)
        # In days, to the end of each step.
        self.lead = np.arange(1, self.shape[0] * days.slots + 1) / days.slots
        self.per_spread = self.ahead(1 / days.spread)
        self.coverage = days.seen[self.known].mean(axis=1)

    def ahead(self, grid: Array) -> Array:
        return ahead(grid, self.days.known)

    def level(self, grid: Floats, half_life: float) -> Floats:
        """The fading mean of all times of day, up to each origin."""
        daily = (grid * self.days.seen)[self.known].mean(axis=1) / np.maximum(self.coverage, 1e-9)
        return fading_mean(daily, self.coverage, half_life)[:, None]

    def same_time(self, grid: Floats, half_life: float) -> Floats:
        """The fading mean of each time of day, up to each origin."""
        return fading_mean(grid[self.known], self.days.seen[self.known], half_life)

    def tables(self, variables: Sequence[Array]) -> Singles:
        """(leads, variables, origins)"""
        days_ahead, origins, slots = self.shape
        laid = np.empty((days_ahead, slots, len(variables), origins), np.float32)
        for number, values in enumerate(variables):
            laid[:, :, number].transpose(0, 2, 1)[...] = values
        return laid.reshape(days_ahead * slots, len(variables), origins)

    def table(self, values: Array) -> Singles:
        return self.tables([values])[:, 0]


def clues(cases: Cases, similar: Similar, familiarity: Floats) -> tuple[Singles, Singles]:
    """The regressors (leads, clues, origins), and the coefficients (leads, clues) to use before any case."""
    days, known, unit = cases.days, cases.known, cases.per_spread
    # Kriging falls back to the mean far from the history, where only stage 1 can extrapolate.
    trust = familiarity.reshape(-1, days.slots)
    similar.demand[:, -1] = trust * similar.demand[:, -1] + (1 - trust) * similar.residual[:, -1]
    for departure in similar.weather:
        departure[:, -1] *= trust

    standard = days.bounded
    residual, expected = standard * days.spread, cases.ahead(days.expected)
    ratio = cases.level(residual, 3) / (cases.level(np.abs(days.expected), 3) + days.usual_spread)
    fresh = 0.7 * np.exp(-cases.lead / 0.15)
    found: dict[str, tuple[Array, Floats | float]] = {
        "similar days' demand": (similar.demand * unit, 0.5 * (1 - fresh)),
        "similar days' residuals": (similar.residual * unit, 0.4 * (1 - fresh)),
        "last residual": (days.residual[known, -1:] * unit, fresh),
        "bias": (np.ones(1), 0),
        "proportional error of late": (ratio * expected * unit, 0),
    }
    if days.slots > 1:
        last_hours = 0.5 ** (np.arange(days.slots)[::-1] * (24 / days.slots) / 2)
        short = (standard[known] @ last_hours) / (days.seen[known] @ last_hours + 1e-3)
        guess = expected + 0.5 * (similar.demand + similar.residual)
        found |= {
            "last hours": (short[:, None], 0),
            "last day": (standard[known].mean(axis=1, keepdims=True), 0),
            "same time on the last day": (residual[known] * unit, 0),
            "change from the last day": ((expected - days.expected[known]) * unit, 0),
            "roughness": (guess @ _smoothing(days.slots, 0.7) * unit, 0),
        }
        for number, departure in enumerate(similar.weather):
            found[f"weather {number}"] = (departure * (4 * days.usual_spread) * unit, 0)
    found = {k: v for k, v in found.items() if k not in DROP}
    default = np.column_stack([np.broadcast_to(value, len(cases.lead)) for _, value in found.values()])
    return cases.tables([values for values, _ in found.values()]), default.astype(np.float32)


def _smoothing(slots: int, hours: float) -> Floats:
    """The matrix that gives what smoothing over that many hours adds to a day's profile."""
    places = np.arange(slots) * (24 / slots)
    weights = np.exp(-0.5 * np.minimum(((places[:, None] - places) / hours) ** 2, 60))
    return weights / weights.sum(axis=0) - np.eye(slots)


def warnings(cases: Cases, errors: Singles, shift: Singles, regressors: Singles, weights: Singles) -> Singles:
    """The terms of the variance (leads, terms, origins), each with a mean of about 1."""
    days, unit = cases.days, cases.per_spread * cases.days.usual_spread
    # How large the error was on each day, when forecast the day before.
    missed = np.ones(days.seen.shape)
    missed[1 : days.known] = np.minimum(np.abs(errors[: days.slots, :-1].T), 10)
    size = np.abs(cases.ahead(days.expected))
    found = {
        "constant": np.ones(1),
        "usual spread": unit,
        "size of demand": size / (size.mean() + days.usual_spread) * unit,
        "errors of the last days": cases.level(missed, 2),
        "errors of the last weeks": cases.level(missed, 15),
        "errors at that time of day": cases.same_time(missed * days.spread, 7) * cases.per_spread,
    }
    more = {
        "size of the correction": shift,
        "disagreement": regressors[:, 0] - regressors[:, 1],
        "last residual": regressors[:, 2],
    }
    terms = np.concatenate(
        [
            cases.tables([v for k, v in found.items() if k not in DROP]),
            np.stack([v for k, v in more.items() if "v" + k not in DROP], 1),
        ],
        1,
    )
    np.abs(terms, out=terms)
    usual = ((terms @ weights[..., None]).sum(axis=0) + 1) / (weights.sum() + 1) + 1e-3
    terms *= 1 / usual
    return np.square(terms, out=terms)
