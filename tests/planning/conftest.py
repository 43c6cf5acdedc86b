import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import forecaster


def _simulate(start="2025-01-01", end="2027-01-01", seed=0):
    """Heat that rises by 8 MW per °C below 15 °C, ten hours late, and is 20 MW lower at weekends."""
    generator = np.random.default_rng(seed)
    time = pd.date_range(start, end, freq="h", tz="Europe/Berlin", inclusive="left")

    def lasting(sd, keep):
        return lfilter([sd * np.sqrt(1 - keep**2)], [1, -keep], generator.standard_normal(len(time)))

    daytime = np.cos(2 * np.pi * (time.hour.to_numpy() - 14) / 24)
    temperature = 9 - 9 * np.cos(2 * np.pi * (time.day_of_year.to_numpy() - 20) / 365) + 2 * daytime
    temperature += lasting(4, 0.985)
    felt = pd.Series(temperature).ewm(halflife=10, adjust=False).mean().to_numpy()
    heat = 70 + 8 * np.maximum(15 - felt, 0) + 10 * daytime - 20 * (time.day_of_week >= 5)
    return pd.DataFrame({"time": time, "temperature": temperature, "heat": heat + lasting(4, 0.9)})


@pytest.fixture(scope="session")
def simulate():
    return _simulate


@pytest.fixture(scope="session")
def plant(tmp_path_factory):
    """Two years of hourly heat, with an hourly and a daily model. Tests leave these as they are."""
    with forecaster.create(tmp_path_factory.mktemp("planning") / "plant", timezone="Europe/Berlin") as wh:
        wh.load(_simulate(), units={"heat": "MW", "temperature": "°C"})
        wh.define("heat_1h", target="heat", drivers=["temperature"], step="1h")
        wh.define("heat_1d", target="heat", drivers=["temperature"], step="1d")
        yield wh


@pytest.fixture
def young(wh):
    """Seven weeks of history, for tests that change the warehouse."""
    wh.load(_simulate("2026-01-05", "2026-02-23"), units={"heat": "MW", "temperature": "°C"})
    wh.define("m", target="heat", drivers=["temperature"], step="1h")
    return wh
