"""A simulated heat network whose readings depend only on their time, so that any process can make them."""

import multiprocessing
from functools import cache

import numpy as np
import pandas as pd

import forecaster
from forecaster.times import DAY, HOUR

STEP = 900
ZONE = "Europe/Berlin"
FIRST = int(pd.Timestamp("2024-11-01", tz="UTC").timestamp())
NEW_YEAR = int(pd.Timestamp("2025-01-01", tz=ZONE).timestamp())
UNITS = {"heat": "MW", "temperature": "°C"}


@cache
def _truth():
    from scipy.signal import lfilter

    random, time = np.random.default_rng(5), np.arange(FIRST, FIRST + 500 * DAY, STEP)
    day, year = 2 * np.pi * time / DAY, 2 * np.pi * (time - NEW_YEAR - 20 * DAY) / (365 * DAY)
    fronts = lfilter([0.2], [1, -0.997], random.normal(size=len(time)))
    temperature = 9 - 8 * np.cos(year) - 2.5 * np.cos(day - 0.8) + fronts
    noise = lfilter([0.4], [1, -0.8], random.normal(size=len(time)))
    heat = 20 + 3 * np.logaddexp(0, 15 - temperature) - 4 * np.cos(day) + noise
    index = pd.to_datetime(time, unit="s", utc=True)
    return pd.DataFrame({"time": index, "heat": heat.round(3), "temperature": temperature.round(2)})


def readings(start, end):
    """The quarter-hours that start in [start, end)."""
    return _truth().iloc[(start - FIRST) // STEP : (end - FIRST) // STEP].reset_index(drop=True)


def load_weather(warehouse, issued):
    """A forecast of the next two days that runs a little warm."""
    ahead = readings(issued, issued + 2 * DAY).iloc[:: HOUR // STEP]
    forecast = ahead[["time"]].assign(temperature=ahead["temperature"] + 0.3)
    warehouse.load_weather(forecast, issued=pd.Timestamp(issued, unit="s", tz="UTC"))


def create(folder, now=NEW_YEAR, days=21, declarations='[jobs.quarter]\nevery = "15min"\nhorizon = "6h"\n'):
    """A warehouse with some days of history up to `now`, a weather forecast and the model `heat_15min`."""
    warehouse = forecaster.create(folder, timezone=ZONE, holidays="DE")
    warehouse.load(readings(now - days * DAY, now), units=UNITS)
    load_weather(warehouse, now)
    warehouse.define("heat_15min", target="heat", drivers=["temperature"], step="15min")
    declare(warehouse, declarations)
    return warehouse


def declare(warehouse, text):
    with warehouse.store.definitions_file.path.open("a", encoding="utf-8") as definitions:
        definitions.write(f"\n{text}\n")


def step(warehouse, now, job="quarter"):
    """What happens at the end of a quarter-hour: its reading arrives, and the job runs."""
    warehouse.load(readings(now - STEP, now))
    return warehouse.run(job, clock=lambda: now)


def rows(warehouse, query):
    with warehouse.store.reading() as db:
        return db.execute(query).fetchall()


def processes():
    """Children of a server that has done the imports and opened no warehouse, so they start at once."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["forecaster.warehouse", "forecaster.scheduling", "scipy.signal", __name__]
    )
    return context
