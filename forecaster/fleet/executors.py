"""An extract goes in and a result comes out, wherever the work is done."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from itertools import chain, islice
from typing import TypeVar

from forecaster.errors import ForecasterError

Extract = TypeVar("Extract")
Result = TypeVar("Result")

# Enough to keep a worker busy while the next batch is read, and few enough to bound memory.
QUEUED_PER_WORKER = 24
# Longer than the gap between 15-minute rounds, which then find their workers warm.
IDLE_SECONDS = 1200
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def fan_out(
    function: Callable[[Extract], Result],
    extracts: Iterable[Extract],
    *,
    workers: int | None = None,
    cluster: str | None = None,
    together: int = 1,
) -> Iterator[Result]:
    """`function` of each extract, in order. Extracts are drawn only as workers need them.

    There is one local worker per core unless `workers` says otherwise; a lone extract needs none.
    `cluster` is the address of a Dask scheduler. Extracts that are sent `together` share their equal arrays.
    """
    if workers is not None and workers < 1:
        raise ForecasterError(f"workers = {workers!r} must be at least 1.")
    extracts = iter(extracts)
    first_two = list(islice(extracts, 2))
    extracts = chain(first_two, extracts)
    if not cluster and (len(first_two) < 2 or (workers := workers or _cores()) == 1):
        yield from map(function, extracts)
        return
    with _on_cluster(cluster) if cluster else _on_processes(workers or 1) as (executor, size):
        pending: deque[Future[list[Result]]] = deque()
        try:
            while parcel := list(islice(extracts, together)):
                pending.append(executor.submit(_of_each, function, parcel))
                if len(pending) * together >= QUEUED_PER_WORKER * size:
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()
        except BrokenExecutor as error:
            raise ForecasterError(
                "A worker process died, perhaps for lack of memory. Try fewer `workers`."
            ) from error
        finally:
            for future in pending:
                future.cancel()


def _of_each(function: Callable[[Extract], Result], extracts: list[Extract]) -> list[Result]:
    return [function(extract) for extract in extracts]


def _cores() -> int:
    import loky

    return int(loky.cpu_count())


@contextmanager
def _on_processes(workers: int) -> Iterator[tuple[Executor, int]]:
    # Unlike multiprocessing, loky neither forks our open database nor runs the user's script again.
    import loky

    yield loky.get_reusable_executor(max_workers=workers, timeout=IDLE_SECONDS, env=_ONE_THREAD), workers


@contextmanager
def _on_cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
    except ImportError:
        raise ForecasterError("A cluster needs Dask. Install this package with its `dask` extra.") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise ForecasterError(f"Could not reach a Dask scheduler at {address!r}: {error}") from error
    with client:
        threads = sum(client.nthreads().values())  # type: ignore[no-untyped-call]
        if not threads:
            raise ForecasterError(
                f"The Dask cluster at {address!r} has no workers. Start some with `dask worker`."
            )
        yield client.get_executor(pure=False), threads  # type: ignore[no-untyped-call]
