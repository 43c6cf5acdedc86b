"""A break in the level of demand, which is too rare for the anchor to have learnt how to follow it."""

import numpy as np

from forecaster.arrays import Floats
from forecaster.estimator.days import Days

DAYS_IN_A_ROW = 3
# A break starts to be believed, and is certain, at these standard deviations of a day's mean residual.
SUSPECTED, CERTAIN = 3.0, 6.0
# Some breaks turn out to be passing.
LASTS_DAYS = 20


def follow_break(days: Days, shift: Floats, lead: Floats) -> Floats:
    """Move the `shift` of each step ahead towards the last days' residual, if all of them were far off."""
    known, last = slice(days.known), slice(days.known - DAYS_IN_A_ROW, days.known)
    counts = days.seen[known].sum(axis=1)
    if days.known < 5 * DAYS_IN_A_ROW or not counts[last].all():
        return shift
    daily = days.standard[known].sum(axis=1) / np.maximum(counts, 1)
    usual = 1.48 * np.median(np.abs(daily[counts > 0])) + 0.05
    least = max(daily[last].min(), -daily[last].max()) / usual
    belief = np.clip((least - SUSPECTED) / (CERTAIN - SUSPECTED), 0, 1) * np.exp(-lead / LASTS_DAYS)
    size = np.abs(days.expected) + days.usual_spread
    share = days.residual[last].sum() / size[last][days.seen[last]].sum()
    return np.asarray(shift + belief * (share * size[days.known :].ravel() - shift))
