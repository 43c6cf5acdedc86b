"""A simulated office in Chicago, whose daily energy follows temperature, humidity and occupancy."""

from functools import cache

import numpy as np

from benchmarks.harness import real_set

PEOPLE = 500.0
DAY_NUMBERS = np.arange(365)


@cache
def weather():
    """Daily mean temperature (°C) and relative humidity (%) of the typical year, (365, 2)."""
    hours = real_set("chicago_tmy3_weather")[["temperature", "humidity"]].to_numpy()
    return hours.reshape(365, 24, 2).mean(axis=1)


def year(rng, spread, people=PEOPLE):
    """A year's true inputs (365, 3), with occupancy drawn afresh, and its energy."""
    temperature, humidity = weather().T
    occupancy = rng.normal(people, spread, 365)
    share = occupancy / PEOPLE
    heating = 7 * _soft_hinge(12 - temperature) * (0.5 + 0.5 * share)
    cooling = 14 * _soft_hinge(temperature - 15) * (0.4 + 0.6 * share) * (1 + 0.008 * (humidity - 65))
    energy = 100 + heating + cooling + 40 * share + 10 * share**2 + rng.normal(0, 5, 365)
    return np.column_stack([weather(), occupancy]), energy


def hidden(x):
    """The inputs with the occupancy replaced by its mean."""
    return np.column_stack([x[:, :2], np.full(len(x), PEOPLE)])


def _soft_hinge(degrees):
    return 2 * np.logaddexp(0, degrees / 2)
