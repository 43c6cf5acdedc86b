"""From a table to its pieces: the values that it holds for each series, at their instants."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from forecaster.arrays import Bools, Floats, Ints
from forecaster.loading.layout.groups import ALL_ROWS, Group, row_keys, split_rows
from forecaster.loading.layout.local_time import LocalTimes, Located, reject_skipped
from forecaster.loading.layout.naming import Choice, Wanted, choose, is_limited, shared_columns
from forecaster.loading.layout.roles import Roles, find_roles
from forecaster.loading.layout.survey import Survey
from forecaster.loading.layout.timeline import read_timeline, reject_timeless
from forecaster.loading.memory import Entry, Memory, agreed, latest
from forecaster.loading.options import Options, zone_of
from forecaster.loading.parsing.headers import key, name_and_unit
from forecaster.loading.parsing.numbers import decimal_marks, read_numbers, unit_in_cells
from forecaster.loading.parsing.stamps import Dialect
from forecaster.loading.table import NO_TIME, Rows, Table
from forecaster.storage.units import canonical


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
    daily: bool
    entry: Entry  # what the series is to remember

    @property
    def cumulative(self) -> bool | None:
        return self.entry.get("cumulative")


def read_pieces(table: Table, options: Options, wanted: Wanted, memory: Memory, zone: str) -> list[Piece]:
    """Adds to the table what was understood of it, and what was rejected.

    The series are settled before the times, since how those are read is among the things that series remember.
    """
    survey = Survey(table)
    alike = memory.of_header(survey.fingerprint)
    roles = find_roles(survey, options, wanted, alike)
    values, decimal = _read_values(table, roles.values, options.decimal, latest(alike, "decimal"))
    filled = reduce(np.logical_or, (~np.isnan(numbers) for numbers in values.values()))
    groups = _named_groups(survey, roles, filled)
    many = len(groups) > 1 and len(values) > 1
    shared = shared_columns(survey, values, row_keys(survey, roles.times.start), alike) if many else set()
    choices = choose(survey, roles.values, groups, shared, wanted, memory)
    local, of_times = _read_times(survey, roles, choices, options, zone, filled)
    chosen = bool(wanted.names) or any(is_limited(survey, choice) for choice in choices)
    table.understood.append(f"time from {roles.times.describe(survey)}, {local.describe()}")
    table.understood.extend(["decimal commas"] * (decimal == ",") + ["only the chosen series"] * chosen)
    table.understood.extend(roles.describe(survey, {choice.column for choice in choices}))
    settled = {
        "header": survey.fingerprint,
        "decimal": decimal,
        "chosen": chosen or None,
        **roles.settled,
        **of_times,
    }
    maker = _Maker(survey, roles, options, local, settled)
    return [
        maker.piece(choice, values[choice.column], located)
        for choice, located in _located(survey, roles, choices, local, filled)
    ]


def _read_values(
    table: Table, positions: list[int], given: str | None, remembered: str | None
) -> tuple[dict[int, Floats], str | None]:
    """By column, and their decimal mark if they have one in common."""
    marks = decimal_marks(table, [table.columns[at] for at in positions], given, remembered)
    values = {
        at: read_numbers(table, table.columns[at], mark) for at, mark in zip(positions, marks, strict=True)
    }
    shown = set(marks) - {None}
    return values, shown.pop() if len(shown) == 1 else None


def _named_groups(survey: Survey, roles: Roles, filled: Bools) -> list[Group]:
    groups = split_rows(survey, roles.times, roles.naming, roles.unit)
    if not roles.naming:
        return groups
    for group in groups:
        if not group.label:
            rows = np.arange(len(filled))[group.rows][filled[group.rows]]
            survey.table.reject(
                rows,
                survey.headers[roles.naming[0]],
                "no series named",
                survey.cells(roles.times.start, rows),
            )
    return [group for group in groups if group.label]


def _read_times(
    survey: Survey,
    roles: Roles,
    choices: Sequence[Choice],
    options: Options,
    warehouse_zone: str,
    filled: Bools,
) -> tuple[LocalTimes, Entry]:
    """The table's times, and the options with which they were read."""
    source = survey.table.source
    entries = [choice.remembered for choice in choices if choice.remembered]
    entries = [entry for entry in entries if entry["header"] == survey.fingerprint] or entries
    timezone = options.timezone or agreed(entries, "timezone", source)
    labels = options.labels or agreed(entries, "labels", source)
    zone = zone_of(timezone or survey.zone_shown(roles.times.start) or warehouse_zone)
    dialect = Dialect(source, zone, options.date_order, latest(entries, "date_order"))
    stamps = read_timeline(survey, roles.times, dialect, labels, filled)
    reject_timeless(survey, roles.times, stamps, filled)
    # A source that states its intervals has the last word on which end it labels.
    if stamps.length is not None:
        labels = "end" if stamps.closing else "start" if stamps.nature == "period" else None
    elif stamps.closing and not options.labels:
        labels = "end"
    settled = {
        "timezone": timezone,
        "labels": labels,
        "date_order": stamps.date_order or dialect.remembered_order,
    }
    return LocalTimes(stamps, zone, closing=labels == "end"), settled


def _located(
    survey: Survey, roles: Roles, choices: Sequence[Choice], local: LocalTimes, filled: Bools
) -> Iterator[tuple[Choice, Located]]:
    known: dict[Group, Located] = {}
    for choice in choices:
        group = choice.group
        if group not in known:
            known[group] = local.locate(group.rows, filled[group.rows] if local.closing else None)
            if not local.clear and (group is not ALL_ROWS or not roles.naming):
                rows = np.arange(len(filled)) if isinstance(group.rows, slice) else group.rows
                reject_skipped(
                    survey, roles.times.start, local, rows[(known[group].instants == NO_TIME) & filled[rows]]
                )
        yield choice, known[group]


class _Maker:
    """Puts together what the table, the caller and the series' memory say of each piece."""

    def __init__(
        self, survey: Survey, roles: Roles, options: Options, local: LocalTimes, settled: Entry
    ) -> None:
        self.table, self.roles, self.local, self.settled = survey.table, roles, local, settled
        self.all_rows = np.arange(len(self.table.lines), dtype=np.int32)
        self.units, self.kinds = _by_key(options.units), _by_key(options.kinds)
        self.cumulative = options.cumulative

    def piece(self, choice: Choice, column_values: Floats, located: Located) -> Piece:
        header, group, stamps = self.table.columns[choice.column].header, choice.group, self.local.stamps
        rows = self.all_rows if isinstance(group.rows, slice) else group.rows
        values = column_values[group.rows]
        blank, timeless = np.isnan(values), located.instants == NO_TIME
        kept = np.flatnonzero(~left_out) if (left_out := blank | timeless).any() else slice(None)
        names = [key(name) for name in (choice.series, header, name_and_unit(header)[0], group.label)]
        given_unit = _first(self.units, names) or choice.remembered.get("unit")
        unit = given_unit or self._shown_unit(choice)
        entry = {**self.settled, "column": key(header), "label": key(group.origin), "unit": given_unit}
        entry["cumulative"] = self._is_register(names, choice.remembered)
        return Piece(
            series=choice.series,
            table=self.table,
            column=header,
            rows=rows[kept],
            stamps=located.instants[kept],
            values=values[kept],
            lengths=None if stamps.length is None else stamps.length[rows[kept]],
            later=None if located.later is None else located.later[kept],
            blanks=int(np.count_nonzero(blank & ~timeless)),
            unit=canonical(unit) if unit else None,
            kind=_first(self.kinds, names),
            zone=str(self.local.zone),
            closing=self.local.closing,
            daily=stamps.nature == "date",
            entry={option: value for option, value in entry.items() if value is not None},
        )

    def _is_register(self, names: list[str], remembered: Entry) -> bool | None:
        if isinstance(self.cumulative, bool):
            return self.cumulative
        return (
            True
            if any(key(name) in names for name in self.cumulative or ())
            else remembered.get("cumulative")
        )

    def _shown_unit(self, choice: Choice) -> str | None:
        column = self.table.columns[choice.column]
        return (
            (choice.group.unit if self.roles.has_unit_beside(choice.column) else None)
            or name_and_unit(column.header)[1]
            or name_and_unit(choice.group.label)[1]
            or unit_in_cells(self.table, column)
        )


def _by_key(by_name: Mapping[str, str]) -> dict[str, str]:
    return {key(str(name)): value for name, value in by_name.items()}


def _first(by_key: Mapping[str, str], names: list[str]) -> str | None:
    return next((by_key[name] for name in names if name in by_key), None)
