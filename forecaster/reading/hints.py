"""What a caller can say about how a source is written, checked."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from forecaster.errors import ForecasterError, UnknownNameError


@dataclass(frozen=True)
class Hints:
    """None means that the caller did not say."""

    date_order: str | None = None
    decimal: str | None = None
    sheet: Sequence[str] | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        check_choice("date_order", self.date_order, ("dmy", "mdy", "ymd"))
        check_choice("decimal", self.decimal, (".", ","))
        try:
            b" ".decode(self.encoding or "ascii", "ignore")
        except LookupError:
            raise ForecasterError(
                f"There is no encoding {self.encoding!r}. Give one such as 'cp1251'."
            ) from None


def check_choice(option: str, value: str | None, choices: Sequence[str]) -> None:
    if value not in (None, *choices):
        raise UnknownNameError(f"`{option}` value", value, choices)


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
