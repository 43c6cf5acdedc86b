"""Building the demo's warehouse, by the calls that a user would make."""

from datetime import timedelta
from pathlib import Path

import pandas as pd

import forecaster
from forecaster.demo import simulation
from forecaster.resources import data_path
from forecaster.storage.creation import write_definitions
from forecaster.warehouse import Warehouse

BASELINE = "office_before_retrofit"
PAST_RUNS = 7
WEATHER_DAYS_AHEAD = 10


def build(folder: Path) -> Warehouse:
    """Three years of simulated readings, with weather forecasts, a week of runs, and a baseline."""
    write_definitions(folder, data_path("warehouse/demo.toml").read_text(encoding="utf-8"))
    now = pd.Timestamp.now("UTC").floor("h").tz_convert(simulation.ZONE)
    truth = simulation.simulate(3 * 365 + WEATHER_DAYS_AHEAD, now + pd.Timedelta(days=WEATHER_DAYS_AHEAD))
    warehouse = forecaster.open(folder)
    warehouse.load(simulation.with_faults(truth[truth["time"] < now]), units=simulation.UNITS)
    warehouse.load_weather(simulation.weather_forecasts(truth, now))
    for model in warehouse.store.definitions.models.values():
        for days_ago in range(PAST_RUNS, 0, -1):
            day = now.date() - timedelta(days=days_ago)
            warehouse.forecast(model.name, origin=f"{day} 06:00")
    warehouse.validate()
    retrofit = now.date() - timedelta(days=simulation.RETROFIT_DAYS_AGO)
    start = retrofit - timedelta(days=365)
    warehouse.fit_baseline(
        BASELINE, target="office_power", drivers=["temperature"], start=start, end=retrofit
    )
    warehouse.savings(BASELINE)
    warehouse.schedule()
    return warehouse
