"""From a table to its pieces: the values that it holds for each series, at their instants."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from forecaster.arrays import Floats, Ints
from forecaster.errors import ForecasterError, listing
from forecaster.loading.layout.groups import (
    find_series_columns,
    find_unit_column,
    names_things,
    row_keys,
    split_rows,
)
from forecaster.loading.layout.local_time import LocalTimes, Located
from forecaster.loading.layout.naming import Choice, Wanted, choose, refuse_repeated_headers, shared_columns
from forecaster.loading.layout.survey import Survey
from forecaster.loading.layout.time_columns import find_time_columns
from forecaster.loading.layout.timeline import read_timeline, reject_timeless
from forecaster.loading.memory import Entry, Memory, agreed, latest
from forecaster.loading.options import Options, zone_of
from forecaster.loading.parsing import headers
from forecaster.loading.parsing.numbers import decimal_marks, read_numbers, unit_in_cells
from forecaster.loading.parsing.stamps import Dialect
from forecaster.loading.table import NO_TIME, Rows, Stamps, Table
from forecaster.storage.units import canonical

_ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass(frozen=True)
class Piece:
    """One series' values in one table, in the table's order. `stamps` are starts, or ends if `closing`."""

    series: str
    table: Table
    column: str
    rows: Rows
    stamps: Ints
    values: Floats
    lengths: Ints | None  # as the source states them; zero where it does not
    later: Ints | None  # see `Located`
    blanks: int
    unit: str | None
    kind: str | None
    zone: str
    closing: bool
    cumulative: bool | None
    daily: bool
    entry: Entry


def read_pieces(table: Table, options: Options, wanted: Wanted, memory: Memory, zone: str) -> list[Piece]:
    """Adds to the table what was understood of it, and what was rejected."""
    return _Reader(Survey(table), options, wanted, memory).pieces(zone)


class _Reader:
    """Settles the columns' parts, then the series, and last the times, which depend on what those remember."""

    def __init__(self, survey: Survey, options: Options, wanted: Wanted, memory: Memory) -> None:
        self.survey, self.table, self.options = survey, survey.table, options
        self.units, self.kinds = (
            {headers.key(str(name)): value for name, value in given.items()}
            for given in (options.units, options.kinds)
        )
        self.fingerprint = survey.fingerprint
        alike = memory.of_header(self.fingerprint)
        self.settled: dict[str, Any] = {"time_column": options.time_column or latest(alike, "time_column")}
        self.times = find_time_columns(survey, self.settled["time_column"])
        self.unit_column = find_unit_column(survey)
        named = latest(alike, "series_column") if options.series_column is None else options.series_column
        self.naming = (
            find_series_columns(survey, self.times, self.unit_column)
            if named is None
            else [survey.named(one) for one in named]
        )
        self.settled["series_column"] = (
            [survey.headers[at] for at in self.naming] if self.naming or named is not None else None
        )
        columns = self._value_columns(wanted, alike)
        self.values = self._read_values(columns, latest(alike, "decimal"))
        groups = split_rows(survey, self.times, self.naming, self.unit_column)
        many = len(groups) > 1 and len(columns) > 1
        shared = (
            shared_columns(survey, self.values, row_keys(survey, self.times.start), alike) if many else set()
        )
        self.choices = choose(survey, columns, groups, shared, wanted, memory)
        self.settled["chosen"] = (
            bool(wanted.names) or any(one.remembered.get("chosen") for one in self.choices)
        ) or None

    def pieces(self, warehouse_zone: str) -> list[Piece]:
        entries = [one.remembered for one in self.choices if one.remembered]
        entries = [entry for entry in entries if entry["header"] == self.fingerprint] or entries
        stamps, zone = self._read_times(entries, warehouse_zone)
        self._describe(stamps, zone)
        local = LocalTimes(stamps, zone_of(zone), closing=self.settled["labels"] == "end")
        located: dict[int, Located] = {}
        pieces = []
        for choice in self.choices:
            rows = choice.group.rows
            if id(choice.group) not in located:
                located[id(choice.group)] = local.locate(rows, self.filled[rows])
            pieces.append(self._piece(choice, stamps, located[id(choice.group)], zone))
        return [piece for piece in pieces if piece.series]

    def _value_columns(self, wanted: Wanted, alike: list[Entry]) -> list[int]:
        survey = self.survey
        taken = {*self.times.start, *self.times.end, *self.naming, self.unit_column}
        free = [at for at in survey.having("number", "empty", "text") if at not in taken]
        columns = [at for at in free if wanted.find_column(survey.headers[at])]
        if not columns:
            before = {entry["column"] for entry in alike}
            columns = [
                at
                for at in free
                if headers.key(survey.headers[at]) in before
                or (survey.natures[at] == "number" and not names_things(survey, at))
                or (survey.natures[at] == "empty" and not self.naming and not survey.is_unnamed(at))
            ]
        if not columns:
            example = f" ({self.table.place(0, self.table.columns[free[-1]])})" if free else ""
            raise ForecasterError(
                f"{self.table.source} has no column of numbers among {listing(survey.headers)}{example}. "
                "Check the export, or name the one that holds the values in `columns`."
            )
        refuse_repeated_headers(survey, columns)
        return columns

    def _read_values(self, positions: list[int], remembered: str | None) -> dict[int, Floats]:
        columns = [self.table.columns[at] for at in positions]
        marks = decimal_marks(self.table, columns, self.options.decimal, remembered)
        shown = set(marks) - {None}
        self.settled["decimal"] = shown.pop() if len(shown) == 1 else None
        values = {
            at: read_numbers(self.table, one, mark)
            for at, one, mark in zip(positions, columns, marks, strict=True)
        }
        self.filled = np.zeros(len(self.table.lines), bool)
        for numbers in values.values():
            self.filled |= ~np.isnan(numbers)
        return values

    def _read_times(self, entries: list[Entry], warehouse_zone: str) -> tuple[Stamps, str]:
        options, source = self.options, self.table.source
        shown = self.survey.zone_shown(self.times.start)
        self.settled["timezone"] = options.timezone or agreed(entries, "timezone", source)
        zone = zone_of(self.settled["timezone"] or shown or warehouse_zone)
        labels = options.labels or agreed(entries, "labels", source)
        dialect = Dialect(source, zone, options.date_order, latest(entries, "date_order"))
        stamps = read_timeline(self.survey, self.times, dialect, labels, self.filled)
        reject_timeless(self.survey, self.times, stamps)
        if stamps.length is None:
            labels = labels or ("end" if stamps.closing else None)
        else:
            labels = "end" if stamps.closing else None
        self.settled["labels"] = (
            labels if labels == "end" or stamps.closing or stamps.nature != "period" else "start"
        )
        self.settled["date_order"] = stamps.date_order or dialect.remembered_order
        return stamps, str(zone)

    def _describe(self, stamps: Stamps, zone: str) -> None:
        survey, settled = self.survey, self.settled
        facts = [f"time from {survey.spelled(self.times.start)}"]
        facts += [f"until {survey.spelled(self.times.end)}"] if self.times.end else []
        facts += [_ORDER_WORDS[stamps.date_order]] if stamps.date_order else []
        facts += [
            "with its own offset"
            if (stamps.absolute | (stamps.seconds == NO_TIME)).all()
            else f"on the clock of {zone}"
        ]
        facts += [f"at each interval's {settled['labels'] or 'start'}"]
        understood = [", ".join(facts)]
        understood += ["decimal commas"] if settled["decimal"] == "," else []
        understood += [f"series named by {survey.spelled(self.naming)}"] if self.naming else []
        understood += [] if self.unit_column is None else [f"units from {survey.spelled([self.unit_column])}"]
        used = {
            *self.times.start,
            *self.times.end,
            *self.naming,
            self.unit_column,
            *(one.column for one in self.choices),
        }
        unused = [
            survey.headers[at]
            for at in survey.having("number", "text", "stamp", "date", "clock")
            if at not in used
        ]
        understood += [f"not loaded: {listing(unused)}"] if unused else []
        understood += ["only the chosen series"] if settled["chosen"] else []
        self.table.understood.extend(understood)

    def _piece(self, choice: Choice, stamps: Stamps, located: Located, zone: str) -> Piece:
        header = self.survey.headers[choice.column]
        rows = (
            np.arange(len(self.table.lines), dtype=np.int32)
            if isinstance(choice.group.rows, slice)
            else choice.group.rows
        )
        values = self.values[choice.column][choice.group.rows]
        blank, timeless = np.isnan(values), located.instants == NO_TIME
        if timeless.any():
            skipped = rows[timeless & ~blank & (stamps.seconds[rows] != NO_TIME)]
            times = self.survey.cells(self.times.start, skipped)
            self.table.reject(skipped, header, f"a time that clocks skipped in {zone}", times)
        if self.naming and choice.origin == "" and not isinstance(choice.group.rows, slice):
            nameless = rows[~timeless & ~blank]
            self.table.reject(
                nameless, self.survey.headers[self.naming[0]], "no series named", [""] * len(nameless)
            )
            choice = Choice(choice.column, choice.group, "", "", {})
        kept = np.flatnonzero(~(blank | timeless)) if (blank | timeless).any() else slice(None)
        labels = (choice.series, header, headers.name_and_unit(header)[0], choice.group.label)
        unit = _setting(self.units, labels) or choice.remembered.get("unit")
        cumulative = self._cumulative(labels, choice.remembered)
        entry = {
            "header": self.fingerprint,
            "column": headers.key(header),
            "label": headers.key(choice.origin),
        }
        entry |= self.settled | {"unit": unit, "cumulative": cumulative}
        unit = unit or self._shown_unit(choice)
        return Piece(
            choice.series,
            self.table,
            header,
            rows[kept],
            located.instants[kept],
            values[kept],
            None if stamps.length is None else stamps.length[rows[kept]],
            None if located.later is None else located.later[kept],
            int((blank & ~timeless).sum()),
            canonical(unit) if unit else None,
            _setting(self.kinds, labels),
            zone,
            self.settled["labels"] == "end",
            cumulative,
            stamps.nature == "date",
            {option: value for option, value in entry.items() if value is not None},
        )

    def _cumulative(self, labels: tuple[str, ...], remembered: Entry) -> bool | None:
        given = self.options.cumulative
        if given is None or isinstance(given, bool):
            return remembered.get("cumulative") if given is None else given
        return (
            True
            if set(map(headers.key, labels)) & set(map(headers.key, given))
            else remembered.get("cumulative")
        )

    def _shown_unit(self, choice: Choice) -> str | None:
        column = self.table.columns[choice.column]
        # A column of units speaks for the values next to it.
        beside = self.unit_column is not None and choice.column == min(
            self.values, key=lambda at: abs(at + 0.1 - (self.unit_column or 0))
        )
        return (
            (choice.group.unit if beside else None)
            or headers.name_and_unit(column.header)[1]
            or headers.name_and_unit(choice.group.label)[1]
            or unit_in_cells(self.table, column)
        )


def _setting(by_series: Mapping[str, str], labels: tuple[str, ...]) -> str | None:
    return (
        next((by_series[key] for key in map(headers.key, labels) if key in by_series), None)
        if by_series
        else None
    )
