"""All that a load would do, worked out without writing anything."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from forecaster.errors import UnknownNameError
from forecaster.loading.changes import Change, describe, is_stored, plan_change, united
from forecaster.loading.interpreting import read_pieces
from forecaster.loading.memory import Memory
from forecaster.loading.naming import Wanted
from forecaster.loading.neighbours import around, stored_registers
from forecaster.loading.options import Options
from forecaster.loading.pieces import Piece
from forecaster.loading.report import LoadReport, SeriesLoad
from forecaster.reading.parsing.headers import key, name_and_unit
from forecaster.reading.table import Table
from forecaster.storage.readings import Readings, current
from forecaster.storage.series import Series, all_series
from forecaster.storage.store import Store
from forecaster.validation import keep_corrections

_EVER = (-(2**40), 2**40)


@dataclass(frozen=True)
class Plan:
    """`changes` hold only the readings that are not stored yet."""

    catalogue: dict[str, Series]
    changes: list[Change]
    report: LoadReport


def make_plan(store: Store, tables: Sequence[Table], options: Options) -> Plan:
    with store.reading() as db:
        catalogue = all_series(db)
    zone = store.zone
    tables = [replace(table, understood=[*table.understood], rejected=[*table.rejected]) for table in tables]
    pieces = _pieces_by_series(tables, options, catalogue, zone)
    series = {name: describe(catalogue.get(name) or Series(0, name), own) for name, own in pieces.items()}
    stored, registers = _neighbours(store, series, pieces)
    none = Readings.none()
    changes = [
        plan_change(
            one, pieces[name], stored.get(one.id, none), registers.get(one.id, none), options.interval
        )
        for name, one in series.items()
    ]
    kept = _keeping_corrections(store, changes, stored)
    counted = [
        _counted(one, kept.get(one.series.id, one.readings), stored.get(one.series.id, none))
        for one in changes
    ]
    report = LoadReport(
        zone,
        understood=[f"{table.source}: {'; '.join(table.understood)}." for table in tables],
        loads=[load for _, load in counted],
        rejections=[rejection for table in tables for rejection in table.rejected],
        notes=list(dict.fromkeys(note for change in changes for note in change.notes)),
    )
    return Plan(catalogue, [change for change, _ in counted], report)


def _pieces_by_series(
    tables: Sequence[Table], options: Options, catalogue: Mapping[str, Series], zone: str
) -> dict[str, list[Piece]]:
    memory, wanted = Memory(catalogue), Wanted(options.columns)
    pieces: list[Piece] = []
    for table in tables:
        own = read_pieces(table, options, wanted, memory, zone)
        if not own and wanted.names:
            raise UnknownNameError(
                f"column or series in {table.source} named", next(iter(options.columns)), wanted.offered
            )
        if not any(len(piece.stamps) for piece in own):
            table.refuse_rejected()
        pieces += own
    _refuse_unknown_names(options, wanted, pieces, catalogue)
    by_series = defaultdict(list)
    for piece in pieces:
        if len(piece.stamps):
            by_series[piece.series].append(piece)
        elif piece.blanks:
            piece.table.understood.append(f"{piece.series!r} has no values")
    return by_series


def _refuse_unknown_names(
    options: Options, wanted: Wanted, pieces: Sequence[Piece], catalogue: Mapping[str, Series]
) -> None:
    """A misspelt name must not skip its option. A stored series may be missing from one batch."""
    for label, name in options.columns.items():
        if key(label) not in wanted.met and (name or label) not in catalogue:
            raise UnknownNameError("column or series to load named", label, wanted.offered)
    registers = () if isinstance(options.cumulative, bool) else options.cumulative or ()
    names = {piece.series for piece in pieces}
    if given := [*options.units, *options.kinds, *registers]:
        known = {key(one) for piece in pieces for one in (piece.column, name_and_unit(piece.column)[0])}
        known |= {*map(key, names), *map(key, catalogue), *(piece.entry["label"] for piece in pieces)}
        for name in given:
            if key(str(name)) not in known:
                raise UnknownNameError("series in this load named", name, names)


def _neighbours(
    store: Store, series: Mapping[str, Series], pieces: Mapping[str, list[Piece]]
) -> tuple[dict[int, Readings], dict[int, Readings]]:
    """The stored readings around the load, and the stored values of those series that are registers."""
    known = {one.id: one for one in series.values() if one.id}
    spans = {
        series_id: (
            min(int(piece.stamps.min()) for piece in pieces[one.name]),
            max(int(piece.stamps.max()) for piece in pieces[one.name]),
        )
        for series_id, one in known.items()
    }
    extents = {
        series_id: _EVER if one.start is None or one.end is None else (one.start, one.end)
        for series_id, one in known.items()
    }
    counters = {
        series_id: span for series_id, span in spans.items() if pieces[known[series_id].name][0].cumulative
    }
    with store.reading() as db:
        return around(db, current, spans, extents), around(db, stored_registers, counters, extents)


def _keeping_corrections(
    store: Store, changes: Sequence[Change], stored: Mapping[int, Readings]
) -> dict[int, Readings]:
    """Only readings that go back over stored ones can undo an operator's correction."""
    last = {series_id: old.time[-1] for series_id, old in stored.items() if len(old)}
    again = {
        one.series.id: one.readings
        for one in changes
        if one.series.id in last and len(one.readings) and one.readings.time[0] <= last[one.series.id]
    }
    if not again:
        return {}
    with store.reading() as db:
        return keep_corrections(db, again)


def _counted(change: Change, kept: Readings, stored: Readings) -> tuple[Change, SeriesLoad]:
    """The change with only what is to be stored, and its line in the report."""
    readings, series, revised = change.readings, change.series, change.revised
    fresh = kept[~is_stored(kept, stored)] if len(stored) else kept
    standing = (
        stored[~(np.isin(stored.time, revised.time) | np.isin(stored.end, revised.end))]
        if len(revised)
        else stored
    )
    corrected = int(np.count_nonzero(fresh.overlaps(standing))) if len(stored) else 0
    load = SeriesLoad(
        series.name,
        series.unit,
        series.kind,
        None,
        None,
        None,
        len(fresh) - corrected,
        corrected,
        len(readings) - len(fresh),
        change.blanks,
    )
    if len(readings):
        latest = np.sort(readings.seconds[-101:])
        load = load._replace(
            interval=int(latest[len(latest) // 2]), start=int(readings.time[0]), end=int(readings[-1:].end[0])
        )
    return replace(change, readings=united(fresh, revised)), load
