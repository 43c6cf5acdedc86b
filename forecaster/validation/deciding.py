"""Operators' decisions. Each is logged, outlasts later validation, and can be undone."""

from numbers import Integral, Real

import numpy as np

from forecaster.errors import ForecasterError
from forecaster.storage.readings import Readings, append, current
from forecaster.storage.series import Series, all_series, find
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection
from forecaster.storage.versions import next_version
from forecaster.times import When, to_instant, to_text
from forecaster.validation.ledger import Finding, standing
from forecaster.validation.rules import review
from forecaster.validation.withholding import update_withheld


def accept(store: Store, finding: int, note: str = "") -> int:
    """Agree that a finding is a fault, and withhold its readings. Returns the decision's id."""
    return _rule_on(store, "accept", finding, note)


def reject(store: Store, finding: int, note: str = "") -> int:
    """Say that a finding's readings are real, and keep them. Returns the decision's id."""
    return _rule_on(store, "reject", finding, note)


def exclude(store: Store, series: str, start: When, end: When, note: str) -> int:
    """Withhold the readings that start in [start, end), now or later. Returns the decision's id."""
    span = to_instant(start, store.zone, "start"), to_instant(end, store.zone, "end")
    if span[0] >= span[1]:
        raise ForecasterError(f"end = {end!r} must be after start = {start!r}. The end is not included.")
    if not isinstance(note, str) or not note.strip():
        raise ForecasterError(f"note = {note!r}: say why the span is excluded, for whoever finds it later.")
    with store.writing() as db:
        series_id = find(db, series).id
        version = next_version(db, "exclude", series)
        decision = _log(db, version, "exclude", series_id, span, note)
        update_withheld(db, version, [series_id])
    return decision


def correct(store: Store, series: str, time: When, value: float, note: str = "") -> int:
    """Supersede the reading that starts at `time`; the old one is kept. Returns the decision's id."""
    instant = to_instant(time, store.zone)
    if not isinstance(value, Real) or not np.isfinite(value):
        raise ForecasterError(f"value = {value!r} is not a finite number. To drop a reading, exclude it.")
    with store.writing() as db:
        target = find(db, series)
        old = _reading_at(db, target, instant, store.zone)
        version = next_version(db, "correct", series)
        span = (instant, int(old.end[0]))
        values = (float(value), float(old.value[0]))
        decision = _log(db, version, "correct", target.id, span, note, values=values)
        append(db, version, {target.id: Readings(old.time, old.seconds, np.array(values[:1]))})
        _judge_again(store, db, version, target.id, instant)
    return decision


def undo(store: Store, decision: int) -> None:
    """Take a decision back. It stays in the log."""
    with store.writing() as db:
        query = """SELECT action, series_id, epoch(start)::BIGINT, value, replaced, until_version
            FROM store.decisions WHERE id = ?"""
        rows = db.execute(query, [_whole(decision, "decision")]).fetchall()
        if not rows:
            raise ForecasterError(f"There is no decision {decision}. `decisions` lists them.")
        action, series_id, start, value, replaced, undone = rows[0]
        if undone:
            raise ForecasterError(f"Decision {decision} is undone already.")
        version = next_version(db, "undo", f"decision {decision}")
        db.execute("UPDATE store.decisions SET until_version = ? WHERE id = ?", [version, int(decision)])
        if action == "correct":
            _require_latest(db, decision, series_id, start)
            now = current(db, [series_id], start, start + 1)[series_id]
            if now.value.tolist() == [value]:  # else a load has replaced the correction since
                append(db, version, {series_id: Readings(now.time, now.seconds, np.array([replaced]))})
        _judge_again(store, db, version, series_id, start)


def standing_finding(db: Connection, finding: int) -> Finding:
    if found := standing(db, "id = ?", [_whole(finding, "finding")]):
        return found[0]
    if db.execute("SELECT 1 FROM store.findings WHERE id = ? LIMIT 1", [int(finding)]).fetchall():
        raise ForecasterError(
            f"Finding {finding} was withdrawn: later data cleared it. `findings` lists the rest."
        )
    raise ForecasterError(f"There is no finding {finding}. `findings` lists them.")


def _rule_on(store: Store, action: str, finding: int, note: str) -> int:
    with store.writing() as db:
        found = standing_finding(db, finding)
        version = next_version(db, action, f"finding {finding}")
        decision = _log(db, version, action, found.series_id, (found.start, found.end), note, found.id)
        update_withheld(db, version, [found.series_id])
    return decision


def _log(
    db: Connection,
    version: int,
    action: str,
    series_id: int,
    span: tuple[int, int],
    note: str,
    finding: int | None = None,
    values: tuple[float | None, float | None] = (None, None),
) -> int:
    query = """INSERT INTO store.decisions
        SELECT coalesce(max(id), 0) + 1, ?, ?, to_timestamp(?), to_timestamp(?), ?, ?, ?, ?, ?, NULL
        FROM store.decisions RETURNING id"""
    row = [action, series_id, *span, finding, *values, str(note or ""), version]
    return int(db.execute(query, row).fetchall()[0][0])


def _judge_again(store: Store, db: Connection, version: int, series_id: int, instant: int) -> None:
    changed = {
        one: instant for one in all_series(db).values() if one.id == series_id and one.start is not None
    }
    if changed:
        review(db, store.zone, changed).write(db, version)
    update_withheld(db, version, [series_id])


def _reading_at(db: Connection, series: Series, instant: int, zone: str) -> Readings:
    near = current(db, [series.id], instant - series.longest, instant + 1)[series.id][-1:]
    if near.time.tolist() == [instant]:
        return near
    covered = len(near) and near.end[0] > instant
    hint = f"The one that covers it starts at {to_text(near.time[0], zone)}." if covered else "Load one."
    raise ForecasterError(f"No reading of {series.name!r} starts at {to_text(instant, zone)}. {hint}")


def _require_latest(db: Connection, decision: int, series_id: int, start: int) -> None:
    query = """SELECT max(id) FROM store.decisions WHERE action = 'correct' AND until_version IS NULL
        AND series_id = ? AND start = to_timestamp(?) AND id > ?"""
    if later := db.execute(query, [series_id, start, int(decision)]).fetchall()[0][0]:
        raise ForecasterError(f"Decision {later} corrected the same reading later. Undo that one first.")


def _whole(number: object, what: str) -> int:
    if not isinstance(number, Integral) or isinstance(number, bool) or abs(int(number)) >= 2**63:
        raise ForecasterError(
            f"{what} = {number!r} must be a {what}'s id, a whole number. `{what}s` lists them."
        )
    return int(number)
