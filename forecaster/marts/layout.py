"""A model resolved against the stored series: all that decides the rows of its mart."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np

from forecaster.errors import ForecasterError, UnknownNameError, listing
from forecaster.marts import axes
from forecaster.marts.grid import Grid
from forecaster.storage import units
from forecaster.storage.calendar import Calendar
from forecaster.storage.definitions import Definitions
from forecaster.storage.model import Model
from forecaster.storage.series import Series, pick
from forecaster.storage.tables import quoted
from forecaster.times import DAY, HOUR, from_wall

# Raise this when the same readings would give other rows, so that stored marts are rebuilt.
MART_VERSION = 1

# Of the estimator's cache, after `series`.
CACHE_COLUMNS = {
    "settings": "BIGINT",
    "serial_step": "BIGINT",
    "serial_day": "BIGINT",
    "part": "BIGINT",
    "expected": "DOUBLE",
    "spread": "DOUBLE",
}


@dataclass(frozen=True)
class Member:
    """One target series of a model (or its one sum of series), with the drivers that go with it."""

    name: str
    targets: tuple[Series, ...]
    drivers: Mapping[str, Series]
    statistic: str

    @property
    def series(self) -> tuple[Series, ...]:
        return (*self.targets, *self.drivers.values())

    @property
    def kind(self) -> str | None:
        """Of the mart's target column."""
        if self.statistic == "sum":
            return "amount"
        return "rate" if self.targets[0].kind == "amount" else self.targets[0].kind

    @property
    def unit(self) -> str | None:
        """Of the mart's target column."""
        convert = units.total_unit if self.statistic == "sum" else units.rate_unit
        return convert(self.targets[0].unit, self.targets[0].kind)


@dataclass(frozen=True)
class Layout:
    model: Model
    zone: str
    calendar: Calendar
    members: tuple[Member, ...]

    @classmethod
    def resolve(cls, definitions: Definitions, model: Model, catalogue: Mapping[str, Series]) -> "Layout":
        _check_columns(model)
        return cls(model, definitions.timezone, definitions.calendar, tuple(_members(model, catalogue)))

    @cached_property
    def grid(self) -> Grid:
        return Grid(self.zone, self.model.step.seconds, self.model.day_start)

    @property
    def table(self) -> str:
        return mart_table(self.model.name)

    @cached_property
    def first_step(self) -> int | None:
        """Where `since` lets history start."""
        if self.model.since is None:
            return None
        clock = np.array([self.model.since], "datetime64[D]").astype(np.int64) * DAY
        return self.grid.step_from(int(from_wall(clock + self.model.day_start * HOUR, self.zone)[0]))

    @cached_property
    def definition(self) -> str:
        """As JSON, in the form of `forecaster.toml`: all of that file that bears on this model."""
        site = {
            "timezone": self.zone,
            "holidays": self.calendar.holidays or "",
            "days_off": self.calendar.days_off,
        }
        return json.dumps(site | {"models": {self.model.name: self.model.to_table()}}, default=str)

    @cached_property
    def key(self) -> str:
        """Differs whenever the whole mart has to be rebuilt."""
        from holidays.version import __version__ as holidays_version

        columns = [*axes.CALENDAR_COLUMNS, *axes.value_columns(self.model.drivers), *CACHE_COLUMNS]
        return sha256(repr((MART_VERSION, holidays_version, self.definition, columns)).encode()).hexdigest()

    def member(self, series: str | None = None) -> Member:
        """The member of that name; a model with a single one needs no name."""
        members = {member.name: member for member in self.members}
        if series is None and len(members) > 1:
            raise ForecasterError(
                f"The model {self.model.name!r} covers many series. "
                f"Name one with `series`: {listing(members)}."
            )
        if series is not None and series not in members:
            raise UnknownNameError(f"series in the model {self.model.name!r} named", series, members)
        return self.members[0] if series is None else members[series]


def mart_table(model: str) -> str:
    return f"marts.{quoted(model)}"


def cache_table(mart: str) -> str:
    """Stage 1's past values lie beside the mart. A refresh deletes them by `series` and `serial_day`."""
    return "cache." + mart.removeprefix("marts.")


def _members(model: Model, catalogue: Mapping[str, Series]) -> Iterator[Member]:
    for star in _matches(model, catalogue) if model.is_fleet else [""]:
        targets = tuple(pick(catalogue, name.replace("*", star)) for name in model.target)
        drivers = {name: pick(catalogue, name.replace("*", star)) for name in model.drivers}
        if len({(one.unit, one.kind) for one in targets}) > 1:
            described = ", ".join(f"{one.name!r} ({one.unit or one.kind or 'no unit'})" for one in targets)
            raise ForecasterError(f"Series can be added only if they have one unit and kind: {described}.")
        statistic = model.statistic or ("sum" if targets[0].kind == "amount" else "mean")
        if statistic == "sum":
            units.require_total(targets[0].name, targets[0].kind)
        yield Member(" + ".join(one.name for one in targets), targets, drivers, statistic)


def _matches(model: Model, catalogue: Mapping[str, Series]) -> list[str]:
    """What the pattern's `*` stands for in each series that it names. Drivers are not among them."""
    prefix, suffix = model.target[0].split("*")
    stars = [
        name[len(prefix) : len(name) - len(suffix)]
        for name in sorted(catalogue)
        if name.startswith(prefix) and name[len(prefix) :].endswith(suffix)
    ]
    drivers = {name.replace("*", star) for name in model.drivers for star in stars}
    stars = [star for star in stars if prefix + star + suffix not in drivers]
    if not stars:
        raise UnknownNameError("series matching", model.target[0], catalogue)
    return stars


def _check_columns(model: Model) -> None:
    taken = {"series", "target", *axes.CALENDAR_COLUMNS}
    for driver in model.drivers:
        columns = {column.lower() for column in axes.driver_columns(driver)}
        for column in columns & taken:
            raise ForecasterError(
                f"The driver {driver!r} would give the mart a second column {column!r}. "
                "Load it under another name."
            )
        taken |= columns
