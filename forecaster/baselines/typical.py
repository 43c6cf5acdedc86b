"""A typical weather year, laid over the days of a reporting period."""

import math
from dataclasses import replace
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from forecaster.arrays import Floats
from forecaster.baselines.extracts import Extract
from forecaster.baselines.periods import YEAR_DAYS, month_and_day
from forecaster.errors import ForecasterError, listing
from forecaster.marts.layout import Member
from forecaster.reading import convert, read_table
from forecaster.storage.units import canonical
from forecaster.times import HOUR

# By driver, a value for each of the DATES.
Typical = dict[str, Floats]
DATES = month_and_day(np.arange(YEAR_DAYS))


def read_typical(source: Any, member: Member, zone: str) -> Typical:
    """Daily values from a frame or file with `time` and some of the drivers, dated in any years."""
    table = read_table(source, _without_clock_changes(zone), names=member.drivers)
    names = [name for name in member.drivers if name in table and table[name].dtype.kind == "f"]
    if not names:
        raise ForecasterError(
            f"typical has the columns {listing(table.columns)}, and none holds numbers for a driver. "
            f"It needs one of {listing(member.drivers)}."
        )
    dates = table["time"].dt.tz_localize(None).dt.normalize()
    typical = {}
    for name in names:
        series, unit = member.drivers[name], table.attrs.get("units", {}).get(name)
        values = convert(name, table[name].to_numpy(), unit and canonical(unit), series.unit)
        by_day = pd.Series(values, table.index).groupby(dates)
        typical[name] = _by_date(name, by_day.sum(min_count=1) if series.kind == "amount" else by_day.mean())
    return typical


def under_typical(extract: Extract, typical: Typical) -> Extract:
    """The same days in typical weather. 29 February repeats the 28th."""
    place = np.searchsorted(DATES, month_and_day(extract.day), "right") - 1
    return replace(
        extract, drivers=dict(extract.drivers) | {name: one[place] for name, one in typical.items()}
    )


def _by_date(name: str, daily: "pd.Series[float]") -> Floats:
    values = daily.groupby(month_and_day(daily.index.to_numpy())).mean().reindex(DATES)
    if values.isna().any():
        first = values.index[values.isna()][0]
        raise ForecasterError(
            f"typical lacks {name!r} on {values.isna().sum()} days of the year, "
            f"the first of them {first // 100:02}-{first % 100:02}. Give a whole year."
        )
    return np.asarray(values, np.float64)


def _without_clock_changes(zone: str) -> str:
    """Typical years have 24 hours in every day. The summer offset keeps local midnights in their day."""
    offsets = [datetime(2020, month, 1, tzinfo=ZoneInfo(zone)).utcoffset() for month in (1, 7)]
    hours = max(math.ceil(offset.total_seconds() / HOUR) if offset else 0 for offset in offsets)
    return f"Etc/GMT{-hours:+}"
