"""Stage 1, what-ifs and the rows behind them."""

import numpy as np
import pytest

from forecaster import estimator
from forecaster.arrays import take
from forecaster.estimator import conditions, neighbourhoods
from forecaster.estimator.regressors import Design
from forecaster.estimator.scales import checkpoint, scales_at

DAY = 86400


def dense_estimate(site, design, row):
    """The method as the manual states it, on every earlier row, with no cube, batch or moment matrix."""
    rows, n = site.rows, neighbourhoods
    table, scale = design.encode(rows)[1], design.scales.drivers["temperature"]
    season = np.exp(2j * np.pi * rows["time_of_year"])
    squares = ((rows["temperature_10h"] - rows["temperature_10h"][row]) / scale.sd / n.WEATHER_BANDWIDTH) ** 2
    squares += ((rows["holiday_function"] - rows["holiday_function"][row]) / n.HOLIDAY_BANDWIDTH) ** 2
    squares += np.abs((season - season[row]) / n.SEASON_BANDWIDTH) ** 2
    age = rows["serial_day"][row] - rows["serial_day"]
    counts = (
        (rows["time_of_day"] == rows["time_of_day"][row]) * (age > 0) * 0.5 ** (age / n.AGE_HALF_LIFE_DAYS)
    )
    weights = np.zeros(len(age))
    for width in (1, 2, 5, np.inf):
        wider = counts * np.maximum(np.exp(-squares / width**2) - np.exp(-4), 0) / (1 - np.exp(-4))
        share = 1 if width == 1 else np.clip((n.WANTED_DAYS - weights.sum()) / (wider - weights).sum(), 0, 1)
        weights += share * (wider - weights)
    root, ridge = np.sqrt(weights), np.diag(np.sqrt(np.r_[0, design.ridge]))
    stacked = np.vstack([root[:, None] * table[:-1].T, ridge])
    coefficients = np.linalg.lstsq(stacked, np.r_[root * rows["target"], np.zeros(len(ridge))])[0]
    return coefficients @ table[:-1, row]


def test_past_values_agree_with_the_dense_estimator(simulate):
    site = simulate(500)
    memory = site.memory()
    past, days = estimator.past(memory), site.rows["serial_day"]
    assert np.isnan(past["expected"][days == days[0]]).all()
    for row in [*range(30, 300, 17), *range(300, len(days), 173), len(days) - 1]:
        design = Design(scales_at(memory, checkpoint(int(days[row]), int(days[0]))), site.step)
        assert past["expected"][row] == pytest.approx(
            dense_estimate(site, design, row), abs=2e-3 * past["spread"][row]
        )
    assert np.nanstd(((past["target"] - past["expected"]) / past["spread"])[1000:]) == pytest.approx(
        1, abs=0.35
    )


@pytest.fixture(scope="module")
def winter(simulate):
    site = simulate(760)
    row = site.row(742, 6)
    return site, site.memory(), row, site.rows["time"][row]


def test_answers_do_not_depend_on_how_points_are_batched(winter, monkeypatch):
    site, memory, _, origin = winter
    points = take(site.rows, np.random.default_rng(0).integers(0, 6000, 300))
    together = estimator.expected(memory, origin, points).quantiles([0.1, 0.9])
    alone = estimator.expected(memory, origin, take(points, slice(7, 8))).quantiles([0.1, 0.9])
    monkeypatch.setattr(conditions, "POINTS_PER_BATCH", 64)
    assert estimator.expected(memory, origin, points).quantiles([0.1, 0.9]) == pytest.approx(together)
    assert alone[0] == pytest.approx(together[7])


def test_beyond_the_history_support_falls_and_intervals_widen(winter):
    site, memory, row, origin = winter
    answer = estimator.expected(memory, origin, site.steady(row, [0, -8, -16, -25, -40]))
    assert (np.diff(answer.mean) > 0).all() and (np.diff(answer.sd) > 0).all()
    assert (np.diff(answer.support) <= 0).all() and answer.support[0] > 80 and answer.support[-1] == 0
    assert answer.extrapolated[[0, 2, 3, 4]].tolist() == [False, True, True, True]
    assert answer.sensitivity["temperature"][0] == pytest.approx(
        -4, abs=2 * answer.sensitivity_sd["temperature"][0]
    )
    assert answer.sensitivity_sd["temperature"][0] < 1


def test_a_driver_left_out_takes_its_usual_value_with_a_wider_interval(winter):
    site, memory, row, origin = winter
    answer = estimator.expected(memory, origin, site.steady(row, [0.5, np.nan]))
    assert answer.mean[1] == pytest.approx(answer.mean[0], rel=0.1)
    assert answer.sd[1] > 2.5 * answer.sd[0] and answer.sensitivity["temperature"][1] < -2


def test_neighbours_are_in_the_printed_cube_and_weigh_one(winter):
    site, memory, row, origin = winter
    for degrees in (2, -20):
        found = estimator.neighbours(memory, origin, site.steady(row, [degrees]))
        assert found.weights.sum() == pytest.approx(1) and found.prior_share == 0
        assert (np.diff(found.weights) <= 0).all() and (found.rows["time"] < origin).all()
        assert set(found.rows["serial_step"]) <= set(memory.db.sql(found.sql).fetchnumpy()["serial_step"])
        assert set(found.rows["time_of_day"]) == {6}


def test_a_temperature_last_seen_eight_years_ago_is_found(simulate):
    site = simulate(8 * 365 + 30, step=DAY)
    cold, temperature = slice(5, 35), site.rows["temperature"].copy()
    temperature[cold] -= 25
    site.set_driver("temperature", temperature)
    site.rows["target"][cold] += 200  # twice what the usual slope would add
    memory, row = site.memory(), len(temperature) - 8
    origin, point = site.rows["time"][row], take(site.rows, slice(25, 26))
    answer, found = estimator.expected(memory, origin, point), estimator.neighbours(memory, origin, point)
    assert answer.conditions == pytest.approx(point["target"], rel=0.06) and not answer.extrapolated.any()
    assert found.rows["time"][0] < site.rows["time"][cold.stop]


def test_a_what_if_is_at_todays_level(simulate):
    site = simulate(800)
    site.rows["target"][site.row(730) :] *= 1.25
    row = site.row(770)
    answer = estimator.expected(site.memory(), site.rows["time"][row], site.future(row, 200))
    assert answer.mean.sum() / site.truth[row : row + 200].sum() == pytest.approx(1.25, abs=0.05)


def test_a_rough_prior_carries_the_first_winter_and_then_hardly_matters(simulate):
    site, other = simulate(600, first_day=165), simulate(365, seed=1)
    prior = estimator.Prior(other.rows | {"target": 0.95 * other.truth}, days=30)
    january = slice(site.row(570), site.row(590))

    def answer(day, prior):
        return estimator.expected(
            site.memory(prior=prior), site.rows["time"][site.row(day)], take(site.rows, january)
        )

    def error(answer):
        return np.abs(answer.mean / site.truth[january] - 1).mean()

    assert error(answer(60, prior)) < min(0.1, error(answer(60, None)) / 2)
    assert answer(500, prior).mean == pytest.approx(answer(500, None).mean, rel=0.04)
    point = take(site.rows, slice(january.start, january.start + 1))
    found = estimator.neighbours(site.memory(prior=prior), site.rows["time"][site.row(60)], point)
    assert found.prior_share > 0.3 and found.weights.sum() + found.prior_share == pytest.approx(1)
