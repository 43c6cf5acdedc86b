"""Backups. Each is a warehouse folder of its own, so it can be opened as well as restored."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import duckdb

from forecaster.errors import ForecasterError, StorageError
from forecaster.storage.definitions import DEFINITIONS_FILE
from forecaster.storage.store import DATABASE_FILE, LEASE_FOLDER, Store

_NEEDED = (DEFINITIONS_FILE, DATABASE_FILE)
_COPIED = (*_NEEDED, f"{DATABASE_FILE}.wal", ".gitignore")


def backup(store: Store, destination: str | Path) -> Path:
    """Copy the warehouse, as of one moment, into a new folder named for that moment inside `destination`.

    Other users, a scheduler too, wait only while the file is copied.
    """
    target = Path(destination).resolve() / f"{store.folder.name}-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}"
    # With the file closed: opening it a second time would silently drop DuckDB's lock on it.
    with _drafting(target) as draft, store.lease.alone():
        _copy(store.folder, draft)
    return target


def restore(backup: str | Path, folder: str | Path) -> Path:
    """Make a warehouse from a backup, in a folder that is new or empty. The backup is left as it is."""
    source, target = Path(backup), Path(folder).resolve()
    for name in _NEEDED:
        if not (source / name).is_file():
            raise ForecasterError(
                f"{source} is not a backup: it has no {name}. Name a folder that `backup` made."
            )
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise ForecasterError(
            f"{target} is not empty, and nothing is overwritten. Move it aside, or name another."
        )
    with _drafting(target) as draft:
        _copy(source, draft)
    return target


@contextmanager
def _drafting(target: Path) -> Iterator[Path]:
    """A hidden folder, which becomes `target` only once it is whole and has been read back."""
    draft = target.with_name(f".{uuid4().hex}.draft")
    try:
        draft.mkdir(parents=True)
        yield draft
        _read_back(draft)
        draft.replace(target)
    except OSError as error:
        raise StorageError(f"Could not write {target}: {error.strerror or error}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _copy(source: Path, target: Path) -> None:
    for name in _COPIED:
        if (source / name).exists():
            shutil.copyfile(source / name, target / name)
            # No more readable than the original, and writable even if that was not.
            (target / name).chmod((source / name).stat().st_mode | 0o600)


def _read_back(folder: Path) -> None:
    """Reading every stored value makes DuckDB verify the checksum of its block."""
    store = Store(folder)
    try:
        with store.reading() as db:
            tables = db.execute(
                "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'store'"
            ).fetchall()
            for (table,) in tables:
                db.execute(f"SELECT bit_xor(hash(COLUMNS(*))) FROM store.{table}").fetchall()
    except (StorageError, duckdb.Error) as error:
        raise StorageError(f"The copy is damaged, and was not kept. {error.__cause__ or error}") from error
    finally:
        store.close()
    shutil.rmtree(folder / LEASE_FOLDER)
    for file in folder.iterdir():
        with file.open("rb+") as written:
            os.fsync(written.fileno())
