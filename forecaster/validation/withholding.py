"""The spans kept out of `valid_readings`: clear faults and operators' decisions, merged."""

from collections.abc import Collection

import numpy as np

from forecaster.arrays import Bools, Columns, Ints, groups, take
from forecaster.resources import sql_text
from forecaster.storage.tables import Connection, among, fetch, insert, registered
from forecaster.storage.versions import record_changes

Span = tuple[int, int]


def update_withheld(db: Connection, version: int, series_ids: Collection[int]) -> None:
    """Make `store.withheld` follow these series' findings and decisions, and tell the marts."""
    if not series_ids:
        return
    rows = fetch(db, sql_text("validation/wanted_spans"), {"series_ids": list(series_ids)})
    wanted = {int(series_id): _merged(take(rows, span)) for series_id, span in groups(rows["series_id"])}
    stored = withheld_spans(db, series_ids)
    ended, begun, earliest = [], [], {}
    for series_id in series_ids:
        old, new = stored[series_id], wanted.get(series_id, set())
        if old != new:
            ended += [(series_id, *span) for span in old - new]
            begun += [(series_id, *span) for span in sorted(new - old)]
            earliest[series_id] = min(_edges(old) ^ _edges(new))[0]
    if ended:
        with registered(db, _columns(ended)) as spans:
            db.execute(
                f"""UPDATE store.withheld AS stored SET until_version = ? FROM {spans} AS ended
                WHERE until_version IS NULL AND stored.series_id = ended.series_id
                    AND stored.start = to_timestamp(ended.start)""",
                [version],
            )
    insert(db, "store.withheld", _columns(begun), ("start", "end"), {"since_version": version})
    record_changes(db, version, earliest)


def withheld_spans(db: Connection, series_ids: Collection[int]) -> dict[int, set[Span]]:
    query = f"""SELECT series_id, epoch(start)::BIGINT, epoch("end")::BIGINT FROM store.withheld
        WHERE until_version IS NULL AND {among("series_id", series_ids)}"""
    spans: dict[int, set[Span]] = {series_id: set() for series_id in series_ids}
    for series_id, start, end in db.execute(query).fetchall():
        spans[series_id].add((start, end))
    return spans


def inside(instants: Ints, spans: Collection[Span]) -> Bools:
    """Which instants lie in any of the half-open spans, which may overlap."""
    starts, ends = np.sort(np.array(list(spans), np.int64).reshape(-1, 2), axis=0).T
    return np.asarray(starts.searchsorted(instants, "right") > ends.searchsorted(instants, "right"))


def _merged(rows: Columns) -> set[Span]:
    """The union of the spans, less those to keep."""
    spans = np.column_stack([rows["start"], rows["end"]])
    edges = np.unique(spans)
    withheld = inside(edges, spans[~rows["keep"]].tolist()) & ~inside(edges, spans[rows["keep"]].tolist())
    turns = edges[np.diff(withheld, prepend=False)].tolist()
    return set(zip(turns[::2], turns[1::2], strict=True))


def _edges(spans: set[Span]) -> set[tuple[int, int]]:
    return {(instant, side) for span in spans for side, instant in enumerate(span)}


def _columns(spans: list[tuple[int, int, int]]) -> Columns:
    return dict(zip(("series_id", "start", "end"), np.array(spans, np.int64).reshape(-1, 3).T, strict=True))
