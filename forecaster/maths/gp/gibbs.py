"""The E-step: a low-rank blocked Gibbs sampler of the inputs, given the energy.

The curve and the drift are written as features times standard normal weights. Given the
weights, a day depends only on its two neighbours, through the AR(1) noise; so all even days
move at once, and then all odd days.
"""

import numpy as np
from scipy.linalg import blas, cho_solve, lapack, solve_triangular

from forecaster.arrays import Floats, Ints
from forecaster.maths.gp.exact import factor
from forecaster.maths.gp.inputs import Beliefs
from forecaster.maths.gp.kernel import SMOOTH, Days, Kernel

BASIS_ERROR = 3e-3  # the variance that the basis may miss, as a share of the noise's
MAX_RANK = 500
STRIDES = (1.0, 0.5, 1.0, 0.25)  # 1 is a fresh draw from the prior, which can jump between modes


def choose_basis(kernel: Kernel, days: Days, beliefs: Beliefs, u: Floats) -> Floats:
    """Points that span the smooth term wherever the inputs may go, by pivoted Cholesky."""
    doubtful, size = beliefs.rows(np.flatnonzero(beliefs.sd.any(axis=1))), u.shape[1]
    diagonals = np.array([[1.0], [-1.0]]) ** np.arange(size) / np.sqrt(size)
    directions = np.unique(np.vstack([np.eye(size), diagonals]), axis=0)
    ones = np.ones((len(doubtful.mean), 1))
    reaches = [doubtful.at(reach * ones * way) for way in directions for reach in (-3.5, -1.5, 1.5, 3.5)]
    candidates = np.vstack([beliefs.at(u), beliefs.mean, *reaches])
    residual = np.full(len(candidates), np.exp(kernel.parameters[SMOOTH]))
    enough = max(BASIS_ERROR * np.median(kernel.noise_sd(days)) ** 2, 1e-8 * residual[0])
    rows = np.empty((MAX_RANK, len(candidates)))
    smooth = kernel.smooth_to(candidates)
    pivots: list[int] = []
    for rank in range(MAX_RANK):
        pivots.append(pivot := int(residual.argmax()))
        column = smooth(candidates[[pivot]])[0] - rows[:rank, pivot] @ rows[:rank]
        rows[rank] = column / np.sqrt(residual[pivot])
        residual -= rows[rank] ** 2
        if residual.max() < enough:
            break
    return candidates[pivots]


class Sampler:
    """Draws from p(u | y) under one kernel. Days are in order."""

    def __init__(self, kernel: Kernel, basis: Floats, days: Days, beliefs: Beliefs, y: Floats) -> None:
        """Prepare all that does not depend on u."""
        self._kernel, self._smooth, self._beliefs, self._y = kernel, kernel.smooth_to(basis), beliefs, y
        self._whitener, _ = lapack.dtrtri(factor(self._smooth(basis)), lower=True)
        self._drift = kernel.past_drift(days)
        self._sd = kernel.noise_sd(days)
        # The noise's innovation on day i is own[i] * e[i] - carried[i] * e[i - 1], with e in sds.
        memory = np.append(0.0, kernel.correlation(np.diff(days.day)))
        self._own = 1 / np.sqrt(1 - memory**2)
        self._carried = memory * self._own
        doubtful = np.flatnonzero(beliefs.sd.any(axis=1))
        blocks = (
            [doubtful] if kernel.memory < 1e-9 else [doubtful[doubtful % 2 == parity] for parity in (0, 1)]
        )
        self._blocks = [(block, beliefs.rows(block)) for block in blocks if len(block)]

    def sweep(self, u: Floats, rng: np.random.Generator) -> Floats:
        """Draw the weights given u, then a new u given the weights."""
        x = self._beliefs.at(u)
        smooth = blas.dtrmm(1.0, self._whitener, self._smooth(x).T, lower=True).T
        features = np.hstack([smooth, self._kernel.features(x), self._drift])
        weights = self._draw_weights(features, rng)
        errors = (self._y - features @ weights) / self._sd
        u = u.copy()
        for block, beliefs in self._blocks:
            u[block], errors[block] = self._move(block, beliefs, u[block], weights, errors, rng)
        return u

    def _draw_weights(self, features: Floats, rng: np.random.Generator) -> Floats:
        white = self._innovations(features / self._sd[:, None])
        precision = white.T @ white
        precision[np.diag_indices_from(precision)] += 1
        lower, _ = lapack.dpotrf(precision.T, lower=True, overwrite_a=True)
        pull = white.T @ self._innovations((self._y / self._sd)[:, None])[:, 0]
        scatter = solve_triangular(
            lower, rng.standard_normal(len(lower)), lower=True, trans="T", check_finite=False
        )
        return np.asarray(cho_solve((lower, True), pull, check_finite=False) + scatter)

    def _innovations(self, values: Floats) -> Floats:
        white: Floats = self._own[:, None] * values
        white[1:] -= self._carried[1:, None] * values[:-1]
        return white

    def _move(
        self,
        block: Ints,
        beliefs: Beliefs,
        u: Floats,
        weights: Floats,
        errors: Floats,
        rng: np.random.Generator,
    ) -> tuple[Floats, Floats]:
        """Metropolis steps for days that are not neighbours. Proposals leave the prior unchanged."""
        smooth, trend, drift = np.split(weights, [len(self._whitener), len(weights) - self._drift.shape[1]])
        smooth = self._whitener.T @ smooth
        target = self._y[block] - self._drift[block] @ drift
        centre, precision = (values[block] for values in self._given_neighbours(errors))
        error = errors[block]
        for stride in STRIDES:
            proposed = np.sqrt(1 - stride**2) * u + stride * rng.standard_normal(u.shape)
            x = beliefs.at(proposed)
            curve = self._smooth(x) @ smooth + self._kernel.features(x) @ trend
            new_error = (target - curve) / self._sd[block]
            loss = 0.5 * precision * ((new_error - centre) ** 2 - (error - centre) ** 2)
            accepted = rng.standard_exponential(len(block)) > loss
            u, error = np.where(accepted[:, None], proposed, u), np.where(accepted, new_error, error)
        return u, error

    def _given_neighbours(self, errors: Floats) -> tuple[Floats, Floats]:
        """The mean and precision of each day's error, given all the others."""
        link = (self._own * self._carried)[1:]
        precision = self._own**2 + np.append(self._carried[1:] ** 2, 0.0)
        pull = np.append(0.0, link * errors[:-1]) + np.append(link * errors[1:], 0.0)
        return pull / precision, precision
