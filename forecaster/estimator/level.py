"""The slow correction: stage 1 moved to today's level of demand, with the spread of a month ahead."""

from dataclasses import dataclass

import numpy as np

from forecaster.arrays import Bools, Columns, Floats
from forecaster.estimator.days import Days, fading_mean, tempered
from forecaster.maths.local.shape import shape_of

HALF_LIFE_DAYS, ERROR_HALF_LIFE_DAYS = 10, 120
# Small, so that a real change counts in full. Most changes are proportional, so the first is larger.
ADDED_RIDGE, RELATIVE_RIDGE = 0.15, 0.02
# The level is judged by how it did this many days later.
LEAD_DAYS = 15
# Past values had seen those days, and an answer for the coming month has not.
WIDER = 1.06
# In spreads: the scale assumed before any error is known, what that is worth, and the largest error counted.
FIRST_SCALE, FIRST_SCALE_DAYS, LARGEST_ERROR = 1.5, 3, 4
# Errors a few days apart are much the same.
DAYS_PER_ERROR = 4
# The shift itself may be off by this share.
DOUBT = 0.25


@dataclass(frozen=True)
class Level:
    """Demand is now `added + relative·expected` above stage 1, give or take `scale` tempered spreads."""

    added: float
    relative: float
    usual_spread: float
    scale: float
    shape: Floats

    def applied(self, values: Columns) -> tuple[Floats, Floats]:
        """The shift and the scale for stage 1's values. What the prior answers, history does not correct."""
        shift = (self.added + self.relative * values["expected"]) * (1 - values["prior_share"])
        return shift, np.hypot(self.scale * tempered(values["spread"], self.usual_spread), DOUBT * shift)


def level_of(days: Days) -> Level:
    """For days that are all known."""
    added, relative = _regressions(days)
    lead = min(LEAD_DAYS, days.known // 2)
    then, later = slice(days.known - lead), slice(lead, None)
    errors = (days.residual[later] - added[then] - relative[then] * days.expected[later]) / days.spread[later]
    scale, shape = _calibration(errors, days.seen[later])
    return Level(float(added[-1, 0]), float(relative[-1, 0]), days.usual_spread, WIDER * scale, shape)


def _regressions(days: Days) -> tuple[Floats, Floats]:
    """Of the residual on a constant and on `expected`, as of the end of each day."""
    typical = np.sqrt((days.expected**2).mean()) + days.usual_spread
    size, residual = days.expected / typical, days.bounded * days.spread
    products = [(values * days.seen).mean(axis=1) for values in (1, size, size**2, residual, size * residual)]
    means = fading_mean(np.column_stack(products), np.ones((days.known, 1)), HALF_LIFE_DAYS)
    precision = means[:, [[0, 1], [1, 2]]] + np.diag([ADDED_RIDGE, RELATIVE_RIDGE])
    added, relative = np.linalg.solve(precision, means[:, 3:, None]).transpose(1, 0, 2)
    return added, relative / typical


def _calibration(errors: Floats, seen: Bools) -> tuple[float, Floats]:
    """The errors' recent scale, and their shape. It is symmetric, as their bias is in the level."""
    sizes, slots = np.minimum(np.abs(errors), LARGEST_ERROR), seen.shape[1]
    weights = seen * 0.5 ** (np.arange(len(errors))[::-1, None] / ERROR_HALF_LIFE_DAYS) / slots
    scale = ((weights * sizes).sum() + FIRST_SCALE * FIRST_SCALE_DAYS) / (weights.sum() + FIRST_SCALE_DAYS)
    usual = (sizes[seen].sum() + 1e-9) / max(seen.sum(), 1)
    shape = shape_of(errors[seen] / usual, seen.sum() / slots / DAYS_PER_ERROR)
    return float(scale), (shape - shape[::-1]) / 2
