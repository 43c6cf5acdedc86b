"""Baselines and savings in the store."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from forecaster.arrays import Columns, length, stack
from forecaster.baselines.extracts import digest
from forecaster.errors import ForecasterError, UnknownNameError
from forecaster.resources import release
from forecaster.storage.tables import Connection, insert

if TYPE_CHECKING:
    from forecaster.baselines.fitted import Frozen
    from forecaster.baselines.fitting import Fit
    from forecaster.baselines.measuring import Measured

INSTANTS = ("time", "start", "end")


def drivers_by_name(db: Connection) -> dict[str, tuple[str, ...]]:
    rows = db.execute(
        "SELECT baseline, any_value(recipe) FROM store.baselines WHERE NOT replaced GROUP BY ALL"
    )
    return {name: tuple(json.loads(recipe)["drivers"]) for name, recipe in rows.fetchall()}


def add_baselines(db: Connection, fits: Sequence["Fit"], shared: Mapping[str, Any]) -> None:
    """A replaced baseline stays, for the savings that were measured against it."""
    db.execute("UPDATE store.baselines SET replaced = true WHERE baseline = ?", [shared["baseline"]])
    first = _next(db, "baselines", "baseline_id")
    ids = range(first, first + len(fits))
    rows = [fit.row | {"baseline_id": key} for key, fit in zip(ids, fits, strict=True)]
    insert(db, "store.baselines", _columns(rows), INSTANTS, {**shared, "release": release()})
    insert(db, "store.baseline_days", _keyed(ids, [fit.days for fit in fits]))


def frozen_baselines(db: Connection, name: str, series: str | None) -> dict[int, "Frozen"]:
    """By id, the baseline's meters, or the one named."""
    from forecaster.baselines.fitted import Frozen

    meters = dict(
        db.execute(
            "SELECT series, baseline_id FROM store.baselines WHERE baseline = ? AND NOT replaced", [name]
        ).fetchall()
    )
    if not meters:
        raise UnknownNameError("baseline", name, drivers_by_name(db))
    if series is not None and series not in meters:
        raise UnknownNameError(f"series in the baseline {name!r} named", series, meters)
    rows = db.execute(
        """SELECT baseline_id, extract_hash, recipe, extract, solution FROM store.baselines
        WHERE baseline_id IN (SELECT unnest(?)) ORDER BY baseline_id""",
        [list(meters.values()) if series is None else [meters[series]]],
    ).fetchall()
    if any(digest(extract) != stored_hash for _, stored_hash, _, extract, _ in rows):
        raise ForecasterError(
            f"The stored extract of the baseline {name!r} no longer matches its hash. "
            "Restore a backup, or fit it again."
        )
    return {key: Frozen(*texts) for key, _, *texts in rows}


def add_savings(db: Connection, measured: Mapping[int, "Measured"], shared: Mapping[str, Any]) -> int:
    """The result's number. Asking the same of the same data finds the result that is there."""
    rows = [one.row | {"baseline_id": key} for key, one in measured.items()]
    fingerprint = digest(json.dumps([rows, shared["question"]]))
    if known := db.execute(
        "SELECT savings FROM store.savings WHERE fingerprint = ?", [fingerprint]
    ).fetchall():
        return int(known[0][0])
    key = {"savings": _next(db, "savings", "savings")}
    constants = {**shared, **key, "fingerprint": fingerprint, "release": release()}
    insert(db, "store.savings", _columns(rows), INSTANTS, constants)
    insert(
        db,
        "store.savings_months",
        _keyed(list(measured), [one.months for one in measured.values()]),
        constants=key,
    )
    insert(
        db,
        "store.savings_days",
        _keyed(list(measured), [one.days for one in measured.values()]),
        constants=key,
    )
    return key["savings"]


def _next(db: Connection, table: str, column: str) -> int:
    return int(db.execute(f"SELECT coalesce(max({column}), 0) + 1 FROM store.{table}").fetchall()[0][0])


def _columns(rows: Sequence[Mapping[str, Any]]) -> Columns:
    return {
        name: np.array([row[name] for row in rows], object if isinstance(value, str | None) else None)
        for name, value in rows[0].items()
    }


def _keyed(ids: Sequence[int], parts: Sequence[Columns]) -> Columns:
    return stack(
        [part | {"baseline_id": np.full(length(part), key)} for key, part in zip(ids, parts, strict=True)]
    )
