"""Simulated readings of a steam and gas network, with inertia, holidays, drift and a few sensor faults."""

import numpy as np
import pandas as pd

from forecaster.arrays import Floats
from forecaster.storage.calendar import Calendar

ZONE = "Europe/Prague"
CALENDAR = Calendar("CZ")
UNITS = {"steam": "t/h", "gas": "Nm³/h", "temperature": "°C", "office_power": "kW"}
PER_HOUR, PER_DAY = 4, 96
RETROFIT_DAYS_AGO, RETROFIT_SAVING = 365, 0.18


def simulate(days: int = 3 * 365, end: pd.Timestamp | None = None, seed: int = 0) -> pd.DataFrame:
    """Fault-free 15-minute readings for the days before `end`, which is the last full hour by default."""
    end = (end or pd.Timestamp.now("UTC").floor("h")).tz_convert(ZONE)
    times = pd.date_range(end=end, periods=days * PER_DAY + 1, freq="15min")[:-1]
    random, count = np.random.default_rng(seed), len(times)
    hour = (times.hour + times.minute / 60).to_numpy()
    winter = np.cos(2 * np.pi * (times.day_of_year.to_numpy() - 18) / 365.25)
    days_off = CALENDAR.is_day_off(times.tz_localize(None).to_numpy("datetime64[D]").astype(np.int64))
    working = _smoothed(np.where(days_off, 0.0, 1.0), hours=1)
    years = np.arange(-count, 0) / (365 * PER_DAY)

    temperature = 9.5 - 10 * winter + (3.6 - 1.6 * winter) * np.cos(2 * np.pi * (hour - 15) / 24)
    temperature += 3.6 * _wandering(random, count, hours=40)
    felt = 0.4 * _smoothed(temperature, hours=2) + 0.6 * _smoothed(temperature, hours=22)
    heating = 2 * np.logaddexp(0, (15 - felt) / 2)
    morning, evening, daytime = _bump(hour, 6.75, 1.5), _bump(hour, 18.5, 2.2), _bump(hour, 12, 4.2)

    steam = (
        70
        + 45 * working * daytime
        + 10.5 * heating * (0.85 + (0.15 + 0.13 * working) * morning + 0.14 * daytime)
    )
    gas = (
        2600
        + 1300 * evening
        + 900 * working * daytime
        + 520 * heating * (0.75 + 0.4 * morning + 0.3 * evening)
    )
    office = (
        60 + 110 * working * daytime + 2.2 * heating + 3 * np.logaddexp(0, temperature - 19) * (1 + working)
    )
    office *= np.where(years >= -RETROFIT_DAYS_AGO / 365, 1 - RETROFIT_SAVING, 1)

    def noisy(demand: Floats, growth: float) -> Floats:
        wander = 0.012 * _wandering(random, count, hours=400) + 0.018 * _wandering(random, count, hours=3)
        return demand * (1 + growth * years + wander + random.normal(0, 0.008, count))

    columns = {"steam": noisy(steam, -0.02), "gas": noisy(gas, 0.03), "office_power": noisy(office, 0)}
    return pd.DataFrame({"time": times, **columns, "temperature": temperature}).round(dict.fromkeys(UNITS, 2))


def with_faults(readings: pd.DataFrame) -> pd.DataFrame:
    """A stuck meter, a spike, a dropout, a sentinel and a gap, all in the last half year."""
    faulty = readings.copy()

    def span(days_ago: int, hours: float) -> pd.Index:
        return faulty.index[-days_ago * PER_DAY :][: int(hours * PER_HOUR)]

    faulty.loc[span(150, 60), "steam"] = faulty["steam"].iloc[-150 * PER_DAY]
    faulty.loc[span(41, 0.25), "steam"] *= 14
    faulty.loc[span(19, 7), "gas"] = 0.0
    faulty.loc[span(66, 3), "temperature"] = -999.0
    faulty.loc[span(97, 30), "gas"] = np.nan
    return faulty


def weather_forecasts(
    weather: pd.DataFrame, now: pd.Timestamp, days: int = 70, seed: int = 1
) -> pd.DataFrame:
    """A ten-day forecast of `weather` issued each day until `now`, whose error grows with the lead."""
    hourly = weather.set_index("time")["temperature"].tz_convert("UTC").resample("h").mean()
    random, issues = np.random.default_rng(seed), []
    for issued in pd.date_range(end=now.tz_convert("UTC") - pd.Timedelta(hours=3), periods=days, freq="D"):
        truth = hourly[issued:].iloc[:240]
        error = (0.6 + np.arange(len(truth)) / 90) * _wandering(random, len(truth) * PER_HOUR, hours=12)[
            ::PER_HOUR
        ]
        issues.append((truth + error).round(1).reset_index().assign(issued=issued))
    return pd.concat(issues, ignore_index=True)


def _smoothed(values: Floats, hours: float) -> Floats:
    return pd.Series(values).ewm(halflife=hours * PER_HOUR).mean().to_numpy()


def _wandering(random: np.random.Generator, count: int, hours: float) -> Floats:
    """Smooth noise with unit variance."""
    warm_up = int(8 * hours * PER_HOUR)
    noise = _smoothed(_smoothed(random.normal(size=warm_up + count), hours), hours / 8)[warm_up // 2 :]
    scaled: Floats = noise[-count:] / noise.std()
    return scaled


def _bump(hour: Floats, centre: float, width: float) -> Floats:
    bump: Floats = np.exp((np.cos(2 * np.pi * (hour - centre) / 24) - 1) * (24 / (2 * np.pi * width)) ** 2)
    return bump
