"""Extracts: one series' rows of a mart, to work on without the lease, here or in another process."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, TypeVar
from uuid import uuid4

from forecaster import marts
from forecaster.arrays import Columns, length, take
from forecaster.errors import ForecasterError
from forecaster.forecasting.assumptions import Known
from forecaster.forecasting.questions import Request, gather, no_history
from forecaster.forecasting.verdicts import Spans, called_real
from forecaster.marts import Layout, Mart, Member, tables
from forecaster.marts.rows import condition_rows, earliest_change, steps_of
from forecaster.storage.store import Store, connect
from forecaster.storage.tables import Connection, literal, registered
from forecaster.storage.versions import changes_after, newest_version
from forecaster.times import DAY

if TYPE_CHECKING:
    from forecaster.estimator import Memory, Prior, Recollection

Batch = TypeVar("Batch")

ROWS_PER_BATCH = 600_000


@dataclass(frozen=True)
class Extract:
    """`layout` has this member alone. `cached` is the part of stage 1's cache that belongs to it.

    `values` may lack the calendar's columns, which are quicker to work out than to read and send.
    """

    layout: Layout
    version: int
    values: Columns
    cached: Columns
    prior: "Prior | None"
    real: Spans = ()

    @property
    def member(self) -> Member:
        return self.layout.members[0]

    @property
    def steps(self) -> range:
        return steps_of(self.values)

    @cached_property
    def rows(self) -> Columns:
        steps = self.steps
        return condition_rows(self.layout, steps.start, steps.stop, {}) | self.values if steps else {}

    @contextmanager
    def opened(self) -> Iterator["Memory"]:
        """The estimator's memory, on an in-memory database where the cube SQL runs unchanged."""
        from forecaster.estimator import Recollection

        if not self.rows:
            raise no_history(self.layout, self.member)
        name, known = f"extract_{uuid4().hex}", Recollection(self.rows, self.cached)
        with _scratch(self.layout.zone).cursor() as db, registered(db, self.rows) as arrays:
            db.execute(f"ATTACH ':memory:' AS {name}; USE {name}; CREATE SCHEMA marts")
            try:
                db.execute(
                    f"""CREATE VIEW {self.layout.table} AS SELECT {literal(self.member.name)} AS series,
                    * REPLACE (to_timestamp(time) AS time) FROM {arrays}"""
                )
                yield memory_on(db, self.layout, self.member, self.prior, known)
            finally:
                db.execute(f"USE memory; DETACH {name}")


def memory_on(
    db: Connection, layout: Layout, member: Member, prior: "Prior | None", known: "Recollection | None" = None
) -> "Memory":
    from forecaster.estimator import Memory

    return Memory(db, layout.table, member.name, layout.grid.seconds, layout.model.drivers, prior, known)


def prior_for(db: Connection, layout: Layout, member: Member, version: int) -> "Prior | None":
    if not layout.model.prior:
        return None
    from forecaster.priors import prior_of

    return prior_of(db, layout, member, version)


def chosen(layout: Layout, series: str | None) -> Sequence[Member]:
    return layout.members if series is None else [layout.member(series)]


def read_extracts(db: Connection, mart: Mart, members: Sequence[Member]) -> list[Extract]:
    names, layout = [member.name for member in members], mart.layout
    rows, cached = tables.read_values(db, layout, members, mart.steps), tables.read_cache(db, layout, names)
    real = called_real(db, members)
    return [
        Extract(
            replace(layout, members=(member,)),
            mart.version,
            rows.get(member.name, {}),
            cached.get(member.name, {}),
            prior_for(db, layout, member, mart.version),
            real[member.name],
        )
        for member in members
    ]


def extracts(store: Store, model: str, series: str | None = None) -> Iterator[Extract]:
    """One per member. The lease is held only while a batch is read."""
    mart = marts.refresh(store, model)
    for batch in _batches(store, mart, chosen(mart.layout, series), read_extracts):
        yield from batch


def with_drivers(
    store: Store, mart: Mart, members: Sequence[Member], request: Request, origins: Sequence[int]
) -> Iterator[tuple[Extract, Mapping[str, Known]]]:
    """Each member's extract, with what there is to go on for its drivers after these origins."""

    def read(
        db: Connection, mart: Mart, members: Sequence[Member]
    ) -> list[tuple[Extract, Mapping[str, Known]]]:
        known = gather(db, mart, members, request, origins)
        return [(extract, known[extract.member.name]) for extract in read_extracts(db, mart, members)]

    for batch in _batches(store, mart, members, read):
        yield from batch


def _batches(
    store: Store,
    mart: Mart,
    members: Sequence[Member],
    read: Callable[[Connection, Mart, Sequence[Member]], Batch],
) -> Iterator[Batch]:
    size = max(ROWS_PER_BATCH // max(*map(len, mart.steps.values()), 1), 1)
    for first in range(0, len(members), size):
        with ExitStack() as lease:
            db = lease.enter_context(store.reading())
            if newest_version(db) != mart.version or not tables.is_built(db, mart.layout, members[first]):
                db, newer = lease.enter_context(marts.fresh(store, mart.layout.model.name))
                if newer.layout.key != mart.layout.key:
                    raise ForecasterError(
                        f"The model {mart.layout.model.name!r} was redefined meanwhile. Try again."
                    )
                mart = newer
            batch = read(
                db, mart, [mart.layout.member(member.name) for member in members[first : first + size]]
            )
        yield batch


def save_cache(store: Store, layout: Layout, member: Member, version: int, rows: Columns | None) -> None:
    """Keep stage 1's past values that were computed at `version`, as far as they still hold."""
    if rows is None:
        return
    from forecaster.estimator import cache as past_values

    with store.writing() as db:
        if rows := unchanged_since(db, layout, member, version, rows):
            past_values.save(db, layout.table, rows)


def unchanged_since(db: Connection, layout: Layout, member: Member, version: int, cached: Columns) -> Columns:
    """Of some cached rows, the days that are the same at `version` and now."""
    if not cached or not tables.is_built(db, layout, member):
        return {}
    changed = earliest_change(member, changes_after(db, version, [one.id for one in member.series]))
    if changed is not None:
        cached = take(cached, cached["serial_day"] < replace(layout.grid, seconds=DAY).step_at(changed))
    return cached if length(cached) else {}


@cache
def _scratch(zone: str) -> Connection:
    database = connect(zone)
    database.execute("SET threads = 1")  # extracts are small, and each core has its own worker
    return database
