"""The time, memory and rows that one statement may take."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import TypeVar

from forecaster.errors import ForecasterError
from forecaster.storage.tables import Connection

Result = TypeVar("Result")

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

    def run(self, db: Connection, query: Callable[[], Result]) -> Result:
        """`query` uses `db` in another thread, so that this one can stop it at a limit or on Ctrl-C."""
        self.check_time()
        with ThreadPoolExecutor(1) as worker:
            running = worker.submit(query)
            try:
                self._watch(running)
            finally:
                while not running.done():  # an interrupt that falls between two fetches is lost
                    db.interrupt()
                    wait([running], WATCH_EVERY)
            return running.result()

    def _watch(self, running: "Future[Result]") -> None:
        least = float("inf")
        while not wait([running], WATCH_EVERY).done:
            self.check_time()
            used = _megabytes_used()
            least = min(least, used)
            if used - least > self._limits.megabytes:
                raise out_of_memory()


def out_of_memory() -> ForecasterError:
    return ForecasterError("The query was stopped at its memory limit. Select fewer rows or columns.")


def _megabytes_used() -> float:
    import psutil

    return psutil.Process().memory_info().rss / 1e6
