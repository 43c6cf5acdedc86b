"""From a user's table of points to rows on a mart's axes."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from forecaster.arrays import Bools, Columns, Floats, Ints
from forecaster.errors import ForecasterError, UnknownNameError
from forecaster.forecasting.given import given_values
from forecaster.marts import Layout, axes
from forecaster.planning import dateless
from forecaster.planning.kept import Kept
from forecaster.planning.trajectories import Trajectories
from forecaster.reading import read_table
from forecaster.storage.series import Series
from forecaster.times import DAY, HOUR, from_wall, to_instant, to_instants, to_local

MOST_POINTS = 2_000_000
LARGEST_VALUE = 1e15
WHEN = ("time", "time_of_day", "day_type", "month")
_YEARS = np.array(["1900", "2200"], "datetime64[s]").astype(np.int64)


@dataclass(frozen=True)
class Points:
    """`shown` is what the answer repeats: the table's columns, with times and drivers as they were read."""

    shown: dict[str, Any]
    rows: Columns
    on_trajectory: Bools


def as_table(points: Any, values: Mapping[str, Any], drivers: Collection[str], zone: str) -> pd.DataFrame:
    """One table from a frame, dict or file, and named values. Known columns get their proper spelling."""
    known = {name.lower(): name for name in (*WHEN, *drivers)}
    for name in values:
        if name.lower() not in known:
            raise UnknownNameError("driver or option", name, known.values())
    if points is None or isinstance(points, Mapping):
        table = _from_columns([*(points or {}).items(), *values.items()], known)
    else:
        frame = points if isinstance(points, pd.DataFrame) else read_table(points, zone, times=None)
        if isinstance(frame.index, pd.DatetimeIndex) and "time" not in frame:
            frame = frame.reset_index(names="time")
        table = _from_columns([*frame.items(), *values.items()], known)
        units = frame.attrs.get("units", {})
        table.attrs["units"] = {known.get(name.lower(), name): unit for name, unit in units.items()}
    if len(table) > MOST_POINTS:
        raise ForecasterError(f"There are {len(table):,} points; the limit is {MOST_POINTS:,}. Split them.")
    for name in (known[name.lower()] for name in values):
        if "time" in table and name != "time" and name not in drivers:
            raise ForecasterError(f"A `time` already settles the {name}. Give one or the other.")
    _check_spelling(list(table.columns), drivers)
    return table


def locate(table: pd.DataFrame, kept: Kept, steady: bool = False) -> Points:
    layout, member = kept.layout, kept.member
    grid, shown = layout.grid, {str(name): column.array for name, column in table.items()}
    trajectories = Trajectories.steady(len(table))
    if "time" in table:
        instants = _instants(table["time"], layout.zone)
        shown["time"] = to_local(instants, layout.zone).array
        rows = axes.calendar_axes(grid, layout.calendar, grid.steps_at(instants))
        if len(table) > 1 and not steady:
            labels = (table[name] for name in table if name != "time" and name not in member.drivers)
            trajectories = Trajectories.find(rows["serial_step"], labels, grid.seconds)
    else:
        shown.setdefault("day_type", pd.array(["workday"] * len(table), "str"))
        rows = _dateless_axes(table.assign(day_type=shown["day_type"]), layout)
    real = kept.drivers_at(rows["serial_step"]) if trajectories.follows.any() else {}
    for driver, series in member.drivers.items():
        shown[driver] = _numbers(table, driver, series)
        rows |= trajectories.driver_axes(driver, shown[driver], grid.seconds, real)
    return Points(shown, rows, trajectories.on_one)


def beside(shown: Mapping[str, Any], answers: Mapping[str, Any]) -> pd.DataFrame:
    for twice in {name.lower() for name in shown} & {name.lower() for name in answers}:
        raise ForecasterError(f"The points have a column {twice!r}, as the answer does. Rename it.")
    return pd.DataFrame({**shown, **answers}, copy=False)


def _from_columns(columns: Sequence[tuple[Any, Any]], known: Mapping[str, str]) -> pd.DataFrame:
    """Single values are repeated down the rows. Series count by position, whatever their index."""
    named: dict[str, Any] = {}
    for given, column in columns:
        if (name := known.get(str(given).lower(), str(given))) in named:
            raise ForecasterError(f"The points give {name!r} twice. Keep one.")
        named[name] = column.array if isinstance(column, pd.Series) else column
    lone = not any(map(pd.api.types.is_list_like, named.values()))
    try:
        return pd.DataFrame(named, index=pd.RangeIndex(1) if lone else None, copy=False)
    except (ValueError, TypeError) as error:
        raise ForecasterError(f"The points do not make a table: {error}.") from None


def _check_spelling(columns: Collection[str], drivers: Collection[str]) -> None:
    """Other columns pass through, unless one looks like a driver that is missing."""
    others = [name for name in columns if name not in (*WHEN, *drivers)]
    for driver, column in product((name for name in drivers if name not in columns), others):
        if _looks_like(column.lower(), driver.lower()):
            raise ForecasterError(
                f"{UnknownNameError('driver', column, drivers)} "
                f"Rename the column, or add {driver!r} as NULL to leave it out on purpose."
            )


def _looks_like(column: str, driver: str) -> bool:
    """As 'temp_c', '(temperature - 5)' and 'temprature' look like 'temperature'."""
    stem = column.partition("_")[0]
    within = (len(stem) >= 3 and driver.startswith(stem)) or (len(driver) >= 3 and driver in column)
    return within or bool(get_close_matches(column, [driver], cutoff=0.75))


def _instants(column: "pd.Series", zone: str) -> Ints:
    if column.dtype.kind == "M":
        instants = to_instants(column, zone)
    elif len(column) == 1 or column.dtype.kind != "O":
        instants = _one_by_one(column, zone)
    else:
        try:
            instants = to_instants(pd.to_datetime(column.astype(str), format="ISO8601"), zone)
        except ValueError:  # offsets that differ, or something that is no time
            instants = _one_by_one(column, zone)
    for when in column[(instants < _YEARS[0]) | (instants >= _YEARS[1])]:
        raise ForecasterError(f"time = '{when}' is not between the years 1900 and 2200.")
    return instants


def _one_by_one(column: "pd.Series", zone: str) -> Ints:
    for when in column[:1]:
        if re.fullmatch(r"\d\d?(:\d\d)*", str(when)):
            raise ForecasterError(f"time = '{when}' has no date. Add one, or give it as `time_of_day`.")
    return np.array([to_instant(when, zone) for when in column.tolist()], np.int64)


def _dateless_axes(table: pd.DataFrame, layout: Layout) -> Columns:
    grid = layout.grid
    if "time_of_day" not in table:
        if grid.seconds < DAY:
            raise ForecasterError(
                f"A point of {layout.model.name!r} needs a `time`, such as '2027-01-11 06:00', "
                "or with no date a `time_of_day`, such as '06:00', and a `day_type`."
            )
        table = table.assign(time_of_day=grid.day_start)
    clock = dateless.clock_times(layout.calendar, table["time_of_day"], table["day_type"])
    if grid.seconds == DAY:
        clock = clock // DAY * DAY + grid.day_start * HOUR
    rows = axes.calendar_axes(grid, layout.calendar, grid.steps_at(from_wall(clock, layout.zone)))
    return rows | {"time_of_year": dateless.times_of_year(_numbers(table, "month", Series(0, "month")))}


def _numbers(table: pd.DataFrame, column: str, series: Series) -> Floats:
    if column not in table:
        return np.full(len(table), np.nan)
    values = given_values(table, column, series)
    for value in values[np.abs(values) > LARGEST_VALUE]:
        raise ForecasterError(f"{column} = {value:g} is beyond anything measurable. Check its unit.")
    return values
