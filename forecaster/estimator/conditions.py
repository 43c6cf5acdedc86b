"""Stage 1: the demand to expect from conditions alone, by a local regression around each point."""

from dataclasses import replace

import numpy as np

from forecaster.arrays import Columns, Floats, Ints, length, stack, take
from forecaster.estimator.memory import Extent, Memory
from forecaster.estimator.neighbourhoods import Evidence, Neighbourhoods
from forecaster.estimator.regressors import Design
from forecaster.estimator.scales import checkpoint, scales_at
from forecaster.maths.local.regression import Posterior, posterior

POINTS_PER_BATCH = 4096
# Of the Student t by which a daily row is weighted.
FREEDOM = 3.0
# Before any data, noise is taken as these shares of the local demand and of the target's standard deviation.
NOISE_OF_LEVEL, NOISE_OF_SD = 0.05, 0.03
# With no similar day at all, a value may be off by these shares of itself, and of how far it lies from the
# days that were used.
DOUBT_OF_VALUE, DOUBT_OF_REACH, DOUBT_FADES_DAYS = 0.15, 0.5, 0.25
# Up to this leverage, the errors measured in the past already include that of the coefficients.
USUAL_LEVERAGE = 0.5
# Residuals of neighbouring days are alike, which makes a slope this much less certain than it looks.
SLOPE_DOUBT = 2.0


def design_for(memory: Memory, extent: Extent, day: int) -> Design:
    return Design(scales_at(memory, checkpoint(day, extent.first_day)), memory.step_seconds)


def expect(memory: Memory, design: Design, extent: Extent, points: Columns, as_of: Ints) -> Columns:
    """For each point, from the days before its `as_of`. `expected` is NaN where there are none.

    `spread` is the scale of the predictive density, and `doubt` a further standard deviation that past errors
    cannot show: for unfamiliar conditions, and for drivers left out. `slopes` has a column per driver.
    """
    points = {name: points[name] for name in design.columns}
    if length(points) <= POINTS_PER_BATCH:
        return _fit(Neighbourhoods(memory, design, extent, points, as_of))
    # Points at one time of day share their rows.
    order = np.argsort(points["time_of_day"], kind="stable")
    batches = np.array_split(order, -(-len(order) // POINTS_PER_BATCH))
    parts = [
        _fit(Neighbourhoods(memory, design, extent, take(points, some), as_of[some])) for some in batches
    ]
    return take(stack(parts), np.argsort(order))


def weigh(around: Neighbourhoods) -> Evidence:
    """At a daily step, where one bad reading spoils a whole row, rows far from a first fit count less."""
    first = around.gather()
    if around.memory.steps_per_day > 1:
        return first
    fit = _posterior(around, first, around.table[1:-1].T)
    around.misfit = fit.misfit / np.sqrt(FREEDOM * fit.noise)[:, None]
    return replace(around.gather(), days=first.days)


def _posterior(around: Neighbourhoods, evidence: Evidence, points: Floats) -> Posterior:
    design, noise = around.design, (NOISE_OF_LEVEL * _level(around, evidence)) ** 2 + NOISE_OF_SD**2
    return posterior(evidence.moments, points, design.directions(around.points), design.ridge, noise)


def _level(around: Neighbourhoods, evidence: Evidence) -> Floats:
    """The neighbours' mean demand, in the target's standard deviations."""
    target, sums = around.design.scales.target, evidence.moments[:, 0]
    return target.centre / target.sd + sums[:, -1] / np.maximum(sums[:, 0], 1e-9)


def _fit(around: Neighbourhoods) -> Columns:
    evidence, target, points = weigh(around), around.design.scales.target, around.table[1:-1].T
    fit = sloped = _posterior(around, evidence, points)
    left_out = np.isnan(points) & around.design.of_drivers
    if left_out.any():
        # A driver that was left out still has a slope.
        sloped = _posterior(around, evidence, np.where(left_out, 0, points))

    value, level = target.centre / target.sd + fit.mean, _level(around, evidence)
    unfamiliar = (DOUBT_OF_VALUE * value) ** 2 + (DOUBT_OF_REACH * (value - level)) ** 2
    doubt = unfamiliar * np.exp(-evidence.days / DOUBT_FADES_DAYS) + np.maximum(fit.noise - sloped.noise, 0)
    doubt += fit.noise * np.maximum(fit.leverage - USUAL_LEVERAGE, 0)
    slope_sd = SLOPE_DOUBT * np.sqrt(sloped.noise[:, None] * sloped.slope_leverage)
    unit = np.where(evidence.moments[:, 0, 0] > 0, target.sd, np.nan)
    return {
        "expected": unit * value,
        "spread": unit * np.sqrt(fit.noise * (1 + fit.leverage)),
        "doubt": unit * np.sqrt(doubt),
        "days": evidence.days,
        "leverage": fit.leverage,
        "prior_share": evidence.imagined / (evidence.imagined + evidence.days + 1e-9),
        "slopes": _by_driver(around, target.sd * sloped.slopes, 0),
        "slope_sd": _by_driver(around, target.sd * slope_sd, np.nan),
    }


def _by_driver(around: Neighbourhoods, values: Floats, otherwise: float) -> Floats:
    """In the model's order of drivers. One that has never varied is not in the fit."""
    drivers = around.memory.drivers
    arranged = np.full((len(values), len(drivers)), otherwise, float)
    arranged[:, [drivers.index(name) for name in around.design.scales.drivers]] = values
    return arranged
