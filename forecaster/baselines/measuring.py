"""Measuring one meter's savings: a baseline and an extract go in, and the rows to store come out."""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtri
from threadpoolctl import threadpool_limits

from forecaster.arrays import Bools, Columns, Floats, take
from forecaster.baselines import sufficiency
from forecaster.baselines.days import day_columns, spread_over
from forecaster.baselines.doubts import Doubt
from forecaster.baselines.extracts import Extract, digest
from forecaster.baselines.fitted import Fitted, Frozen
from forecaster.baselines.notes import convergence_notes, reporting_notes, wild_days
from forecaster.baselines.periods import YEAR_DAYS, Event, Period
from forecaster.baselines.typical import Typical, under_typical
from forecaster.errors import ForecasterError
from forecaster.maths.gp.drift import Comparison
from forecaster.maths.gp.predict import INPUT_DRAWS, Prediction


@dataclass(frozen=True)
class Question:
    """What is asked of every meter of a baseline."""

    period: Period
    level: float
    doubts: dict[str, Doubt]
    exclude: tuple[Event, ...]
    adjustments: tuple[Event, ...]
    typical: Typical | None
    comparison: Comparison | None = None
    notes: tuple[str, ...] = ()

    def with_group(self, comparison: Comparison, note: str) -> "Question":
        return replace(self, comparison=comparison, notes=(note,))


@dataclass(frozen=True)
class Measured:
    """A row of `store.savings`, and those of `store.savings_months` and `store.savings_days`."""

    row: dict[str, Any]
    months: Columns
    days: Columns


def measure_meter(question: Question, job: tuple[Frozen, Extract]) -> Measured | str:
    """The savings, or why there are none to give."""
    with threadpool_limits(1):
        try:
            return _Measurement(question, Fitted.thaw(job[0]), job[1]).result()
        except ForecasterError as error:
            return str(error)


class _Measurement:
    def __init__(self, question: Question, fitted: Fitted, extract: Extract) -> None:
        self.question, self.fitted, self.extract = question, fitted, extract
        self.status = sufficiency.day_statuses(extract, question.doubts, question.exclude)
        self.model_notes: list[str] = []
        self.inside = question.period.holds(extract.day)
        self.counted = self.inside & sufficiency.counts(self.status)
        if not self.counted.any():
            raise ForecasterError(
                f"{extract.meter.name!r} has no usable day from {question.period}: "
                f"{sufficiency.reasons(self.status[self.inside])}. Load more, or change the period."
            )
        self.predicted = self.inside.copy()
        for lacking in sufficiency.lacking_drivers(extract, question.doubts).values():
            self.predicted &= ~lacking

    def result(self) -> Measured:
        """One joint prediction serves each day, each running total and each month."""
        extract, predicted, counted = self.extract, self.predicted, self.counted[self.predicted]
        month = extract.day.astype("datetime64[D]").astype("datetime64[M]")
        months, firsts = np.unique(month[self.inside], return_index=True)
        size, in_month = len(counted), (month[predicted] == months[:, None]) & counted
        sums = np.vstack([np.eye(size), np.tri(size) * counted, in_month])
        prediction = self._expected(extract, self.question.doubts, predicted, sums)
        table = self._avoided(prediction, sums @ np.where(counted, extract.target[predicted], 0))

        days = self._days(take(table, slice(size)), take(table, slice(size, 2 * size)))
        by_month = take(table, slice(2 * size, None))
        by_month |= {"time": days["time"][firsts], "days": in_month.sum(axis=1)}
        table |= {f"from_{name}": half for name, half in prediction.half_widths(self.question.level).items()}
        total = {name: values[2 * size - 1] for name, values in table.items()}
        row = total | self._audit() | self._normalised() | self._bookkeeping(days)
        return Measured(row, take(by_month, by_month["days"] > 0), days)

    def _days(self, daily: Columns, running: Columns) -> Columns:
        days = day_columns(self.extract, self.status) | {
            "expected": spread_over(daily["expected"], self.predicted),
            "outside": self.fitted.design.outside(self.extract),
        }
        for name in ("avoided", "low", "high"):
            days[name] = spread_over(daily[name][self.counted[self.predicted]], self.counted)
            days[f"cumulative_{name}"] = spread_over(running[name], self.predicted)
        return take(days, self.inside)

    def _expected(
        self, extract: Extract, doubts: dict[str, Doubt], chosen: Bools, sums: Floats
    ) -> Prediction:
        """The baseline's prediction, moved by the comparison group and by the adjustments."""
        question, day = self.question, extract.day[chosen]
        prediction = self.fitted.predict(extract, doubts, chosen, sums)
        if group := question.comparison:
            shift = group.common[day - question.period.first] * self.fitted.loads(extract, doubts, chosen)
            # Where the meter's past and the group both narrow the drift, they may be saying the same thing.
            factor = max(group.factor, min(1, group.factor / self.fitted.drift_factor))
            prediction = prediction.plus(sums @ shift[:, None]).with_drift(
                factor, max(group.freedom, prediction.freedom)
            )
        rng = np.random.default_rng(self.fitted.recipe.seed)
        for event in question.adjustments:
            errors = rng.permutation(ndtri((np.arange(INPUT_DRAWS) + 0.5) / INPUT_DRAWS))
            prediction = prediction.plus(np.outer(sums @ event.holds(day), event.per_day + event.sd * errors))
        return prediction

    def _bounds(self, prediction: Prediction) -> Any:
        return prediction.quantiles([(1 - self.question.level) / 2, (1 + self.question.level) / 2]).T

    def _avoided(self, prediction: Prediction, actual: Floats) -> Columns:
        expected = prediction.mean
        low, high = np.maximum(self._bounds(prediction), np.minimum(self.fitted.model.floor, expected))
        return {
            "actual": actual,
            "expected": expected,
            "avoided": expected - actual,
            "low": low - actual,
            "high": high - actual,
        }

    def _audit(self) -> dict[str, float]:
        """The change-point regression's answer, with Guideline 14's uncertainty."""
        model, extract, counted = self.fitted.model, self.extract, self.counted
        known = self.fitted.design.beliefs(extract, self.question.doubts, counted).mean
        half_width = model.regression.guideline_14(int(counted.sum()), self.question.level)
        adjusted = sum(
            event.per_day * event.holds(extract.day[counted]).sum() for event in self.question.adjustments
        )
        return {
            "adjusted": float(adjusted),
            "regression_avoided": model.regress(known).sum() + adjusted - extract.target[counted].sum(),
            "guideline_14": model.unit * half_width,
        }

    def _normalised(self) -> dict[str, float]:
        """The baseline less a model of the last reporting year, both under typical weather."""
        question = self.question
        if question.typical is None:
            return {}
        year = Period(max(question.period.first, question.period.end - YEAR_DAYS), question.period.end)
        recipe = replace(self.fitted.recipe, period=year, doubts=question.doubts, exclude=question.exclude)
        try:
            after = Fitted.fit(recipe, self.extract)
        except ForecasterError as error:
            raise ForecasterError(
                f"`typical` needs a model of the reporting period too, but {error}"
            ) from None
        self.model_notes += [f"Reporting year's model: {note}" for note in convergence_notes(after.solution)]
        extract, whole = under_typical(self.extract, question.typical), np.ones((1, year.days))
        chosen = year.holds(extract.day)
        doubts = {name: doubt for name, doubt in question.doubts.items() if name not in question.typical}
        before = self._expected(extract, doubts, chosen, whole)
        avoided = before.less(after.predict(extract, doubts, chosen, whole))
        low, high = self._bounds(avoided)[:, 0]
        return {
            "typical_expected": before.mean[0],
            "typical_avoided": avoided.mean[0],
            "typical_low": low,
            "typical_high": high,
        }

    def _bookkeeping(self, days: Columns) -> dict[str, Any]:
        counted, extract = self.counted[self.inside], self.extract.to_json()
        notes = reporting_notes(days, self.extract.meter.unit)
        notes += wild_days(self.extract.day[self.inside], days["actual"], days["expected"])
        return {
            "days": int(counted.sum()),
            "missing_days": int((~counted).sum()),
            "outside_days": int((days["outside"] & counted).sum()),
            "extract": extract,
            "extract_hash": digest(extract),
            "notes": json.dumps(notes + self.model_notes),
        }
