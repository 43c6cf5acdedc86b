"""Instants, durations and local time. Inside the package an instant is int64 Unix seconds."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from forecaster.arrays import Ints
from forecaster.errors import ForecasterError

MINUTE, HOUR, DAY = 60, 3600, 86400
When = str | date | datetime | np.datetime64

_UNITS = {"min": MINUTE, "h": HOUR, "d": DAY}


@dataclass(frozen=True)
class Duration:
    """Minutes and hours are elapsed time; days are local calendar days."""

    count: int
    unit: str

    @classmethod
    def parse(cls, text: str, option: str) -> "Duration":
        match = re.fullmatch(r"\s*(\d{1,9})\s*(min|h|d)\s*", str(text).lower())
        if not match or int(match[1]) == 0:
            raise ForecasterError(
                f"{option} = {text!r} is not a duration. "
                "Give a whole number above zero and a unit, such as '15min', '24h' or '7d'."
            )
        return cls(int(match[1]), match[2])

    @property
    def seconds(self) -> int:
        """The length when no clock change falls inside."""
        return self.count * _UNITS[self.unit]

    def after(self, instant: int, zone: str, times: int = 1) -> int:
        if self.unit != "d":
            return instant + times * self.seconds
        local = datetime.fromtimestamp(instant, ZoneInfo(zone))
        return int((local + timedelta(days=times * self.count)).timestamp())

    def __str__(self) -> str:
        return f"{self.count}{self.unit}"


def to_instant(when: When, zone: str, option: str = "time") -> int:
    """A user's time. Without an offset it is local, and must name exactly one instant."""
    stamp = None
    with suppress(ValueError):
        moment = datetime.fromisoformat(when.strip()) if isinstance(when, str) else when
        stamp = pd.Timestamp(moment) if isinstance(moment, date | np.datetime64) else None
    if not isinstance(stamp, pd.Timestamp):
        raise ForecasterError(
            f"{option} = {when!r} is not a time. Write it year first, as '2027-01-11' or '2027-01-11 06:00'."
        )
    return int(to_instants(pd.DatetimeIndex([stamp]), zone, option)[0])


def to_instants(times: "pd.DatetimeIndex | pd.Series[Any]", zone: str, option: str = "time") -> Ints:
    """Parsed times. Local ones may pass through the repeated autumn hour if they do so in order."""
    index = pd.DatetimeIndex(times)
    if index.hasnans:
        raise ForecasterError(f"{option} is empty in row {int(np.argmax(index.isna())) + 1}. Fill it in.")
    if index.tz is None:
        try:
            index = index.tz_localize(zone, ambiguous="infer")
        except ValueError:
            unclear = index[index.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").isna()][0]
            raise ForecasterError(
                f"{option} = '{unclear}' is skipped or repeated by a clock change in {zone}. "
                "Add its offset from UTC, as in '2026-10-25 02:30+01:00'."
            ) from None
    return _seconds(index)


def to_local(instants: Ints, zone: str) -> pd.DatetimeIndex:
    """Instants as users get them."""
    return pd.DatetimeIndex(instants.astype(np.int64) * 1_000_000, dtype=pd.DatetimeTZDtype("us", zone))


def to_stamp(instant: int, zone: str) -> pd.Timestamp:
    return pd.Timestamp(int(instant), unit="s", tz=zone).as_unit("us")


def to_text(instant: int, zone: str) -> str:
    """An instant for a message."""
    return f"{datetime.fromtimestamp(int(instant), ZoneInfo(zone)):%Y-%m-%d %H:%M}"


def to_wall(instants: Ints, zone: str) -> Ints:
    """What the local clock shows, in seconds since 1970-01-01 00:00 on that clock."""
    return _seconds(to_local(instants, zone).tz_localize(None))


def from_wall(wall: Ints, zone: str) -> Ints:
    """The first instant at which the local clock shows each time, or has jumped past it."""
    local = pd.DatetimeIndex(wall.astype("datetime64[s]"))
    first_pass = np.ones(len(wall), bool)
    return to_instants(local.tz_localize(zone, ambiguous=first_pass, nonexistent="shift_forward"), zone)


def _seconds(times: pd.DatetimeIndex) -> Ints:
    """Since 1970, in UTC if the times have a zone."""
    return times.to_numpy("datetime64[s]").view(np.int64)
