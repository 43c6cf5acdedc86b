"""The scheduler: once a second, it starts each job whose newest due slot has had no round.

Asking what is due, rather than being told when to fire, makes catching up after downtime, a suspended
machine, a long round or an edit of `forecaster.toml` all the same case.
"""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from math import inf
from typing import Self

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from filelock import Timeout

from forecaster.errors import ForecasterError
from forecaster.operations import heartbeat
from forecaster.operations.plan import Job, Plan
from forecaster.operations.rounds import Clock, run_slot
from forecaster.sources.turns import lock_on
from forecaster.storage.store import Store
from forecaster.times import MINUTE

# A round that failed is tried again after this long, then twice as long, and so on until the next slot.
FIRST_RETRY = MINUTE
ROUNDS_AT_ONCE = 8

log = logging.getLogger(__name__)


@dataclass
class _Attempt:
    """Where a job stands with one slot. An edit of the definitions starts it afresh."""

    job: Job
    slot: int
    not_before: float = 0.0
    failures: int = 0
    running: bool = False


class Scheduler:
    """Runs the jobs in background threads while it is entered. Of several, all but one stand by."""

    def __init__(self, store: Store, *, clock: Clock = time.time, interval: float = 1.0) -> None:
        self._store, self._clock, self._interval = store, clock, interval
        self._definitions = store.definitions
        self.plan = Plan.of(self._definitions)
        self._lock = lock_on(store, "scheduler")
        self._attempts: dict[str, _Attempt] = {}
        self._complaint: str | None = None
        self._standing_by = False
        self._threads = BackgroundScheduler(
            timezone=UTC,
            executors={"default": ThreadPoolExecutor(ROUNDS_AT_ONCE), "ticks": ThreadPoolExecutor(1)},
            job_defaults={"misfire_grace_time": None, "coalesce": True},
        )

    def __enter__(self) -> Self:
        # A slip in the file of definitions must not cost the night's forecasts.
        self._store.definitions_file.lenient = True
        self._tick()
        self._threads.add_job(self._tick, "interval", seconds=self._interval, executor="ticks", id="tick")
        self._threads.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Waits for rounds that have begun."""
        self._threads.pause()
        # First, since a tick that adds a round needs the lock that `shutdown` holds while it waits.
        self._threads.remove_executor("ticks")
        # This waits for APScheduler's own thread, which fails if it is stopped while handing out a job.
        self._threads.remove_all_jobs()
        self._threads.shutdown()
        self._store.definitions_file.lenient = False
        if self._lock.is_locked:
            heartbeat.stop(self._store)
            self._lock.release()

    def working(self) -> bool:
        """Whether a round is under way. Any thread may ask."""
        return any(attempt.running for attempt in list(self._attempts.values()))

    def _tick(self) -> None:
        if not self._in_charge():
            return
        heartbeat.beat(self._store)
        self._follow_edits()
        now = self._clock()
        for job in self.plan.jobs.values():
            slot, attempt = job.slots.due(int(now)), self._attempts.get(job.name)
            if attempt is None or not (attempt.running or (attempt.slot == slot and attempt.job is job)):
                attempt = self._attempts[job.name] = _Attempt(job, slot)
            if not attempt.running and now >= attempt.not_before:
                attempt.running = True
                self._threads.add_job(self._round, args=[attempt], name=job.name)

    def _in_charge(self) -> bool:
        if self._lock.is_locked:
            return True
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            if not self._standing_by:
                other = heartbeat.running_scheduler(self._store) or "a process that does not respond"
                log.warning("Another scheduler runs these jobs (%s). This one stands by.", other)
            self._standing_by = True
            return False
        heartbeat.beat(self._store, first=True)
        with suppress(ForecasterError):  # it keeps trying, and rounds say who is in the way
            self._store.lease.keep()
        jobs = ", ".join(f"{job.name} ({job.slots})" for job in self.plan.jobs.values())
        log.info("Jobs: %s", jobs or "none. `forecaster schedule` adds the stock ones.")
        return True

    def _follow_edits(self) -> None:
        definitions = self._store.definitions
        complaint = self._store.definitions_file.error
        if definitions is not self._definitions:
            try:
                self.plan, self._definitions = Plan.of(definitions), definitions
            except ForecasterError as error:
                complaint = complaint or str(error)
        if complaint and complaint != self._complaint:
            log.error("%s Until that is corrected, the last good definitions hold.", complaint)
        self._complaint = complaint

    def _round(self, attempt: _Attempt) -> None:
        attempt.not_before = inf
        try:
            outcome = run_slot(self._store, attempt.job, attempt.slot, self._clock)
            if outcome.status == "failed":
                attempt.not_before = self._clock() + FIRST_RETRY * 2**attempt.failures
                attempt.failures += 1
            if not outcome.repeated:
                log.log(logging.INFO if outcome.status == "ok" else logging.WARNING, "%s", outcome)
        finally:
            attempt.running = False
