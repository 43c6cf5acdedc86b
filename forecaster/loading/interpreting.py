"""From a table to its pieces."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from forecaster.arrays import Bools, Floats
from forecaster.loading.memory import Entry, Memory, agreed, latest
from forecaster.loading.naming import Choice, Wanted, choose, is_limited, shared_columns
from forecaster.loading.options import Options
from forecaster.loading.pieces import Piece, PieceMaker
from forecaster.loading.roles import Roles, find_roles
from forecaster.reading.hints import zone_of
from forecaster.reading.layout.groups import ALL_ROWS, Group, row_keys, split_rows
from forecaster.reading.layout.local_time import LocalTimes, Located, reject_skipped
from forecaster.reading.layout.survey import Survey
from forecaster.reading.layout.timeline import read_timeline, reject_timeless
from forecaster.reading.parsing import headers
from forecaster.reading.parsing.numbers import decimal_marks, read_numbers
from forecaster.reading.parsing.stamps import Dialect
from forecaster.reading.table import NO_TIME, Table


def read_pieces(table: Table, options: Options, wanted: Wanted, memory: Memory, zone: str) -> list[Piece]:
    """Adds to the table what was understood of it, and what was rejected.

    The series are settled before the times, since series remember how their times are to be read.
    """
    survey = Survey(table)
    alike = memory.of_header(survey.fingerprint)
    roles = find_roles(survey, options, wanted, alike)
    values, decimal = _read_values(table, roles.values, options.decimal, latest(alike, "decimal"))
    filled = reduce(np.logical_or, (~np.isnan(numbers) for numbers in values.values()))
    everything = split_rows(survey, roles.times, roles.naming, roles.unit)
    groups = [group for group in everything if group.label or not roles.naming]
    many = bool(roles.naming) and len(values) > 1
    shared = shared_columns(survey, values, row_keys(survey, roles.times.start), alike) if many else set()
    choices = choose(survey, roles.values, groups, shared, wanted, memory)
    local, of_times = _read_times(survey, roles, choices, options, zone, filled)
    _reject_nameless(survey, roles, set(everything) - set(groups), filled & (local.stamps.seconds != NO_TIME))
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
    maker = PieceMaker(survey, roles, options, local, settled, alike)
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


def _reject_nameless(survey: Survey, roles: Roles, nameless: set[Group], otherwise_good: Bools) -> None:
    for group in nameless:
        rows = np.arange(len(otherwise_good))[group.rows][otherwise_good[group.rows]]
        survey.table.reject(
            rows, survey.headers[roles.naming[0]], "no series named", survey.cells(roles.times.start, rows)
        )


def _read_times(
    survey: Survey,
    roles: Roles,
    choices: Sequence[Choice],
    options: Options,
    warehouse_zone: str,
    filled: Bools,
) -> tuple[LocalTimes, Entry]:
    """The table's times, and the options with which they were read."""
    source, shown_zone = survey.table.source, survey.zone_shown(roles.times.start)
    entries = [choice.remembered for choice in choices if choice.remembered]
    alike = [entry for entry in entries if entry["header"] == survey.fingerprint]
    # What a header says outranks what is remembered of tables with other headers.
    titled = survey.saying(headers.START | headers.END, roles.times.start)
    timezone = options.timezone or agreed(alike if alike or shown_zone else entries, "timezone", source)
    labels = options.labels or agreed(alike if alike or titled else entries, "labels", source)
    zone = zone_of(timezone or shown_zone or warehouse_zone)
    dialect = Dialect(source, zone, options.date_order, latest(alike or entries, "date_order"))
    stamps = read_timeline(survey, roles.times, dialect, labels, filled)
    reject_timeless(survey, roles.times, stamps, filled)
    # A source that states its intervals has the last word on which end it labels.
    if stamps.length is not None or labels is None:
        labels = "end" if stamps.closing else "start" if stamps.nature == "period" else None
    order = stamps.date_order or dialect.remembered_order
    return LocalTimes(stamps, zone, labels == "end"), {
        "timezone": timezone,
        "labels": labels,
        "date_order": order,
    }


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
