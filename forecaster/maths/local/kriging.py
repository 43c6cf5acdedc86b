"""Similar days: each day predicted from earlier ones by kriging, for every origin and lead at once."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forecaster.arrays import Floats

YEAR = 365.25
BLOCK = 48


def day_covariance(weather: Floats, day_type: Floats, effects: Floats) -> Floats:
    """How demand on consecutive days varies together, as a share of its whole variance.

    Each argument has a row per day. `weather` and `day_type` are positions in bandwidths;
    `effects` are regressors, each scaled by the size of its likely effect.
    """
    lag = np.arange(len(weather))
    season = np.exp(-0.5 * (((lag + YEAR / 2) % YEAR - YEAR / 2) / 40) ** 2 - lag / 2000)
    level = 0.1**2 * np.exp(-lag / 2) + 0.2**2 * np.exp(-lag / 200)
    weekday = 0.04**2 * (lag % 7 == 0) * np.exp(-lag / 300)
    noise = 0.06**2 * (lag == 0)
    # The response to weather has a lasting part, a seasonal one, and two that drift.
    response = 0.5**2 + 0.1**2 * season + 0.15**2 * np.exp(-lag / 100) + 0.08**2 * np.exp(-lag / 10)

    covariance = _nearness(day_type)
    covariance *= 0.08**2
    covariance += _by_lag(response)
    covariance *= _nearness(weather)
    covariance += _by_lag(0.3**2 * season + level + weekday + noise)
    covariance += effects @ effects.T.copy()
    return covariance


def _nearness(positions: Floats) -> Floats:
    half, ones = -0.5 * (positions**2).sum(axis=1), np.ones(len(positions))
    exponent = np.column_stack([positions, half, ones]) @ np.vstack([positions.T, ones, half])
    return np.exp(exponent, out=exponent)


def _by_lag(values: Floats) -> Floats:
    return sliding_window_view(np.concatenate([values[:0:-1], values]), len(values))[::-1]


def surprises(covariance: Floats, values: Floats, leads: int) -> Floats:
    """`values` (days, series) less their predictions from 1 to `leads` days earlier: (leads, days, series).

    With covariance = L·Lᵀ, a day's value is a sum of independent innovations, weighted by its row of L.
    What could not be known j days earlier is the last j terms of that sum.
    """
    factor = np.linalg.cholesky(covariance)
    innovations = _forward_substitution(factor, values)
    unknown = np.zeros((leads, *values.shape))
    for lead in range(leads):
        np.multiply(factor.diagonal(-lead)[:, None], innovations[: len(values) - lead], unknown[lead, lead:])
        if lead:
            unknown[lead] += unknown[lead - 1]
    return unknown


def _forward_substitution(factor: Floats, values: Floats) -> Floats:
    """NumPy has no triangular solver, and importing SciPy's takes as long as twenty forecasts."""
    solved = np.empty_like(values)
    for start in range(0, len(values), BLOCK):
        rows = slice(start, start + BLOCK)
        rest = values[rows] - factor[rows, :start] @ solved[:start]
        solved[rows] = np.linalg.inv(factor[rows, rows]) @ rest
    return solved
