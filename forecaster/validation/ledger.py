"""The stored findings, and bringing them in line with a new judgement while their ids stay."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from forecaster.maths.faults import FAULT, Fault
from forecaster.storage.tables import Connection, among, insert
from forecaster.validation.withholding import update_withheld

UNDECIDED = "id IN (SELECT id FROM store.current_findings WHERE status = 'open')"
_NEW = 0


class Finding(NamedTuple):
    id: int
    series_id: int
    model: str | None
    check: str
    severity: str
    start: int
    end: int
    ongoing: bool
    message: str


def standing(db: Connection, condition: str, parameters: Sequence[object] = ()) -> list[Finding]:
    """The findings that stand now and meet an SQL condition."""
    query = f"""SELECT id, series_id, model, "check", severity, epoch(start)::BIGINT, epoch("end")::BIGINT,
        ongoing, message FROM store.findings WHERE until_version IS NULL AND {condition}"""
    return [Finding(*row) for row in db.execute(query, parameters).fetchall()]


def by_series(findings: Iterable[Finding], series_ids: Collection[int]) -> dict[int, list[Finding]]:
    grouped: dict[int, list[Finding]] = {series_id: [] for series_id in series_ids}
    for finding in findings:
        grouped[finding.series_id].append(finding)
    return grouped


def reopen(db: Connection, since: dict[int, int], condition: str) -> dict[int, list[Finding]]:
    """By series id, the findings to judge again. Moves each `since` back until none spans it."""
    while True:
        earliest = min(since.values())
        found = standing(
            db, f'{condition} AND {among("series_id", since)} AND "end" >= to_timestamp({earliest})'
        )
        for finding in sorted(found, key=lambda one: -one.end):
            if finding.end >= since[finding.series_id]:
                since[finding.series_id] = min(since[finding.series_id], finding.start)
        if min(since.values()) == earliest:
            return by_series((one for one in found if one.start >= since[one.series_id]), since)


@dataclass
class Revision:
    """What a judgement changes: findings that are gone, and findings with what each was before."""

    gone: list[Finding] = field(default_factory=list)
    changed: list[tuple[Finding | None, Finding]] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.gone or self.changed)

    def compare(
        self, series_id: int, model: str | None, stored: Sequence[Finding], found: Iterable[Fault]
    ) -> None:
        """Add what differs between some stored findings and the faults now found in their place."""
        left = {(one.start, one.check == "gap"): one for one in stored}
        # A span with the same start is the same finding, even if more data has changed the diagnosis.
        pairs = [(left.pop((fault.start, fault.check == "gap"), None), fault) for fault in found]
        for old, fault in pairs:
            old = old or _pop_overlapping(left, fault)
            new = Finding(old.id if old else _NEW, series_id, model, *fault)
            if new != old:
                self.changed.append((old, new))
        self.gone += left.values()

    def spare_decided(self, db: Connection) -> None:
        """A finding that an operator has ruled on stands until that is undone. A filled gap does not."""
        ids = [one.id for one in self.gone if one.check != "gap"]
        decided = _decided(db, ids)
        self.gone = [one for one in self.gone if one.id not in decided]

    def write(self, db: Connection, version: int) -> list[Finding]:
        """Store the changes and withhold accordingly. Returns what is new, or has a new diagnosis."""
        if not self:
            return []
        outdated = self.gone + [old for old, _ in self.changed if old]
        if outdated:
            ended = among("id", [one.id for one in outdated])
            db.execute(
                f"UPDATE store.findings SET until_version = ? WHERE until_version IS NULL AND {ended}",
                [version],
            )
        fresh = _numbered(db, [new for _, new in self.changed])
        _insert(db, version, fresh)
        decided = _decided(db, [one.id for one in outdated])
        withholding = [one for one in outdated + fresh if one.severity == FAULT or one.id in decided]
        update_withheld(db, version, {one.series_id for one in withholding})
        return [
            new
            for (old, _), new in zip(self.changed, fresh, strict=True)
            if not old or (old.check, old.severity) != (new.check, new.severity)
        ]


def _pop_overlapping(left: dict[tuple[int, bool], Finding], fault: Fault) -> Finding | None:
    for key, one in left.items():
        if one.check == fault.check and one.start < fault.end and fault.start < one.end:
            return left.pop(key)
    return None


def _decided(db: Connection, ids: Collection[int]) -> set[int]:
    query = f"SELECT finding FROM store.decisions WHERE until_version IS NULL AND {among('finding', ids)}"
    return {row[0] for row in db.execute(query).fetchall()} if ids else set()


def _numbered(db: Connection, findings: list[Finding]) -> list[Finding]:
    if all(one.id != _NEW for one in findings):
        return findings
    last = db.execute("SELECT coalesce(max(id), 0) FROM store.findings").fetchall()[0][0]
    ids = iter(range(last + 1, last + 1 + len(findings)))
    return [one._replace(id=next(ids)) if one.id == _NEW else one for one in findings]


def _insert(db: Connection, version: int, findings: list[Finding]) -> None:
    texts = ("model", "check", "severity", "message")
    columns = {
        name: np.array(values, object if name in texts else None)
        for name, values in zip(Finding._fields, zip(*findings, strict=True), strict=False)
    }
    insert(db, "store.findings", columns, ("start", "end"), {"since_version": version})
