"""The estimator's memory of one series, on the warehouse itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from forecaster import marts
from forecaster.arrays import length
from forecaster.forecasting.extracts import memory_on, prior_for, save_cache
from forecaster.forecasting.questions import default_origin, no_history
from forecaster.forecasting.shelves import Shelf
from forecaster.marts import Layout, Mart, Member, tables
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection

if TYPE_CHECKING:
    from forecaster.estimator import Memory, Recollection

# With the version that each was read at. A full shelf takes about 100 MB.
_last_read: Shelf[tuple[int, "Recollection"]] = Shelf(600_000)


@dataclass(frozen=True)
class Recalled:
    db: Connection
    mart: Mart
    member: Member
    memory: "Memory"

    @property
    def layout(self) -> Layout:
        return self.mart.layout

    @property
    def origin(self) -> int:
        """After the newest data."""
        return default_origin(self.mart, [self.member])


@contextmanager
def recall(store: Store, model: str, series: str | None = None) -> Iterator[Recalled]:
    """On a snapshot of the up-to-date mart. What the memory computed of the past is cached afterwards."""
    with marts.fresh(store, model) as (db, mart):
        layout, member = mart.layout, mart.layout.member(series)
        if not mart.steps[member.name]:
            raise no_history(layout, member)
        with resumed(store, db, mart, member) as memory:
            yield Recalled(db, mart, member, memory)
        unsaved = memory.unsaved()
    save_cache(store, layout, member, mart.version, unsaved)


def is_warm(store: Store, db: Connection, layout: Layout, member: Member) -> bool:
    """Whether stage 1's past values have been computed for this member."""
    return _last_read.has(store, _key(layout, member)) or tables.is_cached(db, layout, member.name)


@contextmanager
def resumed(store: Store, db: Connection, mart: Mart, member: Member) -> Iterator["Memory"]:
    """A memory that starts from what this process last read of the member, as far as that still holds."""
    layout, known = mart.layout, None
    version, last = _last_read.take(store, _key(layout, member)) or (0, None)
    # Another thread may have left one from after this snapshot.
    if last and mart.settled <= version <= mart.version:
        known = last.before(*mart.replaced[member.name]) if member.name in mart.replaced else last
    memory = memory_on(db, layout, member, prior_for(db, layout, member, mart.version), known)
    yield memory
    if read := memory.recollection():
        _last_read.put(store, _key(layout, member), (mart.version, read), length(read.rows))


def _key(layout: Layout, member: Member) -> tuple[str, str]:
    return layout.key, member.name
