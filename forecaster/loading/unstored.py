"""Reading a source into a frame, for tables that are no readings: scenarios, curves and lists of points."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd

from forecaster.arrays import Ints
from forecaster.errors import ForecasterError, listing
from forecaster.loading.layout.days import unfolded
from forecaster.loading.layout.local_time import LocalTimes
from forecaster.loading.layout.survey import Survey
from forecaster.loading.layout.time_columns import NoTimeError, TimeColumns, find_time_columns
from forecaster.loading.layout.timeline import read_timeline, reject_timeless
from forecaster.loading.options import Options, listed, zone_of
from forecaster.loading.parsing import headers
from forecaster.loading.parsing.numbers import decimal_marks, read_numbers
from forecaster.loading.parsing.stamps import Dialect
from forecaster.loading.readers import Source, read_source
from forecaster.loading.table import NO_TIME, Table
from forecaster.times import to_local


def read_table(
    source: Source,
    timezone: str | tzinfo,
    *,
    times: Sequence[str] | None = ("time",),
    date_order: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Any source that `load` takes, as a frame of times, numbers and text. A bad cell is an error.

    Each column in `times` comes back aware, in `timezone`. "time" is found under any header; with
    `times=None` it may be missing. Units move from the headers to `attrs["units"]`.
    """
    options = Options(date_order=date_order, decimal=decimal, sheet=listed(sheet), encoding=encoding)
    table, *others = read_source(source, options)
    if others:
        raise ForecasterError(
            f"There are several tables: {listing(one.source for one in (table, *others))}. Keep one."
        )
    if not len(table.lines):
        _refuse_rejected(table)
        raise ForecasterError(f"{table.source} has no rows.")
    survey = Survey(unfolded(table))
    table = survey.table
    time_columns = _time_columns(survey, times)
    instants = {name: _instants(survey, one, str(timezone), options) for name, one in time_columns.items()}
    taken = {at for one in time_columns.values() for at in (*one.start, *one.end)}
    cells, units = _cells(survey, [at for at in range(len(table.columns)) if at not in taken], options)
    _refuse_rejected(table)
    # What is left without a time is an empty row.
    rows = np.logical_and.reduce(
        [np.ones(len(table.lines), bool), *(one != NO_TIME for one in instants.values())]
    )
    frame = pd.DataFrame(
        {name: to_local(one[rows], str(timezone)) for name, one in instants.items()}
        | {name: one[rows] for name, one in cells.items()}
    )
    frame = frame if instants or table.separator is None else frame.dropna(how="all").reset_index(drop=True)
    frame.attrs["units"] = units
    return frame


def _time_columns(survey: Survey, times: Sequence[str] | None) -> dict[str, TimeColumns]:
    found = {name: TimeColumns([survey.named(name)]) for name in times or () if name != "time"}
    if times is None or "time" in times:
        natures = list(survey.natures)
        for one in found.values():
            survey.natures[one.date[0]] = "taken"
        with suppress(
            *([NoTimeError] if times is None and "time" not in map(headers.key, survey.headers) else [])
        ):
            found = {"time": find_time_columns(survey, None), **found}
        survey.natures = natures
    return found


def _instants(survey: Survey, columns: TimeColumns, timezone: str, options: Options) -> Ints:
    table, everywhere = survey.table, np.ones(len(survey.table.lines), bool)
    zone = zone_of(survey.zone_shown(columns.start) or timezone)
    stamps = read_timeline(survey, columns, Dialect(table.source, zone, options.date_order), None, everywhere)
    reject_timeless(survey, columns, stamps)
    instants = LocalTimes(stamps, zone, stamps.closing).locate(slice(None), everywhere).instants
    skipped = np.flatnonzero((instants == NO_TIME) & (stamps.seconds != NO_TIME))
    table.reject(
        skipped,
        survey.headers[columns.date[0]],
        f"a time that clocks skipped in {zone}",
        survey.cells(columns.start, skipped),
    )
    known = instants != NO_TIME
    if not stamps.closing or not known.any():
        return instants
    gaps = np.diff(np.unique(instants[known]))
    return np.where(
        known,
        instants
        - (
            gaps.min()
            if stamps.length is None and len(gaps)
            else 0
            if stamps.length is None
            else stamps.length
        ),
        NO_TIME,
    )


def _cells(survey: Survey, positions: list[int], options: Options) -> tuple[dict[str, Any], dict[str, str]]:
    table = survey.table
    numeric = [
        at
        for at in positions
        if survey.natures[at] == "number" or (survey.natures[at] == "empty" and not survey.is_unnamed(at))
    ]
    marks = dict(
        zip(
            numeric, decimal_marks(table, [table.columns[at] for at in numeric], options.decimal), strict=True
        )
    )
    cells: dict[str, Any] = {}
    units = {}
    for at in positions:
        column, (name, unit) = table.columns[at], headers.name_and_unit(survey.headers[at])
        if name in cells:
            raise ForecasterError(f"{table.source} has two columns named {name!r}. Rename one.")
        if at in marks:
            cells[name] = read_numbers(table, column, marks[at])
        elif survey.natures[at] != "empty":
            cells[name] = np.array(
                [text or None for text in survey.cells([at], np.arange(len(table.lines)))], object
            )
        units |= {name: unit} if unit else {}
    return cells, units


def _refuse_rejected(table: Table) -> None:
    if table.rejected:
        first = min(table.rejected, key=lambda rejection: rejection.lines[0])
        column = f", column {first.column!r}" if first.column else ""
        raise ForecasterError(
            f"{table.source}, line {first.lines[0]}{column}: {first.reason} ({first.values[0]!r}). Correct or delete it."
        )
