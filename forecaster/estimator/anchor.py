"""Stage 2: correct stage 1 by what is known at the origin, in the way that has worked at each lead before.

Every earlier day gives a case: an origin at the same time of day, what was known then, and what followed.
The forecast is the last case, whose outcome is not known. Arrays are (leads, cases), in units of the spread.
"""

from dataclasses import dataclass

import numpy as np

from forecaster.arrays import Floats
from forecaster.estimator.breaks import follow_break
from forecaster.estimator.clues import LARGEST_ERROR, Cases, clues, warnings
from forecaster.estimator.days import Days
from forecaster.estimator.similar import Similar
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
# What the defaults are worth, in cases. Cases overlap more, and say less, the longer the lead;
# they say more when a day has many steps.
MEAN_BELIEF, MEAN_BELIEF_PER_DAY, VARIANCE_BELIEF, SCALE_BELIEF = 5.0, 15.0, 10.0, 2.0
VARIANCE_ROUNDS = 5
# The cases' errors are a little too small: they were fitted, and stage 1 had seen the days before each.
WIDER = 1.045
INDEPENDENT_ERRORS_PER_DAY, MOST_ERRORS = 3, 6000


@dataclass(frozen=True)
class Correction:
    """For each step ahead, in the target's units, with the quantiles of an error of unit scale."""

    shift: Floats
    scale: Floats
    shape: Floats


def correct(days: Days, similar: Similar) -> Correction:
    cases = Cases(days)
    regressors, default = clues(cases, similar)
    outcome, weights = cases.table(cases.ahead(days.standard)), cases.table(cases.ahead(days.seen))
    weights *= 0.5 ** (np.arange(days.known, dtype=np.float32)[::-1] / CASE_HALF_LIFE_DAYS)
    weights[:, :FIRST_DAYS_SKIPPED] = 0
    pooling = _pooling(cases, MEAN_KNOTS)
    belief = (MEAN_BELIEF + MEAN_BELIEF_PER_DAY * cases.lead / days.slots ** (1 / 3)).astype(np.float32)

    def refit(shift: Singles, scale: Singles) -> Singles:
        precision = weights * robust.student_weights((outcome - shift) ** 2, scale**2, MEAN_FREEDOM)
        return combine(robust.fit_mean(regressors, outcome, precision, default, belief, pooling), regressors)

    def by_lead(errors: Singles) -> Singles:
        return _scale_by_lead(errors, weights, pooling)

    shift = combine(default, regressors)
    shift = refit(shift, by_lead(outcome - shift))
    scale = by_lead(outcome - shift)
    scale = scale * _scale_by_case(cases, similar, (outcome - shift) / scale, shift / scale, weights)
    shift = refit(shift, scale)
    scale *= by_lead((outcome - shift) / scale)

    errors = ((outcome - shift) / scale)[weights > 0]
    independent = min(len(errors), INDEPENDENT_ERRORS_PER_DAY * days.known)
    spread = days.spread[days.known :].ravel()
    return Correction(
        shift=follow_break(days, shift[:, -1] * spread, cases.lead),
        scale=scale[:, -1] * spread * WIDER,
        # An odd stride, so that it does not fall in with the length of a day.
        shape=shape_of(errors[:: len(errors) // MOST_ERRORS | 1], independent),
    )


def _pooling(cases: Cases, gap: float) -> Pooling:
    half_an_hour = 1 / 48
    return Pooling.along(np.log(cases.lead + half_an_hour) / gap)


def _scale_by_lead(errors: Singles, weights: Singles, pooling: Pooling) -> Singles:
    """The mean absolute error, which is also the scale of a Student t with four degrees of freedom."""
    totals = np.einsum("lc,lc->l", np.minimum(np.abs(errors), LARGEST_ERROR), weights)
    total, count = pooling.to_knots(np.column_stack([totals, weights.sum(axis=1)])).T + SCALE_BELIEF
    return pooling.to_leads(total / count)[:, None]


def _scale_by_case(
    cases: Cases, similar: Similar, errors: Singles, shift: Singles, weights: Singles
) -> Singles:
    terms = warnings(cases, similar, errors, shift, weights)
    prior = np.full(terms.shape[1], 0.6 / terms.shape[1], np.float32)
    prior[0] += 0.3
    pooling = _pooling(cases, VARIANCE_KNOTS)
    mix = robust.fit_variance(
        terms,
        errors**2,
        weights,
        prior,
        pooling,
        belief=VARIANCE_BELIEF,
        freedom=FREEDOM,
        rounds=VARIANCE_ROUNDS,
    )
    return np.sqrt(combine(mix, terms))
