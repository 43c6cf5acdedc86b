import numpy as np
import pandas as pd
import pytest

import forecaster


def simulate(seed=0, start="2021-01-01", end="2023-01-01", saving=0.2, noise=15):
    """A heated building's days. `unchanged` is what it would use without the saving, which starts in 2022."""
    time = pd.date_range(start, end, inclusive="left", tz="Europe/Berlin")
    weather, own = np.random.default_rng(99), np.random.default_rng(seed)
    anomaly = pd.Series(weather.normal(0, 6, len(time))).ewm(alpha=0.3).mean().to_numpy()
    temperature = 10 - 9 * np.cos(2 * np.pi * (time.day_of_year.to_numpy() - 20) / 365) + anomaly
    people = own.normal(500, 60, len(time))
    unchanged = 300 + 25 * np.maximum(14 - temperature, 0) - 80 * (time.day_of_week >= 5) + 0.5 * people
    unchanged += own.normal(0, noise, len(time))
    power = unchanged * np.where(time.year >= 2022, 1 - saving, 1)
    return pd.DataFrame(
        {"time": time, "power": power, "temperature": temperature, "people": people, "unchanged": unchanged}
    )


def load(warehouse, days):
    columns = days.columns.drop("unchanged", errors="ignore")
    units = {
        name: {"temperature": "°C", "people": "people"}.get(name, "kWh") for name in columns.drop("time")
    }
    warehouse.load(days[columns], units=units)


@pytest.fixture(scope="session")
def building():
    return simulate


@pytest.fixture
def fit(wh):
    """Load days into `wh`, and fit the baseline 'before' on 2021."""

    def fit(days=None, **options):
        if days is not None:
            load(wh, days)
        usual = {"target": "power", "drivers": ["temperature"], "start": "2021-01-01", "end": "2022-01-01"}
        return wh.fit_baseline("before", **usual | options)

    return fit


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A warehouse with the usual building and its baseline, for tests that load nothing."""
    with forecaster.create(
        tmp_path_factory.mktemp("site") / "site", timezone="Europe/Berlin", holidays="DE"
    ) as warehouse:
        load(warehouse, simulate())
        warehouse.fit_baseline(
            "before", target="power", drivers=["temperature", "people"], start="2021-01-01", end="2022-01-01"
        )
        yield warehouse
