"""One round of a job: fetch, forecast, publish, validate and score, whatever goes wrong on the way."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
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
from forecaster.times import HOUR, When, to_instant, to_stamp, to_text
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
    outcome = Round(job.name, to_stamp(slot, job.slots.zone))
    try:
        return _once(store, job, slot, clock, outcome)
    except (BusyError, StorageError, OSError) as error:  # nothing can be recorded, so the slot stays open
        outcome.fail(str(error))
        alert(store, job, outcome)
        return outcome


def _once(store: Store, job: Job, slot: int, clock: Clock, outcome: Round) -> Round:
    with turn(store, f"job {job.name}"):
        with store.reading() as db:
            status, reasons = ledger.recorded(db, job.name, slot)
            delivered = ledger.delivered(db, job.name, slot)
            for model, runs in delivered.items():
                outcome.runs += runs
                outcome.degrade(*(f"{model}: {reason}" for reason in ledger.reasons_of(db, runs)))
        if status in ("ok", "degraded"):
            return Round(job.name, outcome.slot, status, reasons, runs=outcome.runs, repeated=True)
        started, stopwatch = int(clock()), time.perf_counter()
        _work(store, job, slot, started, set(delivered), outcome)
        alert(store, job, outcome)
        with store.writing() as db:
            if job.thin_after:
                ledger.thin(db, job, slot)
            ledger.record_round(db, job, outcome, started, time.perf_counter() - stopwatch)
    return outcome


def _work(store: Store, job: Job, slot: int, now: int, delivered: set[str], outcome: Round) -> None:
    down = _fetch(store, job, now, outcome)
    # A slot that is run after the next has come must not use weather that was issued later still.
    as_of = min(now, job.slots.next_due(slot + job.slots.delay))
    ready = []
    for model in job.models:
        with _contained(outcome.fail, f"{model} failed"):
            if model not in delivered:
                _forecast(store, job, model, slot, as_of, down, outcome)
            ready.append(model)
            if job.publish:
                outcome.files += publish(store, job, model, now)
    # These only flag and measure, so no dispatcher waits for them.
    checking = job.slots.latest(slot) % max(HOUR // job.slots.every, 1) == 0  # hourly is often enough
    for model in ready:
        with _contained(outcome.degrade, f"{model} could not be checked and scored"):
            if checking:
                check_recent(store, model, workers=job.options["workers"], cluster=job.options["cluster"])
            score(store, model)


def _fetch(store: Store, job: Job, now: int, outcome: Round) -> list[Fetch]:
    """The sources that were down."""
    fetches = [sources.fetch(store, name, source, now) for name, source in job.sources.items()]
    for one in fetches:
        outcome.notes += [f"{one.source}: {note}" for note in one.notes]
        outcome.degrade(*(f"{one.source}: {problem}" for problem in one.problems))
    down = [one for one in fetches if one.error]
    outcome.degrade(*map(_down, down))
    return down


def _forecast(
    store: Store, job: Job, model: str, slot: int, as_of: int, down: Sequence[Fetch], outcome: Round
) -> None:
    definitions = store.definitions
    with store.reading() as db:
        layout = Layout.resolve(definitions, definitions.model(model), all_series(db))
    needed = {one.name for member in layout.members for one in member.series}
    lacking = [_down(one) for one in down if one.series & needed or not one.series]
    frame = forecast(
        store,
        model,
        origin=to_stamp(nearest_origin(layout.grid, slot), layout.zone),
        as_of=to_stamp(as_of, layout.zone),
        lacking=lacking,
        on_stored=partial(ledger.record_runs, job.name, slot, model),
        **job.options,
    )
    outcome.runs += frame.attrs["runs"]
    reasons = [reason for reason in frame.attrs["reasons"] if reason not in lacking]
    reasons += [f"{series} has no forecast: {error}" for series, error in frame.attrs["failed"].items()]
    if len(reasons) > MOST_REASONS:
        reasons[MOST_REASONS:] = [f"and {len(reasons) - MOST_REASONS:,} more reasons."]
    outcome.degrade(*(f"{model}: {reason}" for reason in reasons))


def _down(fetch: Fetch) -> str:
    return f"The source {fetch.source!r} was down. {fetch.error}"


@contextmanager
def _contained(report: Callable[[str], None], what: str) -> Iterator[None]:
    """Keep one model's trouble from the others."""
    try:
        yield
    except (BusyError, StorageError):
        raise
    except ForecasterError as error:
        report(f"{what}: {error}")
    except Exception as error:
        log.exception(what)
        report(f"{what}: {type(error).__name__}: {error}")
