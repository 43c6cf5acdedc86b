"""Fitting one meter: an extract goes in, and the rows to store come out."""

import json
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from forecaster.arrays import Columns, take
from forecaster.baselines.days import day_columns, spread_over
from forecaster.baselines.extracts import Extract, digest
from forecaster.baselines.fitted import Fitted, placebo
from forecaster.baselines.notes import convergence_notes, poor_fit, wild_days
from forecaster.baselines.periods import YEAR_DAYS, Period
from forecaster.baselines.recipe import Recipe
from forecaster.errors import ForecasterError
from forecaster.maths.gp.drift import own_drift
from forecaster.maths.gp.kernel import DRIFT, NOISE, Kernel
from forecaster.progress import progress


@dataclass(frozen=True)
class Fit:
    """A row of `store.baselines`, and those of `store.baseline_days`."""

    row: dict[str, Any]
    days: Columns


def fit_meter(recipe: Recipe, extract: Extract, *, alone: bool) -> Fit | str:
    """The fit, or why the data is refused. A meter that is fitted `alone` shows its progress."""
    # On matrices this small, threads only get in each other's way.
    with threadpool_limits(1):
        try:
            fitted = Fitted.fit(recipe, extract, partial(progress, label="MCEM, at most") if alone else iter)
        except ForecasterError as error:
            return str(error)
        notes = [*fitted.shortfalls, *_learn_from_earlier_years(fitted)]
        days = _days(fitted)
    row, frozen = _diagnostics(fitted, days), fitted.freeze()
    notes += convergence_notes(fitted.solution) + poor_fit(row["cvrmse"])
    notes += wild_days(extract.day, days["actual"], days["regression"])
    row |= vars(frozen) | {"extract_hash": digest(frozen.extract), "notes": json.dumps(notes)}
    return Fit(row, take(days, recipe.period.holds(extract.day)))


def _learn_from_earlier_years(fitted: Fitted) -> list[str]:
    """Let each earlier year predict the next, and set the drift by how far off it was."""
    recipe = fitted.recipe
    if recipe.since is None:
        return []
    changes = range(recipe.period.first, recipe.since + YEAR_DAYS - 1, -YEAR_DAYS)
    tests = [
        placebo(recipe.plain(Period(day - YEAR_DAYS, day)), fitted.extract, Period(day, day + YEAR_DAYS))
        for day in changes
    ]
    usable = [test for test in tests if test]
    fitted.drift_factor, fitted.freedom = own_drift(usable)
    return [
        f"{len(usable)} of {len(tests)} earlier years had enough data. "
        f"By them, this meter drifts {fitted.drift_factor:.2f} times as much as is otherwise assumed."
    ]


def _days(fitted: Fitted) -> Columns:
    model, used = fitted.model, fitted.used
    known = fitted.design.beliefs(fitted.extract, fitted.recipe.doubts, used).mean
    return day_columns(fitted.extract, fitted.status) | {
        "fitted": spread_over(np.maximum(model.fitted(fitted.solution), model.floor), used),
        "regression": spread_over(model.regress(known), used),
    }


def _diagnostics(fitted: Fitted, days: Columns) -> dict[str, Any]:
    model, solution, meter, used = fitted.model, fitted.solution, fitted.extract.meter, fitted.used
    kernel = Kernel(solution.parameters.mean(axis=0))
    errors = {name: (days["actual"] - days[name])[used] / model.unit for name in ("fitted", "regression")}
    return {
        "series": meter.name,
        "unit": meter.unit,
        "fuel": meter.fuel,
        "temperature": meter.temperature,
        "days": int(used.sum()),
        "missing_days": fitted.recipe.period.days - int(used.sum()),
        "method": "GP-MCEM" if solution.u.size else "exact GP",
        "converged": solution.converged,
        "iterations": solution.iterations,
        "monte_carlo_error": solution.error,
        "cvrmse": 100 * np.sqrt(np.mean(errors["fitted"] ** 2)),
        "nmbe": 100 * errors["fitted"].mean(),
        "noise": 100 * np.exp(kernel.parameters[NOISE] / 2),
        "autocorrelation": kernel.memory,
        "drift": 100 * np.exp(kernel.parameters[DRIFT] / 2) * fitted.drift_factor,
        "regression_cvrmse": 100 * model.regression.rmse,
        "regression_nmbe": 100 * errors["regression"].mean(),
        "regression_form": _regression_form(fitted),
    }


def _regression_form(fitted: Fitted) -> str:
    model, trend = fitted.model, fitted.model.regression.trend
    knots = model.centre[trend.columns] + trend.knots * model.spread[trend.columns]
    balances = [
        f"{'cooling above' if trend.slopes[term] > 0 else 'heating below'} {knots[term]:.1f}"
        for term in np.flatnonzero(trend.floors == 0)
    ]
    return ", ".join(balances) or "no balance point"
