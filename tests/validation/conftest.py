"""Simulated demand, and short ways to judge it."""

import numpy as np
import pandas as pd
import pytest

from forecaster.maths.faults import Traits, find_faults

START = int(pd.Timestamp("2025-01-06", tz="UTC").timestamp())


class Simulated:
    """Heat demand that follows a wandering temperature, the clock and the week."""

    def __init__(self, days=120, step=3600, seed=0, noise=0.02):
        self.rng = np.random.default_rng(seed)
        self.step, self.per_day = step, max(86400 // step, 1)
        self.time = START + np.arange(days * 86400 // step) * step
        day = (self.time - START) / 86400
        hour = day % 1 * 24
        weather = np.interp(day, np.arange(0, days + 3, 3), self.rng.normal(0, 3, len(range(0, days + 3, 3))))
        self.temperature = 5 + weather - 3 * np.cos((hour - 3) / 24 * 2 * np.pi)
        self.temperature += self.rng.normal(0, 0.2, len(day))
        pattern = 1 + 0.3 * np.exp(-(((hour - 7) / 2) ** 2)) + 0.15 * np.exp(-(((hour - 18) / 3) ** 2))
        self.heat = (250 - 8 * self.temperature) * pattern * np.where(day % 7 >= 5, 0.9, 1)
        self.heat *= 1 + self.rng.normal(0, noise, len(day))

    def rows(self, day, days):
        return slice(round(day * 86400 / self.step), round((day + days) * 86400 / self.step))

    def stamp(self, row):
        return pd.Timestamp(self.time[row], unit="s", tz="UTC")

    def frame(self):
        time = pd.to_datetime(self.time, unit="s", utc=True)
        return pd.DataFrame({"time": time, "heat": self.heat, "temperature": self.temperature})

    def faults(self, values=None, **traits):
        values = self.heat if values is None else values
        return find_faults(self.time, np.full(len(values), self.step), values, Traits(**traits))

    def withheld(self, values=None, **traits):
        """The rows in clear faults."""
        spans = [one for one in self.faults(values, **traits) if one.severity == "fault"]
        return sorted({row for one in spans for row in range(*self.time.searchsorted([one.start, one.end]))})


@pytest.fixture
def simulate():
    return Simulated


@pytest.fixture
def site():
    return Simulated()
