"""Stage 1: the demand to expect from conditions alone, by a local regression around each point."""

from dataclasses import replace

import numpy as np

from forecaster.arrays import Columns, Floats, Ints, length, stack, take
from forecaster.estimator.memory import Extent, Memory
from forecaster.estimator.neighbourhoods import Evidence, Neighbourhoods
from forecaster.estimator.regressors import Design
from forecaster.estimator.scales import checkpoint, scales_at
from forecaster.maths.local import regression

POINTS_PER_BATCH = 4096
ROBUST_UP_TO = 1
FREEDOM = 3.0
# Before any data, noise is taken as these shares of the local demand and of the target's standard deviation.
NOISE_OF_LEVEL, NOISE_OF_SD = 0.05, 0.03
# With no similar day at all, a value may be off by these shares of itself, and of how far it lies from the
# days that were used.
DOUBT_OF_VALUE, DOUBT_OF_REACH = 0.15, 0.5
# Up to this leverage, the errors measured in the past already include that of the coefficients.
USUAL_LEVERAGE = 0.5
# Residuals of neighbouring days are alike, which makes a slope this much less certain than it looks.
SLOPE_DOUBT = 2.0


def design_for(memory: Memory, extent: Extent, day: int) -> Design:
    return Design(scales_at(memory, checkpoint(day, extent.first_day)), memory.step_seconds)


def expect(memory: Memory, design: Design, extent: Extent, points: Columns, as_of: Ints) -> Columns:
    """For each point, from the days before its `as_of`: `expected`, `spread`, `days`, `leverage`, and the
    (points, drivers) arrays `slopes` and `slope_sd`. A point with no history at all gets NaN.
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
    if around.memory.steps_per_day > ROBUST_UP_TO:
        return first
    fit = _posterior(around, first, around.table[1:-1].T)
    around.misfit = fit.misfit / np.sqrt(FREEDOM * fit.noise)[:, None]
    return replace(around.gather(), days=first.days)


def _posterior(around: Neighbourhoods, evidence: Evidence, points: Floats) -> regression.Posterior:
    design = around.design
    noise = (NOISE_OF_LEVEL * _level(design, evidence)) ** 2 + NOISE_OF_SD**2
    return regression.posterior(
        evidence.moments, points, design.directions(around.points), design.ridge, noise
    )


def _level(design: Design, evidence: Evidence) -> Floats:
    """The neighbours' mean demand, in the target's standard deviations."""
    target = design.scales.target
    return target.centre / target.sd + evidence.moments[:, 0, -1] / np.maximum(
        evidence.moments[:, 0, 0], 1e-9
    )


def _fit(around: Neighbourhoods) -> Columns:
    evidence, design = weigh(around), around.design
    unknown = evidence.moments[:, 0, 0] <= 0
    target, points, level = design.scales.target, around.table[1:-1].T, _level(design, evidence)
    fit = sloped = _posterior(around, evidence, points)
    of_drivers = np.arange(len(design.ridge)) >= len(design.ridge) - len(design.terms)
    if np.isnan(points[:, of_drivers]).any():
        # A driver that was left out still has a slope.
        sloped = _posterior(around, evidence, np.where(np.isnan(points) & of_drivers, 0, points))

    expected = np.where(unknown, np.nan, target.centre + target.sd * fit.mean)
    value = target.centre / target.sd + fit.mean
    unfamiliar = np.exp(-4 * evidence.days) * (
        (DOUBT_OF_VALUE * value) ** 2 + (DOUBT_OF_REACH * (value - level)) ** 2
    )
    left_out = np.maximum(fit.noise - sloped.noise, 0)
    doubt = unfamiliar + left_out + fit.noise * np.maximum(fit.leverage - USUAL_LEVERAGE, 0)
    slope_sd = SLOPE_DOUBT * np.sqrt(sloped.noise[:, None] * sloped.slope_leverage)
    return {
        "expected": expected,
        "spread": np.where(unknown, np.nan, target.sd * np.sqrt(fit.noise * (1 + fit.leverage))),
        "doubt": target.sd * np.sqrt(doubt),
        "prior_share": evidence.imagined / (evidence.imagined + evidence.days + 1e-9),
        "days": evidence.days,
        "leverage": fit.leverage,
        "slopes": _by_driver(around, target.sd * sloped.slopes, 0),
        "slope_sd": _by_driver(around, target.sd * slope_sd, np.nan),
    }


def _by_driver(around: Neighbourhoods, values: Floats, otherwise: float) -> Floats:
    """In the model's order of drivers. One that has never varied is not in the fit."""
    drivers = around.memory.drivers
    arranged = np.full((len(values), len(drivers)), otherwise, float)
    arranged[:, [drivers.index(name) for name in around.design.scales.drivers]] = values
    return arranged
