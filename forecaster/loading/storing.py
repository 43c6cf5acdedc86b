"""Carrying out a plan: the one place where loading writes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from forecaster.loading.changes import Change
from forecaster.loading.neighbours import store_registers
from forecaster.loading.plan import Plan
from forecaster.loading.report import LoadReport
from forecaster.storage.readings import append, withdraw
from forecaster.storage.series import declare
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection
from forecaster.storage.versions import next_version, record_changes
from forecaster.times import to_text
from forecaster.validation import Finding, check_loaded

Spans = dict[int, tuple[int, int]]
_SEVERITIES = ("fault", "warning", "notice")


def carry_out(store: Store, db: Connection, plan: Plan, detail: str) -> LoadReport:
    """Options alone are remembered without a new version."""
    catalogue = dict(plan.catalogue)
    changes = {
        declare(db, catalogue, one.series.name, one.series.unit, one.series.kind, one.series.options).id: one
        for one in plan.changes
    }
    redefined = _redefined(plan)
    if not redefined and not any(
        len(one.readings) or len(one.register) or len(one.withdrawn) for one in plan.changes
    ):
        return plan.report
    version = next_version(db, "load", detail)
    if redefined:
        record_changes(db, version, {series_id: start for series_id, (start, _) in redefined.items()})
    touched = _widest(redefined, *_write(db, version, changes))
    conflicts = {key: one.conflicts for key, one in changes.items() if len(one.conflicts) and key in touched}
    ends = {one.id: one.end for one in plan.catalogue.values() if one.end is not None}
    overlapping = [key for key, (start, _) in touched.items() if start < ends.get(key, start)]
    findings = check_loaded(store, db, version, touched, conflicts, overlapping)
    return replace(plan.report, version=version, findings=_sentences(findings, changes, plan.report.zone))


def _redefined(plan: Plan) -> Spans:
    """Series whose unit or kind becomes known, which changes how marts and checks read their history."""
    pairs = ((plan.catalogue.get(one.series.name), one.series) for one in plan.changes)
    return {
        old.id: (old.start, old.end)
        for old, new in pairs
        if old
        and old.start is not None
        and old.end is not None
        and (old.unit, old.kind) != (new.unit, new.kind)
    }


def _write(db: Connection, version: int, changes: Mapping[int, Change]) -> tuple[Spans, Spans]:
    store_registers(db, version, {key: one.register for key, one in changes.items() if len(one.register)})
    withdrawn = {key: one.withdrawn for key, one in changes.items() if len(one.withdrawn)}
    if withdrawn:
        withdraw(db, version, {key: readings.time for key, readings in withdrawn.items()})
    appended = append(db, version, {key: one.readings for key, one in changes.items()})
    return (
        {key: (int(readings.time[0]), int(readings.end[-1])) for key, readings in withdrawn.items()},
        {
            key: (one.start, one.end)
            for key, one in appended.items()
            if one.start is not None and one.end is not None
        },
    )


def _widest(*spans: Spans) -> Spans:
    widest: Spans = {}
    for key, (start, end) in (item for some in spans for item in some.items()):
        before = widest.get(key, (start, end))
        widest[key] = min(start, before[0]), max(end, before[1])
    return widest


def _sentences(findings: Sequence[Finding], changes: Mapping[int, Change], zone: str) -> list[str]:
    return [
        f"{changes[one.series_id].series.name}, {to_text(one.start, zone)}, {one.severity}: {one.message}"
        for one in sorted(findings, key=lambda one: _SEVERITIES.index(one.severity))
    ]
