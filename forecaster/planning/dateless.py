"""Points with no date, which stand on a plain day of their type and, without a month, in no season."""

import re
from datetime import time
from functools import cache

import numpy as np
import pandas as pd

from forecaster.arrays import Floats, Ints
from forecaster.errors import ForecasterError, UnknownNameError
from forecaster.marts.axes import YEAR
from forecaster.storage.calendar import Calendar, day_of_week
from forecaster.times import DAY, HOUR

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAY_TYPES = ("workday", *WEEKDAYS, "holiday")

# Far from the turn of the year, whose days are seldom plain.
_CANDIDATES = np.concatenate(
    [np.arange(f"{year}-04-10", f"{year}-09-20", dtype="datetime64[D]") for year in range(2021, 2026)]
).astype(np.int64)


def clock_times(calendar: Calendar, times_of_day: "pd.Series", day_types: "pd.Series") -> Ints:
    """What the local clock shows at each point, on a day that stands for its type."""
    codes, names = pd.factorize(day_types, use_na_sentinel=False)
    days = np.array([_plain_day(calendar, str(name).strip().lower()) for name in names], np.int64)[codes]
    codes, clocks = pd.factorize(times_of_day, use_na_sentinel=False)
    seconds: Ints = np.array([_seconds(clock) for clock in clocks], np.int64)[codes]
    return days * DAY + seconds


def times_of_year(months: Floats) -> Floats:
    """The middle of each month. NaN, which is any season, stays."""
    for month in months[~np.isnan(months) & ~np.isin(months, np.arange(1, 13))]:
        raise ForecasterError(f"month = {month:g} is not a month. Give a whole number from 1 to 12.")
    return np.floor((months - 0.5) / 12 * YEAR) / YEAR


def _seconds(clock: object) -> int:
    text = f"{clock:%H:%M:%S}" if isinstance(clock, time) else str(clock).strip()
    hours = np.nan
    if match := re.fullmatch(r"(\d\d?):([0-5]\d)(:[0-5]\d)?", text):
        hours = int(match[1]) + int(match[2]) / 60
    elif re.fullmatch(r"\d+\.?\d*", text):
        hours = float(text)
    if not 0 <= hours < 24:
        raise ForecasterError(
            f"time_of_day = {text!r} is not a time of day. Give '06:30', or hours below 24, such as 6.5."
        )
    return min(round(hours * HOUR), DAY - 1)


@cache
def _plain_day(calendar: Calendar, day_type: str) -> int:
    """A day of this type with as few holidays near it as can be."""
    if day_type not in DAY_TYPES:
        raise UnknownNameError("day_type", day_type, DAY_TYPES)
    days = _CANDIDATES
    holiday, weekend = calendar.is_holiday(days), calendar.is_weekend(days)
    if day_type in WEEKDAYS:
        fits = (day_of_week(days) == WEEKDAYS.index(day_type)) & ~holiday
    elif day_type == "workday":
        fits = ~(holiday | weekend | calendar.is_weekend(days - 1) | calendar.is_weekend(days + 1))
    else:
        fits = holiday & ~weekend
    if not fits.any():
        raise ForecasterError(
            f"The warehouse's calendar has no typical {day_type}. Give a `time`, or another day_type."
        )
    nearby = sum(calendar.is_holiday(days + offset).astype(int) for offset in range(-4, 5))
    return int(days[fits][np.argmin(np.asarray(nearby)[fits])])
