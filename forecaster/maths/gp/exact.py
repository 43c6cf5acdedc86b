"""The exact GP: its evidence, with gradient and information, and the fit that maximises it."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack
from scipy.optimize import minimize

from forecaster.arrays import Floats
from forecaster.maths.gp.kernel import Days, Family, Kernel, days_apart

PRIOR_REACH = 5.0  # a parameter stays within this many prior standard deviations
JITTER = 1e-10  # of the largest variance; keeps a meter without noise solvable


@dataclass(frozen=True)
class Evidence:
    """log p(y | X, p) + log p(p), less the prior's constant, and its derivatives in p.

    `information` is the average of the observed and the expected information: cheap, and
    positive definite.
    """

    value: float
    gradient: Floats
    information: Floats


@dataclass(frozen=True)
class ExactFit:
    """The most probable free parameters."""

    p: Floats
    converged: bool
    iterations: int


def factor(covariance: Floats) -> Floats:
    """The lower Cholesky factor; the argument is overwritten."""
    covariance[np.diag_indices_from(covariance)] += JITTER * covariance.diagonal().max()
    return np.asarray(cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False))


def evidence(family: Family, p: Floats, days: Days, y: Floats) -> Evidence:
    """Evaluate the evidence (Rasmussen and Williams, equations 5.8 and 5.9) with one inversion."""
    kernel = family.kernel(p)
    smooth, noise, drift = kernel.smooth(days.x, days.x), kernel.noise(days, days), kernel.drift(days, days)
    features = kernel.features(days.x)
    total = features @ features.T
    for part in (smooth, noise, drift):
        total += part
    lower = factor(total)
    alpha = cho_solve((lower, True), y, check_finite=False)
    value = -0.5 * y @ alpha - np.log(lower.diagonal()).sum() - 0.5 * len(y) * np.log(2 * np.pi)
    inverse = _inverse(lower)

    terms = [
        _scaling(smooth, inverse, alpha),
        *_noise_terms(kernel, days, noise, inverse, alpha),
        _scaling(drift, inverse, alpha),
        *_length_terms(days.x / kernel.lengths, smooth, inverse, alpha),
    ]
    pushes = np.column_stack([push for push, _ in terms]) @ family.ties
    traces = np.array([trace for _, trace in terms]) @ family.ties
    surprise = (p - family.prior_mean) / family.prior_sd
    return Evidence(
        value=float(value - 0.5 * surprise @ surprise),
        gradient=0.5 * (alpha @ pushes - traces) - surprise / family.prior_sd,
        information=0.5 * pushes.T @ inverse @ pushes + np.diag(family.prior_sd**-2.0),
    )


def fit_exact(family: Family, days: Days, y: Floats) -> ExactFit:
    """Maximise the evidence, from the prior's mean."""
    # In units of the information at the start, L-BFGS needs about half the evaluations.
    unit = evidence(family, family.prior_mean, days, y).information.diagonal() ** -0.5
    reach = PRIOR_REACH * family.prior_sd / unit

    def loss(step: Floats) -> tuple[float, Floats]:
        found = evidence(family, family.prior_mean + unit * step, days, y)
        return -found.value, -unit * found.gradient

    best = minimize(
        loss,
        np.zeros(len(unit)),
        jac=True,
        method="L-BFGS-B",
        bounds=np.column_stack([-reach, reach]),
        options={"gtol": 0.02, "maxiter": 200, "maxcor": 20},
    )
    return ExactFit(family.prior_mean + unit * best.x, bool(best.success), int(best.nit))


# Each term below belongs to one parameter. With D the derivative of the covariance in that
# parameter, it is the pair (D @ alpha, trace(inverse @ D)).
Term = tuple[Floats, float]


def _scaling(derivative: Floats, inverse: Floats, alpha: Floats) -> Term:
    return derivative @ alpha, float(np.vdot(inverse, derivative))


def _noise_terms(kernel: Kernel, days: Days, noise: Floats, inverse: Floats, alpha: Floats) -> list[Term]:
    push, traces = noise @ alpha, np.einsum("ij,ij->i", inverse, noise)
    memory_push, memory_trace = _scaling(noise * days_apart(days, days), inverse, alpha)
    log_load, forgetting = np.log(days.load), 1 - kernel.memory
    return [
        (push, traces.sum()),
        (forgetting * memory_push, forgetting * memory_trace),
        (log_load * push + noise @ (log_load * alpha), 2 * log_load @ traces),
    ]


def _length_terms(z: Floats, smooth: Floats, inverse: Floats, alpha: Floats) -> list[Term]:
    """D is smooth * (z_i - z_j)^2. Expanding the square avoids a matrix for each input."""
    column, weighted = alpha[:, None], inverse * smooth
    pushes = z * z * (smooth @ column) - 2 * z * (smooth @ (z * column)) + smooth @ (z * z * column)
    traces = 2 * (weighted.sum(axis=1) @ (z * z) - (z * (weighted @ z)).sum(axis=0))
    return list(zip(pushes.T, traces, strict=True))


def _inverse(lower: Floats) -> Floats:
    triangle, _ = lapack.dpotri(lower, lower=True, overwrite_c=True)
    inverse: Floats = np.add(triangle, triangle.T, order="C")
    inverse[np.diag_indices_from(inverse)] /= 2
    return inverse
