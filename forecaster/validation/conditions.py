"""The conditions check: a model's targets against what stage 1 expected from earlier days. It only flags."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from forecaster import marts
from forecaster.arrays import Columns, length
from forecaster.fleet import fan_out
from forecaster.marts import Layout, tables
from forecaster.maths.faults import Fault
from forecaster.maths.faults.residuals import FEWEST_DAYS, Condition, find_surprises
from forecaster.progress import progress
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection, among, literal
from forecaster.storage.versions import changes_after, next_version
from forecaster.times import DAY
from forecaster.validation.ledger import Revision, by_series, reopen, standing

# Forecasting imports loading, which imports this package, so it is imported only where it is used.
if TYPE_CHECKING:
    from forecaster.estimator import Memory
    from forecaster.forecasting.extracts import Extract

# How far back a scheduled check looks, and the days before that which it needs, with some to spare for gaps.
RECENT, RUN_UP = 7 * DAY, (FEWEST_DAYS + 7) * DAY
ALWAYS = -(2**40)
MEMBERS_PER_COMMIT = 32


@dataclass(frozen=True)
class Judged:
    """A member's faults from `since` on, as of a version, and stage 1's values that are not cached yet."""

    layout: Layout
    version: int
    since: int
    faults: list[Fault]
    unsaved: Columns | None


def check_conditions(
    store: Store, model: str, member: str | None, workers: int | None, cluster: str | None
) -> None:
    """Judge the whole history of one member of a model, or of all, without holding the lease."""
    from forecaster.forecasting.extracts import extracts

    work = ((extract, ALWAYS) for extract in extracts(store, model, member))
    _record(store, progress(fan_out(_on_extract, work, workers=workers, cluster=cluster), model))


def check_recent(store: Store, model: str, *, workers: int | None = None, cluster: str | None = None) -> None:
    """Run a model's conditions check on its last week, and leave older findings as they are."""
    from forecaster.forecasting.extracts import extracts, memory_on, prior_for

    with marts.fresh(store, model) as (db, mart):
        layout = mart.layout
        since = {one.id: (one.end or 0) - RECENT for member in layout.members for one in member.targets}
        reopen(db, since, f"model = {literal(model)}")
        starts = {one.name: min(since[part.id] for part in one.targets) for one in layout.members}
        judged: Iterable[Judged] = []
        if not layout.model.is_fleet and mart.steps[(member := layout.members[0]).name]:
            first = layout.grid.step_at(starts[member.name] - RUN_UP)
            rows = tables.read(db, layout, [member.name], first).get(member.name, {})
            memory = memory_on(db, layout, member, prior_for(db, layout, member, mart.version))
            judged = [_judge(memory, layout, mart.version, rows, starts[member.name])]
    if layout.model.is_fleet:
        work = ((one, starts.get(one.member.name, ALWAYS)) for one in extracts(store, model))
        judged = fan_out(_on_extract, work, workers=workers, cluster=cluster)
    _record(store, judged)


def _on_extract(work: tuple["Extract", int]) -> Judged:
    extract, since = work
    if not extract.rows:
        return Judged(extract.layout, extract.version, since, [], None)
    with extract.opened() as memory:
        return _judge(memory, extract.layout, extract.version, extract.rows, since)


def _judge(memory: "Memory", layout: Layout, version: int, rows: Columns, since: int) -> Judged:
    """`layout` has one member, and `rows` are its mart's, from `RUN_UP` before `since` or earlier."""
    from forecaster.estimator import past

    member, faults = layout.members[0], []
    if length(rows) and length(values := past(memory, max(since - RUN_UP, int(rows["time"][0])))):
        steps = values["serial_step"]
        edges = layout.grid.edges(int(steps[0]), int(steps[-1]) + 1)
        conditions = [
            Condition(series.name, series.unit or "", rows[name][steps - rows["serial_step"][0]])
            for name, series in member.drivers.items()
        ]
        compared = values["target"], values["expected"], values["spread"]
        faults = find_surprises(edges, *compared, member.unit or "", conditions[:1])
    if len(member.targets) > 1:
        faults = [one._replace(message=f"{member.name}: {one.message}") for one in faults]
    return Judged(layout, version, since, [one for one in faults if one.start >= since], memory.unsaved())


def _record(store: Store, outcomes: Iterable[Judged]) -> None:
    """In batches, so that a fleet needs few commits, and no transaction is open while workers compute."""
    from forecaster.forecasting.extracts import save_cache

    outcomes = iter(outcomes)
    while batch := list(islice(outcomes, MEMBERS_PER_COMMIT)):
        with store.writing() as db:
            revision = Revision()
            for judged in batch:
                save_cache(store, judged.layout, judged.layout.members[0], judged.version, judged.unsaved)
                _compare(db, judged, revision)
            revision.spare_decided(db)
            if revision:
                revision.write(db, next_version(db, "validate", batch[0].layout.model.name))


def _compare(db: Connection, judged: Judged, revision: Revision) -> None:
    """A sum cannot tell which part is at fault, so each part gets the finding."""
    member, model = judged.layout.members[0], judged.layout.model.name
    ids = [one.id for one in member.targets]
    stored = by_series(standing(db, f"model = ? AND {among('series_id', ids)}", [model]), ids)
    if not judged.faults and not any(stored.values()):
        return
    # What has changed since the extract was taken is left for the next check.
    until = min(
        changes_after(db, judged.version, [one.id for one in member.series]).values(), default=-ALWAYS
    )
    for series_id in ids:
        settled = [one for one in stored[series_id] if judged.since <= one.start < until]
        revision.compare(series_id, model, settled, [one for one in judged.faults if one.start < until])
