"""Each piece of the arithmetic against an independent oracle."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from forecaster.maths.local import kernel, kriging, regression, robust, shape


def weighted_problem(points):
    random = np.random.default_rng(points)
    regressors = random.normal(size=(3, 80))
    target = 2 + np.array([1, -2, 0.5]) @ regressors + random.normal(size=80)
    return (
        np.vstack([np.ones(80), regressors, target]),
        random.random((points, 80)),
        random.normal(size=(points, 3)),
    )


def flat_fit(table, weights, points):
    directions = np.tile(np.eye(3), (len(points), 1, 1))
    return regression.posterior(regression.moments(weights, table), points, directions, np.zeros(3), 0)


@pytest.mark.parametrize("count", [2, 2 * regression.MANY_POINTS])
def test_a_flat_prior_gives_weighted_least_squares(count):
    table, weights, points = weighted_problem(count)
    ours = flat_fit(table, weights, points)
    for number in range(count):
        theirs, point = sm.WLS(table[-1], table[:-1].T, weights[number]).fit(), np.r_[1, points[number]]
        assert ours.mean[number] == pytest.approx(theirs.params @ point)
        assert ours.slopes[number] == pytest.approx(theirs.params[1:])
        assert ours.leverage[number] == pytest.approx(point @ theirs.normalized_cov_params @ point)
        assert ours.slope_leverage[number] == pytest.approx(np.diag(theirs.normalized_cov_params)[1:])
        assert ours.noise[number] == pytest.approx(theirs.ssr / weights[number].sum())
        assert ours.misfit[number] @ table == pytest.approx(theirs.resid)


def test_an_unknown_regressor_is_left_out():
    table, weights, points = weighted_problem(1)
    points[0, 1] = np.nan
    theirs = sm.WLS(table[-1], table[[0, 1, 3]].T, weights[0]).fit()
    assert flat_fit(table, weights, points).mean == pytest.approx(theirs.params @ np.r_[1, points[0, [0, 2]]])


def test_constants_can_be_added_to_moments():
    table, weights, _ = weighted_problem(1)
    constants = np.array([[0, 2.0, 0, -1, 0]])
    added = regression.with_constants(regression.moments(weights, table), constants)
    assert added == pytest.approx(regression.moments(weights, table + constants.T))


def test_the_kernel_is_a_lowered_gaussian_that_ignores_unknown_axes():
    random = np.random.default_rng(0)
    rows, points, bandwidths = (
        random.normal(size=(2, 200)),
        np.array([[0.3, 1], [np.nan, -1]]),
        np.array([0.5, 2]),
    )
    squares = np.nansum(((points[:, :, None] - rows) / bandwidths[:, None]) ** 2, axis=1)
    weights = kernel.closeness(kernel.lift_points(points, bandwidths), kernel.lift_rows(rows))
    assert weights == pytest.approx(np.maximum(np.exp(-squares) - np.exp(-4), 0) / (1 - np.exp(-4)))
    assert (weights[squares > 4] == 0).all() and (squares > 4).any()


def kriging_problem(days, sizes):
    random, lag = np.random.default_rng(1), np.arange(days)
    weather, effects = random.normal(size=(days, 2)), random.normal(size=(days, 2)) * (lag % 3 == 0)[:, None]
    parts = [
        kriging.Part(sizes[0], 1.0 * (lag == 0)),
        kriging.Part(sizes[1], np.exp(-lag / 9), local=True),
        kriging.Part(sizes[2], np.exp(-lag / 30), effects),
        kriging.Part(sizes[3], effects=weather),
    ]
    return parts, weather, effects


def test_kriging_agrees_with_conditioning_a_dense_normal():
    parts, weather, effects = kriging_problem(70, [0.3, 1, 0.5, 0.7])
    apart = np.abs(np.subtract.outer(np.arange(70), np.arange(70)))
    near = np.exp(-0.5 * ((weather[:, None] - weather) ** 2).sum(axis=2))
    dense = 0.09 * np.eye(70) + np.exp(-apart / 9) * near + 0.49 * weather @ weather.T
    dense += 0.25 * np.exp(-apart / 30) * (effects @ effects.T)
    assert kriging.covariance(parts, kriging.nearness(weather)) == pytest.approx(dense)

    values = np.random.default_rng(2).normal(size=(70, 3))
    surprises = kriging.surprises(dense, values, 5)
    for lead, day in [(0, 69), (2, 40), (4, 33), (4, 5)]:
        known = slice(day - lead)
        weights = np.linalg.solve(dense[known, known], dense[known, day])
        assert surprises[lead, day] == pytest.approx(values[day] - weights @ values[known])


def test_fitting_finds_the_relative_sizes_of_the_parts(monkeypatch):
    monkeypatch.setattr(kriging, "BELIEF", 0.01)
    monkeypatch.setattr(kriging, "FITTING_ROUNDS", 30)
    true, weather, _ = kriging_problem(200, [0.2, 1, 0.6, 0.5])
    near = kriging.nearness(weather)
    values = np.linalg.cholesky(kriging.covariance(true, near)) @ np.random.default_rng(3).normal(
        size=(200, 30)
    )
    usable = np.arange(200) % 11 > 0
    values[~usable] = 1e3
    sizes = kriging.fit_sizes(kriging_problem(200, [0.4] * 4)[0], near, 7 * values, usable)
    assert sizes[:3] / sizes[1] == pytest.approx([0.2, 1, 0.6], abs=0.1)


def test_the_robust_autoregression_recovers_its_parameters():
    random, series = np.random.default_rng(4), [0.0]
    for wobble, noise in zip(random.normal(0, 0.4, 20_000), random.normal(0, 1.5, 20_000), strict=True):
        series.append((0.7 + wobble) * series[-1] + noise)
    before, after = np.float32([[series[:-1]]]), np.float32([series[1:]])
    terms, ones = np.concatenate([np.ones_like(before), before**2], axis=1), np.ones_like(after)
    pooling, variance, nothing = robust.Pooling.along(np.zeros(1)), ones, np.zeros((1, 1), np.float32)
    for _ in range(3):
        mean = robust.fit_mean(before, after, 1 / variance, nothing, nothing[0], pooling)
        squares = (after - robust.combine(mean, before)) ** 2
        mix = robust.fit_variance(
            terms, squares, ones, np.float32([1, 1]), pooling, belief=0, freedom=1e4, rounds=30
        )
        variance = robust.combine(mix, terms)
    assert [mean.item(), *np.sqrt(mix[0])] == pytest.approx([0.7, 1.5, 0.4], rel=0.04)


def test_the_shape_is_students_until_errors_show_otherwise():
    levels = [0.001, 0.025, 0.3, 0.5, 0.9]
    assert shape.at_levels(shape.shape_of(np.empty(0), 0), levels) == pytest.approx(
        stats.t(4).ppf(levels), 0.01
    )
    skewed = np.random.default_rng(5).exponential(size=50_000)
    learnt = shape.shape_of(skewed, len(skewed))
    assert shape.at_levels(learnt, levels[1:]) == pytest.approx(stats.expon.ppf(levels[1:]), abs=0.03)
    assert (np.diff(learnt) >= 0).all()
