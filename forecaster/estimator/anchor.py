"""Stage 2: correct stage 1 by what is known at the origin, in the way that has worked at each lead before.

Every earlier day gives a case: an origin at the same time of day, what was known then, and what followed.
The forecast is the last case, whose outcome is not known. Arrays are (leads, cases), in units of the spread.
"""

from dataclasses import dataclass

import numpy as np

from forecaster.arrays import Floats
from forecaster.estimator.breaks import follow_break
from forecaster.estimator.clues import Cases, clues, warnings
from forecaster.estimator.days import Days
from forecaster.estimator.similar import similar_days
from forecaster.maths.local import robust
from forecaster.maths.local.robust import Pooling, Singles, combine
from forecaster.maths.local.shape import shape_of

CASE_HALF_LIFE_DAYS = 200
# Stage 1 knows too little in its first days for their errors to say much of later ones.
FIRST_DAYS_SKIPPED = 3
# Degrees of freedom of the errors' Student t. Heavier tails draw the mean's fit towards the median.
FREEDOM, MEAN_FREEDOM = 4.0, 2.5
# Distances between the knots of the mean and of the variance, in the logarithm of the lead.
MEAN_KNOTS, VARIANCE_KNOTS = 0.3, 1.5
# What the default coefficients are worth, in cases. Cases overlap more, and say less, the longer the lead.
MEAN_BELIEF, MEAN_BELIEF_PER_DAY, VARIANCE_BELIEF, SCALE_BELIEF = 5.0, 15.0, 10.0, 2.0
VARIANCE_ROUNDS = 5
MOST_ERRORS = 6000
WIDER, WIDER_PER_ROOT_DAY = 1.03, 0.01


@dataclass(frozen=True)
class Correction:
    """For each step ahead, in the target's units, with the quantiles of an error of unit scale."""

    shift: Floats
    scale: Floats
    shape: Floats


def correct(days: Days, sizes: Floats | None, familiarity: Floats) -> Correction:
    """`familiarity` (steps ahead) falls from 1 to 0 as the conditions leave those of the history."""
    cases = Cases(days)
    similar = similar_days(days, sizes)
    regressors, default = clues(cases, similar, familiarity)
    outcome, weights = cases.table(cases.ahead(days.standard)), cases.table(cases.ahead(days.seen))
    weights *= 0.5 ** (np.arange(days.known, dtype=np.float32)[::-1] / CASE_HALF_LIFE_DAYS)
    weights[:, :FIRST_DAYS_SKIPPED] = 0
    near, far = (Pooling.along(np.log(cases.lead + 1 / 48) / gap) for gap in (MEAN_KNOTS, VARIANCE_KNOTS))
    belief = (MEAN_BELIEF + MEAN_BELIEF_PER_DAY * cases.lead).astype(np.float32)

    def refit(errors: Singles, variance: Singles) -> Singles:
        precision = weights * robust.student_weights(errors**2, variance, MEAN_FREEDOM)
        return combine(robust.fit_mean(regressors, outcome, precision, default, belief, near), regressors)

    errors = outcome - combine(default, regressors)
    shift = refit(errors, _scale_by_lead(errors, weights, near) ** 2)
    errors = outcome - shift
    size = _scale_by_lead(errors, weights, near)
    terms = warnings(cases, errors / size, shift / size, regressors, weights)
    prior = np.full(terms.shape[1], 0.6 / terms.shape[1], np.float32)
    prior[0] += 0.3
    squares = (errors / size) ** 2
    mix = robust.fit_variance(
        terms, squares, weights, prior, far, belief=VARIANCE_BELIEF, freedom=FREEDOM, rounds=VARIANCE_ROUNDS
    )
    scale = np.sqrt(combine(mix, terms))
    shift = refit(errors, (scale * size) ** 2)
    errors = (outcome - shift) / scale
    size = _scale_by_lead(errors, weights, near)

    known = (errors / size)[weights > 0]
    independent = min(len(known), 3 * days.known)
    spread = days.spread[days.known :].ravel()
    wider = WIDER + WIDER_PER_ROOT_DAY * np.sqrt(cases.lead)
    return Correction(
        shift=follow_break(days, shift[:, -1] * spread, cases.lead),
        scale=scale[:, -1] * size[:, 0] * spread * wider,
        shape=shape_of(known[:: len(known) // MOST_ERRORS | 1], independent),
    )


def _scale_by_lead(errors: Singles, weights: Singles, pooling: Pooling) -> Singles:
    """The mean absolute error, which is also the scale of a Student t with four degrees of freedom."""
    sums = np.stack([np.einsum("lc,lc->l", np.minimum(np.abs(errors), 10), weights), weights.sum(axis=1)], 1)
    total, count = pooling.to_knots(sums).T + SCALE_BELIEF
    return pooling.to_leads(total / count)[:, None]
