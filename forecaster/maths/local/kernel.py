"""Soft neighbourhoods: how much a row counts for a point, and how far to widen where rows are few."""

import numpy as np

from forecaster.arrays import Floats

# In bandwidths. The kernel is zero from here on, so a cube of this half-side holds every row that counts.
RADIUS = 2.0


def lift_rows(positions: Floats) -> Floats:
    """Rows' positions (axes, rows), in the form in which one matrix product gives all distances."""
    return np.concatenate([positions, positions**2, np.ones((1, positions.shape[1]))])


def lift_points(positions: Floats, bandwidths: Floats) -> Floats:
    """The other half of that product, for positions (points, axes). An axis that is NaN does not count."""
    precision = np.isfinite(positions) / bandwidths**2
    positions = np.nan_to_num(positions)
    constant = RADIUS**2 - (precision * positions**2).sum(axis=1)
    return np.column_stack([2 * precision * positions, -precision, constant])


def closeness(points: Floats, rows: Floats) -> Floats:
    """exp(−d²) for each lifted point and row, lowered so that it falls from 1 to exactly 0 at RADIUS."""
    weights = points @ rows
    np.exp(np.maximum(weights, 0, out=weights), out=weights)
    weights -= 1
    weights *= 1 / np.expm1(RADIUS**2)
    return weights


def widening(narrow: Floats, wide: Floats, wanted: float) -> Floats:
    """The share of the wider neighbourhood in the blend whose total weight is nearest to `wanted`."""
    missing = wanted - narrow
    return np.clip(missing / np.maximum(wide - narrow, 1e-12), 0, 1)
