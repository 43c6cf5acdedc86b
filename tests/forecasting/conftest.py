import pandas as pd
import pytest

import forecaster
from forecaster.demo import simulation

END = pd.Timestamp("2026-11-10", tz=simulation.ZONE)


@pytest.fixture(scope="session")
def truth():
    """Four months of hourly steam and temperature, across the autumn clock change."""
    readings = simulation.simulate(120, END).set_index("time")[["steam", "temperature"]]
    return readings.resample("h").mean().reset_index()


@pytest.fixture
def plant(tmp_path):
    """Make a warehouse of some readings, with the hourly model `m`."""
    opened = []

    def make(readings, **definition):
        wh = forecaster.create(tmp_path / str(len(opened)), timezone=simulation.ZONE, holidays="CZ")
        opened.append(wh)
        wh.load(
            readings, units={name: simulation.UNITS[name] for name in readings if name in simulation.UNITS}
        )
        wh.define("m", **{"target": "steam", "drivers": ["temperature"], "step": "1h"} | definition)
        return wh

    yield make
    for wh in opened:
        wh.close()
