"""The sampler and Monte Carlo EM, against quadrature on problems small enough for it."""

import itertools
from itertools import product

import numpy as np
import pytest
from scipy import optimize, stats

from benchmarks import paper_method
from forecaster.maths.gp import mcem
from forecaster.maths.gp.changepoint import trend_of
from forecaster.maths.gp.exact import evidence
from forecaster.maths.gp.gibbs import Sampler, choose_basis
from forecaster.maths.gp.inputs import Beliefs
from forecaster.maths.gp.kernel import DRIFT, GROWTH, LENGTHS, MEMORY, OFF, SMOOTH, Days, Family, Kernel

Y = np.array([0.9, -0.6, 1.4, 0.2, -0.5])
MEANS = np.array([[0.0, 0.3], [0.4, -0.2], [1.0, 0.5], [-0.5, 1.0], [-1.0, -1.0]])


def by_quadrature(kernel, days, beliefs, cells):
    """The posterior mean and standard deviation of the inputs, over a grid of u in two cells."""
    inputs, weights = [], []
    for pair in product(np.linspace(-4, 4, 41), repeat=2):
        u = np.zeros((len(Y), len(beliefs.columns)))
        u[cells] = pair
        inputs.append(x := beliefs.at(u))
        covariance = kernel.curve(x, x) + kernel.noise(days, days) + kernel.drift(days, days)
        exponent = Y @ np.linalg.solve(covariance, Y) + np.linalg.slogdet(covariance)[1] + np.sum(u**2)
        weights.append(np.exp(-exponent / 2))
    mean = np.average(inputs, axis=0, weights=weights)
    return mean, np.sqrt(np.average((inputs - mean) ** 2, axis=0, weights=weights))


def doubted(cells, **options):
    sd = np.zeros(MEANS.shape)
    sd[cells] = 0.8
    return Beliefs.of(MEANS, sd, **options)


NEIGHBOURS, ONE_DAY = ([1, 2], [0, 0]), ([2, 2], [0, 1])


@pytest.mark.parametrize(
    ("parameters", "cells", "options"),
    [
        ([0, -2, OFF, 0, OFF, 0, 0], NEIGHBOURS, {}),
        ([-1, -0.5, 1.2, 0.5, 0.5, 0, 0], NEIGHBOURS, {"flat": True}),
        ([-1, -1.2, 0.0, 0.5, 0.0, 0, 0], ONE_DAY, {"correlation": np.array([[1, -0.7], [-0.7, 1]])}),
    ],
    ids=["white noise", "ranges, autocorrelation and drift", "correlated inputs"],
)
def test_sampler_agrees_with_quadrature(parameters, cells, options):
    rng, beliefs = np.random.default_rng(0), doubted(cells, **options)
    kernel = Kernel(np.array(parameters, float), trend_of([0]))
    days = Days(MEANS, np.array([-42, -15, -14, -12, 0]), np.array([1, 0.7, 1.3, 1, 1]))
    u = beliefs.draw(rng)
    sampler = Sampler(kernel, choose_basis(kernel, days, beliefs, u), days, beliefs, Y)
    drawn = np.array([beliefs.at(u := sampler.sweep(u, rng)) for _ in range(4000)])

    mean, sd = by_quadrature(kernel, days, beliefs, cells)
    assert np.abs(mean - MEANS).max() > 0.15, "the data must move the inputs for this to test anything"
    for moment, wanted in ((drawn, mean), ((drawn - mean) ** 2, sd**2)):
        batches = moment.reshape(20, -1, *mean.shape).mean(axis=1)
        error = batches.std(axis=0, ddof=1) / np.sqrt(20)
        assert error.max() < 0.05
        assert (np.abs(batches.mean(axis=0) - wanted) <= 3.5 * error + 1e-9).all()


def test_the_benchmarks_slice_sampler_agrees_with_quadrature():
    rng, beliefs = np.random.default_rng(0), doubted(NEIGHBOURS)
    kernel, u = Kernel(np.array([0, -2, OFF, 0, OFF, 0, 0.0])), beliefs.draw(rng)
    drawn = [beliefs.at(u := paper_method.slice_sweep(kernel, beliefs, Y, u, rng)) for _ in range(500)]
    mean, _ = by_quadrature(kernel, paper_method.days(MEANS), beliefs, NEIGHBOURS)
    assert np.mean(drawn, axis=0) == pytest.approx(mean, abs=0.12)


def test_the_benchmarks_gradient_agrees_with_ours():
    family, p = paper_method.family(2, Y, prior_sd=1e6), np.array([0.3, 1.0, -1.0])
    ours = evidence(family, p, paper_method.days(MEANS), Y)
    gradient, information = paper_method.derivatives(p, MEANS, Y)
    assert gradient == pytest.approx(ours.gradient)
    assert information == pytest.approx(ours.information)


@pytest.fixture
def line():
    """A straight line seen through a noisy input; only the noise's variance is free."""
    rng = np.random.default_rng(0)
    read = rng.normal(0, 1, (60, 1))
    y = read[:, 0] + rng.normal(0, 0.4, 60) + rng.normal(0, 0.4, 60)
    held = {SMOOTH: -30, MEMORY: OFF, GROWTH: 0, DRIFT: OFF, LENGTHS: 2}
    family = Family(np.zeros(6), np.eye(6), np.zeros(6), np.full(6, 1.5), trend_of([0])).holding(held)
    return family, np.array([0.0]), paper_method.days(read), Beliefs.of(read, 0.4), y


def test_mcem_maximises_the_integrated_evidence(line):
    *_, beliefs, y = line
    level, slope = np.meshgrid(np.linspace(-0.6, 0.6, 41), np.linspace(0.3, 1.7, 41))

    def loss(p):
        spread = np.sqrt(np.exp(p) + (0.4 * slope) ** 2)[..., None]
        fit = stats.norm.logpdf(y, level[..., None] + slope[..., None] * beliefs.mean[:, 0], spread).sum(
            axis=2
        )
        return 0.5 * (p / 1.5) ** 2 - np.log(np.exp(fit - (level**2 + slope**2) / 2).sum())

    found = mcem.fit_mcem(*line, seed=0)
    assert found.converged
    assert found.p.mean() == pytest.approx(optimize.minimize_scalar(loss, bounds=(-5, 0)).x, abs=0.15)


def test_monte_carlo_error_sees_chains_that_disagree_or_creep():
    settled = np.random.default_rng(0).normal(0, 0.1, (4, 50, 1))
    apart, creeping = (
        settled + np.array([0, 0, 0, 2])[:, None, None],
        settled + np.linspace(0, 1, 50)[:, None],
    )
    assert mcem.monte_carlo_error(settled) < 0.03
    assert mcem.monte_carlo_error(apart) > 0.4
    assert mcem.monte_carlo_error(creeping) > 0.2


def test_chains_may_stay_apart_only_if_they_predict_alike(line, monkeypatch):
    monkeypatch.setattr(mcem, "PATIENCE", 20)
    monkeypatch.setattr(mcem, "MIN_ITERATIONS", 10)
    monkeypatch.setattr(mcem, "MAX_ITERATIONS", 20)
    # The parameters, whose traces have three axes, are made to look far apart.
    by_parameters = mcem.monte_carlo_error
    monkeypatch.setattr(mcem, "monte_carlo_error", lambda traces: by_parameters(traces) + (traces.ndim == 3))
    assert mcem.fit_mcem(*line, seed=0).converged

    shifts, predicts = itertools.cycle([0] * 6 + [1] * 2), mcem._Chain.predicts
    monkeypatch.setattr(mcem._Chain, "predicts", lambda *given: predicts(*given) + next(shifts))
    assert not mcem.fit_mcem(*line, seed=0).converged
