"""One series of one mart, and all the reading that the estimator does of it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast
from zlib import crc32

import numpy as np

from forecaster.arrays import Columns, Floats, length, stack, take
from forecaster.estimator import cache
from forecaster.estimator.cube import Cube, Side, cut, select
from forecaster.estimator.recollection import EVER, Recollection
from forecaster.marts import axes
from forecaster.storage.tables import Connection, fetch, literal
from forecaster.times import DAY

T = TypeVar("T")

# Once a block this large has been freed, glibc keeps smaller ones for reuse. Otherwise it returns every
# working array to the system, and a quarter of a forecast's time goes on mapping them again.
np.empty(30 << 20, np.uint8)


@dataclass(frozen=True)
class Prior:
    """Imagined mart rows with targets (ρ₀), which together count as `days` days of history (ν₀)."""

    rows: Columns
    days: float


@dataclass(frozen=True)
class Extent:
    """Where the known values of the target begin and end."""

    first_day: int
    last_day: int
    last_step: int


class Memory:
    """Reads through `db`, and never writes. It keeps what it learns, so drop it when the mart changes."""

    def __init__(
        self,
        db: Connection,
        mart: str,
        series: str,
        step_seconds: int,
        drivers: Sequence[str],
        prior: Prior | None = None,
        known: Recollection | None = None,
    ) -> None:
        self.db, self.mart, self.series, self.prior = db, mart, series, prior
        self.step_seconds, self.steps_per_day = step_seconds, DAY // step_seconds
        self.drivers = tuple(drivers)
        self.columns = (*axes.CALENDAR_COLUMNS, *axes.value_columns(drivers))
        self.loaded = False
        # All rows from a step up to the last of them, and the step from which the anchor needs them.
        self._held, self._held_from = (known.rows, known.first_step) if known else ({}, 0)
        self._needed_from: int | None = None
        self._past, self._fitted, self._days_read = cache.empty(), cache.empty(), range(0)
        self._unsaved: list[Columns] = []
        self._remembered: dict[str, tuple[Hashable, Any]] = {}
        if known:
            self._days_read = known.days
            self._add([cache.made_with(self._settings, known.cached)])

    def load_all(self) -> None:
        """Fetch the whole series, after which the database is no longer needed."""
        self._held, self._held_from, self.loaded = self.steps(EVER.start, EVER.stop), EVER.start, True
        self.past_values(EVER)

    def recall(self, cube: Cube, columns: Sequence[str]) -> Columns:
        """These columns of the rows in a cube, with `serial_step`, oldest first."""
        columns = list(dict.fromkeys(["serial_step", *columns]))
        if self.loaded:
            return cut(self._held, cube, columns)
        return _by_step(fetch(self.db, select(self.mart, self.series, columns, cube)))

    def steps(self, first: int, end: int, columns: Sequence[str] = ()) -> Columns:
        """The rows in [first, end), with these columns or all. Those at hand are not fetched again."""
        wanted, columns = [Side("serial_step", first, end - 1)], columns or self.columns
        if not self._reaches(first):
            return self.recall(wanted, columns)
        if not self._holds_all and (following := int(self._held["serial_step"][-1]) + 1) < end:
            newer = self.recall([Side("serial_step", following, end - 1)], self.columns)
            self._held = stack([self._held, newer])
        return cut(self._held, wanted, columns)

    def hold(self, first: int, end: int) -> Columns:
        """As `steps`, and the rows stay at hand for the next forecast."""
        rows, self._needed_from = self.steps(first, end), first
        if not self._reaches(first):
            self._held, self._held_from = rows, first
        return rows

    def recollection(self) -> Recollection | None:
        """What the next forecast would read again."""
        if self._needed_from is None or self._holds_all:
            return None
        rows = cut(self._held, [Side("serial_step", self._needed_from)], self.columns)
        cached = stack([self._past, self._fitted])
        cached["settings"] = np.full(length(cached), self._settings)
        return Recollection(rows, cached, self._needed_from, self._days_read)

    def extent(self, before: int = EVER.stop) -> Extent | None:
        """Of the steps that start before an instant; None if none of them has a target."""
        if not self._holds_all:
            (found,) = self.db.execute(
                f"""SELECT min(serial_day), max(serial_day), max(serial_step) FROM {self.mart}
                WHERE series = {literal(self.series)} AND target IS NOT NULL
                AND time < to_timestamp({int(before)})"""
            ).fetchall()
            return None if found[0] is None else Extent(*found)
        rows = self._held
        known = np.isfinite(rows["target"][: np.searchsorted(rows["time"], before)])
        if not known.any():
            return None
        first, last = known.argmax(), len(known) - 1 - known[::-1].argmax()
        return Extent(
            *map(int, (rows["serial_day"][first], rows["serial_day"][last], rows["serial_step"][last]))
        )

    def remembered(self, name: str, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, unless the last value of that name was for the same key."""
        if name not in self._remembered or self._remembered[name][0] != key:
            self._remembered[name] = key, compute()
        return cast(T, self._remembered[name][1])

    def past_values(self, days: range) -> Columns:
        """Stage 1's values for those of these days that have them already, oldest first."""
        if days and (days.start < self._days_read.start or days.stop > self._days_read.stop):
            stored = cache.read(self.db, self.mart, self.series, self._settings, days)
            self._past, self._fitted, self._days_read = cache.empty(), cache.empty(), days
            self._add([stored, *self._unsaved])
        return cut(self._past, [Side("serial_day", days.start, days.stop - 1)], list(cache.TYPES))

    def sizes(self, day: int) -> Floats | None:
        """The fitted likeness as of the end of a day whose past values were asked for, if there is one."""
        rows = take(self._fitted, self._fitted["serial_day"] == day)
        return rows["spread"][np.unique(rows["part"], return_index=True)[1]] if length(rows) else None

    def keep(self, parts: list[Columns]) -> None:
        """Add rows of the cache, for whole days."""
        self._add(parts)
        self._unsaved += parts

    def unsaved(self) -> Columns | None:
        """What was computed here and not found in the cache, for `cache.save`."""
        if not self._unsaved:
            return None
        rows = stack(self._unsaved)
        owner = {"series": np.array(self.series, object), "settings": np.array(self._settings)}
        return rows | {name: np.full(length(rows), value) for name, value in owner.items()}

    @property
    def _holds_all(self) -> bool:
        return self._held_from == EVER.start

    def _reaches(self, step: int) -> bool:
        """Whether the rows at hand hold a step, or are worth extending to it."""
        count = length(self._held)
        return self._holds_all or bool(
            count and self._held_from <= step <= self._held["serial_step"][-1] + count
        )

    def _add(self, parts: list[Columns]) -> None:
        steps = [self._past] if length(self._past) else []
        for rows in parts:
            fitted = rows["part"] > 0
            self._fitted = stack([self._fitted, take(rows, fitted.nonzero()[0])])
            steps.append(take(rows, ~fitted) if fitted.any() else rows)
        if steps:
            self._past = _by_step(stack(steps) if len(steps) > 1 else steps[0])

    @cached_property
    def _settings(self) -> int:
        """A digest of all that stage 1's values depend on, other than the mart."""
        digest = crc32(repr((cache.VERSION, self.prior and float(self.prior.days))).encode())
        for name in sorted(self.prior.rows if self.prior else ()):
            if self.prior and name in self.columns:
                digest = crc32(np.asarray(self.prior.rows[name], float).tobytes(), digest)
        return digest


def _by_step(rows: Columns) -> Columns:
    """In order, with each step once."""
    steps = rows["serial_step"]
    return rows if (steps[1:] > steps[:-1]).all() else take(rows, np.unique(steps, return_index=True)[1])
