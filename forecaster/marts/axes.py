"""The axes of the hypercube: the calendar's columns, and each driver with its exponential averages."""

from collections.abc import Iterable

import numpy as np

from forecaster.arrays import Columns, Floats, Ints, length
from forecaster.marts.grid import Grid
from forecaster.storage.calendar import Calendar, day_of_week
from forecaster.times import DAY, HOUR

# In hours. Buildings store heat, so demand follows the weather of the last hours and days.
HALF_LIVES = (2, 10, 36, 120)
YEAR = 365.2425

CALENDAR_COLUMNS = {
    "time": "TIMESTAMPTZ",
    "serial_step": "BIGINT",
    "serial_day": "BIGINT",
    "time_of_day": "DOUBLE",
    "day_of_week": "BIGINT",
    "day_off": "BOOLEAN",
    "public_holiday": "BOOLEAN",
    "holiday_function": "DOUBLE",
    "time_of_year": "DOUBLE",
}


def smoothed_name(driver: str, half_life: int) -> str:
    return f"{driver}_{half_life}h"


def driver_columns(driver: str) -> list[str]:
    """The driver's own column, then its averages."""
    return [driver, *(smoothed_name(driver, half_life) for half_life in HALF_LIVES)]


def value_columns(drivers: Iterable[str]) -> list[str]:
    return ["target", *(column for driver in drivers for column in driver_columns(driver))]


def calendar_axes(grid: Grid, calendar: Calendar, steps: Ints) -> Columns:
    """The columns that follow from the clock alone, for steps in any order."""
    clock = grid.clock_times(steps)
    day = clock // DAY
    # One calendar look-up per day, from the day before the first to two after the last.
    first, last = (int(day.min()), int(day.max())) if len(day) else (0, 0)
    days = np.arange(first - 1, last + 3)
    holiday = calendar.is_holiday(days)
    off = holiday | calendar.is_weekend(days)
    # The holiday function is 1 at noon of a day off, 0 at noon of a working day, and linear between.
    moment = clock + (DAY // 2 if grid.seconds == DAY else 0)
    return {
        "time": grid.starts(steps),
        "serial_step": steps,
        "serial_day": (clock - grid.day_start * HOUR) // DAY,
        "time_of_day": clock % DAY / HOUR,
        "day_of_week": day_of_week(day),
        "day_off": off[day - days[0]],
        "public_holiday": holiday[day - days[0]],
        "holiday_function": np.interp(moment, days * DAY + DAY // 2, off.astype(float)),
        "time_of_year": day / YEAR % 1,
    }


def driver_axes(driver: str, values: Floats, step_seconds: int, previous: Columns | None = None) -> Columns:
    """A driver over consecutive steps. Its averages go on from the row `previous`, and hold through gaps."""
    columns: Columns = {driver: values}
    known = ~np.isnan(values)
    readings, counts = values[known].tolist(), np.cumsum(known)
    for half_life in HALF_LIVES:
        name, share = smoothed_name(driver, half_life), 1 - 0.5 ** (step_seconds / HOUR / half_life)
        start = float(previous[name][-1]) if previous and length(previous) else np.nan
        columns[name] = np.array(_averages(readings, share, start))[counts]
    return columns


def _averages(values: list[float], share: float, average: float) -> list[float]:
    """Before the first value and after each. A round has few, for which pandas' `ewm` is ten times slower."""
    before = [average]
    average = values[0] if values and np.isnan(average) else average
    return before + [average := average + share * (value - average) for value in values]
