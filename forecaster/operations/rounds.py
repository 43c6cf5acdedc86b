"""One round of a job: fetch, forecast, publish, validate and score, whatever goes wrong on the way."""

import logging
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from forecaster import sources
from forecaster.errors import BusyError, ForecasterError, StorageError
from forecaster.forecasting import forecast
from forecaster.marts import Layout
from forecaster.operations import ledger
from forecaster.operations.alerts import alert
from forecaster.operations.ledger import Round
from forecaster.operations.plan import Job, Plan
from forecaster.operations.publishing import publish
from forecaster.operations.scoring import score
from forecaster.operations.slots import nearest_origin
from forecaster.sources import Fetch
from forecaster.sources.turns import turn
from forecaster.storage.series import all_series
from forecaster.storage.store import Store
from forecaster.times import DAY, HOUR, When, to_instant, to_stamp, to_text
from forecaster.validation import check_recent

Clock = Callable[[], float]

MOST_REASONS = 5

log = logging.getLogger(__name__)


def run(store: Store, job: str, *, slot: When | None = None, clock: Clock = time.time) -> Round:
    """Do a job's round for its newest slot, or for the last one at or before `slot`, unless it is done.

    A round that failed or was cut short is completed: models that have their run keep it.
    """
    chosen, now = Plan.of(store.definitions).job(job), int(clock())
    moment = now if slot is None else to_instant(slot, store.zone, "slot")
    if moment > now:
        raise ForecasterError(f"slot = '{slot}' is still to come: it is {to_text(now, store.zone)} now.")
    return run_slot(store, chosen, chosen.slots.instant(chosen.slots.latest(moment)), clock)


def run_slot(store: Store, job: Job, slot: int, clock: Clock) -> Round:
    work = _Work(store, job, slot, clock, Round(job.name, to_stamp(slot, job.slots.zone)))
    try:
        with turn(store, f"job {job.name}"):
            return work.once()
    except Exception as error:  # the round could not be recorded, so its slot stays open
        work.outcome.fail(_explained(error))
        alert(store, job, work.outcome)
        return work.outcome


@dataclass(frozen=True)
class _Work:
    store: Store
    job: Job
    slot: int
    clock: Clock
    outcome: Round

    def once(self) -> Round:
        job, outcome = self.job, self.outcome
        with self.store.reading() as db:
            status, reasons = ledger.recorded(db, job.name, self.slot)
            delivered = ledger.delivered(db, job.name, self.slot)
            outcome.runs += sorted(run for runs in delivered.values() for run in runs)
            if status in ("ok", "degraded") and delivered.keys() >= set(job.models):
                return replace(outcome, status=status, reasons=reasons, repeated=True)
            for model, runs in delivered.items():
                self._report(model, ledger.reasons_of(db, runs))
        started, stopwatch = int(self.clock()), time.perf_counter()
        for model in self._deliver(delivered.keys(), self._fetch()):
            self._review(model)
        alert(self.store, job, outcome)
        with self.store.writing() as db:
            if job.thin_after:
                ledger.thin(db, job, self.slot)
            ledger.record_round(db, job, outcome, started, time.perf_counter() - stopwatch)
        return outcome

    def _fetch(self) -> list[Fetch]:
        """The sources that were down."""
        down = []
        for name, source in self.job.sources.items():
            fetched = sources.fetch(self.store, name, source, int(self.clock()))
            self.outcome.notes += [f"{name}: {note}" for note in fetched.notes]
            self._report(name, fetched.problems)
            down += [fetched] if fetched.error else []
        self.outcome.degrade(*map(_down, down))
        return down

    def _deliver(self, done: Collection[str], down: Sequence[Fetch]) -> list[str]:
        """The models that have their run."""
        now, ready = int(self.clock()), []
        # A slot that is made up late must not use weather from after the next one.
        as_of = min(now, self.job.slots.next_due(self.slot + self.job.slots.delay))
        for model in self.job.models:
            with _contained(self.outcome.fail, f"{model} failed"):
                if model not in done:
                    self._forecast(model, as_of, down)
                ready.append(model)
                self.outcome.files += publish(self.store, self.job, model, self.slot, now)
        return ready

    def _forecast(self, model: str, as_of: int, down: Sequence[Fetch]) -> None:
        definitions = self.store.definitions
        with self.store.reading() as db:
            layout = Layout.resolve(definitions, definitions.model(model), all_series(db))
        needed = {one.name for member in layout.members for one in member.series}
        lacking = [_down(one) for one in down if one.series & needed or not one.series]
        frame = forecast(
            self.store,
            model,
            horizon=self.job.horizon,
            origin=to_stamp(nearest_origin(layout.grid, self.slot), layout.zone),
            as_of=to_stamp(as_of, layout.zone),
            lacking=lacking,
            on_stored=partial(ledger.record_runs, self.job.name, self.slot, model),
            **self.job.fleet,
        )
        self.outcome.runs += frame.attrs["runs"]
        failures = [f"{series} has no forecast: {error}" for series, error in frame.attrs["failed"].items()]
        self._report(model, failures + [one for one in frame.attrs["reasons"] if one not in lacking])

    def _review(self, model: str) -> None:
        """This only flags and measures, so it comes after all models are delivered."""
        with _contained(self.outcome.degrade, f"{model} could not be scored and checked"):
            score(self.store, model)
            # Checking a fleet costs as much as forecasting it.
            period = DAY if self.store.definitions.model(model).is_fleet else HOUR
            if self.job.slots.latest(self.slot) % max(period // self.job.slots.every, 1) == 0:
                check_recent(self.store, model, **self.job.fleet)

    def _report(self, subject: str, reasons: Sequence[str]) -> None:
        rest = [f"and {len(reasons) - MOST_REASONS:,} more reasons"] if len(reasons) > MOST_REASONS else []
        self.outcome.degrade(*(f"{subject}: {reason}" for reason in [*reasons[:MOST_REASONS], *rest]))


def _down(fetch: Fetch) -> str:
    return f"The source {fetch.source!r} was down. {fetch.error}"


@contextmanager
def _contained(report: Callable[[str], None], what: str) -> Iterator[None]:
    """Keep one model's trouble from the others. The warehouse's own would only hit them in turn."""
    try:
        yield
    except (BusyError, StorageError):
        raise
    except Exception as error:
        report(f"{what}: {_explained(error)}")


def _explained(error: Exception) -> str:
    if isinstance(error, ForecasterError | OSError):
        return str(error)
    log.error("An error that should not happen", exc_info=error)
    return f"{type(error).__name__}: {error}"
