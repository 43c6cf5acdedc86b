"""A scheduler, a loader, two SQL users and an idle notebook, each a process, on one warehouse."""

import os
import signal
import time
from contextlib import contextmanager

import forecaster
from benchmarks.soak import plant
from benchmarks.soak.plant import NEW_YEAR, STEP
from forecaster.errors import BusyError
from forecaster.scheduling import Scheduler

QUERIES = (
    "SELECT series, count(*), avg(value) FROM valid_readings GROUP BY series",
    "SELECT * FROM published",
)
LONGEST_WAIT = 120


def share(folder, slots, seconds_per_slot=None):
    """The scheduler's clock jumps a quarter-hour each `seconds_per_slot`, or else when a round has ended."""
    context = plant.processes()
    plant.create(folder).close()
    now, stop = context.Value("q", NEW_YEAR, lock=False), context.Event()
    counts = {name: context.Value("q", 0, lock=False) for name in ("loads", "first", "second", "notebook")}
    users = [
        context.Process(target=_schedule, args=(folder, stop, now)),
        context.Process(target=_load, args=(folder, stop, now, counts["loads"])),
        context.Process(target=_query, args=(folder, stop, QUERIES[0], counts["first"])),
        context.Process(target=_query, args=(folder, stop, QUERIES[1], counts["second"])),
        context.Process(target=_idle, args=(folder, stop, counts["notebook"])),
    ]
    with _running(users, stop):
        for slot in range(slots):
            now.value = NEW_YEAR + slot * STEP
            if seconds_per_slot:
                time.sleep(seconds_per_slot)
            else:
                _await_round(folder, now.value)
    with forecaster.open(folder) as warehouse:
        stored = plant.rows(warehouse, "SELECT count(*) FROM readings WHERE series = 'counter'")[0][0]
        done, longest = plant.rows(
            warehouse,
            "SELECT count(DISTINCT slot), max(seconds) FROM rounds WHERE status IN ('ok', 'degraded')",
        )[0]
        runs = plant.rows(warehouse, "SELECT count(*) FROM runs")[0][0]
    return {
        "processes that met an error": sum(user.exitcode != 0 for user in users),
        "slots missed": slots - done,
        "runs too many": runs - done,
        "rows lost": counts["loads"].value - stored,
        "loads": counts["loads"].value,
        "queries": counts["first"].value + counts["second"].value + counts["notebook"].value,
        "longest round, s": longest,
    }


def suspended_holder(folder):
    """The id of a process that was suspended while it held the lease, and the error that others then get."""
    context = plant.processes()
    stop, queries = context.Event(), context.Value("q", 0, lock=False)
    holder = context.Process(target=_idle, args=(folder, stop, queries))
    with _running([holder], stop):
        while not queries.value and holder.is_alive():
            time.sleep(0.01)
        os.kill(holder.pid, signal.SIGSTOP)
        try:
            forecaster.open(folder, wait=0.5).close()
        except BusyError as error:
            return holder.pid, str(error)
        finally:
            os.kill(holder.pid, signal.SIGCONT)
    return holder.pid, ""


@contextmanager
def _running(users, stop):
    for user in users:
        user.start()
    try:
        yield
    finally:
        stop.set()
        for user in users:
            user.join(LONGEST_WAIT)
            user.kill()


def _await_round(folder, slot):
    deadline = time.monotonic() + LONGEST_WAIT
    with forecaster.open(folder) as warehouse:
        while (
            not plant.rows(warehouse, f"FROM rounds WHERE epoch(slot) = {slot}")
            and time.monotonic() < deadline
        ):
            time.sleep(0.5)


def _schedule(folder, stop, now):
    with (
        forecaster.open(folder) as warehouse,
        Scheduler(warehouse.store, clock=lambda: now.value, interval=0.1),
    ):
        stop.wait()


def _load(folder, stop, now, loads):
    """The plant's newest readings, and in each load one more row of a series that shows any loss."""
    while not stop.wait(0.2):
        with forecaster.open(folder) as warehouse:
            start = NEW_YEAR + loads.value * STEP
            counter = plant.readings(start, start + STEP)[["time"]].assign(counter=loads.value)
            warehouse.load([plant.readings(now.value - 4 * STEP, now.value), counter], interval="15min")
            loads.value += 1


def _query(folder, stop, query, queries):
    with forecaster.open(folder) as warehouse:
        while not stop.wait(0.05):
            warehouse.sql(query)
            queries.value += 1


def _idle(folder, stop, queries):
    with forecaster.open(folder) as warehouse:
        for _ in range(2):
            warehouse.sql(QUERIES[0])
            queries.value += 1
            stop.wait()
