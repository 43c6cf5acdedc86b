"""The estimator's memory of one series, for a caller who asks it a few things."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from forecaster import marts
from forecaster.forecasting.extracts import memory_on, prior_for, save_cache
from forecaster.forecasting.questions import default_origin, no_history
from forecaster.marts import Layout, Mart, Member
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection

if TYPE_CHECKING:
    from forecaster.estimator import Memory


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
        memory = memory_on(db, layout, member, prior_for(db, layout, member, mart.version))
        yield Recalled(db, mart, member, memory)
        unsaved = memory.unsaved()
    save_cache(store, layout, member, mart.version, unsaved)
