"""How other processes know that a scheduler is at work, and is neither dead nor suspended."""

import os
import time
from contextlib import suppress
from pathlib import Path

from forecaster.storage.store import LEASE_FOLDER, Store

SILENCE = 15.0


def beat(store: Store, first: bool = False) -> None:
    with suppress(OSError):  # on a full disk, rounds report the trouble
        if first:
            _file(store).write_text(f"process {os.getpid()}", encoding="utf-8")
        _file(store).touch()


def stop(store: Store) -> None:
    _file(store).unlink(missing_ok=True)


def running_scheduler(store: Store) -> str | None:
    with suppress(OSError):
        if time.time() - _file(store).stat().st_mtime < SILENCE:
            return _file(store).read_text(encoding="utf-8") or "another process"
    return None


def _file(store: Store) -> Path:
    return store.folder / LEASE_FOLDER / "scheduler.txt"
