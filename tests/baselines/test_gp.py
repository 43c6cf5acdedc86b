"""The exact GP and its predictions, against scikit-learn, finite differences and simulation."""

import numpy as np
import pytest
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from forecaster.maths.gp.changepoint import Regression, fit_regression, trend_of
from forecaster.maths.gp.drift import Placebo, compare, own_drift
from forecaster.maths.gp.exact import evidence, fit_exact
from forecaster.maths.gp.inputs import Beliefs
from forecaster.maths.gp.kernel import DRIFT, GROWTH, MEMORY, OFF, Days, Family, Kernel
from forecaster.maths.gp.predict import Posterior, Prediction

PARAMETERS = np.array([0.2, -2.0, 0.4, 0.6, -1.0, 0.1, 0.5])
TREND = trend_of([1], [(0, 0.2, -1.0)])


def some_days(rng, count=40, first=-80):
    day = first + np.sort(rng.choice(80, count, replace=False))
    return Days(rng.normal(size=(count, 2)), day, rng.uniform(0.5, 2, count))


def covariance(kernel, days):
    return kernel.curve(days.x, days.x) + kernel.noise(days, days) + kernel.drift(days, days)


def test_fit_and_prediction_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    days, new = some_days(rng, 60), some_days(rng, 10, first=1)
    y = np.sin(2 * days.x[:, 0]) + np.cos(days.x[:, 1]) + rng.normal(0, 0.1, 60)
    flat = Family(np.zeros(7), np.eye(7), np.zeros(7), np.full(7, 1e4))
    family = flat.holding({MEMORY: OFF, GROWTH: 0, DRIFT: OFF})
    p = fit_exact(family, days, y).p

    peer = GaussianProcessRegressor(ConstantKernel() * RBF([1.0, 1.0]) + WhiteKernel()).fit(days.x, y)
    assert p[[0, 2, 3, 1]] == pytest.approx(peer.kernel_.theta, abs=0.02)
    p = peer.kernel_.theta[[0, 3, 1, 2]]
    assert evidence(family, p, days, y).value == pytest.approx(peer.log_marginal_likelihood_value_, abs=1e-4)
    found = Posterior([(family.kernel(p), days)], y, 2).predict(new, Beliefs.of(new.x), np.eye(10), 0)
    mean, sd = peer.predict(new.x, return_std=True)
    assert found.mean == pytest.approx(mean, abs=1e-6)
    assert np.sqrt(found.curve + found.noise) == pytest.approx(sd, abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_gradient_agrees_with_finite_differences(seed):
    rng = np.random.default_rng(seed)
    days, y = some_days(rng), rng.normal(size=40)
    ties = np.eye(7) if seed % 2 else rng.normal(0, 0.3, (7, 7))
    family, p = Family(PARAMETERS, ties, np.zeros(7), np.full(7, 2.0), TREND), rng.normal(0, 0.5, 7)
    values = [[evidence(family, p + h * axis, days, y).value for h in (1e-5, -1e-5)] for axis in np.eye(7)]
    found = evidence(family, p, days, y)
    assert found.gradient == pytest.approx(np.subtract(*np.transpose(values)) / 2e-5, rel=1e-4, abs=1e-5)
    assert np.linalg.eigvalsh(found.information).min() > 0


def test_each_source_of_error_is_as_large_as_in_simulation():
    rng = np.random.default_rng(1)
    kernel, old, new = Kernel(PARAMETERS, TREND), some_days(rng), some_days(rng, 20, first=1)
    both = Days(*(np.concatenate(pair) for pair in zip(vars(old).values(), vars(new).values(), strict=True)))
    sums = np.vstack([np.ones(20), np.eye(20)[:1]])
    found = Posterior([(kernel, old)], np.zeros(40), 2).predict(new, Beliefs.of(new.x), sums, 0)

    whole = covariance(kernel, both)
    gains = np.linalg.solve(whole[:40, :40], whole[:40, 40:])
    parts = {
        "curve": kernel.curve(both.x, both.x),
        "noise": kernel.noise(both, both),
        "drift": kernel.drift(both, both),
    }
    for name, part in parts.items():
        paths = rng.multivariate_normal(np.zeros(60), part, 20_000)
        errors = (paths[:, 40:] - paths[:, :40] @ gains) @ sums.T
        assert getattr(found, name) == pytest.approx(errors.var(axis=0), rel=0.04)


def test_uncertain_new_inputs_widen_the_prediction_by_their_effect():
    x = np.linspace(-3, 3, 60)[:, None]
    kernel = Kernel(np.array([-20, -8, OFF, 0, OFF, 0.0]), trend_of([0]))
    posterior = Posterior([(kernel, Days(x, np.arange(-60, 0), np.ones(60)))], 2 * x[:, 0], 2)
    new = Days(np.zeros((25, 1)), np.arange(25), np.ones(25))
    found = posterior.predict(new, Beliefs.of(new.x, 0.5), np.ones((1, 25)), 0)
    assert found.mean == pytest.approx(0, abs=0.01)
    assert found.quantiles([0.95])[0] == pytest.approx(1.645 * 2 * 0.5 * np.sqrt(25), rel=0.12)


def test_quantiles_are_those_of_a_normal_plus_a_t():
    levels, rng = [0.025, 0.5, 0.9], np.random.default_rng(0)
    found = Prediction(
        np.full((3, 1), 5.0), np.array([1.0, 0, 1]), np.array([3.0, 0, 3]), np.array([0.0, 9, 9]), 2
    )
    mixed = 5 + rng.normal(0, 2, 400_000) + 3 * rng.standard_t(2, 400_000)
    wanted = [stats.norm(5, 2).ppf(levels), stats.t(2, 5, 3).ppf(levels), np.quantile(mixed, levels)]
    assert found.quantiles(levels) == pytest.approx(np.array(wanted), abs=0.2)


def test_beliefs_have_the_declared_ranges_and_correlation():
    mean, flat = np.tile([1.0, 7.0, 10.0], (20_000, 1)), np.array([False, False, True])
    correlation = np.array([[1, 0, 0.8], [0, 1, 0], [0.8, 0, 1]])
    beliefs = Beliefs.of(mean, np.array([2, 0, 4 / np.sqrt(12)]), flat, correlation)
    x = beliefs.at(beliefs.draw(np.random.default_rng(0)))
    assert stats.kstest(x[:, 0], stats.norm(1, 2).cdf).pvalue > 0.01
    assert stats.kstest(x[:, 2], stats.uniform(8, 4).cdf).pvalue > 0.01
    assert (x[:, 1] == 7).all()
    assert np.corrcoef(x[:, 0], x[:, 2])[0, 1] == pytest.approx(0.8 * np.sqrt(3 / np.pi), abs=0.01)


@pytest.mark.parametrize(("heating", "cooling"), [(0, 0), (3, 0), (0, 5), (3, 5)])
def test_regression_finds_only_the_balance_points_that_exist(heating, cooling):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.uniform(-5, 30, 365), rng.random(365) < 0.3])
    y = 50 + heating * np.maximum(10 - x[:, 0], 0) + cooling * np.maximum(x[:, 0] - 20, 0) - 20 * x[:, 1]
    found = fit_regression(x, y + rng.normal(0, 3, 365), [1], 0)
    wanted = [knot for knot, slope in ((10, heating), (20, cooling)) if slope]
    assert found.trend.knots[1:] == pytest.approx(wanted, abs=1.2)
    assert found.rmse == pytest.approx(3, rel=0.15)


def test_guideline_14_is_the_fractional_uncertainty_times_the_saving():
    cvrmse, saving, use, independent = 0.1, 0.2, 1000.0, 365 * 0.5 / 1.5
    months = 365 / (365.25 / 12)
    k = -0.00024 * months**2 + 0.03535 * months + 1.00286
    fraction = (
        stats.t(361).ppf(0.95)
        * k
        * cvrmse
        * np.sqrt(365 / independent * (1 + 2 / independent) / 365)
        / saving
    )
    regression = Regression(TREND, np.zeros(4), 365, cvrmse * use, 0.5)
    assert regression.guideline_14(365, 0.9) == pytest.approx(fraction * saving * use * 365)


def placebo(errors):
    return Placebo(errors, np.ones(len(errors)), steady=0.1, drift=(0.04 * len(errors)) ** 2)


def test_calm_years_narrow_the_drift_and_wild_ones_widen_it():
    calm, wild = (own_drift([placebo(np.full(365, change))] * 2) for change in (0.005, 0.15))
    assert calm[0] < own_drift([])[0] == 1 < wild[0]
    assert calm[1] == 4


def test_a_group_passes_on_only_what_it_shares():
    rng = np.random.default_rng(0)
    own = rng.normal(0, 0.05, (12, 1)) + rng.normal(0, 0.02, (12, 365))
    own[0, :100] = np.nan
    shared = np.where(np.arange(365) > 180, -0.3, 0.0)
    apart, together = compare([*map(placebo, own)]), compare([*map(placebo, own / 5 + shared)])
    assert np.abs(apart.common).max() < 0.02
    assert together.common == pytest.approx(shared, abs=0.02)
    assert together.factor < 0.6 < apart.factor
