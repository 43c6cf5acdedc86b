"""Reading a source into a frame, for tables that are no readings: scenarios, curves and lists of points."""

from collections.abc import Iterable, Sequence
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd

from forecaster.arrays import Ints, groups
from forecaster.errors import ForecasterError, listing
from forecaster.reading.hints import Hints, zone_of
from forecaster.reading.layout.days import unfolded
from forecaster.reading.layout.groups import row_keys
from forecaster.reading.layout.local_time import LocalTimes, reject_skipped
from forecaster.reading.layout.survey import Survey
from forecaster.reading.layout.time_columns import NoTimeError, TimeColumns, find_time_columns
from forecaster.reading.layout.timeline import read_timeline, reject_timeless
from forecaster.reading.parsing import headers
from forecaster.reading.parsing.natures import DATED
from forecaster.reading.parsing.numbers import decimal_marks, read_numbers
from forecaster.reading.parsing.stamps import Dialect
from forecaster.reading.readers import Source, read_source
from forecaster.reading.table import NO_TIME, Rows
from forecaster.times import HOUR, to_local


def read_table(
    source: Source,
    timezone: str | tzinfo,
    *,
    times: Sequence[str] | None = ("time",),
    names: Iterable[str] = (),
    date_order: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Any source that `load` takes, as a frame of times, numbers and text. A bad cell is an error.

    Each column in `times` comes back aware, in `timezone`. "time" is found under any header; with
    `times=None` it may be missing. Units move from the headers to `attrs["units"]`. A header that differs
    from one of `names` only as a load would overlook, such as in case, takes its spelling.
    """
    hints, zone = Hints(date_order=date_order, decimal=decimal), str(zone_of(str(timezone)))
    table, *others = read_source(source, hints)
    if others:
        raise ForecasterError(
            f"There are several tables: {listing(one.source for one in (table, *others))}. Keep one."
        )
    table.refuse_rejected()
    survey = Survey(unfolded(table))
    table = survey.table
    time_columns = _time_columns(survey, times)
    instants: dict[str, Ints] = {}
    order = None
    for name, columns in time_columns.items():
        # The dates of one column can settle those of the next, such as a forecast's single day of issue.
        instants[name], order = _instants(survey, columns, zone, hints, order)
    taken = {at for one in time_columns.values() for at in (*one.start, *one.end)}
    cells, units = _cells(
        survey, [at for at in range(len(table.columns)) if at not in taken], hints, set(names)
    )
    table.refuse_rejected()
    # What is left without a time is an empty row.
    rows = np.all([one != NO_TIME for one in instants.values()], axis=0) if instants else slice(None)
    frame = pd.DataFrame(
        {name: to_local(one[rows], zone) for name, one in instants.items()}
        | {name: one[rows] for name, one in cells.items()}
    )
    frame = frame if instants or table.separator is None else frame.dropna(how="all").reset_index(drop=True)
    frame.attrs["units"] = units
    return frame


def _time_columns(survey: Survey, times: Sequence[str] | None) -> dict[str, TimeColumns]:
    found = {name: TimeColumns([survey.named(name)]) for name in times or () if name != "time"}
    if times is not None and "time" not in times:
        return found
    try:
        return {
            "time": find_time_columns(survey.without(one.date[0] for one in found.values()), None),
            **found,
        }
    except NoTimeError:
        if times is None and "time" not in map(headers.key, survey.headers):
            return found
        raise


def _instants(
    survey: Survey, columns: TimeColumns, timezone: str, hints: Hints, order: str | None
) -> tuple[Ints, str | None]:
    """The starts, also where the spelling shows that the source labels ends; and the order of the dates."""
    table, everywhere = survey.table, np.ones(len(survey.table.lines), bool)
    zone = zone_of(survey.zone_shown(columns.start) or timezone)
    stamps = read_timeline(
        survey, columns, Dialect(table.source, zone, hints.date_order, order), None, everywhere
    )
    reject_timeless(survey, columns, stamps, everywhere)
    local = LocalTimes(stamps, zone, stamps.closing)
    instants = local.plain.copy()
    for rows in [] if local.clear else _sequences(survey, columns):
        instants[rows] = local.locate(rows, None).instants
    reject_skipped(survey, columns.start, local, np.flatnonzero(instants == NO_TIME))
    known = instants != NO_TIME
    if not stamps.closing or not known.any():
        return instants, stamps.date_order
    step = min(np.diff(np.unique(instants[known])).tolist(), default=HOUR)
    return np.where(
        known, instants - (step if stamps.length is None else stamps.length), NO_TIME
    ), stamps.date_order


def _sequences(survey: Survey, columns: TimeColumns) -> list[Rows]:
    """The rows of each issue of a forecast, or each series, which pass a repeated hour by themselves."""
    others = [at for at in survey.having("text", *DATED) if at not in (*columns.start, *columns.end)]
    keys = row_keys(survey, others)
    order = np.argsort(keys, kind="stable")
    return [order[span] for _, span in groups(keys[order])]


def _cells(
    survey: Survey, positions: list[int], hints: Hints, names: set[str]
) -> tuple[dict[str, Any], dict[str, str]]:
    table = survey.table
    numeric = [
        at
        for at in positions
        if survey.natures[at] == "number" or (survey.natures[at] == "empty" and not survey.is_unnamed(at))
    ]
    marks = dict(
        zip(numeric, decimal_marks(table, [table.columns[at] for at in numeric], hints.decimal), strict=True)
    )
    cells: dict[str, Any] = {}
    units: dict[str, str] = {}
    spellings = {headers.key(name): name for name in names}
    for at in positions:
        column, (name, unit) = table.columns[at], headers.name_and_unit(survey.headers[at])
        name = name if name in names else spellings.get(headers.key(name), name)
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
