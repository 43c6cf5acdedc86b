"""The ways in which two days are alike. Their sizes are defaults, which each series' history then adjusts."""

import numpy as np

from forecaster.arrays import Floats
from forecaster.estimator.days import Days, fading_mean
from forecaster.estimator.regressors import year_end
from forecaster.marts.axes import YEAR
from forecaster.maths.local.kriging import Part, nearness

# Of the day's mean weather, and of its average over the last days, in standard deviations.
WEATHER_BANDWIDTHS = (1.2, 2.5)
WEATHER_HALF_LIVES_DAYS = (0.75, 2, 5)


def likeness(days: Days) -> tuple[list[Part], Floats]:
    """The parts of the days' covariance, and how near each two days are in the leading driver."""
    parts = _calendar(days)
    positions = np.zeros((len(days.seen), 1))
    for number, values in enumerate(days.drivers.values()):
        mean = values.mean(axis=1)
        history = [fading_mean(mean, np.ones(len(mean)), half_life) for half_life in WEATHER_HALF_LIVES_DAYS]
        effects = np.column_stack([mean, *history])
        # The course of the weather through the day, which also tells a clear day from a dull one.
        course = values[:, :: max(days.slots // 4, 1)] - mean[:, None]
        if number == 0:
            positions = effects[:, [0, 2]] / WEATHER_BANDWIDTHS
            parts += [Part(0.25, effects=effects), Part(0.1, effects=effects, local=True)]
            parts += [Part(0.12, effects=course, local=True)] if days.slots > 1 else []
        else:
            parts += [Part(0.03, effects=np.column_stack([effects[:, :2], course / 2]), local=True)]
    return parts, nearness(positions)


def _calendar(days: Days) -> list[Part]:
    lag = np.arange(len(days.seen))
    dates_apart = (lag + YEAR / 2) % YEAR - YEAR / 2

    def fading(length: float) -> Floats:
        return np.exp(-np.minimum(lag / length, 40))

    def yearly(width: float) -> Floats:
        return np.exp(-np.minimum(0.5 * (dates_apart / width) ** 2, 40)) * fading(2000)

    # Unless the origin is at midnight, a row of days spans two dates.
    off = days.day_off[:, [0, -1]]
    closed = year_end(days.serial_day / YEAR % 1) * (1 - 0.5 * off.mean(axis=1))
    special = np.column_stack([days.public_holiday.mean(axis=1), closed])
    return [
        Part(0.06, 1.0 * (lag == 0)),  # noise
        Part(0.1, fading(2)),  # the level, which wanders quickly and slowly
        Part(0.05, fading(15)),
        Part(0.2, fading(200)),
        Part(0.3, yearly(40)),  # the season, and terms or vacations
        Part(0.06, yearly(15)),
        Part(0.04, (lag % 7 == 0) * fading(300)),  # the day of the week
        Part(0.25, effects=np.column_stack([off, special])),  # days off
        Part(0.15, yearly(2), special),  # the same holiday last year
        Part(0.5, np.ones(len(lag)), local=True),  # the response to weather: lasting, seasonal, drifting
        Part(0.1, yearly(40), local=True),
        Part(0.15, fading(100), local=True),
        Part(0.08, fading(10), local=True),
        Part(0.06, effects=np.column_stack([off, 1 - off]), local=True),  # and by type of day
    ]
