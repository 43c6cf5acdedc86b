"""Kinds of series, and the units that imply them."""

from forecaster.errors import ForecasterError

KINDS = ("rate", "amount", "state")

# Each rate with the amount that an hour of it delivers.
_HOURLY = {
    **{f"{prefix}W": f"{prefix}Wh" for prefix in ("", "k", "M", "G")},
    **{
        f"{amount}/h": amount
        for amount in (
            "t",
            "kg",
            "lb",
            "klb",
            "m³",
            "Nm³",
            "Sm³",
            "l",
            "MJ",
            "GJ",
            "Gcal",
            "Btu",
            "MMBtu",
            "therm",
        )
    },
}
_STATES = ("°C", "°F", "K", "%", "m/s", "km/h", "W/m²", "hPa", "Pa", "bar", "ppm", "people")
_KIND_OF = (
    dict.fromkeys(_HOURLY, "rate")
    | dict.fromkeys(_HOURLY.values(), "amount")
    | dict.fromkeys(_STATES, "state")
)
_PLAIN = str.maketrans({"³": "3", "²": "2", "°": "", "º": "", " ": ""})
_SPELLINGS = {unit.translate(_PLAIN).lower(): unit for unit in _KIND_OF} | {"degc": "°C", "degf": "°F"}


def canonical(unit: str) -> str:
    """The usual spelling of a known unit ('KWH', 'm3', 'degC'); any other as it was given."""
    milli = unit.startswith("mW")  # the one place where case changes the meaning
    return unit if milli else _SPELLINGS.get(unit.translate(_PLAIN).lower(), unit.strip())


def kind_of(unit: str | None) -> str | None:
    return _KIND_OF.get(canonical(unit)) if unit else None


def total_unit(unit: str | None, kind: str | None) -> str | None:
    """The unit of a total over time: MWh for MW."""
    return _HOURLY.get(unit, f"{unit}·h") if unit and kind == "rate" else unit


def rate_unit(unit: str | None, kind: str | None) -> str | None:
    """The unit of a level: kW for kWh."""
    if not unit or kind != "amount":
        return unit
    return next((rate for rate, amount in _HOURLY.items() if amount == unit), f"{unit}/h")


def require_total(name: str, kind: str | None) -> None:
    if kind == "state":
        raise ForecasterError(f"{name!r} is a state, such as a temperature, which has no total over time.")
    if kind is None:
        raise ForecasterError(
            f"A total of {name!r} depends on whether it is a rate (MW) or an amount per interval (kWh), "
            "which is not known. Load it again with its unit or kind: `units` or `kinds`."
        )
