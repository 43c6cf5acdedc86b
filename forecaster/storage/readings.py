"""Readings: append-only, and readable as of any version."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forecaster.arrays import Bools, Columns, Floats, Ints, groups, in_order, stack, take
from forecaster.storage.tables import Connection, among, fetch, insert
from forecaster.storage.versions import record_changes


@dataclass(frozen=True)
class Readings:
    """One series' intervals in order of time, none overlapping: start, length and value."""

    time: Ints
    seconds: Ints
    value: Floats

    @classmethod
    def none(cls) -> "Readings":
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))

    @property
    def end(self) -> Ints:
        return self.time + self.seconds

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | NDArray[Any]) -> "Readings":
        return Readings(self.time[rows], self.seconds[rows], self.value[rows])

    def overlaps(self, other: "Readings") -> Bools:
        """Which of these readings share some time with one of `other`."""
        return np.searchsorted(other.time, self.end) > np.searchsorted(other.end, self.time, "right")


@dataclass(frozen=True)
class Appended:
    """How many readings were new, replaced stored ones, or were there already; and the span that changed."""

    new: int
    corrected: int
    unchanged: int
    start: int | None = None
    end: int | None = None


def current(
    db: Connection, series_ids: Collection[int], start: int | None = None, end: int | None = None
) -> dict[int, Readings]:
    """The readings that start in [start, end) and that no correction has superseded, withheld or not."""
    return _by_series(_select(db, "store.current_readings", series_ids, start, end), series_ids)


def valid(
    db: Connection,
    series_ids: Collection[int],
    start: int | None = None,
    end: int | None = None,
    version: int | None = None,
) -> dict[int, Readings]:
    """The valid readings that start in [start, end), now or as of a version."""
    relation = f"store.valid_readings_at({2**62 if version is None else int(version)})"
    return _by_series(_select(db, relation, series_ids, start, end), series_ids)


def append(db: Connection, version: int, batch: Mapping[int, Readings]) -> dict[int, Appended]:
    """Store what is not there yet. A reading supersedes every stored one that it overlaps."""
    batch = {series_id: readings for series_id, readings in batch.items() if len(readings)}
    stored = _within_reach(db, batch)
    outcomes, added = {}, {}
    superseded: list[Columns] = []
    for series_id, readings in batch.items():
        old = stored.get(series_id)
        fresh, corrected, start = readings, 0, None
        if old is not None:
            fresh, corrected, replaced = _compare(readings, old)
            superseded.append(take(old, replaced))
            start = min(superseded[-1]["time"][:1].tolist() + fresh.time[:1].tolist(), default=None)
        if len(fresh):
            added[series_id] = fresh
            span = (int(fresh.time[0]) if start is None else start), int(fresh.end[-1])
            outcomes[series_id] = Appended(
                len(fresh) - corrected, corrected, len(readings) - len(fresh), *span
            )
        else:
            outcomes[series_id] = Appended(0, 0, len(readings))
    if added:
        if superseded:
            _supersede(db, version, stack(superseded))
        _insert(db, version, added)
        record_changes(
            db, version, {key: one.start for key, one in outcomes.items() if one.start is not None}
        )
    return outcomes


def withdraw(db: Connection, version: int, starts: Mapping[int, Ints]) -> None:
    """Supersede, with no successor, the readings that start at these instants."""
    for series_id, instants in starts.items():
        rows = _select(
            db, "store.current_readings", [series_id], instants.min(), instants.max() + 1, ", version"
        )
        _supersede(db, version, take(rows, np.isin(rows["time"], instants)))
    record_changes(db, version, {series_id: int(instants.min()) for series_id, instants in starts.items()})


def _supersede(db: Connection, version: int, rows: Columns) -> None:
    keys = {name: rows[name] for name in ("series_id", "time", "version")}
    insert(db, "store.superseded", keys, constants={"by_version": version})


def _compare(readings: Readings, stored: Columns) -> tuple[Readings, int, Bools]:
    """The readings not stored yet, how many are corrections, and the stored rows that they replace."""
    old = Readings(stored["time"], stored["seconds"].astype(np.int64), stored["value"])
    twin = old[np.minimum(np.searchsorted(old.time, readings.time), len(old) - 1)]
    fresh = readings[
        (twin.time != readings.time) | (twin.seconds != readings.seconds) | (twin.value != readings.value)
    ]
    return fresh, int(fresh.overlaps(old).sum()), old.overlaps(fresh)


def _within_reach(db: Connection, batch: Mapping[int, Readings]) -> dict[int, Columns]:
    """The current rows that `batch` could overlap. New data at the end of a series needs no look."""
    extents = db.execute(
        f"SELECT series_id, end_instant, longest FROM store.series WHERE {among('series_id', batch)}"
    ).fetchall()
    starts = {
        series_id: int(batch[series_id].time[0]) - longest
        for series_id, end, longest in extents
        if end is not None and batch[series_id].time[0] < end
    }
    if not starts:
        return {}
    end = max(int(batch[series_id].end[-1]) for series_id in starts)
    rows = _select(db, "store.current_readings", starts, min(starts.values()), end, ", version")
    return {int(series_id): take(rows, span) for series_id, span in groups(rows["series_id"])}


def _insert(db: Connection, version: int, added: Mapping[int, Readings]) -> None:
    parts = [{"series_id": np.full(len(one), key, np.int32), **vars(one)} for key, one in added.items()]
    rows = stack(parts) if len(parts) > 1 else parts[0]
    if not np.isfinite(rows["value"]).all():
        raise ValueError("NaN and infinity must not reach the store")
    insert(db, "store.readings", rows, constants={"version": version})
    by_bounds = defaultdict(list)
    for series_id, one in added.items():
        by_bounds[int(one.time[0]), int(one[-1:].end[0]), int(one.seconds.max())].append(series_id)
    for bounds, series_ids in by_bounds.items():
        db.execute(
            f"""UPDATE store.series SET first_instant = least(first_instant, ?),
            end_instant = greatest(end_instant, ?), longest = greatest(longest, ?)
            WHERE {among("series_id", series_ids)}""",
            bounds,
        )


def _select(
    db: Connection,
    relation: str,
    series_ids: Collection[int],
    start: int | None,
    end: int | None,
    more: str = "",
) -> Columns:
    filters = [among("series_id", series_ids)]
    filters += [
        f"time {sign} to_timestamp({int(at)})" for sign, at in ((">=", start), ("<", end)) if at is not None
    ]
    rows = fetch(
        db, f"SELECT series_id, time, seconds, value{more} FROM {relation} WHERE {' AND '.join(filters)}"
    )
    return in_order(rows, "series_id", "time")


def _by_series(rows: Columns, series_ids: Collection[int]) -> dict[int, Readings]:
    whole = Readings(rows["time"], rows["seconds"].astype(np.int64), rows["value"])
    found = {int(series_id): whole[span] for series_id, span in groups(rows["series_id"])}
    return dict.fromkeys(series_ids, Readings.none()) | found
