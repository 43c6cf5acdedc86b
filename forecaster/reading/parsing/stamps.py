"""A column of times, from text or from the numbers that stand for times."""

import re
import unicodedata
from dataclasses import dataclass, replace
from datetime import tzinfo

import numpy as np

from forecaster.arrays import Floats
from forecaster.reading.parsing.clocks import Clock, read_clocks
from forecaster.reading.parsing.dates import day_number, settle_order, split_date
from forecaster.reading.table import NO_TIME, Column, Rows, Stamps
from forecaster.times import DAY

_COMPACT = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)([0-2]\d(?:[0-5]\d){0,2})?")
_SPREADSHEET_EPOCH = 25569
# Counts that fall between about 1975 and 2100, with the seconds in one of them.
_COUNTS = ((27_000, 73_000, DAY), *((1.6e8 * 1000**n, 4.1e9 * 1000**n, 1000.0**-n) for n in range(4)))


@dataclass(frozen=True)
class Dialect:
    """What is needed to read times beyond their own spelling."""

    source: str
    zone: tzinfo
    date_order: str | None = None
    remembered_order: str | None = None


def plain(text: str) -> str:
    return (text if text.isascii() else unicodedata.normalize("NFKC", text)).strip()


def read_stamps(column: Column, dialect: Dialect) -> Stamps:
    """A column of dates, with or without their clocks."""
    if column.codes is None and column.stamps is not None:
        return column.stamps
    column = column.as_text()
    assert column.codes is not None
    parts = [_split(plain(text)) for text in column.texts] + [("", "")]
    dates, clocks = (Column.of_texts("", half) for half in zip(*parts, strict=True))
    typed = column.stamps
    where = f"{dialect.source}, column {column.header!r}"
    order = (typed.date_order if typed else None) or settle_order(
        [text for text in dates.texts if text], dialect.date_order, dialect.remembered_order, where
    )
    days = [day_number(text, order or "dmy") if text else None for text in dates.texts]
    midnights = np.array([NO_TIME if day is None else day * DAY for day in days])[dates.codes]
    of_day = _as_stamps(read_clocks(clocks.texts, dialect.zone, alone=False), clocks.codes)
    nature = "stamp" if any(clocks.texts) else "date"
    stamps = replace(joined(Stamps.of(midnights), of_day), nature=nature, date_order=order).take(column.codes)
    if typed is None:
        return stamps
    seconds, absolute = typed.seconds.copy(), typed.absolute.copy()
    written = column.codes >= 0
    seconds[written], absolute[written] = stamps.seconds[written], stamps.absolute[written]
    return replace(typed, seconds=seconds, absolute=absolute)


def read_clock_column(column: Column, zone: tzinfo) -> Stamps:
    if column.stamps is not None:
        return column.stamps
    column = column.as_text()
    clocks = read_clocks([plain(text) or "blank" for text in column.texts], zone, alone=True)
    return _as_stamps([*clocks, None], column.codes)


def joined(dates: Stamps, clocks: Stamps) -> Stamps:
    missing = (dates.seconds == NO_TIME) | (clocks.seconds == NO_TIME)
    seconds = np.where(missing, NO_TIME, dates.seconds + clocks.seconds)
    absolute = dates.absolute | clocks.absolute
    return replace(clocks, seconds=seconds, absolute=absolute, nature="stamp", date_order=dates.date_order)


def is_compact(numbers: Floats) -> bool:
    """Whether nearly all are dates without punctuation, such as 202401310600."""
    numbers = numbers[np.isfinite(numbers)]
    sample = numbers[:: len(numbers) // 200 + 1]
    return sum(bool(_COMPACT.fullmatch(f"{number:.15g}")) for number in sample) > 0.9 * len(sample)


def counted_stamps(numbers: Floats) -> Stamps | None:
    """Days as spreadsheets count them, or Unix time in seconds or a fraction of them."""
    for low, high, unit in _COUNTS:
        inside = (numbers >= low) & (numbers < high)
        if inside.sum() > 0.9 * np.isfinite(numbers).sum():
            counts = np.where(inside, numbers, 0) - (_SPREADSHEET_EPOCH if unit == DAY else 0)
            seconds = np.round(counts * unit).astype(np.int64)
            nature = "date" if unit == DAY and not (seconds % DAY).any() else "stamp"
            return Stamps.of(np.where(inside, seconds, NO_TIME), absolute=unit != DAY, nature=nature)
    return None


def _split(text: str) -> tuple[str, str]:
    if text.isdigit() and (match := _COMPACT.fullmatch(text)):
        return text[:8], match[4] or ""
    return split_date(text) or ("", "")


def _as_stamps(clocks: list[Clock | None], codes: Rows | None) -> Stamps:
    seconds = np.array([clock.seconds - (clock.offset or 0) if clock else NO_TIME for clock in clocks])
    absolute = np.array([clock is not None and clock.offset is not None for clock in clocks])
    lengths = np.array([clock.length if clock else 0 for clock in clocks])
    closing = any(clock.seconds == DAY for clock in clocks if clock)
    length = lengths[codes] if lengths.any() else None
    return Stamps(seconds[codes], absolute[codes], "clock", closing, length)
