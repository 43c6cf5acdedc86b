"""Kriging over consecutive days: a covariance made of parts, their sizes, and predictions at every lead."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from forecaster.arrays import Bools, Floats

# In single or double precision.
Reals = NDArray[Any]

BLOCK = 16
FITTING_ROUNDS = 8
# What a part's default size is worth, in degrees of freedom.
BELIEF = 0.5
# Keeps the covariance positive definite whatever the sizes.
JITTER = 1e-4


@dataclass(frozen=True)
class Part:
    """One way in which two days are alike: the product of what is given, times the square of `size`.

    `by_lag` is a correlation for each number of days apart. `effects` (days, regressors) count by their
    inner product. A `local` part holds only between days of similar weather.
    """

    size: float
    by_lag: Floats | None = None
    effects: Floats | None = None
    local: bool = False


def nearness(positions: Floats) -> Floats:
    """exp(−d²/2) between all rows of (days, axes)."""
    half, ones = -0.5 * (positions**2).sum(axis=1), np.ones(len(positions))
    exponent: Floats = np.column_stack([positions, half, ones]) @ np.vstack([positions.T, ones, half])
    np.exp(exponent, out=exponent)
    return exponent


def covariance(parts: Sequence[Part], weather_nearness: Floats) -> Floats:
    total = _sum([part for part in parts if part.local], len(weather_nearness))
    total *= weather_nearness
    total += _sum([part for part in parts if not part.local], len(weather_nearness))
    return total


def _sum(parts: Sequence[Part], days: int) -> Floats:
    """Parts of one kind are added up before they are spread over the matrix."""
    lags, effects, products = np.zeros(days), [np.zeros((days, 0))], []
    for part in parts:
        if part.effects is not None and part.by_lag is not None:
            products.append((part.size * part.effects, part.by_lag))
        elif part.effects is not None:
            effects.append(part.size * part.effects)
        elif part.by_lag is not None:
            lags += part.size**2 * part.by_lag
    columns = np.hstack(effects)
    total: Floats = columns @ columns.T.copy()
    total += sliding_window_view(np.concatenate([lags[:0:-1], lags]), days)[::-1]
    for columns, by_lag in products:
        some = np.flatnonzero(columns.any(axis=1))
        total[np.ix_(some, some)] += columns[some] @ columns[some].T * by_lag[np.abs(some[:, None] - some)]
    return total


def fit_sizes(parts: Sequence[Part], weather_nearness: Floats, values: Floats, usable: Bools) -> Floats:
    """The sizes under which the `usable` days of `values` (days, series) are most probable.

    Fixed-point steps on the marginal likelihood, drawn towards the parts' own sizes. The common scale of
    the values is left out, since predictions do not depend on it.
    """
    values, days = values[usable], int(usable.sum())
    matrices = np.empty((len(parts), days * days), np.float32)
    for matrix, part in zip(matrices, parts, strict=True):
        whole = _sum([part], len(usable)) * (weather_nearness if part.local else 1)
        matrix[:] = (whole if usable.all() else whole[usable][:, usable]).ravel()
    factors = np.ones(len(parts), np.float32)
    for _ in range(FITTING_ROUNDS):
        inverse = np.linalg.inv((factors @ matrices).reshape(days, days) + JITTER * np.eye(days))
        weights = inverse @ (values / values.std())
        seen, due = (matrices @ side.astype(np.float32).ravel() for side in (weights @ weights.T, inverse))
        seen *= (factors @ due) / (factors @ seen)
        factors = (factors**2 * seen + BELIEF) / (factors * due + BELIEF)
    return np.array([part.size * factor**0.5 for part, factor in zip(parts, factors.tolist(), strict=True)])


def surprises(covariance: Floats, values: Reals, leads: int) -> Reals:
    """`values` (days, series) less their predictions from 1 to `leads` days earlier: (leads, days, series).

    With covariance = L·Lᵀ, a day's value is a sum of independent innovations, weighted by its row of L.
    What could not be known j days earlier is the last j terms of that sum.
    """
    factor = np.linalg.cholesky(covariance).astype(values.dtype, copy=False)
    innovations = _forward_substitution(factor, values)
    unknown = np.zeros((leads, *values.shape), values.dtype)
    for lead in range(leads):
        weights = factor.diagonal(-lead)[:, None]
        np.multiply(weights, innovations[: len(values) - lead], out=unknown[lead, lead:])
        if lead:
            unknown[lead] += unknown[lead - 1]
    return unknown


def _forward_substitution(factor: Reals, values: Reals) -> Reals:
    """NumPy has no triangular solver, and importing SciPy's takes as long as ten forecasts."""
    solved = np.empty_like(values)
    for start in range(0, len(values), BLOCK):
        rows = slice(start, start + BLOCK)
        rest = values[rows] - factor[rows, :start] @ solved[:start]
        solved[rows] = np.linalg.inv(factor[rows, rows]) @ rest
    return solved
