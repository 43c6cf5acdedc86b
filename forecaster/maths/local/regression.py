"""Bayesian linear regression from weighted moment matrices, for many points at once.

A table has a row per variable and a column per observation: a constant 1, the regressors, the target.
Evidence adds up, so a conjugate prior (ρ₀, ν₀) is one more moment matrix.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from forecaster.arrays import Floats, Ints

# From this many points on, it pays to multiply out each observation once for all of them.
MANY_POINTS = 12
# A ridge that takes a regressor out of the fit.
LEFT_OUT = 1e15


def moments(weights: Floats, table: Floats) -> Floats:
    """Σ w·x·xᵀ over the observations, for each row of weights: (points, variables, variables)."""
    if len(weights) < MANY_POINTS:
        return (weights[:, None] * table) @ table.T
    products = np.concatenate([row * table[number:] for number, row in enumerate(table)])
    return np.take(weights @ products.T, _places_in_triangle(len(table)), axis=1)


def with_constants(evidence: Floats, constants: Floats) -> Floats:
    """The moment matrices after adding each point's `constants` (points, variables) to every observation."""
    shifted = evidence + constants[:, :, None] * evidence[:, :1]
    return shifted + shifted[:, :, :1] * constants[:, None]


@cache
def _places_in_triangle(size: int) -> Ints:
    places = np.zeros((size, size), np.int64)
    places[np.triu_indices(size)] = np.arange(size * (size + 1) // 2)
    return np.maximum(places, places.T)


@dataclass(frozen=True)
class Posterior:
    """At each point. The predictive density is a Student t of squared scale `noise·(1 + leverage)`."""

    mean: Floats
    leverage: Floats
    noise: Floats
    slopes: Floats
    slope_leverage: Floats
    # Its product with a column of the table is that observation's residual.
    misfit: Floats


def posterior(
    evidence: Floats, points: Floats, directions: Floats, ridge: Floats, prior_noise: Floats
) -> Posterior:
    """Fit each moment matrix, and read the fit at its point (points, regressors).

    The intercept has a flat prior, and each coefficient a normal one around zero with the precision `ridge`,
    in observations. `prior_noise` is a variance worth one observation. A regressor that is NaN at a point is
    left out of that point's fit. Slopes are taken along `directions` (points, directions, regressors).
    """
    weight = np.maximum(evidence[:, 0, 0], 1e-9)
    centre = evidence[:, 0, 1:] / weight[:, None]
    scatter = evidence[:, 1:, 1:] - evidence[:, 1:, :1] * centre[:, None]
    precision, cross = scatter[:, :-1, :-1], scatter[:, :-1, -1]
    diagonal = np.arange(len(ridge))
    precision[:, diagonal, diagonal] += np.where(np.isnan(points), LEFT_OUT, ridge)

    offset = np.nan_to_num(points - centre[:, :-1])
    sides = np.concatenate([cross[:, None], offset[:, None], directions], axis=1)
    solved = np.linalg.solve(precision, sides.transpose(0, 2, 1))
    along = (sides @ solved[:, :, :1])[:, :, 0]
    leverage = np.einsum("psr,prs->ps", sides, solved)
    unexplained = np.maximum(scatter[:, -1, -1] - along[:, 0], 0)
    misfit = np.column_stack([-solved[:, :, 0], np.ones(len(weight))])
    return Posterior(
        mean=centre[:, -1] + along[:, 1],
        leverage=1 / weight + leverage[:, 1],
        noise=(unexplained + prior_noise) / np.maximum(weight, 1),
        slopes=along[:, 2:],
        slope_leverage=leverage[:, 2:],
        misfit=np.column_stack([-(centre * misfit).sum(axis=1), misfit]),
    )
