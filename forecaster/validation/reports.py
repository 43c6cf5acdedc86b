"""Tables of findings, decisions and the state of each series. They only read."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from forecaster.arrays import Columns, Floats, Ints, stack
from forecaster.resources import sql_text
from forecaster.storage.readings import Readings, current
from forecaster.storage.series import Series, all_series, find, pick
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection, among
from forecaster.times import DAY, When, from_wall, to_instant, to_local, to_wall
from forecaster.validation.ledger import UNDECIDED, by_series, standing
from forecaster.validation.rules import batches
from forecaster.validation.scope import scope_of
from forecaster.validation.withholding import inside, withheld_spans

Names = str | Sequence[str] | None


def findings(
    store: Store, series: str | None = None, start: When | None = None, end: When | None = None
) -> pd.DataFrame:
    """The findings that stand now and overlap [start, end), with no new check."""
    first, last = _period(store, start, end)
    with store.reading() as db:
        name = None if series is None else find(db, series).name
        query = """FROM findings WHERE series = coalesce(?, series) AND epoch("end") > ? AND epoch(start) < ?
            ORDER BY series, start, id"""
        return db.execute(query, [name, first, last]).df()


def decisions(store: Store) -> pd.DataFrame:
    """The log of operators' decisions, undone ones too."""
    with store.reading() as db:
        return db.execute("FROM decisions ORDER BY id").df().astype({"finding": "Int64"})


def series_health(store: Store, series: Names = None, model: str | None = None) -> pd.DataFrame:
    """For each series: its span, the share missing, the readings withheld and its undecided findings."""
    with store.reading() as db:
        ids = [one.id for one in _chosen(db, series)]
        if model is not None:
            read = scope_of(db, store.definitions, None, model).series.values()
            ids = list({one.id for one in read}.intersection(ids))
        return db.execute(sql_text("validation/series_health"), {"series_ids": ids}).df()


def coverage(
    store: Store, series: Names = None, start: When | None = None, end: When | None = None
) -> pd.DataFrame:
    """For each series and local day, the shares of the day that are present, valid, and valid but flagged."""
    first, last = _period(store, start, end)
    parts = [_coverage_by_day("", np.zeros(1, np.int64), {})]
    with store.reading() as db:
        starts = {one: max(first, one.start) for one in _chosen(db, series) if one.start is not None}
        for batch in batches(db, starts):
            parts += _coverage(db, store.zone, batch, first, last)
    columns = stack(parts)
    frame = pd.DataFrame({**columns, "day": to_local(columns["day"], store.zone)})
    return frame.sort_values(["series", "day"], ignore_index=True)


def _coverage(db: Connection, zone: str, batch: list[Series], first: int, last: int) -> list[Columns]:
    ids = [one.id for one in batch]
    stored = current(db, ids, first - DAY - max(one.longest for one in batch), last + DAY)
    withheld = withheld_spans(db, ids)
    warnings = by_series(
        standing(db, f"{among('series_id', ids)} AND severity = 'warning' AND {UNDECIDED}"), ids
    )
    parts = []
    for series in batch:
        readings = stored[series.id]
        span = np.array([max(first, series.start or 0), min(last, series.end or 0) - 1])
        if span[0] <= span[1]:
            days = to_wall(span, zone) // DAY
            valid = readings[~inside(readings.time, withheld[series.id])]
            flagged = valid[inside(valid.time, [(one.start, one.end) for one in warnings[series.id]])]
            midnights = from_wall(np.arange(days[0], days[1] + 2) * DAY, zone)
            shares = {"present": readings, "valid": valid, "flagged": flagged}
            parts.append(_coverage_by_day(series.name, midnights, shares))
    return parts


def _coverage_by_day(name: str, midnights: Ints, readings: dict[str, Readings]) -> Columns:
    shares = {
        key: _share(readings.get(key, Readings.none()), midnights) for key in ("present", "valid", "flagged")
    }
    return {"series": np.full(len(midnights) - 1, name, object), "day": midnights[:-1], **shares}


def _share(readings: Readings, edges: Ints) -> Floats:
    """The share of the time between each two edges that readings cover."""
    if not len(readings):
        return np.zeros(len(edges) - 1)
    last = np.maximum(readings.time.searchsorted(edges, "right") - 1, 0)
    covered = readings.seconds.cumsum()[last] - np.clip(readings.end[last] - edges, 0, readings.seconds[last])
    return np.asarray(np.diff(covered) / np.diff(edges))


def _chosen(db: Connection, series: Names) -> list[Series]:
    catalogue = all_series(db)
    names = catalogue if series is None else [series] if isinstance(series, str) else series
    return [pick(catalogue, name) for name in names]


def _period(store: Store, start: When | None, end: When | None) -> tuple[int, int]:
    always = 2**37
    first = -always // 4 if start is None else to_instant(start, store.zone, "start")
    return first, always if end is None else to_instant(end, store.zone, "end")
