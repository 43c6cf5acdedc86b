"""Memories kept between questions, so that a what-if costs only its own arithmetic."""

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from forecaster.arrays import Columns, Ints
from forecaster.forecasting.extracts import save_cache
from forecaster.forecasting.memories import recall
from forecaster.forecasting.shelves import Shelf
from forecaster.marts import Layout, Member, axes
from forecaster.storage.definitions import Definitions
from forecaster.storage.store import Store
from forecaster.storage.versions import newest_version
from forecaster.times import When, to_instant

if TYPE_CHECKING:
    from forecaster.estimator import Memory

# A memory is not for two threads at once. Taking turns also leaves a core to scheduled runs.
one_at_a_time = threading.RLock()


@dataclass
class Kept:
    """`memory` holds all of its rows, so it needs neither the database nor the lease."""

    definitions: Definitions
    version: int
    layout: Layout
    member: Member
    memory: "Memory"
    newest: int
    size: int
    saved: bool = False

    def origin(self, origin: When | None) -> int:
        if origin is None:
            return self.newest
        grid = self.layout.grid
        return grid.start(grid.step_at(to_instant(origin, grid.zone, "origin")))

    def drivers_at(self, steps: Ints) -> Columns:
        """The mart's drivers and their averages; NaN outside it."""
        names = [name for driver in self.member.drivers for name in axes.driver_columns(driver)]
        rows = self.memory.recall([], names)
        places = (steps - rows["serial_step"][0]).clip(0, self.size - 1)
        inside = rows["serial_step"][places] == steps
        return {name: np.where(inside, rows[name][places], np.nan) for name in names}

    def save_past(self, store: Store) -> None:
        """Spare the next process what this memory had to compute for its first answer."""
        with one_at_a_time:
            unsaved, self.saved = None if self.saved else self.memory.unsaved(), True
        save_cache(store, self.layout, self.member, self.version, unsaved)


_kept: Shelf[Kept] = Shelf(1_000_000)


def kept_memory(store: Store, model: str, series: str | None) -> Kept:
    """Read again only if the warehouse or its definitions have changed."""
    with one_at_a_time:
        definitions = store.definitions
        with store.reading() as db:
            version = newest_version(db)
        kept = _kept.take(store, (model, series))
        if kept is None or kept.version != version or kept.definitions is not definitions:
            kept = _read(store, definitions, model, series)
        _kept.put(store, (model, series), kept, kept.size)
        return kept


def _read(store: Store, definitions: Definitions, model: str, series: str | None) -> Kept:
    with recall(store, model, series) as found:
        found.memory.load_all()
        size = len(found.mart.steps[found.member.name])
        return Kept(
            definitions, found.mart.version, found.layout, found.member, found.memory, found.origin, size
        )
