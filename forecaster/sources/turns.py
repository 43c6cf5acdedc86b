"""Locks on named pieces of work, across threads and processes. A dead holder's lock frees itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256

from filelock import FileLock, Timeout

from forecaster.errors import BusyError
from forecaster.storage.store import LEASE_FOLDER, Store

# Long enough for a fleet's round.
PATIENCE = 900.0


def lock_on(store: Store, work: str) -> FileLock:
    path = store.folder / LEASE_FOLDER / f"{sha256(work.encode()).hexdigest()[:16]}.lock"
    return FileLock(path, thread_local=False, preserve_lock_file=True)


@contextmanager
def turn(store: Store, work: str, patience: float = PATIENCE) -> Iterator[bool]:
    """Wait until no one else does this work, and say whether someone did."""
    lock, waited = lock_on(store, work), False
    try:
        lock.acquire(blocking=False)
    except Timeout:
        waited = True
        try:
            lock.acquire(timeout=patience, poll_interval=0.02)
        except Timeout:
            raise BusyError(
                f"Waited {patience:g} s for another process to finish with the {work}. "
                "If it is suspended or stuck, resume or end it, and try again."
            ) from None
    try:
        yield waited
    finally:
        lock.release()
