"""The lease by which processes share one DuckDB file.

The holder keeps the file open until a ticket appears in the queue, then closes it between
transactions. Waiters go in the order of their tickets, and keep them fresh, so that a dead or
suspended waiter drops out of the queue. The operating system frees a dead holder's lock.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from forecaster.errors import BusyError, ForecasterError
from forecaster.storage.tables import Connection

POLL = 0.01
TICKET_LIFE = 2.0
# Reopening costs tens of milliseconds, so a holder may finish a burst of transactions first.
BURST_PAUSE, LONGEST_BURST = 0.02, 0.25


class Lease:
    """`connect` opens the file; `patience` is how many seconds to wait for a turn."""

    def __init__(self, folder: Path, connect: Callable[[], Connection], patience: float) -> None:
        self._queue, self._holder = folder / "queue", folder / "holder.txt"
        self._queue.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(folder / "lock", thread_local=False, preserve_lock_file=True)
        self._connect, self._patience = connect, patience
        self._changed = threading.Condition()
        self._database: Connection | None = None
        self._users: list[int] = []
        self._last_used = 0.0
        self._draining = self._keeping = self._closed = self._watching = False

    @contextmanager
    def held(self) -> Iterator[Connection]:
        """The open database. Threads share it, and a thread may enter again."""
        thread = threading.get_ident()
        with self._changed:
            nested = thread in self._users
            database = self._database if nested and self._database else self._wait_for_database()
            self._users.append(thread)
        try:
            yield database
        finally:
            with self._changed:
                self._users.remove(thread)
                self._last_used = time.monotonic()
                if self._draining and not self._users:
                    self._release()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Hold the lease with the file closed, so that the caller can copy it."""
        with self._changed:
            self.reopen()
            self._wait_for_database().close()
            try:
                yield
            finally:
                self._release()

    def keep(self) -> None:
        """Take the lease back whenever it is free, so that no outside client can take the file."""
        self._keeping = True
        with self.held():
            pass

    def reopen(self) -> None:
        """Close the file as soon as no thread uses it; the next user opens it afresh."""
        with self._changed:
            if self._users:
                self._draining = True
            else:
                self._release()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self.reopen()

    def _wait_for_database(self) -> Connection:
        if not self._changed.wait_for(lambda: not self._draining, self._patience):
            raise self._busy("another thread of this process")
        if self._closed:
            raise ForecasterError("This warehouse has been closed. Open it again with forecaster.open().")
        return self._database or self._acquire(self._patience)

    def _acquire(self, patience: float) -> Connection:
        ticket = self._queue / f"{time.time_ns():020}-{os.getpid()}"
        deadline = time.monotonic() + patience
        try:
            while True:
                ticket.touch()
                outcome = self._try_to_open() if min(self._tickets(), default="") == ticket.name else ""
                if not isinstance(outcome, str):
                    break
                if time.monotonic() >= deadline:
                    raise self._busy(outcome or self._holder_name())
                time.sleep(POLL)
        finally:
            ticket.unlink(missing_ok=True)
        self._database, self._last_used = outcome, time.monotonic()
        if not self._watching:
            self._watching = True
            threading.Thread(target=self._watch, name="forecaster-lease", daemon=True).start()
        return outcome

    def _try_to_open(self) -> Connection | str:
        """The database, or else who has it."""
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return self._holder_name()
        try:
            # The program's name and verb only: its other arguments may hold a secret.
            verb = [word for word in sys.argv[1:2] if word.isalpha()]
            program = " ".join([Path(sys.argv[0]).name or "python", *verb])
            with suppress(OSError):  # a full disk must not keep readers out
                self._holder.write_text(f"process {os.getpid()} ({program})", encoding="utf-8")
            return self._connect()
        except BaseException as error:
            self._lock.release()
            if isinstance(error, duckdb.IOException) and "lock" in str(error).partition('"')[0]:
                return f"a DuckDB client that does not use the lease ({error})"
            raise

    def _release(self) -> None:
        database, self._database, self._draining = self._database, None, False
        try:
            if database:
                database.close()
        finally:
            self._lock.release()
            self._changed.notify_all()

    def _watch(self) -> None:
        asked_since = None
        while True:
            time.sleep(POLL)
            asked, now = bool(self._tickets()), time.monotonic()
            with self._changed:
                if self._closed or not (self._database or self._keeping):
                    self._watching = False
                    return
                asked_since = (asked_since or now) if asked and self._database else None
                if asked_since:
                    idle = not self._users and now - self._last_used > BURST_PAUSE
                    if idle or now - asked_since > LONGEST_BURST:
                        asked_since = None
                        self.reopen()
                elif not (asked or self._database):
                    with suppress(ForecasterError, OSError, duckdb.Error):  # the next real user is told
                        self._acquire(patience=0)

    def _tickets(self) -> list[str]:
        live = []
        with suppress(FileNotFoundError):
            for ticket in self._queue.iterdir():
                with suppress(FileNotFoundError):
                    if abs(time.time() - ticket.stat().st_mtime) < TICKET_LIFE:
                        live.append(ticket.name)
                    else:
                        ticket.unlink()
        return live

    def _holder_name(self) -> str:
        with suppress(OSError):
            return self._holder.read_text(encoding="utf-8") or "another process"
        return "another process"

    def _busy(self, who: str) -> BusyError:
        return BusyError(
            f"Waited {self._patience:g} s for the warehouse, which is held by {who}. "
            "If that is suspended or stuck, resume or end it, and try again."
        )
