"""The conditions check: a model's targets against what stage 1 expected from earlier days. It only flags."""

from forecaster.arrays import Columns
from forecaster.errors import ForecasterError
from forecaster.fleet import fan_out
from forecaster.forecasting.extracts import Extract, extracts, save_cache
from forecaster.marts import Layout, Member
from forecaster.maths.faults import Fault
from forecaster.maths.faults.residuals import Condition, find_surprises
from forecaster.progress import progress
from forecaster.storage.store import Store
from forecaster.storage.tables import among
from forecaster.storage.versions import changes_after, next_version
from forecaster.validation.ledger import Revision, by_series, standing

Judged = tuple[Layout, int, list[Fault], Columns | None]


def check_conditions(
    store: Store, model: str, member: str | None, workers: int | None, cluster: str | None
) -> None:
    """Judge the whole history of one member of a model, or of all, without holding the lease."""
    work = extracts(store, model, member)
    for layout, version, faults, unsaved in progress(
        fan_out(judge, work, workers=workers, cluster=cluster), model
    ):
        with store.writing():
            save_cache(store, layout, layout.members[0], version, unsaved)
            _record(store, model, layout.members[0], version, faults)


def judge(extract: Extract) -> Judged:
    """What is far from expected in one extract, and the past values that were computed on the way."""
    from forecaster.estimator import past

    member = extract.member
    try:
        with extract.opened() as memory:
            rows, unsaved = past(memory), memory.unsaved()
    except ForecasterError:  # too little history, which `model_fitness` reports
        return extract.layout, extract.version, [], None
    aligned = extract.rows["time"].searchsorted(rows["time"])
    conditions = [
        Condition(series.name, series.unit or "", extract.rows[name][aligned])
        for name, series in member.drivers.items()
    ]
    serial = int(rows["serial_step"][0])
    edges = extract.layout.grid.edges(serial, serial + len(aligned))
    faults = find_surprises(
        edges, rows["target"], rows["expected"], rows["spread"], member.unit or "", conditions[:1]
    )
    if len(member.targets) > 1:
        faults = [fault._replace(message=f"{member.name}: {fault.message}") for fault in faults]
    return extract.layout, extract.version, faults, unsaved


def _record(store: Store, model: str, member: Member, seen: int, faults: list[Fault]) -> None:
    """A sum cannot tell which part is at fault, so each part gets the finding."""
    with store.writing() as db:
        ids, revision = [one.id for one in member.targets], Revision()
        # Leave for the next validation what has changed since the extract was taken.
        until = min(changes_after(db, seen, [one.id for one in member.series]).values(), default=2**62)
        stored = by_series(standing(db, f"model = ? AND {among('series_id', ids)}", [model]), ids)
        for series_id in ids:
            settled = [one for one in stored[series_id] if one.start < until]
            revision.compare(series_id, model, settled, [one for one in faults if one.start < until])
        revision.spare_decided(db)
        if revision:
            revision.write(db, next_version(db, "validate", model))
