"""Each row's time, put together from the columns that tell it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from forecaster.arrays import Bools, Floats, Ints
from forecaster.errors import ForecasterError
from forecaster.reading.layout.days import SLOT_HEADER, SLOTS_A_DAY
from forecaster.reading.layout.survey import Survey
from forecaster.reading.layout.time_columns import TimeColumns
from forecaster.reading.parsing import headers
from forecaster.reading.parsing.dates import YEARS
from forecaster.reading.parsing.natures import written
from forecaster.reading.parsing.numbers import plain_numbers
from forecaster.reading.parsing.stamps import (
    Dialect,
    counted_stamps,
    is_compact,
    joined,
    read_clock_column,
    read_stamps,
)
from forecaster.reading.table import NO_TIME, Stamps
from forecaster.times import DAY, HOUR, MINUTE, from_wall

_EARLIEST, _LATEST = (
    int(np.datetime64(str(year), "s").astype(np.int64)) for year in (YEARS.start, YEARS.stop)
)


def read_timeline(
    survey: Survey, columns: TimeColumns, dialect: Dialect, labels: str | None, filled: Bools
) -> Stamps:
    """`labels` is what is known already of where the times stand; `filled` marks rows that have a value."""
    dates = _dates(survey, columns.date, dialect)
    closing = bool(survey.saying(headers.END, columns.start))
    stamps = dates
    if columns.clock and survey.natures[columns.clock[0]] == "number":
        stamps = _numbered(survey, columns.clock, dates, dialect, "end" if closing else labels, filled)
    elif columns.clock:
        stamps = joined(dates, read_clock_column(survey.table.columns[columns.clock[0]], dialect.zone))
    if columns.end:
        stamps = replace(stamps, length=_lengths_to_end(survey, columns, dates, stamps, dialect))
    seconds = stamps.seconds
    if seconds.min(initial=0) < _EARLIEST or seconds.max(initial=0) >= _LATEST:
        seconds = np.where((seconds < _EARLIEST) | (seconds >= _LATEST), NO_TIME, seconds)
    # 'Week ending 2027-01-10' includes that day.
    if (closing and stamps.nature == "date") or _close_their_days(stamps, labels):
        seconds, closing = np.where(seconds == NO_TIME, NO_TIME, seconds - seconds % DAY + DAY), True
    return replace(stamps, seconds=seconds, closing=closing or stamps.closing)


def reject_timeless(survey: Survey, columns: TimeColumns, stamps: Stamps, filled: Bools) -> None:
    """List the rows without a time, such as footers, unless they hold nothing at all."""
    table = survey.table
    rows = np.flatnonzero(stamps.seconds == NO_TIME)
    if not len(rows):
        return
    if stamps.nature == "period":  # a table of days has a cell for the 25th hour of every day
        rows = rows[filled[rows]]
    rows = rows[
        np.any([written(one.take(rows)) for one in table.columns if one.header != SLOT_HEADER], axis=0)
    ]
    cells = np.array(survey.cells(columns.start, rows), object)
    header = " ".join(survey.headers[at] for at in columns.start)
    for reason, which in (("no time", cells == ""), ("not a date and time", cells != "")):
        table.reject(rows[which], header, reason, cells[which].tolist())


def _dates(survey: Survey, positions: list[int], dialect: Dialect) -> Stamps:
    columns = [survey.table.columns[at] for at in positions]
    if len(columns) == 3:
        parts = {
            name: plain_numbers(one) for name, one in zip(("year", "month", "day"), columns, strict=True)
        }
        days = pd.to_datetime(pd.DataFrame(parts), errors="coerce").to_numpy("datetime64[s]")
        return Stamps.of(days.view(np.int64), nature="date")
    if survey.natures[positions[0]] == "number":
        numbers = plain_numbers(columns[0])
        if not is_compact(numbers) and (counted := counted_stamps(numbers)):
            return counted
    return read_stamps(columns[0], dialect)


def _numbered(
    survey: Survey, clock: list[int], dates: Stamps, dialect: Dialect, labels: str | None, filled: Bools
) -> Stamps:
    """Times of day as numbers: hour and minute, 0615, a fraction of the day, or the day's nth period."""
    numbers = plain_numbers(survey.table.columns[clock[0]])
    known = numbers[np.isfinite(numbers)]
    if len(clock) > 1:
        seconds = numbers * HOUR + plain_numbers(survey.table.columns[clock[1]]) * MINUTE
    elif (known % 1).any():
        seconds = numbers * (DAY if known.max() <= 1 else HOUR)
    elif 2 * (known > 100).sum() > len(known):
        seconds = numbers // 100 * HOUR + numbers % 100 * MINUTE
    else:
        return _periods(survey, clock[0], numbers, dates, dialect, labels, filled)
    valid = (seconds >= 0) & (seconds <= DAY)
    return joined(dates, Stamps.of(_whole(seconds, valid), closing=bool((seconds == DAY).any())))


def _periods(
    survey: Survey,
    at: int,
    numbers: Floats,
    dates: Stamps,
    dialect: Dialect,
    labels: str | None,
    filled: Bools,
) -> Stamps:
    count = _periods_a_day(survey, at, numbers)
    step = DAY // count
    from_zero, from_one = (numbers == 0).any(), (numbers == count).any()
    if from_zero == from_one and labels is None:
        raise ForecasterError(
            f"{survey.table.place(0, survey.table.columns[at])} may count from 0 or from 1, and no other row "
            "tells which. Give `labels`: 'start' if 1 begins at 01:00, or 'end' if it ends then."
        )
    closing = labels == "end" if from_zero == from_one else bool(from_one)
    valid = (dates.seconds != NO_TIME) & (numbers >= 0)
    midnight = np.where(valid, dates.seconds, 0)
    # On the day of a clock change, periods counted without a break are elapsed time since midnight.
    days, day_of = np.unique(midnight, return_inverse=True)
    starts, ends = (from_wall(days + shift, str(dialect.zone)) for shift in (0, DAY))
    last = np.zeros(len(days))
    np.maximum.at(last, day_of[valid & filled], numbers[valid & filled] + (not closing))
    elapsed = ((ends - starts != DAY) & (last * step == ends - starts))[day_of]
    valid &= numbers + (not closing) <= np.where(elapsed, last[day_of], count)
    seconds = _whole(np.where(elapsed, starts[day_of], midnight) + numbers * step, valid)
    return Stamps(seconds, elapsed, "period", closing, np.full(len(seconds), step), dates.date_order)


def _periods_a_day(survey: Survey, at: int, numbers: Floats) -> int:
    if headers.says(survey.headers[at], headers.HOUR):
        return 24
    highest = numbers[numbers <= 100].max(initial=0)
    for count in SLOTS_A_DAY:
        if abs(highest - count) <= count // 24:
            return count
    raise ForecasterError(
        f"{survey.table.source}: column {survey.headers[at]!r} numbers the periods of a day, but does not "
        "reach 24, 48 or 96, so their length is not known. Load whole days."
    )


def _whole(seconds: Floats, valid: Bools) -> Ints:
    return np.where(valid, np.round(np.where(valid, seconds, 0)).astype(np.int64), NO_TIME)


def _lengths_to_end(
    survey: Survey, columns: TimeColumns, dates: Stamps, starts: Stamps, dialect: Dialect
) -> Ints:
    """On the clock that the file shows; zero where that tells nothing, as in the hour that autumn repeats."""
    dialect = replace(dialect, remembered_order=dates.date_order or dialect.remembered_order)
    ends = _dates(survey, columns.end_date, dialect) if columns.end_date else dates
    for at in columns.end_clock:
        ends = joined(ends, read_clock_column(survey.table.columns[at], dialect.zone))
    known = (ends.seconds != NO_TIME) & (starts.seconds != NO_TIME) & (ends.absolute == starts.absolute)
    lengths = np.where(known, ends.seconds - starts.seconds, 0)
    if not columns.end_date:
        lengths += DAY * (lengths < -DAY // 2)
    if ends.nature == "date":
        # The last day belongs to the period, unless the next period starts on it.
        inclusive = not lengths.any() or not np.isin(ends.seconds[known], starts.seconds).any()
        return np.where(known & inclusive, lengths + DAY, lengths).clip(0)
    # An end of 00:14:59 or 00:14 is the last second or minute inside the interval.
    lengths += lengths % MINUTE == 59
    lengths += MINUTE * (lengths % (5 * MINUTE) == 4 * MINUTE)
    return np.maximum(lengths, 0)


def _close_their_days(stamps: Stamps, labels: str | None) -> bool:
    """Whether these are days stamped 23:59, or months stamped with their last day."""
    sample = stamps.seconds[:1000][stamps.seconds[:1000] != NO_TIME]
    if not len(sample) or labels == "start" or stamps.absolute[0]:
        return False
    if (sample % DAY >= DAY - MINUTE).all():
        return labels == "end" or len(np.unique(sample // DAY)) > 1
    following = np.unique(sample + DAY).astype("datetime64[s]")
    return len(following) > 2 and bool((following == following.astype("datetime64[M]")).all())
