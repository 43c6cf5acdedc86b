"""What a caller says about a source, checked."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from forecaster.errors import ForecasterError, UnknownNameError
from forecaster.storage.units import KINDS
from forecaster.times import Duration

CHOICES = {"labels": ("start", "end"), "date_order": ("dmy", "mdy", "ymd"), "decimal": (".", ",")}


@dataclass(frozen=True)
class Options:
    """The options of `load`. None, or nothing, means that the caller did not say."""

    columns: Mapping[str, str | None] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    kinds: Mapping[str, str] = field(default_factory=dict)
    time_column: Sequence[str] | None = None
    series_column: Sequence[str] | None = None
    timezone: str | None = None
    labels: str | None = None
    cumulative: bool | Collection[str] | None = None
    interval: Duration | None = None
    date_order: str | None = None
    decimal: str | None = None
    sheet: Sequence[str] | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for option, choices in CHOICES.items():
            if getattr(self, option) not in (None, *choices):
                raise UnknownNameError(f"`{option}` value", getattr(self, option), choices)
        for option, example in (("units", "MW"), ("kinds", "rate")):
            given = getattr(self, option)
            if not isinstance(given, Mapping) or not all(isinstance(one, str) for one in given.values()):
                raise ForecasterError(
                    f"{option} = {given!r} does not name its series. Write it as {{'heat': {example!r}}}."
                )
        for kind in set(self.kinds.values()) - set(KINDS):
            raise UnknownNameError("kind", kind, KINDS)
        if self.timezone is not None:
            zone_of(self.timezone)
        try:
            b" ".decode(self.encoding or "ascii", "ignore")
        except LookupError:
            raise ForecasterError(
                f"There is no encoding {self.encoding!r}. Give one such as 'cp1251'."
            ) from None


def listed(names: str | Collection[str] | None) -> list[str] | None:
    """One name or several, as a list."""
    if names is None:
        return None
    return (
        [str(name) for name in names]
        if isinstance(names, Collection) and not isinstance(names, str)
        else [str(names)]
    )


def zone_of(name: str) -> tzinfo:
    """A named zone, or a fixed offset such as 'UTC+01:00' for a clock that never changes."""
    if fixed := re.fullmatch(r"(?:UTC|GMT)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", name, re.IGNORECASE):
        offset = timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0))
        return timezone(-offset if fixed[1] == "-" else offset)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise UnknownNameError("timezone", name, available_timezones()) from None
