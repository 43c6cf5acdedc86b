"""An open warehouse folder: its definitions, and transactions on its database."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from forecaster.errors import StorageError
from forecaster.storage.definitions import Definitions, DefinitionsFile
from forecaster.storage.lease import Lease
from forecaster.storage.migrations import migrate
from forecaster.storage.tables import Connection

DATABASE_FILE = "forecaster.duckdb"
LEASE_FOLDER = ".lease"
PATIENCE = 60.0

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "immediate_transaction_mode": True,  # a snapshot is taken at BEGIN, not at its first query
    "memory_limit": "1GB",
    "max_temp_directory_size": "8GB",
}


def connect(zone: str, file: Path | str = ":memory:") -> Connection:
    """A DuckDB instance that downloads nothing and keeps local time."""
    database = duckdb.connect(file, config=_SETTINGS)
    database.execute("SET GLOBAL TimeZone = ?", [zone])
    return database


class Store:
    def __init__(self, folder: Path, patience: float = PATIENCE) -> None:
        self.folder = folder.resolve()
        self.file = self.folder / DATABASE_FILE
        self.definitions_file = DefinitionsFile(self.folder)
        self.definitions_file.read()
        with self._clear_errors():
            self.lease = Lease(self.folder / LEASE_FOLDER, self._open_locked, patience)
        self._writer = threading.RLock()
        self._thread = threading.local()
        self._writes = 0

    @property
    def definitions(self) -> Definitions:
        """What `forecaster.toml` says now."""
        return self.definitions_file.read()

    @property
    def zone(self) -> str:
        return self.definitions.timezone

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A read-only snapshot; inside `writing`, that transaction."""
        if open_write := getattr(self._thread, "write", None):
            yield open_write
            return
        with self._clear_errors(), self.lease.held() as database, database.cursor() as db:
            db.execute("BEGIN TRANSACTION READ ONLY")
            yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction, which lands whole or not at all. Entering again joins it."""
        if open_write := getattr(self._thread, "write", None):
            yield open_write
            return
        with self.without_other_writers() as database, database.cursor() as db:
            db.begin()
            self._thread.write = db
            try:
                yield db
                db.commit()
            except BaseException:
                with suppress(duckdb.Error):
                    db.rollback()
                raise
            finally:
                self._thread.write = None
                self._writes += 1

    @contextmanager
    def watching(self) -> Iterator[Callable[[], bool]]:
        """Keeps other processes out, and tells whether this one has finished a write since entering."""
        with self._clear_errors(), self.lease.held():
            writes = self._writes
            yield lambda: self._writes != writes

    @contextmanager
    def without_other_writers(self) -> Iterator[Connection]:
        """No other thread or process writes meanwhile, however many transactions this one makes."""
        with self._clear_errors(), self.lease.held() as database, self._writer:
            yield database

    def close(self) -> None:
        self.lease.close()

    def _open_locked(self) -> Connection:
        try:
            database = connect(self.zone, self.file)
        except duckdb.IOException:
            raise  # the lease waits for an outside client's lock
        except duckdb.Error as error:
            raise StorageError(f"Could not open {self.file}: {error}. Restore it from a backup.") from error
        try:
            migrate(database)
            database.execute("SET GLOBAL enable_external_access = false; SET lock_configuration = true")
        except BaseException:
            database.close()
            raise
        return database

    @contextmanager
    def _clear_errors(self) -> Iterator[None]:
        try:
            yield
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException, OSError) as error:
            if isinstance(error, duckdb.Error):
                self.lease.reopen()  # a failed write leaves the instance unusable
            raise StorageError(f"Could not use the warehouse in {self.folder}: {error}") from error
