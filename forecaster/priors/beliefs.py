"""A model's `[prior]` table in `forecaster.toml`, checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np

from forecaster.arrays import Floats
from forecaster.errors import ForecasterError, UnknownNameError
from forecaster.storage.model import Model

DEFAULT_DAYS = 30
MOST_CURVE_POINTS = 200


@dataclass(frozen=True)
class Curve:
    """The target against one driver, in the driver's rising order."""

    days: float
    scale: float
    driver: str
    values: Floats
    target: Floats


@dataclass(frozen=True)
class Sister:
    """Another series' history before `until`. `drivers` names its own series for each of the drivers."""

    days: float
    scale: float
    series: str
    drivers: Mapping[str, str]
    until: date | None


def parse(model: Model) -> Curve | Sister:
    try:
        return _parse(model.prior, model)
    except ForecasterError as error:
        raise ForecasterError(f"In the prior of {model.name!r}: {error}") from None


def _parse(table: Mapping[str, Any], model: Model) -> Curve | Sister:
    if ("curve" in table) == ("sister" in table):
        raise ForecasterError("give either a `curve` or a `sister`.")
    keys = ("days", "scale", *(["curve"] if "curve" in table else ["sister", "drivers", "until"]))
    for key in table.keys() - set(keys):
        raise UnknownNameError("key", key, keys)
    days, scale = (
        _positive(table.get("days", DEFAULT_DAYS), "days"),
        _positive(table.get("scale", 1), "scale"),
    )
    if "curve" in table:
        return Curve(days, scale, *_curve(table["curve"], model))
    drivers = table.get("drivers", {})
    if not isinstance(drivers, Mapping):
        raise ForecasterError(
            f'drivers = {drivers!r} must be a table, such as {{temperature = "north_air"}}.'
        )
    for driver in drivers.keys() - set(model.drivers):
        raise UnknownNameError("driver", driver, model.drivers)
    return Sister(days, scale, str(table["sister"]), drivers, _until(table.get("until")))


def _curve(columns: Any, model: Model) -> tuple[str, Floats, Floats]:
    if not isinstance(columns, Mapping) or len(columns) != 2 or "target" not in columns:
        given = list(columns) if isinstance(columns, Mapping) else columns
        raise ForecasterError(f"a curve has two columns, one driver and `target`, not {given!r}.")
    (driver,) = columns.keys() - {"target"}
    if driver not in model.drivers:
        raise UnknownNameError("driver", driver, model.drivers)
    try:
        values, target = points = np.array([columns[driver], columns["target"]], float)
    except (ValueError, TypeError):
        raise ForecasterError("a curve's columns must be lists of numbers, of one length.") from None
    if points.ndim != 2 or not 2 <= len(values) <= MOST_CURVE_POINTS or not np.isfinite(points).all():
        raise ForecasterError(f"a curve needs 2 to {MOST_CURVE_POINTS} points, with no blanks.")
    order = np.argsort(values)
    for twice in values[order][1:][np.diff(values[order]) == 0]:
        raise ForecasterError(f"the curve has {driver} = {twice:g} twice. Keep one.")
    return driver, values[order], target[order]


def _positive(value: object, key: str) -> float:
    if not isinstance(value, Real) or not isfinite(value) or float(value) <= 0:
        raise ForecasterError(f"{key} = {value!r} must be a number above zero.")
    return float(value)


def _until(value: object) -> date | None:
    try:
        return None if value is None else date.fromisoformat(str(value))
    except ValueError:
        raise ForecasterError(f"until = {value!r} is not a date. Write it as '2026-01-01'.") from None
