"""Periods of whole days, and the non-routine events that fall in them."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from forecaster.arrays import Bools, Ints
from forecaster.errors import ForecasterError
from forecaster.marts.grid import Grid
from forecaster.times import DAY, HOUR, When, to_instant, to_wall

YEAR_DAYS = 365
MOST_DAYS = 1830  # five years; the arithmetic grows with the cube


@dataclass(frozen=True)
class Period:
    """The days [first, end), numbered from 1970-01-01."""

    first: int
    end: int

    @classmethod
    def parse(cls, start: When, end: When, grid: Grid, prefix: str = "") -> "Period":
        period = cls(day_of(start, grid, f"{prefix}start"), day_of(end, grid, f"{prefix}end"))
        if period.days < 1:
            raise ForecasterError(
                f"{prefix}end = {date_of(period.end)} is not after start = {date_of(period.first)}. "
                "The end is the first day that is left out."
            )
        return period

    @property
    def days(self) -> int:
        return self.end - self.first

    def holds(self, days: Ints) -> Bools:
        return (self.first <= days) & (days < self.end)

    def limited(self, what: str) -> "Period":
        if self.days > MOST_DAYS:
            raise ForecasterError(
                f"The {what} period, {self}, has {self.days:,} days; the limit is {MOST_DAYS:,}. Shorten it."
            )
        return self

    def __str__(self) -> str:
        return f"{date_of(self.first)} to {date_of(self.end - 1)}"


@dataclass(frozen=True)
class Event(Period):
    """A non-routine event. As an adjustment, it adds `per_day` ± `sd` to the expected use."""

    note: str = ""
    per_day: float = 0.0
    sd: float = 0.0


def day_of(when: When, grid: Grid, option: str) -> int:
    wall = int(to_wall(np.array([to_instant(when, grid.zone, option)]), grid.zone)[0])
    if wall % DAY not in (0, grid.day_start * HOUR):
        raise ForecasterError(
            f"{option} = {when!r} is not the start of a day in {grid.zone}. Give a date, as '2027-01-11'."
        )
    return wall // DAY


def date_of(day: int) -> str:
    return str(np.datetime64(int(day), "D"))


def month_and_day(days: Ints) -> Ints:
    """1224 for 24 December."""
    dates = pd.DatetimeIndex(days.astype("datetime64[D]"))
    return np.asarray(100 * dates.month + dates.day, np.int64)


def number(value: Any, option: str, least: float = -math.inf) -> float:
    with suppress(TypeError, ValueError):
        if math.isfinite(found := float(value)) and found >= least:
            return found
    bound = f" of at least {least:g}" if math.isfinite(least) else ""
    raise ForecasterError(f"{option} = {value!r} must be a number{bound}.")


def exclusions(entries: Iterable[Any], grid: Grid, within: Period) -> tuple[Event, ...]:
    return _events(entries, "exclude", ("start", "end"), ("note",), grid, within)


def adjustments(entries: Iterable[Any], grid: Grid, within: Period) -> tuple[Event, ...]:
    return _events(entries, "adjustments", ("start", "end", "per_day"), ("sd", "note"), grid, within)


def _events(
    entries: Iterable[Any],
    option: str,
    needed: tuple[str, ...],
    extra: tuple[str, ...],
    grid: Grid,
    within: Period,
) -> tuple[Event, ...]:
    events, keys = [], needed + extra
    for entry in entries or ():
        listed = isinstance(entry, list | tuple) and len(entry) <= len(keys)
        table = dict(zip(keys, entry, strict=False)) if listed else entry
        if not isinstance(table, Mapping) or not set(needed) <= set(table) <= set(keys):
            raise ForecasterError(
                f"{option} has the entry {entry!r}. Give a list whose entries each have "
                f"{', '.join(needed)}, and optionally {' and '.join(extra)}."
            )
        period = Period.parse(table["start"], table["end"], grid, f"In {option}, ")
        if period.end <= within.first or period.first >= within.end:
            raise ForecasterError(f"{option} has the days {period}, all outside {within}. Check the dates.")
        per_day = number(table.get("per_day", 0), f"In {option}, per_day")
        sd = number(table.get("sd", 0), f"In {option}, sd", least=0)
        events.append(Event(period.first, period.end, str(table.get("note", "")), per_day, sd))
    return tuple(events)
