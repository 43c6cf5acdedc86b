"""The `backtest` verb: forecasts from rolling origins, each blind to what came after it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from forecaster import exports, marts
from forecaster.arrays import Columns, Floats, Ints, length, stack
from forecaster.errors import ForecasterError, listing
from forecaster.fleet import fan_out
from forecaster.forecasting import extracts
from forecaster.forecasting.assumptions import SOURCES, Known
from forecaster.forecasting.extracts import Extract
from forecaster.forecasting.questions import Question, Request, default_origin
from forecaster.forecasting.scores import SCORED_LEVELS, scores
from forecaster.forecasting.working import Working, work
from forecaster.marts import Layout, Mart, Member
from forecaster.progress import progress
from forecaster.quantiles import checked_levels, column_name
from forecaster.storage.store import Store
from forecaster.times import DAY, HOUR, Duration, When, to_instant, to_local, to_text

MOST_VALUES = 5_000_000
_WEATHER_NOTES = {
    "observed": "Used observed values of {}, as if forecast perfectly: live errors will be larger.",
    "forecast": "Used the newest forecast of {} that was issued by each origin.",
    "climate": "Used the site's climate for {} where nothing better was known.",
}


@dataclass(frozen=True, repr=False)
class Backtest:
    """`summary` has a row per series, `by_lead` one per lead in hours, and `forecasts` every value."""

    model: str
    unit: str | None
    summary: pd.DataFrame
    by_lead: pd.DataFrame
    forecasts: pd.DataFrame
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        origins = self.forecasts["origin"]
        period = f"{origins.min():%Y-%m-%d} to {origins.max():%Y-%m-%d}"
        title = f"{self.model}: {origins.nunique()} origins from {period}"
        leads = self.by_lead.iloc[np.unique(np.linspace(0, len(self.by_lead) - 1, 8).round().astype(int))]
        tables = [exports.to_table(self.summary), "By lead, in hours:\n" + exports.to_table(leads)]
        return "\n".join(
            [title + (f", errors in {self.unit}\n" if self.unit else "\n"), *tables, *self.notes]
        )


@dataclass(frozen=True)
class _Task:
    extract: Extract
    known: Mapping[str, Known]
    request: Request
    origins: Sequence[int]
    levels: Sequence[float]
    alone: bool


def backtest(
    store: Store,
    model: str,
    *,
    horizon: str | None = None,
    start: When | None = None,
    end: When | None = None,
    every: str = "1d",
    quantiles: Sequence[float] | None = None,
    series: str | None = None,
    weather: str = "auto",
    workers: int | None = None,
    cluster: str | None = None,
) -> Backtest:
    """Forecast from origins in [start, end), by default the last year, and score against what happened.

    `weather` is as for `forecast`. Nothing is stored.
    """
    shown = checked_levels(quantiles)
    with marts.fresh(store, model) as (db, mart):
        layout, members = mart.layout, extracts.chosen(mart.layout, series)
        request = Request.parse(db, layout, horizon, weather)
    origins = _origins(mart, members, request, start, end, Duration.parse(every, "every"))
    levels = sorted({*shown, *SCORED_LEVELS})
    tasks = (
        _Task(*parts, request, origins, levels, len(members) == 1)
        for parts in extracts.with_drivers(store, mart, members, request, origins)
    )
    results = fan_out(_replay, tasks, workers=workers, cluster=cluster)
    frames = []
    notes: dict[str, None] = {}
    for member, (rows, remarks) in zip(members, progress(results, "Series", len(members)), strict=True):
        notes |= dict.fromkeys(remarks)
        if rows:
            times = {name: to_local(rows[name], layout.zone) for name in ("origin", "time")}
            frames.append(pd.DataFrame({"series": member.name} | rows | times))
    if not any(frame["actual"].notna().any() for frame in frames):
        raise ForecasterError(
            " ".join(["No forecast could be scored; choose another `start` or `end`.", *notes])
        )
    table = pd.concat(frames, ignore_index=True)
    by_lead = scores(table, ["lead"]).sort_values("lead", ignore_index=True)
    kept = table.drop(columns=[column_name(level) for level in levels if level not in shown])
    return Backtest(model, members[0].unit, scores(table, ["series"]), by_lead, kept, tuple(notes))


def _origins(
    mart: Mart,
    members: Sequence[Member],
    request: Request,
    start: When | None,
    end: When | None,
    every: Duration,
) -> list[int]:
    layout, grid = mart.layout, mart.layout.grid
    if every.seconds % grid.seconds:
        raise ForecasterError(f"every = '{every}' must be a whole number of steps of {layout.model.step}.")
    newest = default_origin(mart, members)
    oldest = grid.start(min(mart.steps[member.name].start for member in members if mart.steps[member.name]))
    last = (
        min(to_instant(end, layout.zone, "end"), newest)
        if end
        else max(newest - request.horizon.seconds + 1, (oldest + newest) // 2 + DAY)
    )
    if start is None:
        days = replace(grid, seconds=DAY)
        first = days.start(days.step_from(max(last - 365 * DAY, (oldest + last) // 2)))
    else:
        first = grid.start(grid.step_from(to_instant(start, layout.zone, "start")))
    count = max((last - first) // every.seconds + 2, 0)
    if count * len(members) * request.horizon.seconds // grid.seconds > MOST_VALUES:
        raise ForecasterError(
            f"This backtest would make more than {MOST_VALUES:,} values. "
            "Take a shorter period or a longer `every`."
        )
    # Half a step on, since a clock change moves the long steps' starts against elapsed time.
    moments = (every.after(first, layout.zone, number) + grid.seconds // 2 for number in range(count))
    origins = [origin for origin in (grid.start(grid.step_at(moment)) for moment in moments) if origin < last]
    if not origins:
        span = " to ".join(to_text(instant, layout.zone) for instant in (oldest, newest))
        raise ForecasterError(f"No origin lies between `start` and `end` and within the history, {span}.")
    return origins


def _replay(task: _Task) -> tuple[Columns, list[str]]:
    """One series' forecasts from every origin, with remarks on how they were made."""
    extract, parts, skipped = task.extract, [], []
    if not extract.rows:
        return {}, [f"{extract.member.name!r} has no history."]
    used: dict[str, set[str]] = {source: set() for source in SOURCES}
    # With forecasts on file, an origin that has none must not quietly see the real weather.
    with_issues = task.request.weather == "auto" and any(one.issues for one in task.known.values())
    request = replace(task.request, weather="forecast") if with_issues else task.request
    with extract.opened() as memory:
        memory.load_all()
        for origin in progress(task.origins, "Origins") if task.alone else task.origins:
            question = Question(request, origin, extract.steps, task.known)
            try:
                worked = work(extract.layout, extract.member, memory, question)
            except ForecasterError as error:
                skipped.append(error)
                continue
            parts.append(_rows(worked, extract.rows, task.levels))
            for driver, one in worked.assumed.items():
                for source in np.unique(one.source[-length(worked.future) :]):
                    used[SOURCES[source]].add(driver)
    notes = [
        note.format(listing(sorted(used[source]))) for source, note in _WEATHER_NOTES.items() if used[source]
    ]
    notes += [
        f"{len(skipped)} origins of {extract.member.name!r} were skipped: {error}" for error in skipped[-1:]
    ]
    return stack(parts) if parts else {}, notes


def _rows(worked: Working, history: Columns, levels: Sequence[float]) -> Columns:
    future, answer, step = worked.future, worked.answer, worked.layout.grid.seconds
    steps = future["serial_step"]
    rows: Columns = {
        "origin": np.full(len(steps), worked.origin),
        "time": future["time"],
        "lead": (steps - steps[0] + 1) * (step / HOUR),
        "actual": _targets(history, steps),
        "naive": _targets(history, _latest_week(worked.layout, steps)),
        "mean": answer.mean,
        "support": answer.support,
    }
    return rows | dict(zip(map(column_name, levels), answer.quantiles(levels).T, strict=True))


def _latest_week(layout: Layout, steps: Ints) -> Ints:
    """Seasonal naive repeats the last week before the origin."""
    week = 7 * DAY // layout.grid.seconds
    earlier: Ints = steps - ((steps - steps[0]) // week + 1) * week
    return earlier


def _targets(history: Columns, steps: Ints) -> Floats:
    rows = steps - history["serial_step"][0]
    inside = (rows >= 0) & (rows < length(history))
    return np.where(inside, history["target"][np.where(inside, rows, 0)], np.nan)
