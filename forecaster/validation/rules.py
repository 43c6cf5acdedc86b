"""Running the rule checks on what has changed: an extract of each series goes in, findings come out."""

from collections.abc import Iterator, Mapping
from functools import lru_cache, partial

import numpy as np

from forecaster.arrays import Ints
from forecaster.maths.faults import REACH_AHEAD, REACH_BACK, Fault, Traits, find_faults
from forecaster.resources import sql_text
from forecaster.storage.readings import Readings, current
from forecaster.storage.series import Series
from forecaster.storage.tables import Connection, among
from forecaster.times import DAY, HOUR, to_wall
from forecaster.validation.ledger import Revision, reopen

ROWS_PER_BATCH = 2_000_000
# A change bears on the last reading before it too, which is nearly always this close.
USUAL_GAP = DAY

# Wide on purpose: a temperature may be that of steam, and a percentage need not be humidity.
_POSSIBLE = {
    "°C": (-95, 1500),
    "°F": (-140, 2700),
    "K": (0, 1800),
    "m/s": (0, 120),
    "km/h": (0, 430),
    "W/m²": (-50, 2000),
    "ppm": (0, 1e6),
    "people": (0, np.inf),
}


def judge(series: Series, zone: str, readings: Readings, since: int) -> list[Fault]:
    """The faults in an extract that start at or after `since`. It touches no database."""
    unit = series.unit or ""
    possible = _POSSIBLE.get(unit, Traits.possible)
    traits = Traits(unit, series.kind, possible, unit == "W/m²", partial(_hours_ahead, zone))
    return find_faults(readings.time, readings.seconds, readings.value, traits, since)


@lru_cache(16)
def _hours_ahead(zone: str, days: range) -> Ints:
    noons: Ints = np.array(days) * DAY + DAY // 2
    return (to_wall(noons, zone) - noons) // HOUR


def review(db: Connection, zone: str, changed: Mapping[Series, int]) -> Revision:
    """Judge each series again, as far back as a change at the given instant can matter."""
    revision = Revision()
    after_gaps = _review(db, zone, changed, revision)
    if after_gaps:
        asked = {"series_ids": [one.id for one in after_gaps], "instants": list(after_gaps.values())}
        previous = dict(db.execute(sql_text("validation/previous_readings"), asked).fetchall())
        changed = {one: previous.get(one.id, one.start or 0) for one in after_gaps}
        _review(db, zone, changed, revision, patient=False)
    revision.spare_decided(db)
    return revision


def _review(
    db: Connection, zone: str, changed: Mapping[Series, int], revision: Revision, patient: bool = True
) -> dict[Series, int]:
    """Add to `revision`. If `patient`, leave out and return the series whose change follows a long gap."""
    since = {one.id: instant - USUAL_GAP - one.longest - REACH_AHEAD for one, instant in changed.items()}
    stored = reopen(db, since, """model IS NULL AND "check" <> 'conflict'""")
    starts = {one: (since[one.id] - REACH_BACK - one.longest) // DAY * DAY for one in changed}
    after_gaps = {}
    for series, readings in _extracts(db, starts):
        if patient and _follows_gap(series, readings, changed[series]):
            after_gaps[series] = changed[series]
        else:
            found = judge(series, zone, readings, since[series.id])
            revision.compare(series.id, None, stored[series.id], found)
    return after_gaps


def _follows_gap(series: Series, readings: Readings, instant: int) -> bool:
    first, stop = readings.time.searchsorted([instant - USUAL_GAP - series.longest, instant])
    return bool(first == stop and series.start is not None and series.start < instant)


def _extracts(db: Connection, starts: Mapping[Series, int]) -> Iterator[tuple[Series, Readings]]:
    for batch in batches(db, starts):
        readings = current(db, [one.id for one in batch], starts[batch[0]])
        for series in batch:
            whole = readings.pop(series.id)
            yield series, whole[int(whole.time.searchsorted(starts[series])) :]


def batches(db: Connection, starts: Mapping[Series, int]) -> Iterator[list[Series]]:
    """Series that are wanted from about the same time on, and whose readings fit in memory together."""
    counts = {}
    if len(starts) > 4:
        query = f"""SELECT series_id, count(*) FROM store.readings WHERE time >= to_timestamp(?)
            AND {among("series_id", [one.id for one in starts])} GROUP BY series_id"""
        counts = dict(db.execute(query, [min(starts.values())]).fetchall())
    batch: list[Series] = []
    rows = 0
    for series in sorted(starts, key=starts.__getitem__):
        # Without a count, assume a reading a minute.
        size = counts.get(series.id, ((series.end or 0) - max(starts[series], series.start or 0)) // 60)
        if batch and (rows + size > ROWS_PER_BATCH or starts[series] > starts[batch[0]] + REACH_BACK):
            yield batch
            batch, rows = [], 0
        batch.append(series)
        rows += size
    if batch:
        yield batch
