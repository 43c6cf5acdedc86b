"""The robust autoregression: a linear model per lead, whose variance is a sum of known terms.

With one regressor z and the terms (1, z²), it is y = (μ + v)·z + e: mean μz, variance σe² + z²σv².
Arrays are (leads, cases) or (leads, variables, cases), in single precision, which halves the time.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]

# Plain updates fall short. Any power below 2 has the same fixed point, and still converges.
OVERSHOOT = 1.6


@dataclass(frozen=True)
class Pooling:
    """Neighbouring leads share their evidence: models are fitted at knots, and interpolated between them."""

    basis: Singles
    means: Singles

    @classmethod
    def along(cls, positions: NDArray[np.floating]) -> "Pooling":
        """For leads at rising positions, with knots about 1 apart."""
        span = positions[-1] - positions[0]
        gaps = max(round(span), 1)
        places = (positions - positions[0]) * (gaps / span if span else 0)
        basis = np.maximum(1 - np.abs(places[:, None] - np.arange(gaps + 1)), 0)
        basis = basis[:, basis.any(axis=0)].astype(np.float32)
        return cls(basis, (basis / basis.sum(axis=0)).T)

    def to_knots(self, by_lead: Singles) -> Singles:
        return (self.means @ by_lead.reshape(len(by_lead), -1)).reshape(-1, *by_lead.shape[1:])

    def to_leads(self, by_knot: Singles) -> Singles:
        return self.basis @ by_knot


def combine(coefficients: Singles, variables: Singles) -> Singles:
    return (coefficients[:, None] @ variables)[:, 0]


def student_weights(squares: Singles, variance: Singles, freedom: float) -> Singles:
    """The precision of each case, given its squared error, when errors follow a Student t."""
    return np.asarray((freedom + 1) / (freedom * variance + squares), np.float32)


def fit_mean(
    regressors: Singles, target: Singles, weights: Singles, prior: Singles, ridge: Singles, pooling: Pooling
) -> Singles:
    """Coefficients (leads, regressors) by weighted least squares, drawn to `prior` by each lead's `ridge`."""
    weighted = regressors * weights[:, None]
    precision = weighted @ regressors.transpose(0, 2, 1)
    pull = (weighted @ target[..., None])[..., 0] - (precision @ prior[..., None])[..., 0]
    precision += ridge[:, None, None] * np.eye(prior.shape[1], dtype=np.float32)
    change = np.linalg.solve(pooling.to_knots(precision), pooling.to_knots(pull)[..., None])[..., 0]
    return prior + pooling.to_leads(change.astype(np.float32))


def fit_variance(
    terms: Singles,
    squares: Singles,
    weights: Singles,
    prior: Singles,
    pooling: Pooling,
    *,
    belief: float,
    freedom: float,
    rounds: int,
) -> Singles:
    """Positive coefficients (leads, terms) of the errors' squared scale, by multiplicative updates.

    They climb the Student t likelihood of the squared errors. `prior` (terms) is worth `belief` cases.
    """
    knots = np.tile(prior, (pooling.basis.shape[1], 1))
    for _ in range(rounds):
        variance = combine(pooling.to_leads(knots), terms)
        share = weights / variance
        excess = share * squares * student_weights(squares, variance, freedom)
        seen, due = (pooling.to_knots((terms @ side[..., None])[..., 0]) for side in (excess, share))
        knots *= ((seen + belief * prior / knots) / (due + belief)) ** OVERSHOOT
    return pooling.to_leads(knots)
