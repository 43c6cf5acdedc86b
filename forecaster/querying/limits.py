"""The time, memory and rows that one statement may take."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from forecaster.errors import ForecasterError
from forecaster.storage.tables import Connection

WATCH_EVERY = 0.02


@dataclass(frozen=True)
class Limits:
    """`rows` bounds the result and each table of points; `megabytes`, how much the process may grow.

    A query holds the lease, so `seconds` should stay below the time that other processes wait for it.
    """

    seconds: float = 30
    rows: int = 20_000_000
    megabytes: float = 2000


class Budget:
    """What is left of the limits while a statement runs."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._deadline = time.monotonic() + limits.seconds

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise ForecasterError(
                f"The query was stopped at its time limit of {self._limits.seconds:g} s. "
                "Narrow it with a WHERE, or split it."
            )

    def check_rows(self, count: int) -> None:
        if count > self._limits.rows:
            raise ForecasterError(
                f"The query gives more than the limit of {self._limits.rows:,} rows. "
                "Add a WHERE or a LIMIT, or aggregate."
            )

    @contextmanager
    def watching(self, db: Connection) -> Iterator[None]:
        """Interrupt whatever runs on `db` once time or memory is used up."""
        self.check_time()
        finished = threading.Event()
        objections: list[ForecasterError] = []
        watcher = threading.Thread(target=self._watch, args=(db, finished, objections), daemon=True)
        watcher.start()
        try:
            yield
        except Exception:
            if objections:
                raise objections[0] from None
            raise
        finally:
            finished.set()
            watcher.join()

    def _watch(self, db: Connection, finished: threading.Event, objections: list[ForecasterError]) -> None:
        least = float("inf")
        while not finished.wait(WATCH_EVERY):
            used = _megabytes_used()
            least = min(least, used)
            try:
                self.check_time()
                if used - least > self._limits.megabytes:
                    raise out_of_memory()
            except ForecasterError as objection:
                objections.append(objection)
                db.interrupt()  # on every round, since one that falls between two fetches is lost


def out_of_memory() -> ForecasterError:
    return ForecasterError("The query was stopped at its memory limit. Select fewer rows or columns.")


def _megabytes_used() -> float:
    import psutil

    return psutil.Process().memory_info().rss / 1e6
