"""A model's definition, as it stands in `forecaster.toml`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import date
from typing import Any

from forecaster.errors import ForecasterError, UnknownNameError
from forecaster.times import DAY, HOUR, Duration

STATISTICS = ("mean", "max", "min", "sum")


@dataclass(frozen=True)
class Model:
    """`target` is one series, several to add up, or one pattern with `*` that names many.

    Without a `statistic`, amounts are summed and everything else is averaged.
    """

    name: str
    target: tuple[str, ...]
    step: Duration
    drivers: tuple[str, ...] = ()
    statistic: str | None = None
    since: date | None = None
    day_start: int = 0
    prior: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def is_fleet(self) -> bool:
        return "*" in self.target[0]

    @classmethod
    def parse(cls, name: str, table: Mapping[str, Any]) -> "Model":
        try:
            return cls._parse(name, table)
        except ForecasterError as error:
            raise ForecasterError(f"In model {name!r}: {error}") from None

    @classmethod
    def _parse(cls, name: str, table: Mapping[str, Any]) -> "Model":
        if not name.strip() or not name.isprintable():
            raise ForecasterError("a name must be printable text.")
        if not isinstance(table, Mapping) or not {"target", "step"} <= table.keys():
            raise ForecasterError('target and step are needed, as in target = "heat" and step = "1h".')
        keys = [entry.name for entry in fields(cls)][1:]
        for key in table.keys() - set(keys):
            raise UnknownNameError("key", key, keys)
        if (statistic := table.get("statistic")) not in (None, *STATISTICS):
            raise UnknownNameError("statistic", statistic, STATISTICS)
        if not isinstance(prior := table.get("prior", {}), Mapping):
            raise ForecasterError(f"prior = {prior!r} must be a table.")
        target, drivers = _names(table["target"], "target"), _names(table.get("drivers", ()), "drivers")
        _check_roles(target, drivers)
        since, day_start = _since(table.get("since")), _hour(table.get("day_start", 0))
        return cls(name, target, _step(table["step"]), drivers, statistic, since, day_start, prior)

    def to_table(self) -> dict[str, Any]:
        """What `parse` reads, without the defaults."""
        table = {
            "target": self.target[0] if len(self.target) == 1 else list(self.target),
            "drivers": list(self.drivers),
            "step": str(self.step),
            "statistic": self.statistic,
            "since": self.since and self.since.isoformat(),
            "day_start": self.day_start,
            "prior": dict(self.prior),
        }
        return {key: value for key, value in table.items() if value}


def _names(value: object, key: str) -> tuple[str, ...]:
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) and name for name in names):
        raise ForecasterError(f"{key} = {value!r} must be a series' name, or a list of names.")
    if len(set(names)) < len(names):
        raise ForecasterError(f"{key} = {value!r} names a series twice.")
    return tuple(names)


def _check_roles(target: tuple[str, ...], drivers: tuple[str, ...]) -> None:
    if not target:
        raise ForecasterError("target is empty. Name the series to forecast.")
    for name in set(target) & set(drivers):
        raise ForecasterError(f"{name!r} is both the target and a driver. Take it out of drivers.")
    stars = sum(name.count("*") for name in target)
    if stars > 1 or (stars and len(target) > 1):
        raise ForecasterError(f"target = {list(target)!r}: a pattern stands alone and has one '*'.")
    for name in drivers:
        if name.count("*") > stars:
            raise ForecasterError(f"the driver {name!r} may have a '*' only where the target has one.")


def _step(text: str) -> Duration:
    step = Duration.parse(text, "step")
    whole_hours = step.seconds % HOUR == 0 and DAY % step.seconds == 0 and step.seconds < DAY
    if not (str(step) == "1d" or whole_hours or HOUR % step.seconds == 0):
        raise ForecasterError(
            f"step = {text!r} does not fit a day. Use minutes that divide an hour ('15min'), "
            "hours that divide a day ('1h', '6h'), or '1d'."
        )
    return step


def _since(value: object) -> date | None:
    if value is None:
        return None
    try:
        return date.fromisoformat(value.isoformat()[:10] if isinstance(value, date) else str(value))
    except ValueError:
        raise ForecasterError(f"since = {value!r} is not a date. Write it as '2024-01-01'.") from None


def _hour(value: object) -> int:
    hour, *rest = str(value).split(":")
    if not hour.isdecimal() or int(hour) > 23 or any(part != "00" for part in rest):
        raise ForecasterError(f"day_start = {value!r} must be a whole hour, such as 6 or '06:00'.")
    return int(hour)
