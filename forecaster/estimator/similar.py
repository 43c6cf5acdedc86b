"""What the most similar days say of each day: kriging over whole days, for demand and for its residuals."""

from dataclasses import dataclass, replace

import numpy as np

from forecaster.arrays import Floats
from forecaster.estimator.days import Days, ahead
from forecaster.estimator.likeness import likeness
from forecaster.estimator.regressors import curve
from forecaster.maths.local import kriging

LEAST_DAYS_TO_FIT = 28


@dataclass(frozen=True)
class Similar:
    """Each is (days ahead, origins, times of day), with an origin at the end of each known day.

    `demand` and `residual` are two estimates of the residual.
    `weather` is how far each driver, and the leading one's square, departs from what the same days had.
    """

    demand: Floats
    residual: Floats
    weather: list[Floats]


def fit_likeness(days: Days) -> Floats:
    """The sizes of the parts that suit these days."""
    parts, near = likeness(days)
    usable = days.seen.mean(axis=1) > 0.5
    demand = _Shaped(days, _completed(days)).values
    if usable.sum() < LEAST_DAYS_TO_FIT or demand[usable].std() < 1e-9:
        return np.array([part.size for part in parts])
    return kriging.fit_sizes(parts, near, demand, usable)


def similar_days(days: Days, sizes: Floats | None, familiarity: Floats) -> Similar:
    """`familiarity` (days ahead, times of day) falls from 1 to 0 as conditions leave those of the history."""
    residual = _completed(days)
    shaped = _Shaped(days, residual)
    weather = list(days.drivers.values()) if days.slots > 1 else []
    weather += [curve(values) for values in weather[:1]]
    values = np.stack([shaped.values, residual, *weather], axis=1, dtype=np.float32)

    leads, origins = len(values) - days.known, days.known
    surprises = kriging.surprises(_covariance(days, sizes), values.reshape(len(values), -1), leads)
    later = np.arange(leads)[:, None], np.arange(leads)[:, None] + np.arange(1, origins + 1)
    unforeseen = surprises[later].reshape(leads, origins, *values.shape[1:])
    similar = Similar(
        demand=shaped.demand(ahead(values[:, 0], origins) - unforeseen[:, :, 0])
        - ahead(days.expected, origins),
        residual=ahead(values[:, 1], origins) - unforeseen[:, :, 1],
        weather=[unforeseen[:, :, 2 + number] for number in range(len(weather))],
    )
    # Far from the history kriging falls back to the mean, and only stage 1 can extrapolate.
    similar.demand[:, -1] += (1 - familiarity) * (similar.residual[:, -1] - similar.demand[:, -1])
    for departure in similar.weather:
        departure[:, -1] *= familiarity
    return similar


class _Shaped:
    """Demand as kriging sees it: if never negative, its root, since effects are partly proportional."""

    def __init__(self, days: Days, residual: Floats) -> None:
        demand = days.expected + residual
        self.root = days.floor == 0
        self.offset = 0.1 * float(demand[: days.known].mean())
        values = np.sqrt(np.maximum(demand + self.offset, 0)) if self.root else demand
        self.centre = values[: days.known].mean(axis=0)
        self.values = values - self.centre

    def demand(self, values: Floats) -> Floats:
        values = values + self.centre
        return np.asarray(np.maximum(np.maximum(values, 0) ** 2 - self.offset, 0)) if self.root else values


def _completed(days: Days) -> Floats:
    """Residuals with the wildest cut back, and gaps filled from the rest of their day."""
    of_day = days.bounded.sum(axis=1, keepdims=True) / np.maximum(days.seen.sum(axis=1, keepdims=True), 1)
    return np.where(days.seen, days.bounded, of_day) * days.spread


def _covariance(days: Days, sizes: Floats | None) -> Floats:
    parts, near = likeness(days)
    if sizes is not None:
        parts = [replace(part, size=size) for part, size in zip(parts, sizes, strict=True)]
    covariance = kriging.covariance(parts, near)
    # A day with gaps is a noisier witness.
    coverage = np.where(np.arange(len(near)) < days.known, days.seen.mean(axis=1), 1)
    covariance[np.diag_indices(len(near))] += kriging.JITTER + 0.05 * (1 - coverage) ** 2 / (coverage + 1e-3)
    return covariance
