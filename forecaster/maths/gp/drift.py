"""What placebo tests say about drift: a meter's earlier years, and buildings that nobody touched."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln

from forecaster.arrays import Floats

FREEDOM = 2.0  # of the Student t; the yearly changes of real buildings have tails this heavy
GROUP_DOUBT = 0.5  # the prior's standard deviation on the log of a group's drift, relative to the usual
BLOCK_DAYS = 30


@dataclass(frozen=True)
class Placebo:
    """A baseline tried on days with no saving.

    `errors` is actual less expected, NaN on days without data, and `loads` the rough use of
    each day. `steady` and `drift` are the variance and the squared t scale of the errors' sum.
    """

    errors: Floats
    loads: Floats
    steady: float
    drift: float


@dataclass(frozen=True)
class Comparison:
    """What a group shares, as a share of each day's load, and the size and tails of the drift left."""

    common: Floats
    factor: float
    freedom: float


def own_drift(years: list[Placebo]) -> tuple[float, float]:
    """The factor on a meter's drift and its degrees of freedom, by the conjugate update of a t."""
    surprise = sum(np.nansum(year.errors) ** 2 / (year.steady + year.drift) for year in years)
    freedom = FREEDOM + len(years)
    return float(np.sqrt((FREEDOM + surprise) / freedom)), freedom


def compare(group: list[Placebo]) -> Comparison:
    """Find the drift that a group shares, and judge the rest by correcting each member with the others."""
    shares = np.array([one.errors / one.loads for one in group])
    weight = _shared_weight(shares)
    left = [
        np.nansum(one.errors - weight * _middle(np.delete(shares, index, axis=0)) * one.loads)
        for index, one in enumerate(group)
    ]
    steady, drift = np.array([(one.steady, one.drift) for one in group]).T
    return Comparison(weight * _middle(shares), *_fit_t(np.array(left), steady, drift))


def _fit_t(errors: Floats, steady: Floats, drift: Floats) -> tuple[float, float]:
    """The factor on the drift and the degrees of freedom, as posterior means over a grid."""
    logs, freedoms = np.meshgrid(np.linspace(-3, 3, 121), FREEDOM * np.geomspace(1, 4, 7))
    squares, nu = steady + np.exp(2 * logs)[..., None] * drift, freedoms[..., None]
    densities = -betaln(nu / 2, 0.5) - 0.5 * (
        np.log(nu * squares) + (nu + 1) * np.log1p(errors**2 / (nu * squares))
    )
    posterior = densities.sum(axis=2) - 0.5 * (logs / GROUP_DOUBT) ** 2
    weights = np.exp(posterior - posterior.max())
    return float(np.average(np.exp(logs), weights=weights)), float(
        1 / np.average(1 / freedoms, weights=weights)
    )


def _shared_weight(shares: Floats) -> float:
    """How much of the group's median, month by month, is more than the luck of which buildings it has."""
    blocks = np.array_split(shares, -(-shares.shape[1] // BLOCK_DAYS), axis=1)
    months = np.column_stack(
        [np.where(np.isnan(block).all(axis=1), np.nan, _middle(block.T)) for block in blocks]
    )
    middle, size = _middle(months), len(shares)
    # The variance of a median, from the median absolute deviation, which runs low in a small group.
    luck = np.pi / 2 * (1.4826 * _middle(np.abs(months - middle))) ** 2 * size / (size - 1.5) ** 2
    return max(1 - float(luck.sum()) / max(float(middle @ middle), 1e-12), 0.0)


def _middle(values: Floats) -> Floats:
    """The median of each column's numbers, or 0 where it has none."""
    return np.asarray(np.nanmedian(np.where(np.isnan(values).all(axis=0), 0.0, values), axis=0))
