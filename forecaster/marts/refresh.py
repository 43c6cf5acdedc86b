"""Keeping each model's mart equal to what its valid readings give, at the cost of the change alone."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import numpy as np

from forecaster.arrays import Columns, length, take
from forecaster.marts import rows, tables
from forecaster.marts.layout import Layout, Member
from forecaster.marts.registry import register
from forecaster.marts.tables import Rewrite, Span
from forecaster.storage import readings
from forecaster.storage.definitions import Definitions
from forecaster.storage.series import all_series
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection
from forecaster.storage.versions import changes_after, newest_version

# Bounds the memory of a fleet's refresh.
ROWS_PER_BATCH = 1_000_000

# The members to work on, each with the first step that may differ, or None to build it whole.
Stale = list[tuple[Member, int | None]]


@dataclass(frozen=True)
class Mart:
    """A mart that is up to date as of `version`. `steps` has the serial steps of each member's rows.

    Rows that were read at the version `settled` or later still hold, except those that this refresh
    `replaced`: by member, from a serial step and its day on.
    """

    layout: Layout
    version: int
    steps: Mapping[str, range]
    settled: int
    replaced: Mapping[str, tuple[int, int]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Survey:
    """A mart as it is stored, and the members whose rows lag behind."""

    mart: Mart
    stale: Stale


def refresh(store: Store, model: str) -> Mart:
    """Bring a model's mart up to date. Inside `store.writing()`, it stays so until that block ends."""
    definitions = store.definitions
    with store.writing() as db:
        return _caught_up(db, definitions, _survey(db, definitions, model))


@contextmanager
def fresh(store: Store, model: str) -> Iterator[tuple[Connection, Mart]]:
    """A snapshot in which a model's mart is up to date. It waits for writers only if it has to refresh."""
    definitions = store.definitions
    with store.watching() as overtaken, ExitStack() as snapshot:
        db = snapshot.enter_context(store.reading())
        survey = _survey(db, definitions, model)
        mart = survey.mart
        if survey.stale:
            snapshot.close()
            with store.without_other_writers():
                with store.writing() as db:
                    survey = _survey(db, definitions, model) if overtaken() else survey
                    mart = _caught_up(db, definitions, survey)
                db = snapshot.enter_context(store.reading())
        yield db, mart


def _survey(db: Connection, definitions: Definitions, model: str) -> _Survey:
    layout = Layout.resolve(definitions, definitions.model(model), all_series(db))
    spans, version = tables.spans(db, layout), newest_version(db)
    settled = max((span.version for span in spans.values()), default=version + 1)
    mart = Mart(layout, version, {name: span.steps for name, span in spans.items()}, settled)
    return _Survey(mart, _stale(db, layout, spans, version))


def _caught_up(db: Connection, definitions: Definitions, survey: _Survey) -> Mart:
    layout, version, steps = survey.mart.layout, survey.mart.version, dict(survey.mart.steps)
    if not steps:
        register(db, definitions)
        tables.create(db, layout)
        version = newest_version(db)
    replaced: dict[str, tuple[int, int]] = {}
    for batch in _batches(layout, survey.stale):
        rewrites = _rewrites(db, layout, batch, steps)
        tables.write(db, layout, rewrites, version)
        steps |= {rewrite.member.name: rewrite.steps for rewrite in rewrites}
        replaced |= {one.member.name: one.first_replaced for one in rewrites if one.first_replaced}
    return Mart(layout, version, steps, survey.mart.settled, replaced)


def _stale(db: Connection, layout: Layout, spans: Mapping[str, Span], version: int) -> Stale:
    ids = {one.id for member in layout.members for one in member.series}
    seen = min((span.version for span in spans.values()), default=version)
    changed = changes_after(db, seen, ids) if seen < version else {}
    stale: Stale = []
    for member in layout.members:
        span = spans.get(member.name)
        if span is None or span.kinds != tables.kinds_of(member):
            stale.append((member, None))
            continue
        if (instant := rows.earliest_change(member, changed)) is not None:
            # At least the last row, so that the readings fetched show where the mart ends.
            first = min(layout.grid.step_at(instant), span.steps.stop - 1)
            stale.append((member, first if span.steps and first > span.steps.start else None))
    return stale


def _batches(layout: Layout, stale: Stale) -> Iterator[Stale]:
    """Members whose changes start at about the same time, since a batch fetches from its earliest."""
    batch: Stale = []
    widest = 0
    for member, first in sorted(stale, key=lambda one: -np.inf if one[1] is None else one[1]):
        target = member.targets[0]
        start = (target.start or 0) if first is None else first * layout.grid.seconds
        size = ((target.end or 0) - start) // max(min(layout.grid.seconds, target.longest), 1)
        if batch and (max(widest, size) * (len(batch) + 1) > ROWS_PER_BATCH):
            yield batch
            batch, widest = [], 0
        batch.append((member, first))
        widest = max(widest, size)
    if batch:
        yield batch


def _rewrites(db: Connection, layout: Layout, batch: Stale, steps: Mapping[str, range]) -> list[Rewrite]:
    whole = [member for member, first in batch if first is None]
    partial = [(member, first) for member, first in batch if first is not None]
    rewrites = []
    if partial:
        earliest = min(first for _, first in partial)
        series = {one.id: one for member, _ in partial for one in member.series}
        recent = readings.valid(
            db, series, layout.grid.start(earliest) - max(map(rows.reach, series.values()))
        )
        stored = tables.read(db, layout, [member.name for member, _ in partial], earliest - 1)
        for member, first in partial:
            end = rows.history_steps(layout, member, recent).stop
            if end <= first:  # the newest readings were withheld, and the mart now ends somewhere earlier
                whole.append(member)
                continue
            old = take(stored[member.name], stored[member.name]["serial_step"] >= first - 1)
            new = rows.build_rows(layout, member, recent, first, end, take(old, slice(1)))
            same = _rows_unchanged(take(old, slice(1, None)), new)
            span = range(steps[member.name].start, end)
            outdated = take(old, slice(1 + same, 2 + same))
            rewrites.append(Rewrite(member, span, take(new, slice(same, None)), outdated))
    if whole:
        everything = readings.valid(db, {one.id for member in whole for one in member.series})
        for member in whole:
            new = rows.history_rows(layout, member, everything)
            had = steps.get(member.name)
            outdated = rows.condition_rows(layout, had.start, had.start + 1, {}) if had else {}
            rewrites.append(Rewrite(member, rows.steps_of(new), new, outdated))
    return rewrites


def _rows_unchanged(old: Columns, new: Columns) -> int:
    """How many leading rows are the same, and so keep their place and their cached values."""
    count = min(length(old), length(new))
    before, after = (np.array([table[name][:count] for name in new], float) for table in (old, new))
    differs = ((before != after) & ~(np.isnan(before) & np.isnan(after))).any(axis=0)
    return int(differs.argmax()) if differs.any() else count
