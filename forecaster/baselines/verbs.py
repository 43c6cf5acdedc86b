"""Fitting a baseline, measuring savings against it, and asking it what-ifs."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from forecaster.baselines import checks, periods, records, results
from forecaster.baselines.doubts import parse_correlations, parse_doubts
from forecaster.baselines.extracts import Extract, daily_layout, layout_of, read_extracts
from forecaster.baselines.periods import Period, day_of
from forecaster.baselines.recipe import Recipe
from forecaster.baselines.report import write_report
from forecaster.errors import ForecasterError
from forecaster.fleet import fan_out
from forecaster.marts.grid import Grid
from forecaster.progress import progress
from forecaster.quantiles import checked_levels
from forecaster.storage.store import Store
from forecaster.storage.versions import newest_version
from forecaster.times import When

Uncertain = Mapping[str, Mapping[str, float]]
Result = TypeVar("Result")

Key = TypeVar("Key")


def fit_baseline(
    store: Store,
    name: str,
    *,
    target: str | Sequence[str],
    start: When,
    end: When,
    drivers: Sequence[str] = (),
    since: When | None = None,
    uncertain: Uncertain | None = None,
    correlations: Mapping[tuple[str, str], float] | None = None,
    exclude: Iterable[Any] = (),
    fuel: str | None = None,
    day_start: int | str = 0,
    sufficiency: bool = True,
    seed: int = 0,
    replace: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
) -> results.Baseline:
    """Freeze a model of the daily use from `start` to `end`: of a series, a sum, or each series of a pattern.

    since: the first day of earlier years, which show how much this meter drifts.
    uncertain: by input, {"sd": s} for a noisy sensor, {"low": a, "high": b} for the days when it
        failed, or {"mean": m, "sd": s} for one that was never measured.
    correlations: between pairs of uncertain inputs, as {("occupancy", "plugs"): 0.6}.
    exclude: periods to leave out, each (start, end) or (start, end, note).
    fuel: "electricity", whose zeros are missing readings, or "gas". By default the readings decide.
    sufficiency: whether to refuse a period that breaks CalTRACK's rules.
    replace: whether a baseline of this name may be replaced. Its stored savings stay.
    """
    from forecaster.baselines.fitting import fit_meter

    drivers = [drivers] if isinstance(drivers, str) else list(drivers or ())
    doubts = parse_doubts(uncertain, drivers)
    layout = daily_layout(store, name, target, checks.measured(store, drivers, doubts), day_start)
    checks.choices(layout, fuel, seed)
    checks.name(store, name, replace)
    period = Period.parse(start, end, layout.grid).limited("baseline")
    whole = (
        period if since is None else checks.with_earlier_years(period, day_of(since, layout.grid, "since"))
    )
    recipe = Recipe(
        name=name,
        period=period,
        drivers=layout.model.drivers,
        doubts=doubts,
        correlations=parse_correlations(correlations, doubts),
        exclude=periods.exclusions(exclude, layout.grid, whole),
        since=None if since is None else whole.first,
        day_start=layout.model.day_start,
        sufficiency=sufficiency,
        seed=seed,
    )
    names, version = [member.name for member in layout.members], _version(store)
    extracts = read_extracts(store, layout, whole, version, dict.fromkeys(names, fuel))
    found = fan_out(
        partial(fit_meter, recipe, alone=len(names) == 1), extracts, workers=workers, cluster=cluster
    )
    fits, refused = _sorted_out(names, found, "Fitting")
    with store.writing() as db:
        checks.name(store, name, replace)
        shared = {"baseline": name, "seed": seed, "version": version} | _bounds(period, layout.grid)
        records.add_baselines(db, list(fits.values()), shared)
        table = results.read_frame(
            store, "FROM baselines WHERE baseline = ? AND NOT replaced ORDER BY series", name
        )
    return results.Baseline(name, table, results.notes_of(table), refused)


def savings(
    store: Store,
    name: str,
    *,
    start: When | None = None,
    end: When | None = None,
    level: float = 0.9,
    series: str | None = None,
    uncertain: Uncertain | None = None,
    exclude: Iterable[Any] = (),
    adjustments: Iterable[Any] = (),
    typical: pd.DataFrame | str | Path | None = None,
    comparison: str | Sequence[str] | None = None,
    report: str | Path | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> results.Savings:
    """Measure and store the energy avoided, by default from the baseline's end to the newest whole day.

    series: one series of a pattern, instead of all.
    uncertain: what has changed about the sensors, such as {"occupancy": {"sd": 0}} for a good new one.
    exclude: periods to leave out, each (start, end) or (start, end, note).
    adjustments: changes in use that are not the retrofit's, each with start, end and per_day, and
        optionally sd and note. A new server room has a positive per_day.
    typical: a typical weather year, as a frame or file, to normalise the savings to.
    comparison: untouched buildings, as names or a pattern.
    report: a path for the HTML report.
    """
    from forecaster.baselines.comparing import compare_group
    from forecaster.baselines.measuring import Question, measure_meter
    from forecaster.baselines.typical import read_typical

    with store.reading() as db:
        frozen, version = records.frozen_baselines(db, name, series), newest_version(db)
    recipe = Recipe.from_json(next(iter(frozen.values())).recipe)
    meters = [Extract.from_json(one.extract).meter for one in frozen.values()]
    layout = layout_of(store, meters, recipe.day_start)
    period = checks.reporting_period(recipe, layout, start, end)
    question = Question(
        period=period,
        level=checks.level(level),
        doubts=checks.changed_doubts(recipe, uncertain),
        exclude=periods.exclusions(exclude, layout.grid, period),
        adjustments=periods.adjustments(adjustments, layout.grid, period),
        typical=None if typical is None else read_typical(typical, layout.members[0], store.zone),
    )
    if question.adjustments:
        checks.one_series(name, meters, "An adjustment")
    if comparison:
        question = question.with_group(
            *compare_group(store, comparison, recipe, meters, period, version, workers, cluster)
        )
    extracts = read_extracts(store, layout, period, version, {meter.name: meter.fuel for meter in meters})
    jobs = zip(frozen.values(), extracts, strict=True)
    found = fan_out(partial(measure_meter, question), jobs, workers=workers, cluster=cluster)
    measured, refused = _sorted_out(list(frozen), found, "Measuring")
    text = json.dumps(asdict(question) | {"notes": [*question.notes, *refused.values()]}, default=list)
    with store.writing() as db:
        shared = {"level": question.level, "version": version, "question": text} | _bounds(
            period, layout.grid
        )
        savings_id = records.add_savings(db, measured, shared)
    return stored_savings(store, savings_id, report=report)


def stored_savings(
    store: Store, savings_id: int, *, report: str | Path | None = None, series: str | None = None
) -> results.Savings:
    """Savings as they were measured, whatever has been loaded or refitted since.

    `report` is a path for the HTML report, which details `series` if there are many.
    """
    if report is not None:
        write_report(store, savings_id, Path(report), series)
    return results.read_savings(store, savings_id)


def baseline_whatif(
    store: Store,
    name: str,
    points: pd.DataFrame,
    *,
    quantiles: Sequence[float] | None = None,
    series: str | None = None,
) -> pd.DataFrame:
    """The daily use that a baseline expects at points with a `time` and any of its drivers."""
    from forecaster.baselines.fitted import Fitted
    from forecaster.baselines.whatif import answer

    with store.reading() as db:
        frozen = list(records.frozen_baselines(db, name, series).values())
    checks.one_series(name, [Extract.from_json(one.extract).meter for one in frozen], "A what-if")
    return answer(store, Fitted.thaw(frozen[0]), points, checked_levels(quantiles))


def _sorted_out(
    keys: Sequence[Key], found: Iterable[Result | str], label: str
) -> tuple[dict[Key, Result], dict[Key, str]]:
    """The results and the refusals. One series that is refused doesn't stop the others."""
    outcomes = dict(zip(keys, progress(found, label, len(keys)) if len(keys) > 1 else found, strict=True))
    refused = {key: one for key, one in outcomes.items() if isinstance(one, str)}
    if len(refused) == len(keys):
        others = f" The other {len(keys) - 1} series are refused too." if len(keys) > 1 else ""
        raise ForecasterError(refused[keys[0]] + others)
    return {key: one for key, one in outcomes.items() if not isinstance(one, str)}, refused


def _version(store: Store) -> int:
    with store.reading() as db:
        return newest_version(db)


def _bounds(period: Period, grid: Grid) -> dict[str, int]:
    return {"start": grid.start(period.first), "end": grid.start(period.end)}
