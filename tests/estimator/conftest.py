"""A simulated heat network as mart rows, and a table that holds them."""

from dataclasses import dataclass

import duckdb
import numpy as np
import pytest

from forecaster import estimator
from forecaster.arrays import take
from forecaster.marts import axes
from forecaster.marts.grid import Grid
from forecaster.marts.tables import create_tables
from forecaster.storage.calendar import Calendar
from forecaster.storage.tables import insert

MART = 'marts."heat"'
NEW_YEAR_2021 = 1609455600


def wandering(random, count, steps):
    """Unit normal noise that keeps its value for about that many steps."""
    kernel = np.exp(-np.arange(int(6 * steps) + 1) / steps)
    return np.convolve(random.normal(size=count + len(kernel) - 1), kernel, "valid") / np.linalg.norm(kernel)


@dataclass
class Site:
    """Rows are changed freely; each `memory()` stores them as they then are. `truth` has no noise."""

    rows: dict
    truth: np.ndarray
    step: int
    drivers: tuple = ("temperature",)
    series: str = "o'heat"

    def row(self, day, hour=0):
        return (day * 86400 + hour * 3600) // self.step

    def set_driver(self, name, values):
        self.rows |= axes.driver_axes(name, values, self.step)

    def database(self, until=None):
        db = duckdb.connect(config={"threads": 1})
        db.execute("CREATE SCHEMA marts; CREATE SCHEMA cache")
        create_tables(db, MART, self.drivers)
        names = [*axes.CALENDAR_COLUMNS, *axes.value_columns(self.drivers)]
        rows = take({name: self.rows[name] for name in names}, slice(until))
        insert(db, MART, rows, constants={"series": self.series})
        insert(
            db, MART, take(rows, slice(50)) | {"target": -rows["target"][:50]}, constants={"series": "other"}
        )
        return db

    def memory(self, db=None, prior=None):
        return estimator.Memory(db or self.database(), MART, self.series, self.step, self.drivers, prior)

    def future(self, row, steps):
        return {name: values[row : row + steps] for name, values in self.rows.items() if name != "target"}

    def forecast(self, row, steps, memory=None, future=None):
        future = future or self.future(row, steps)
        return estimator.Outlook.at(memory or self.memory(), self.rows["time"][row], future).forecast()

    def steady(self, row, temperatures):
        """Points with the calendar of one row, each after a long spell at its temperature."""
        points = take(self.rows, np.full(len(temperatures), row))
        return points | dict.fromkeys(axes.driver_columns("temperature"), np.array(temperatures, float))


@pytest.fixture(scope="session")
def simulate():
    def site(days, step=3 * 3600, first_day=0, seed=0):
        random, grid = np.random.default_rng(seed), Grid("Europe/Berlin", step)
        per_day = 86400 // step
        steps = grid.step_at(NEW_YEAR_2021 + first_day * 86400) + np.arange(days * per_day)
        rows = axes.calendar_axes(grid, Calendar("DE", ()), steps)
        hour = 2 * np.pi * rows["time_of_day"] / 24
        climate = 9 - 9 * np.cos(2 * np.pi * (rows["time_of_year"] - 0.04)) - 3 * np.cos(hour - 1)
        rows |= axes.driver_axes(
            "temperature", climate + 3 * wandering(random, len(steps), 3 * per_day), step
        )
        heating = 4 * np.logaddexp(0, 15 - (rows["temperature"] + rows["temperature_10h"]) / 2)
        truth = 40 + heating - 8 * np.cos(hour) - 10 * rows["day_off"]
        noise = 1.5 * random.normal(size=len(steps)) + 1.5 * wandering(random, len(steps), per_day)
        return Site(rows | {"target": truth + noise}, truth, step)

    return site
