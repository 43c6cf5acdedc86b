"""The `forecast` verb, for one series or a fleet."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import pandas as pd

from forecaster import marts
from forecaster.arrays import Columns
from forecaster.errors import ForecasterError
from forecaster.fleet import fan_out
from forecaster.forecasting import extracts
from forecaster.forecasting.extracts import Extract
from forecaster.forecasting.memories import Recalled, is_warm, resumed
from forecaster.forecasting.questions import Question, Request, checked_origin, default_origin
from forecaster.forecasting.runs import Run, save_runs, to_frame
from forecaster.forecasting.working import work, work_in_place
from forecaster.marts import Layout, Mart, Member
from forecaster.progress import progress
from forecaster.quantiles import checked_levels
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection
from forecaster.times import When


@dataclass(frozen=True)
class _Outcome:
    """A member's run, or why it has none; and what it added to stage 1's past values."""

    layout: Layout
    member: Member
    run: Run | ForecasterError
    unsaved: Columns | None = None


def forecast(
    store: Store,
    model: str,
    *,
    horizon: str | None = None,
    origin: When | None = None,
    scenario: Any = None,
    shift: Mapping[str, float] | None = None,
    quantiles: Sequence[float] | None = None,
    series: str | None = None,
    weather: str = "auto",
    workers: int | None = None,
    cluster: str | None = None,
    keep: bool = True,
    as_of: When | None = None,
    lacking: Sequence[str] = (),
    on_stored: Callable[[Connection, list[int]], None] | None = None,
) -> pd.DataFrame:
    """Forecast from `origin` (by default, the end of the data), and store that as a run if `keep`.

    Drivers come from `scenario` (a frame or file), or else as `weather` says: 'forecast', 'observed',
    'climate', or 'auto' for the first of these that there is. `shift` adds to them.
    The frame's `attrs` has `run`, `unit`, `status` and `reasons`; for a pattern, `failed` has the series
    that could not be forecast.

    For schedulers: weather issued by `as_of` counts, in place of by the origin; `lacking` has further reasons
    to call the run degraded; `on_stored` is called with the runs' numbers, in the transaction that adds them.
    """
    started, levels = perf_counter(), checked_levels(quantiles)
    with marts.fresh(store, model) as (db, mart):
        layout, members = mart.layout, extracts.chosen(mart.layout, series)
        request = Request.parse(db, layout, horizon, weather, scenario, shift, as_of)
        start = default_origin(mart, members) if origin is None else checked_origin(layout, origin)
        # With its past values cached, one series takes less time than its extract would.
        quick = len(members) == 1 and not cluster and is_warm(store, db, layout, members[0])
        outcomes = [_in_place(store, db, mart, members[0], request, start, levels)] if quick else []
    if not quick:
        tasks = _tasks(store, mart, members, request, start, levels)
        answers = fan_out(
            _on_extract, tasks, workers=workers, cluster=cluster, together=min(len(members) // 32 + 1, 6)
        )
        outcomes = [_cached(store, outcome) for outcome in progress(answers, "Forecasting", len(members))]

    runs = [outcome.run for outcome in outcomes if isinstance(outcome.run, Run)]
    failed = {one.member.name: one.run for one in outcomes if isinstance(one.run, ForecasterError)}
    if not runs:
        raise next(iter(failed.values()))
    for run in runs:
        run.reasons += [" ".join(reason.split()) for reason in lacking]
        run.seconds = (perf_counter() - started) / len(runs)
    if keep:
        shared = {"model": model, "definition": layout.definition, "horizon": str(request.horizon)}
        with store.writing() as db:
            numbers = save_runs(db, runs, shared | {"hypothetical": bool(shift)})
            if on_stored:
                on_stored(db, numbers)
    _cached(store, outcomes[0])
    frame = to_frame(model, layout.zone, runs, layout.model.is_fleet)
    frame.attrs["failed"] = {name: str(error) for name, error in failed.items()}
    return frame


def _in_place(
    store: Store,
    db: Connection,
    mart: Mart,
    member: Member,
    request: Request,
    origin: int,
    levels: tuple[float, ...],
) -> _Outcome:
    with resumed(store, db, mart, member) as memory:
        worked = work_in_place(Recalled(db, mart, member, memory), request, origin)
    return _Outcome(mart.layout, member, Run.of(worked, mart.version, levels), memory.unsaved())


def _tasks(
    store: Store,
    mart: Mart,
    members: Sequence[Member],
    request: Request,
    origin: int,
    levels: tuple[float, ...],
) -> Iterator[tuple[Extract, Question, tuple[float, ...]]]:
    for extract, known in extracts.with_drivers(store, mart, members, request, [origin]):
        yield extract, Question(request, origin, extract.steps, known), levels


def _on_extract(task: tuple[Extract, Question, tuple[float, ...]]) -> _Outcome:
    extract, question, levels = task
    try:
        with extract.opened() as memory:
            worked = work(extract.layout, extract.member, memory, question, lambda: extract.real)
            return _Outcome(
                extract.layout, extract.member, Run.of(worked, extract.version, levels), memory.unsaved()
            )
    except ForecasterError as error:
        return _Outcome(extract.layout, extract.member, error)


def _cached(store: Store, outcome: _Outcome) -> _Outcome:
    """Save what the outcome adds to the cache, and let go of it."""
    if isinstance(outcome.run, Run):
        extracts.save_cache(store, outcome.layout, outcome.member, outcome.run.version, outcome.unsaved)
    return _Outcome(outcome.layout, outcome.member, outcome.run)
