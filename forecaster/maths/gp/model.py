"""The baseline model of one meter, in the meter's own units: priors, fit and prediction."""

from dataclasses import dataclass

import numpy as np

from forecaster.arrays import Floats, Ints
from forecaster.maths.gp.changepoint import Regression, fit_regression
from forecaster.maths.gp.drift import FREEDOM
from forecaster.maths.gp.exact import fit_exact
from forecaster.maths.gp.inputs import Beliefs
from forecaster.maths.gp.kernel import DRIFT, GROWTH, LENGTHS, MEMORY, NOISE, SMOOTH, Days, Family, Kernel
from forecaster.maths.gp.mcem import Watch, fit_mcem
from forecaster.maths.gp.predict import Conditioned, Posterior, Prediction

YEARLY_DRIFT = 0.05  # the prior's median for a steady meter, as a share of the load
ERRATIC_DRIFT = 0.25  # an erratic meter drifts more, by this share of its daily scatter
DRIFT_DOUBT = 0.4  # the prior's standard deviation, on the log of the variance
LEAST_LOAD = 0.2  # of the mean; an idle building still has some noise and drift
LENGTH, LENGTH_DOUBT = 3.0, 1.0


@dataclass(frozen=True)
class Problem:
    """A meter's days, in order, and the roles of its inputs."""

    y: Floats
    day: Ints
    beliefs: Beliefs
    lines: list[int]  # inputs whose effect goes on beyond the data, as a straight line
    temperature: int | None  # the input that may have balance points


@dataclass(frozen=True)
class Solution:
    """What a fit finds: samples of the full parameters (k, p) and of u (k, n, c)."""

    parameters: Floats
    u: Floats
    converged: bool
    iterations: int
    error: float


class Model:
    """A problem in standard units, with the regression and the priors that follow from it."""

    def __init__(self, problem: Problem) -> None:
        """Standardise, and fit the regression that sets the trend and the rough load."""
        mean, sd = problem.beliefs.mean, problem.beliefs.sd
        spread = np.sqrt(mean.var(axis=0) + (sd**2).mean(axis=0))
        self.centre = mean.mean(axis=0)
        self.spread = np.where(spread > 1e-9 * (1 + np.abs(self.centre)), spread, 1.0)
        self.unit = float(np.abs(problem.y).mean())
        self.y = problem.y / self.unit
        self.floor = 0.0 if self.y.min() >= 0 else -np.inf
        self.beliefs = problem.beliefs.standardised(self.centre, self.spread)
        self.regression = fit_regression(self.beliefs.mean, self.y, problem.lines, problem.temperature)
        self._last_day = problem.day[-1]
        self.days = self._days(problem.day, self.beliefs)
        self.family = _family(self.regression, mean.shape[1])

    def fit(self, seed: int, watch: Watch = iter) -> Solution:
        """An exact GP, which starts MCEM if any input is uncertain."""
        family = self.family
        exact = fit_exact(family, self.days, self.y)
        kernel = family.kernel(exact.p)
        if not len(self.beliefs.columns):
            return Solution(
                kernel.parameters[None], np.empty((1, len(self.y), 0)), exact.converged, exact.iterations, 0.0
            )
        start = exact.p + family.ties[NOISE] * np.log(self._own_noise(kernel, seed))
        found = fit_mcem(family, start, self.days, self.beliefs, self.y, seed, watch)
        return Solution(
            family.fixed + found.p @ family.ties.T, found.u, found.converged, found.iterations, found.error
        )

    def predict(
        self,
        solution: Solution,
        day: Ints,
        beliefs: Beliefs,
        sums: Floats,
        seed: int,
        *,
        same_noise: bool = True,
    ) -> Prediction:
        """Predict `sums` (k, m) of m new days; see `Posterior.predict`."""
        beliefs = beliefs.standardised(self.centre, self.spread)
        posterior = Posterior(self._samples(solution), self.y, FREEDOM)
        found = posterior.predict(
            self._days(day, beliefs), beliefs, sums, seed, same_noise=same_noise, floor=self.floor
        )
        return found.scaled(self.unit)

    def fitted(self, solution: Solution) -> Floats:
        """The curve plus the drift on the model's own days, at the inputs as they were known."""
        means = [
            Conditioned(kernel, days, self.y).means(days, [self.days.x], same_noise=False)
            for kernel, days in self._samples(solution)
        ]
        return np.asarray(self.unit * np.hstack(means).mean(axis=1))

    def regress(self, x: Floats) -> Floats:
        """The change-point regression's answer for raw inputs."""
        return self.unit * self.regression((x - self.centre) / self.spread)

    def load(self, x: Floats) -> Floats:
        """The rough use for raw inputs, which scales the noise and the drift."""
        return self.unit * self._load((x - self.centre) / self.spread)

    def _own_noise(self, kernel: Kernel, seed: int) -> float:
        """The share of the exact GP's noise that the inputs' errors don't explain. EM is slow to find it."""
        shaken = self.beliefs.at(self.beliefs.draw(np.random.default_rng(seed)))
        means = Conditioned(kernel, self.days, self.y).means(
            self.days, [self.days.x, shaken], same_noise=False
        )
        explained = np.mean(((means[:, 1] - means[:, 0]) / kernel.noise_sd(self.days)) ** 2)
        return max(1 - float(explained), 0.15)

    def _days(self, day: Ints, beliefs: Beliefs) -> Days:
        return Days(beliefs.mean, day - self._last_day, self._load(beliefs.mean))

    def _load(self, x: Floats) -> Floats:
        return np.maximum(np.abs(self.regression(x)), LEAST_LOAD)

    def _samples(self, solution: Solution) -> list[tuple[Kernel, Days]]:
        return [
            (Kernel(parameters, self.family.trend), self.days.with_inputs(self.beliefs.at(u)))
            for parameters, u in zip(solution.parameters, solution.u, strict=True)
        ]


def _family(regression: Regression, inputs: int) -> Family:
    """Weak priors around what the regression leaves unexplained, and a firm one on the drift."""
    unexplained = 2 * np.log(max(regression.rmse, 1e-3))
    priors = {
        SMOOTH: (unexplained, 1.5),
        NOISE: (unexplained - 1, 1.5),
        MEMORY: (-0.5, 1.5),
        GROWTH: (0.3, 0.5),
        DRIFT: (2 * np.log(np.hypot(YEARLY_DRIFT, ERRATIC_DRIFT * regression.rmse)), DRIFT_DOUBT),
    } | {LENGTHS + column: (np.log(LENGTH), LENGTH_DOUBT) for column in range(inputs)}
    mean, sd = np.array([priors[position] for position in sorted(priors)]).T
    return Family(np.zeros(len(mean)), np.eye(len(mean)), mean, sd, regression.trend)
