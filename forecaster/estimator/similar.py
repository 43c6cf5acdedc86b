"""What the most similar days say of each day: kriging over whole days, for demand and for its residuals."""

from dataclasses import dataclass

import numpy as np

from forecaster.arrays import Floats
from forecaster.estimator.days import Days, fading_mean
from forecaster.estimator.regressors import curve, year_end
from forecaster.marts.axes import YEAR
from forecaster.maths.local import kriging

# A residual beyond this many spreads counts as only that many.
LARGEST_RESIDUAL = 6.0


@dataclass(frozen=True)
class Similar:
    """Each is (days ahead, origins, times of day), with an origin at the end of each known day.

    `demand` and `residual` are two estimates of the residual. `weather` is how far each driver, and the
    leading one's square, departs from what the same similar days had.
    """

    demand: Floats
    residual: Floats
    weather: list[Floats]


def similar_days(days: Days, floor: float) -> Similar:
    residual = _completed(days)
    demand = days.expected + residual
    # Effects on a demand that cannot be negative are partly proportional, and its root evens them out.
    offset = 0.1 * np.abs(demand[: days.known]).mean()
    shaped = np.sqrt(np.maximum(demand, 0) + offset) if floor == 0 else demand
    weather = list(days.drivers.values())
    weather += [curve(values) for values in weather[:1]]
    values = np.stack([shaped - shaped[: days.known].mean(axis=0), residual, *weather], axis=1)

    leads, origins = len(values) - days.known, days.known
    surprises = kriging.surprises(_covariance(days), values.reshape(len(values), -1), leads)
    surprises = surprises.reshape(leads, *values.shape)
    unforeseen = np.stack([surprises[lead, lead + 1 : lead + 1 + origins] for lead in range(leads)])
    foreseen = ahead(shaped, origins) - unforeseen[:, :, 0]
    if floor == 0:
        foreseen = np.maximum(foreseen, 0) ** 2 - offset
    return Similar(
        demand=foreseen - ahead(days.expected, origins),
        residual=ahead(residual, origins) - unforeseen[:, :, 1],
        weather=[unforeseen[:, :, 2 + number] for number in range(len(weather) * (days.slots > 1))],
    )


def ahead(grid: Floats, origins: int) -> Floats:
    """A view of (days, times of day) as (days ahead, origins, times of day)."""
    return np.lib.stride_tricks.sliding_window_view(grid[1:], origins, axis=0).transpose(0, 2, 1)


def _completed(days: Days) -> Floats:
    """Residuals with the wildest cut back, and gaps filled with the rest of their day."""
    standard = np.clip(days.standard, -LARGEST_RESIDUAL, LARGEST_RESIDUAL)
    of_day = standard.sum(axis=1, keepdims=True) / np.maximum(days.seen.sum(axis=1, keepdims=True), 1)
    return np.where(days.seen, standard, of_day) * days.spread


def _covariance(days: Days) -> Floats:
    ones = np.ones(len(days.seen))
    day_type = days.day_off[:, [0, -1]]
    closed = year_end(days.serial_day / YEAR % 1) * (1 - 0.5 * day_type.mean(axis=1))
    effects = [0.25 * column for column in (*day_type.T, days.public_holiday.mean(axis=1), closed)]
    weather = [0 * ones]
    for number, values in enumerate(days.drivers.values()):
        today = values.mean(axis=1)
        recent = [fading_mean(today, ones, half_life) for half_life in (0.75, 2, 5)]
        if number == 0:
            weather = [today / 1.2, recent[1] / 2]
        effects += [(0.05 if number else 0.25) * column for column in (today, *recent)]
    covariance = kriging.day_covariance(np.column_stack(weather), 2 * day_type, np.column_stack(effects))
    # A day with gaps is a noisier witness. What lies ahead has no bearing on the predictions of it.
    coverage = days.seen.mean(axis=1)
    covariance[np.diag_indices(len(ones))] += 0.05 * (1 - coverage) ** 2 / (coverage + 1e-3)
    return covariance
