"""Times of day: '6:15', '06:15:00.000+01:00', '6:15 PM', '24:00', '06:00-06:15'."""

import re
from collections.abc import Sequence
from datetime import datetime, tzinfo
from functools import lru_cache
from typing import NamedTuple

from forecaster.times import DAY, HOUR, MINUTE

_CLOCK = re.compile(
    r"""(?P<hour>\d\d?) (?: [:.h]? (?P<minute>[0-5]\d) (?: [:.]? (?P<second>[0-5]\d) (?P<part>[.,]\d+)? )? )?
    \s* (?: (?P<half>[ap])\.?\s?m\.? | uhr | h )?
    \s* (?P<zone>[a-z]{1,5})?
    (?: \s* (?P<sign>[+–-]) (?P<space>\s*) (?P<hours>\d\d?) (?: :? (?P<minutes>[0-5]\d) )? (?: :00 )? )?
    (?: \s* \[[\w/]+\] | \s+[–-]\s+ \d+[-/.]\d+[-/.]\d+ \s+ [\d:]+ )?""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "CET": HOUR, "CEST": 2 * HOUR, "MEZ": HOUR, "MESZ": 2 * HOUR}


class Clock(NamedTuple):
    seconds: int
    offset: int | None = None
    length: int = 0


def is_clock(text: str) -> bool:
    return bool(re.match(r"\d\d?(:\d|h\d| ?[ap]m)", text, re.IGNORECASE) and _CLOCK.fullmatch(_dashed(text)))


def read_clocks(texts: Sequence[str], zone: tzinfo, alone: bool) -> list[Clock | None]:
    """Read a column's distinct clocks, which stand `alone` or after dates. No text at all is midnight."""
    matches = [_CLOCK.fullmatch(_dashed(text) if alone else text or "0:00") for text in texts]
    # '04:00-05:00' is an hour or a time in New York: only the whole column can tell.
    tails = [match for match in matches if match and match["sign"] in ("-", "–")]
    ranges = (alone or len(tails) > 1) and all(0 < _range(match) <= HOUR for match in tails)
    return [_clock(match, zone, ranges) if match else None for match in matches]


def _dashed(text: str) -> str:
    return re.sub(r"(?<=:\d\d)(?: to |[ _~])(?=\d\d?:)", "-", text)


def _clock(match: re.Match[str], zone: tzinfo, ranges: bool) -> Clock | None:
    seconds = _seconds(match)
    if seconds > DAY or (match["half"] and not 0 < int(match["hour"]) <= 12):
        return None
    offset = _abbreviations(zone).get(match["zone"].upper()) if match["zone"] else None
    if match["zone"] and offset is None:
        return None
    if not match["sign"]:
        return Clock(seconds, offset)
    if match["sign"] != "+" and (ranges or match["space"]):
        return Clock(seconds, offset, _range(match))
    return (
        Clock(seconds, _tail(match) * (1 if match["sign"] == "+" else -1))
        if _tail(match) <= 14 * HOUR
        else None
    )


def _seconds(match: re.Match[str]) -> int:
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] in "pP")
    rounded = bool(match["part"]) and match["part"][1] >= "5"
    return hour * HOUR + int(match["minute"] or 0) * MINUTE + int(match["second"] or 0) + rounded


def _tail(match: re.Match[str]) -> int:
    return int(match["hours"]) * HOUR + int(match["minutes"] or 0) * MINUTE


def _range(match: re.Match[str]) -> int:
    return (_tail(match) - _seconds(match)) % DAY


@lru_cache
def _abbreviations(zone: tzinfo) -> dict[str, int]:
    """'CST' means one thing in Chicago and another in Shanghai, so the source's zone decides."""
    seasons = [datetime(2024, month, 1, tzinfo=zone) for month in (1, 7)]
    return _ZONES | {
        str(one.tzname()): int(offset.total_seconds()) for one in seasons if (offset := one.utcoffset())
    }
