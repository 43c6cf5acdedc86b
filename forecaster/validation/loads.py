"""What every load does: respect operators' corrections, then check what it brought."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike

from forecaster.maths.faults import WARNING, Fault
from forecaster.storage.readings import Readings, current
from forecaster.storage.series import all_series
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection, among
from forecaster.times import DAY
from forecaster.validation.ledger import Finding, Revision, standing
from forecaster.validation.rules import review
from forecaster.validation.withholding import inside, update_withheld


def check_loaded(
    store: Store,
    db: Connection,
    version: int,
    touched: Mapping[int, tuple[int, int]],
    conflicts: Mapping[int, ArrayLike],
    overlapping: Collection[int],
) -> list[Finding]:
    """Run the rule checks inside a load's transaction, and return the new findings.

    By series id, `touched` has the span that changed, and `conflicts` the instants given with two values.
    The series in `overlapping` changed before the end of what was stored.
    """
    changed = {one: touched[one.id][0] for one in all_series(db).values() if one.id in touched}
    revision = review(db, store.zone, changed) if changed else Revision()
    for series_id, instants in conflicts.items():
        revision.compare(series_id, None, [], _conflicts(db, series_id, instants))
    found = revision.write(db, version)
    # A corrected reading is exempt from withholding; one that has replaced it is not.
    corrected = _corrections(db, overlapping) if overlapping else []
    replaced = [key for key, start, _ in corrected if touched[key][0] <= start < touched[key][1]]
    update_withheld(db, version, set(replaced))
    return found


def _conflicts(db: Connection, series_id: int, instants: ArrayLike) -> Iterator[Fault]:
    """One warning a day for new conflicts. No stored reading shows them, so they are never revised."""
    instants = np.unique(np.asarray(instants, np.int64))
    if not len(instants):
        return
    known = standing(db, f"""series_id = {int(series_id)} AND "check" = 'conflict'""")
    stored = current(db, [series_id], int(instants[0]), int(instants[-1]) + 1)[series_id]
    new = instants[~inside(instants, [(one.start, one.end) for one in known])]
    stored = stored[np.isin(stored.time, new)]
    _, firsts, counts = np.unique(stored.time // DAY, return_index=True, return_counts=True)
    spans = (stored.time[firsts], stored.end[firsts + counts - 1], counts)
    for start, end, count in zip(*(column.tolist() for column in spans), strict=True):
        which = "a reading was" if count == 1 else f"{count} readings were"
        yield Fault("conflict", WARNING, start, end, False, f"{which} given twice, with different values")


def keep_corrections(db: Connection, incoming: Mapping[int, Readings]) -> dict[int, Readings]:
    """The readings less those that an operator has corrected, so that an old file cannot bring them back."""
    kept = dict(incoming)
    for series_id, start, replaced in _corrections(db, incoming):
        readings = kept[series_id]
        row = int(readings.time.searchsorted(start))
        if row < len(readings) and (readings.time[row], readings.value[row]) == (start, replaced):
            kept[series_id] = readings[np.arange(len(readings)) != row]
    return kept


def _corrections(db: Connection, series_ids: Collection[int]) -> list[tuple[int, int, float]]:
    """The series, instant and replaced value of each correction in force."""
    query = f"""SELECT series_id, epoch(start)::BIGINT, replaced FROM store.decisions
        WHERE action = 'correct' AND until_version IS NULL AND {among("series_id", series_ids)}"""
    return db.execute(query).fetchall()
