"""One meter's baseline, made from its recipe and its extract alone."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forecaster.arrays import Bools, Floats
from forecaster.baselines import sufficiency
from forecaster.baselines.design import Design
from forecaster.baselines.doubts import Doubt
from forecaster.baselines.extracts import Extract
from forecaster.baselines.periods import Period
from forecaster.baselines.recipe import Recipe
from forecaster.errors import ForecasterError
from forecaster.maths.gp.drift import FREEDOM, Placebo
from forecaster.maths.gp.mcem import Watch
from forecaster.maths.gp.model import Model, Solution
from forecaster.maths.gp.predict import Prediction

PLACEBO_COVERAGE = 0.8


@dataclass(frozen=True)
class Frozen:
    """A baseline as it is stored and as it travels to a worker: three JSON texts."""

    recipe: str
    extract: str
    solution: str


class Fitted:
    """Construction refuses too little data. `fit` or `thaw` then gives the solution."""

    solution: Solution

    def __init__(self, recipe: Recipe, extract: Extract) -> None:
        self.recipe, self.extract = recipe, extract
        self.status = sufficiency.day_statuses(extract, recipe.doubts, recipe.exclude)
        self.shortfalls = sufficiency.check(recipe, extract, self.status)
        self.used = recipe.period.holds(extract.day) & sufficiency.counts(self.status)
        self.design = Design(recipe, extract, self.used)
        self.drift_factor, self.freedom = 1.0, FREEDOM

    @cached_property
    def model(self) -> Model:
        return Model(self.design.problem(self.extract, self.used))

    @classmethod
    def fit(cls, recipe: Recipe, extract: Extract, watch: Watch = iter) -> "Fitted":
        fitted = cls(recipe, extract)
        fitted.solution = fitted.model.fit(recipe.seed, watch)
        return fitted

    def freeze(self) -> Frozen:
        table = vars(self.solution) | {"drift_factor": self.drift_factor, "freedom": self.freedom}
        return Frozen(
            self.recipe.to_json(), self.extract.to_json(), json.dumps(table, default=np.ndarray.tolist)
        )

    @classmethod
    def thaw(cls, frozen: Frozen) -> "Fitted":
        fitted, table = (
            cls(Recipe.from_json(frozen.recipe), Extract.from_json(frozen.extract)),
            json.loads(frozen.solution),
        )
        fitted.drift_factor, fitted.freedom = table.pop("drift_factor"), table.pop("freedom")
        fitted.solution = Solution(
            **table | {key: np.array(table[key], float) for key in ("parameters", "u")}
        )
        return fitted

    def predict(
        self, extract: Extract, doubts: Mapping[str, Doubt], chosen: Bools, sums: Floats
    ) -> Prediction:
        """Sums of the chosen days' use, had nothing changed."""
        beliefs = self.design.beliefs(extract, doubts, chosen)
        found = self.model.predict(self.solution, extract.day[chosen], beliefs, sums, self.recipe.seed)
        return found.with_drift(self.drift_factor, self.freedom)

    def loads(self, extract: Extract, doubts: Mapping[str, Doubt], chosen: Bools) -> Floats:
        """The rough use of the chosen days, to which drift is proportional."""
        return np.asarray(self.model.load(self.design.beliefs(extract, doubts, chosen).mean), float)


def placebo(recipe: Recipe, extract: Extract, later: Period) -> Placebo | None:
    """Fit a baseline, and try it on later days of the same extract; None if either has too few."""
    try:
        fitted = Fitted.fit(recipe, extract)
    except ForecasterError:
        return None
    inside = later.holds(extract.day)
    chosen = inside & sufficiency.counts(fitted.status)
    if chosen.sum() < PLACEBO_COVERAGE * later.days:
        return None
    found = fitted.predict(extract, {}, chosen, np.vstack([np.eye(chosen.sum()), np.ones(chosen.sum())]))
    errors = np.full(len(chosen), np.nan)
    errors[chosen] = extract.target[chosen] - found.mean[:-1]
    steady = float(found.curve[-1] + found.noise[-1])
    return Placebo(errors[inside], fitted.loads(extract, {}, inside), steady, float(found.drift[-1]))
