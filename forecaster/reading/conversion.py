"""Values from one unit to another, also between a rate and an amount per interval."""

from forecaster.arrays import Floats, Ints
from forecaster.errors import ForecasterError
from forecaster.storage.units import kind_of, total_unit
from forecaster.times import HOUR

_BTU = 1055.05585262
_POUND = 0.45359237
# The size of each unit among those that measure the same thing.
_SIZES: list[dict[str, float]] = [
    {"Wh": 3.6e3, "kWh": 3.6e6, "MWh": 3.6e9, "GWh": 3.6e12, "MJ": 1e6, "GJ": 1e9, "Gcal": 4.1868e9}
    | {"Btu": _BTU, "therm": 1e5 * _BTU, "MMBtu": 1e6 * _BTU},
    {"kg": 1, "t": 1e3, "lb": _POUND, "klb": 1e3 * _POUND},
    {"l": 1, "m³": 1e3},
    {"Nm³": 1},
    {"Sm³": 1},
    {"km/h": 1, "m/s": 3.6},
    {"Pa": 1, "hPa": 100, "bar": 1e5},
    {"°C": 9, "K": 9, "°F": 5},
]
_FREEZING = {"°F": 32, "K": 273.15}


def convert(
    name: str, values: Floats, source: str | None, target: str | None, seconds: Ints | None = None
) -> Floats:
    """Between a rate and an amount it takes the readings' `seconds`."""
    if not source or not target or source == target:
        return values
    old, new = (str(total_unit(unit, kind_of(unit))) for unit in (source, target))
    sizes = next((sizes for sizes in _SIZES if old in sizes and new in sizes), None)
    if sizes is None or (seconds is None and kind_of(source) != kind_of(target)):
        raise ForecasterError(
            f"{name!r} is in {target!r}, and values in {source!r} cannot be converted to that. "
            "Load them under another name (`columns`), or put their unit right (`units`)."
        )
    values = (values - _FREEZING.get(old, 0)) * sizes[old] / sizes[new] + _FREEZING.get(new, 0)
    if seconds is None or kind_of(source) == kind_of(target):
        return values
    return values * (seconds / HOUR if kind_of(source) == "rate" else HOUR / seconds)
