"""Tables with a day in each row and a time of day in each column."""

import re
from dataclasses import replace
from datetime import UTC

import numpy as np

from forecaster.errors import listing
from forecaster.reading.parsing.clocks import is_clock
from forecaster.reading.parsing.natures import column_nature
from forecaster.reading.parsing.stamps import read_clock_column
from forecaster.reading.table import NO_TIME, Column, Stamps, Table
from forecaster.times import DAY, HOUR

_NUMBERED = re.compile(r"(?:he?|hour|hr|p|period|interval)? ?(\d{1,3})", re.IGNORECASE)
_FEWEST_CLOCKS = 4
_MIDNIGHTS = (" 00:00", " 0:00", "00:00:00")
SLOTS_A_DAY = (24, 48, 96)
SLOT_HEADER = "time of day"


def unfolded(table: Table) -> Table:
    """A table of days as one with a row for each value. Any other table as it is."""
    slots, when = _clock_slots(table) or _numbered_slots(table) or ([], None)
    if when is None:
        return table
    others = [column for column in table.columns if not any(column is slot for slot in slots)]
    # Numbers beside a day's values are its total or peak, unless they are the date or a meter's number.
    totals = [one for one in others[1:] if column_nature(one) == "number" and _follows(table, one, slots[-1])]
    kept = [one for one in others if not any(one is total for total in totals)]
    days = np.repeat(np.arange(len(table.lines)), len(slots))
    columns = [*(one.take(days) for one in kept), when.take(np.tile(np.arange(len(slots)), len(table.lines)))]
    understood = [*table.understood, f"a day in each row, in {len(slots)} columns"]
    understood += [f"not loaded: {listing(one.header for one in totals)}"] if totals else []
    return replace(
        table,
        columns=[*columns, _interleaved(slots, len(table.lines))],
        lines=table.lines[days],
        understood=understood,
    )


def _follows(table: Table, column: Column, other: Column) -> bool:
    order = [id(one) for one in table.columns]
    return order.index(id(column)) > order.index(id(other)) or "tot" in column.header.lower()


def _clock_slots(table: Table) -> tuple[list[Column], Column] | None:
    slots = [column for column in table.columns if is_clock(column.header)]
    if len(slots) < _FEWEST_CLOCKS:
        return None
    clocks = read_clock_column(Column.of_texts("", [slot.header for slot in slots]), UTC)
    if (clocks.seconds == NO_TIME).any():
        return None
    steps = np.diff(clocks.seconds)
    # A row may run on past midnight, as a gas day does; an hour that autumn repeats goes back less far.
    next_day = np.cumsum(np.r_[False, steps < -2 * HOUR]) if np.median(steps) > 0 else 0
    seconds = clocks.seconds + DAY * next_day
    closing = bool(seconds.max() == DAY) and clocks.length is None
    return slots, Column(
        SLOT_HEADER, stamps=Stamps(seconds, clocks.absolute, "clock", closing, clocks.length)
    )


def _numbered_slots(table: Table) -> tuple[list[Column], Column] | None:
    if len(table.columns) <= min(SLOTS_A_DAY):
        return None
    numbered = [
        (column, int(match[1])) for column in table.columns if (match := _NUMBERED.fullmatch(column.header))
    ]
    numbers = sorted(number for _, number in numbered)
    with_autumn = [count + count // 24 for count in SLOTS_A_DAY] if 0 not in numbers else []
    whole_day = len(numbers) in (*SLOTS_A_DAY, *with_autumn)
    if not whole_day or numbers != list(range(min(numbers[0], 1), min(numbers[0], 1) + len(numbers))):
        return None
    slots = [column for column, _ in numbered]
    # Where rows have times of day, numbered columns are meters.
    if any(has_clocks(column) for column in table.columns):
        return None
    return slots, Column("period", numbers=np.array([number for _, number in numbered], float))


def has_clocks(column: Column) -> bool:
    """Dates from frames and spreadsheets come with a clock of 00:00, which is none."""
    if column.stamps is not None:
        seconds = column.stamps.seconds[column.stamps.seconds != NO_TIME]
        return bool(column.stamps.absolute.any() or (seconds % DAY).any())
    return any(":" in text and not text.strip().endswith(_MIDNIGHTS) for text in column.texts)


def _interleaved(slots: list[Column], rows: int) -> Column:
    texts: list[str] = []
    codes, numbers = np.full((rows, len(slots)), -1), np.full((rows, len(slots)), np.nan)
    for position, slot in enumerate(slots):
        if slot.codes is not None:
            codes[:, position] = np.where(slot.codes < 0, -1, slot.codes + len(texts))
            texts += slot.texts
        if slot.numbers is not None:
            numbers[:, position] = slot.numbers
    decimal = next((slot.decimal for slot in slots if slot.decimal), None)
    typed = any(slot.numbers is not None for slot in slots)
    return Column("value", texts, codes.ravel(), numbers.ravel() if typed else None, decimal=decimal)
