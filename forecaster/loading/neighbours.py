"""What is stored in and around the span of a load, fetched for all its series at once."""

from collections.abc import Callable, Collection, Mapping

import numpy as np

from forecaster.arrays import groups, stack
from forecaster.loading.intervals.lengths import NEIGHBOURS
from forecaster.storage.readings import Readings
from forecaster.storage.tables import Connection, among, fetch, insert
from forecaster.times import DAY

Fetch = Callable[[Connection, Collection[int], int, int], dict[int, Readings]]
# Most series have enough readings within the first margin, and need one query.
_MARGINS = (3 * DAY, 100 * DAY, 3000 * DAY, 100_000 * DAY)


def around(
    db: Connection, read: Fetch, spans: Mapping[int, tuple[int, int]], extents: Mapping[int, tuple[int, int]]
) -> dict[int, Readings]:
    """By series id, the readings in each span and `NEIGHBOURS` on either side, within its `extents`."""
    found: dict[int, Readings] = {}
    pending = dict(spans)
    for margin in _MARGINS:
        if not pending:
            break
        start, end = (
            min(one for one, _ in pending.values()) - margin,
            max(one for _, one in pending.values()) + margin,
        )
        for series_id, stored in read(db, pending.keys(), start, end).items():
            first, last = np.searchsorted(stored.time, pending[series_id]).tolist()
            earliest, latest = extents[series_id]
            # Zeros say nothing of where a register stood.
            counted = np.flatnonzero(stored.value[:first]) if read is stored_registers else np.arange(first)
            found[series_id] = stored[
                counted[-NEIGHBOURS] if len(counted) >= NEIGHBOURS else 0 : last + NEIGHBOURS
            ]
            if (len(counted) >= NEIGHBOURS or start <= earliest) and (
                len(stored) - last >= NEIGHBOURS or end >= latest
            ):
                del pending[series_id]
    return found


def stored_registers(
    db: Connection, series_ids: Collection[int], start: int, end: int
) -> dict[int, Readings]:
    """The latest value of each register at each instant, as readings of no length."""
    rows = fetch(
        db,
        f"""SELECT series_id, time, arg_max(value, version) AS value FROM store.registers
        WHERE {among("series_id", series_ids)} AND time >= to_timestamp(?) AND time < to_timestamp(?)
        GROUP BY ALL ORDER BY series_id, time""",
        [start, end],
    )
    whole = Readings(rows["time"], np.zeros_like(rows["time"]), rows["value"])
    return dict.fromkeys(series_ids, Readings.none()) | {
        int(key): whole[span] for key, span in groups(rows["series_id"])
    }


def store_registers(db: Connection, version: int, registers: Mapping[int, Readings]) -> None:
    parts = [
        {"series_id": np.full(len(one), key), "time": one.time, "value": one.value}
        for key, one in registers.items()
    ]
    if parts:
        insert(db, "store.registers", stack(parts), constants={"version": version})
