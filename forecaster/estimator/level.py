"""The slow correction: stage 1 moved to today's level of demand, with the spread of a month ahead."""

from dataclasses import dataclass

import numpy as np

from forecaster.arrays import Columns, Floats
from forecaster.estimator.days import Days, fading_mean, tempered
from forecaster.maths.local.shape import shape_of

HALF_LIFE_DAYS, ERROR_HALF_LIFE_DAYS = 14, 120
# The level is judged by how it did this many days later.
LEAD_DAYS = 15
# Past values had seen those days, and an answer for the coming month has not.
WIDER = 1.08
ADDED_RIDGE, RELATIVE_RIDGE = 0.5, 0.1
SCALE_BELIEF_DAYS = 3
DOUBT = 0.5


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
    known = slice(days.known)
    seen, spread, expected = days.seen[known], days.spread[known], days.expected[known]
    residual = days.bounded[known] * spread
    typical = np.sqrt((expected**2).mean()) + days.usual_spread
    size = expected / typical

    # A regression of the residual on a constant and on the size of demand, as of each day.
    products = np.stack([(x * seen).mean(axis=1) for x in (1, size, size**2, residual, size * residual)], 1)
    sums = fading_mean(products, np.ones((days.known, 1)), HALF_LIFE_DAYS)
    precision = sums[:, [[0, 1], [1, 2]]] + np.diag([ADDED_RIDGE, RELATIVE_RIDGE])
    added, relative = np.linalg.solve(precision, sums[:, 3:, None]).transpose(1, 0, 2)

    lead = min(LEAD_DAYS, days.known // 2)
    then, later = slice(days.known - lead), slice(lead, None)
    shift = added[then] + relative[then] * size[later]
    errors = (days.residual[known][later] - shift) / spread[later]
    weights = seen[later] * 0.5 ** (np.arange(len(errors))[::-1, None] / ERROR_HALF_LIFE_DAYS) / days.slots
    total = (weights * np.minimum(np.abs(errors), 4)).sum()
    scale = (total + 1.5 * SCALE_BELIEF_DAYS) / (weights.sum() + SCALE_BELIEF_DAYS)
    errors = errors[seen[later]]
    count = len(errors) / days.slots
    shape = shape_of(errors / (np.minimum(np.abs(errors), 4).mean() + 1e-9 if count else 1), count / 4)
    # The level is already in the shift, so the errors' own bias is left out.
    shape = (shape - shape[::-1]) / 2
    return Level(
        float(added[-1, 0]), float(relative[-1, 0] / typical), days.usual_spread, WIDER * scale, shape
    )
