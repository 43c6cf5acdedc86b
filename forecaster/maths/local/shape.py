"""The shape of a predictive density: its quantiles on a fixed grid of probabilities."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from forecaster.arrays import Floats

LOG_ODDS = np.linspace(-12, 12, 97)
LEVELS = 1 / (1 + np.exp(-LOG_ODDS))
MEDIAN = len(LEVELS) // 2
# The probability that each level stands for.
MASSES = LEVELS * (1 - LEVELS) / (LEVELS * (1 - LEVELS)).sum()
NORMAL = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
# The quantiles of a Student t with four degrees of freedom have a closed form.
_ROOT = 2 * np.sqrt(LEVELS * (1 - LEVELS))
STUDENT: Floats = 2 * np.sign(LOG_ODDS) * np.sqrt(np.maximum(np.cos(np.arccos(_ROOT) / 3) / _ROOT - 1, 0))
# A quantile is read from the errors once about this many independent ones lie beyond it.
ENOUGH_BEYOND = 3.0


def shape_of(errors: NDArray[np.floating], independent: float) -> Floats:
    """Quantiles of errors of unit scale: their own where there are enough, and Student's further out."""
    if not len(errors):
        return STUDENT
    own: Floats = np.interp(LEVELS * len(errors) - 0.5, np.arange(len(errors)), np.sort(errors))
    beyond = independent * np.minimum(LEVELS, 1 - LEVELS)
    trust: Floats = beyond / (beyond + ENOUGH_BEYOND)
    return np.sort(trust * own + (1 - trust) * STUDENT)


def at_levels(shape: Floats, levels: ArrayLike) -> Floats:
    inside = np.clip(np.asarray(levels, float), LEVELS[0], LEVELS[-1])
    return np.asarray(np.interp(np.log(inside / (1 - inside)), LOG_ODDS, shape))
