"""The one counter that versions every load, finding, decision and definition."""

from collections.abc import Collection, Mapping

import numpy as np

from forecaster.storage.tables import Connection, among, insert


def newest_version(db: Connection) -> int:
    return int(db.execute("SELECT coalesce(max(version), 0) FROM store.versions").fetchall()[0][0])


def next_version(db: Connection, action: str, detail: str = "") -> int:
    version = newest_version(db) + 1
    db.execute("INSERT INTO store.versions VALUES (?, now(), ?, ?)", [version, action, detail])
    return version


def record_changes(db: Connection, version: int, earliest: Mapping[int, int]) -> None:
    """Note, by series id, the instant from which its valid readings differ at this version."""
    changes = {"series_id": np.array(list(earliest)), "time": np.array(list(earliest.values()), np.int64)}
    insert(db, "store.changes", changes, constants={"version": version})


def changes_after(db: Connection, version: int, series_ids: Collection[int]) -> dict[int, int]:
    """By series id, the earliest instant that has changed since `version`."""
    query = f"""SELECT series_id, epoch(min(time))::BIGINT FROM store.changes
        WHERE version > ? AND {among("series_id", series_ids)} GROUP BY series_id"""
    return dict(db.execute(query, [version]).fetchall())
