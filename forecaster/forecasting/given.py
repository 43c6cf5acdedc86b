"""Values of drivers that a user hands over in a table: a scenario, or a weather forecast."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from forecaster.arrays import Floats, Ints
from forecaster.errors import ForecasterError, UnknownNameError
from forecaster.marts import Layout
from forecaster.marts.resampling import COARSE
from forecaster.reading import convert, read_table
from forecaster.storage.readings import Readings
from forecaster.storage.series import Series, all_series
from forecaster.storage.tables import Connection
from forecaster.times import to_instants, to_text


def given_values(table: pd.DataFrame, column: str, series: Series) -> Floats:
    """A column's numbers, in the series' unit if its header names another."""
    values = pd.to_numeric(table[column], errors="coerce").to_numpy(float, na_value=np.nan)
    if (bad := ~np.isfinite(values) & table[column].notna().to_numpy()).any():
        raise ForecasterError(
            f"The column {column!r} has {table[column][bad].iloc[0]!r}, which is not a number."
        )
    return convert(series.name, values, table.attrs.get("units", {}).get(column), series.unit)


def given_readings(times: Ints, values: Floats, lone_seconds: int, zone: str) -> Readings:
    """Values at sorted times. Each lasts until the next, unless that is across a gap."""
    spacing = np.diff(times)
    if (spacing == 0).any():
        raise ForecasterError(
            f"The time {to_text(times[spacing.argmin()], zone)} is given twice. Keep one row."
        )
    if not len(spacing):
        spacing = np.array([lone_seconds])
    # Forecasts turn from hourly to 3-hourly as they go on, so a gap is judged by the spacing beside it.
    padded = np.concatenate([spacing[:1], spacing, spacing[-1:]])
    usual = np.maximum(padded[:-2], padded[2:])
    usual[[0, -1]] = padded[2], padded[-3]
    seconds = np.where(spacing > COARSE * usual, usual, spacing)
    return Readings(times, np.append(seconds, seconds[-1])[: len(times)], values)[~np.isnan(values)]


def read_scenario(db: Connection, scenario: Any, layout: Layout) -> Mapping[str, Readings]:
    """By driver, or by series where each target has a driver of its own."""
    drivers = {
        key: one
        for member in layout.members
        for name, one in member.drivers.items()
        for key in (name, one.name)
    }
    table = read_table(scenario, layout.zone, names=drivers)
    times = to_instants(table["time"], layout.zone)
    order = np.argsort(times, kind="stable")
    offered = [str(column) for column in table.columns if column != "time"]
    missing = [name for name, one in layout.members[0].drivers.items() if not {name, one.name} & set(offered)]
    # Other columns are harmless, unless one may be a missing driver misspelt.
    if missing and (unknown := sorted(offered - drivers.keys() - all_series(db).keys())):
        raise UnknownNameError("driver", unknown[0], layout.model.drivers)
    if table.empty or not drivers.keys() & offered:
        raise ForecasterError(f"The scenario has no value for any driver of {layout.model.name!r}.")
    return {
        column: given_readings(
            times[order],
            given_values(table, column, drivers[column])[order],
            layout.grid.seconds,
            layout.zone,
        )
        for column in offered
        if column in drivers
    }
