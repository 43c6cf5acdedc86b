"""Monte Carlo EM: maximise the evidence with the uncertain inputs integrated out.

Each iteration samples the inputs and takes one damped Newton step on the evidence at that
sample; by Fisher's identity its gradient is unbiased for the integrated evidence. Chains are
independent, each with its own parameters, so their disagreement measures the Monte Carlo error.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from forecaster.arrays import Floats, Ints
from forecaster.maths.gp.drift import FREEDOM
from forecaster.maths.gp.exact import PRIOR_REACH, evidence
from forecaster.maths.gp.gibbs import Sampler, choose_basis
from forecaster.maths.gp.inputs import Beliefs
from forecaster.maths.gp.kernel import Days, Family
from forecaster.maths.gp.predict import Posterior

CHAINS = 4
SWEEPS = 3  # of the sampler, in an iteration
ROUND = 10  # iterations between looks at the stopping rule
BURN_IN = 25
MIN_ITERATIONS, MAX_ITERATIONS = 50, 400
TOLERANCE = 0.15  # on the Monte Carlo error, in a parameter's prior sd or a prediction's own
PATIENCE = 100  # iterations between looks at the predictions; chains may creep together for half as many
MAX_STEP = 0.3
BASIS_LIFE = 0.5  # the basis is chosen again once a parameter has moved this far
KEPT = 6  # samples of the inputs that each chain leaves for prediction

Watch = Callable[[range], Iterable[int]]


@dataclass(frozen=True)
class Mcem:
    """The result: kept samples of the parameters (k, p), whose mean is the estimate, and of u (k, n, c)."""

    p: Floats
    u: Floats
    converged: bool
    iterations: int
    error: float  # the largest Monte Carlo error, on the scale of TOLERANCE


class _Chain:
    def __init__(
        self, family: Family, start: Floats, days: Days, beliefs: Beliefs, y: Floats, seed: list[int]
    ) -> None:
        self._family, self._days, self._beliefs, self._y = family, days, beliefs, y
        self._rng = np.random.default_rng(seed)
        self.ps = [start + 0.3 * family.prior_sd * self._rng.standard_normal(len(start))]
        self.us = [beliefs.draw(self._rng)]
        self._information = np.zeros((len(start), len(start)))
        self._choose_basis()

    def _choose_basis(self) -> None:
        self._basis_p = self.ps[-1]
        self._basis = choose_basis(self._family.kernel(self._basis_p), self._days, self._beliefs, self.us[-1])

    def iterate(self) -> None:
        family, p, u = self._family, self.ps[-1], self.us[-1]
        if np.abs(p - self._basis_p).max() > BASIS_LIFE:
            self._choose_basis()
        sampler = Sampler(family.kernel(p), self._basis, self._days, self._beliefs, self._y)
        for _ in range(SWEEPS):
            u = sampler.sweep(u, self._rng)
        found = evidence(family, p, self._days.with_inputs(self._beliefs.at(u)), self._y)
        self._information += max(0.2, 1 / len(self.ps)) * (found.information - self._information)
        step = (1.0 if len(self.ps) <= BURN_IN else 0.6) * np.linalg.solve(self._information, found.gradient)
        step *= MAX_STEP / max(MAX_STEP, np.abs(step).max())
        reach = PRIOR_REACH * family.prior_sd
        self.ps.append(np.clip(p + step, family.prior_mean - reach, family.prior_mean + reach))
        self.us.append(u)

    def predicts(self, iterations: Ints) -> Floats:
        """For as many days again, like the known ones: the median ± one sd of each, and of their total."""
        days, count = self._days, len(self._y)
        samples = [
            (self._family.kernel(self.ps[index]), days.with_inputs(self._beliefs.at(self.us[index])))
            for index in iterations
        ]
        later = replace(days, day=days.day - days.day[0] + days.day[-1] + 1)
        sums = np.vstack([np.eye(count), np.ones(count)])
        found = Posterior(samples, self._y, FREEDOM).predict(later, self._beliefs, sums, 0, input_draws=96)
        return found.quantiles([0.16, 0.5, 0.84])


def fit_mcem(
    family: Family,
    start: Floats,
    days: Days,
    beliefs: Beliefs,
    y: Floats,
    seed: int,
    watch: Watch = iter,
) -> Mcem:
    """Run chains from around `start` until their Monte Carlo error is small, or time is up.

    `watch` may wrap the rounds in a progress bar.
    """
    chains = [_Chain(family, start, days, beliefs, y, [seed, number]) for number in range(CHAINS)]
    for done in watch(range(ROUND, MAX_ITERATIONS + 1, ROUND)):
        for chain in chains:
            for _ in range(ROUND):
                chain.iterate()
        later = np.array([chain.ps[-(done // 2) :] for chain in chains])
        error = float((monte_carlo_error(later) / family.prior_sd).max())
        kept = np.linspace(done // 2, done, KEPT).astype(int)
        if error > TOLERANCE and done % PATIENCE == 0:
            halves = [[chain.predicts(half) for half in np.split(kept, 2)] for chain in chains]
            error = min(error, _error_of_predictions(np.array(halves)))
        if done >= MIN_ITERATIONS and error <= TOLERANCE:
            break
    u = np.array([chain.us[index] for chain in chains for index in kept])
    p = np.array([chain.ps[index] for chain in chains for index in kept])
    return Mcem(p, u, error <= TOLERANCE, done, error)


def _error_of_predictions(quantiles: Floats) -> float:
    """Real meters have several kernels that fit equally well. Chains may stay apart, if they predict alike.

    `quantiles` is (chains, halves, days and then their total, levels).
    """
    low, _, high = quantiles.mean(axis=(0, 1)).T
    errors = monte_carlo_error(quantiles) / ((high - low) / 2)[:, None]
    return float(max(np.sqrt(np.mean(errors[:-1] ** 2)), errors[-1].max()))


def monte_carlo_error(traces: Floats) -> Floats:
    """The error of the mean of traces (chains, iterations, parameters), for each parameter.

    It is the larger of two things: the batch-means standard error with whole chains as batches,
    which a chain in another mode raises; and half the shift between the traces' halves, which
    shows chains that agree but are still creeping.
    """
    means = traces.mean(axis=1)
    early, late = (half.mean(axis=(0, 1)) for half in np.array_split(traces, 2, axis=1))
    return np.asarray(np.maximum(means.std(axis=0, ddof=1) / np.sqrt(len(means)), np.abs(late - early) / 2))
