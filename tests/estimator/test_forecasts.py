"""Forecasts: their accuracy on simulated demand, what they may depend on, and awkward histories."""

import subprocess
import sys

import numpy as np
import pytest

from forecaster import estimator
from forecaster.errors import ForecasterError
from forecaster.estimator import cache

LEVELS = [0.025, 0.1, 0.5, 0.9, 0.975]
DAY = 86400


def sound(answer):
    quantiles = answer.quantiles(LEVELS)
    assert np.isfinite([answer.mean, answer.sd, answer.support]).all() and np.isfinite(quantiles).all()
    assert (np.diff(quantiles) >= 0).all() and ((answer.support >= 0) & (answer.support <= 100)).all()
    assert answer.conditions + answer.anchor == pytest.approx(answer.mean)
    return quantiles


def backtest(site, days, steps):
    memory = site.memory()
    memory.load_all()
    memory.db.close()
    rows = np.array([site.row(day) for day in days])
    quantiles = np.array([sound(site.forecast(row, steps, memory)) for row in rows])
    return site.rows["target"][rows[:, None] + np.arange(steps), None] - quantiles


def test_errors_are_near_the_noise_and_intervals_hold_their_level(simulate):
    errors = backtest(simulate(540), range(400, 530, 2), 16)
    assert errors[..., 2].std() < 1.12 * np.hypot(1.5, 1.5)
    assert (errors < 0).mean(axis=(0, 1)) == pytest.approx(LEVELS, abs=0.06)


def test_two_weeks_of_history_give_honest_widths(simulate):
    errors = np.array([backtest(simulate(22, first_day=45 * seed, seed=seed), [14], 56) for seed in range(8)])
    assert 0.7 < ((errors[..., 1] > 0) & (errors[..., 3] < 0)).mean() < 0.95


@pytest.mark.parametrize("step", [3600, DAY])
def test_nothing_from_the_origin_on_has_any_influence(simulate, step):
    site = simulate(120, step)
    row = site.row(100, 7)
    future = site.future(row, 20)
    cut = site.forecast(row, 20, site.memory(site.database(until=row))).quantiles(LEVELS)
    site.rows = {name: values.copy() for name, values in site.rows.items()}
    for name in ("target", "temperature", "temperature_10h"):
        site.rows[name][row:] = -500
    loaded = site.memory()
    loaded.load_all()
    estimator.past(loaded)
    for memory in (site.memory(), loaded):
        assert np.array_equal(site.forecast(row, 20, memory, future).quantiles(LEVELS), cut)


def test_a_cache_filled_day_by_day_gives_the_numbers_of_a_cold_one(simulate):
    site = simulate(150)
    db = site.database()
    for day in (90, 91, 92, 100, 140, 140):
        memory = site.memory(db)
        warm = site.forecast(site.row(day, 9), 8, memory)
        for _ in range(2):
            cache.save(db, memory.mart, memory.unsaved() or {})
    assert memory.unsaved() is None
    assert np.array_equal(warm.quantiles(LEVELS), site.forecast(site.row(140, 9), 8).quantiles(LEVELS))
    assert db.sql('SELECT count(*) = count(DISTINCT (serial_step, part)) FROM cache."heat"').fetchall() == [
        (True,)
    ]

    with_prior = site.memory(db, estimator.Prior(site.rows, 10))
    site.forecast(site.row(140, 9), 8, with_prior)
    assert with_prior.unsaved() is not None


@pytest.mark.parametrize("factor", [0.6, 1.3])
def test_a_change_of_level_is_followed_within_days(simulate, factor):
    site = simulate(460)
    site.rows["target"][site.row(440) :] *= factor
    row = site.row(444)
    assert site.forecast(row, 8).mean.sum() / site.truth[row : row + 8].sum() == pytest.approx(
        factor, rel=0.07
    )


def test_a_dead_meter_is_left_out_by_an_earlier_origin(simulate):
    site = simulate(460)
    dead, row = site.row(448), site.row(450)
    site.rows["target"][dead:row] = 0
    answer = estimator.Outlook.at(site.memory(), site.rows["time"][dead], site.future(row, 8)).forecast()
    assert answer.mean == pytest.approx(site.truth[row : row + 8], rel=0.12)


def test_a_weather_feed_that_lags_the_meter_costs_little(simulate):
    site = simulate(100, step=3600)
    row = site.row(90, 9)
    prompt, future = site.forecast(row, 6), site.future(row, 6)
    site.set_driver(
        "temperature", np.where(np.arange(len(site.truth)) < row - 2, site.rows["temperature"], np.nan)
    )
    lagging = site.forecast(row, 6, future=future)
    assert lagging.mean == pytest.approx(prompt.mean, abs=1) and lagging.sd == pytest.approx(
        prompt.sd, rel=0.1
    )


@pytest.mark.parametrize("silent_days", [1, 20, 100])
def test_the_origin_may_lie_long_after_the_last_value(simulate, silent_days):
    site = simulate(520)
    row = site.row(510)
    fresh = site.forecast(row, 16)
    late = site.forecast(row, 16, site.memory(site.database(until=site.row(510 - silent_days))))
    assert sound(late)[:, 2] == pytest.approx(site.truth[row : row + 16], abs=6)
    assert late.sd[0] > fresh.sd[0]


@pytest.mark.parametrize("day", [86, 87, 303, 304])
def test_a_sharp_schedule_keeps_its_hour_through_clock_changes(simulate, day):
    site = simulate(day + 3, step=3600)
    site.rows["target"] += 50 * (site.rows["time_of_day"] == 6)
    row = site.row(day - 1, 20)
    assert site.forecast(row, 48).mean == pytest.approx(site.rows["target"][row : row + 48], abs=14)


def spoil(site, how):
    rows, random = site.rows, np.random.default_rng(0)
    count = len(site.truth)
    if how == "gaps":
        rows["target"][random.random(count) < 0.5] = np.nan
        rows["target"][count // 3 : 2 * count // 3] = np.nan
    elif how == "never at night":
        rows["target"][rows["time_of_day"] == 3] = np.nan
    elif how == "tied neighbours":
        site.set_driver("temperature", np.full(count, 5.0))
    elif how == "no weather":
        site.set_driver("temperature", np.full(count, np.nan))
    elif how == "weather stops":
        out = (np.arange(count) > 0.7 * count) & (np.arange(count) < site.row(100))
        site.set_driver("temperature", np.where(out, np.nan, rows["temperature"]))
    elif how == "weather starts late":
        site.set_driver("temperature", np.where(np.arange(count) < 0.6 * count, np.nan, rows["temperature"]))
    elif how == "no drivers":
        site.drivers = ()
    elif how == "one wild value":
        rows["target"][count // 2] = 1e4
    elif how == "mostly off":
        rows["target"] = np.maximum(rows["target"] - np.quantile(rows["target"], 0.8), 0)


@pytest.mark.parametrize("step", [3 * 3600, DAY])
@pytest.mark.parametrize(
    "how",
    [
        *("gaps", "never at night", "tied neighbours", "no weather", "weather stops", "weather starts late"),
        *("no drivers", "one wild value", "mostly off"),
    ],
)
def test_awkward_histories_give_sound_answers(simulate, how, step):
    site = simulate(110, step)
    spoil(site, how)
    row, memory = site.row(100), site.memory()
    actual = site.rows["target"][row : row + 8]
    for answer in (
        site.forecast(row, 8, memory),
        estimator.expected(memory, site.rows["time"][row], site.future(row, 8)),
    ):
        quantiles = sound(answer)
        assert quantiles.min() >= 0
        assert ((actual < quantiles[:, 0]) | (actual > quantiles[:, -1] + 1e-9)).sum() <= 3
        assert np.nanmean(np.abs(quantiles[:, 2] - actual)) < 25


@pytest.mark.parametrize("value", [0, 7.5, -3e9])
def test_a_constant_series_stays_constant(simulate, value):
    site = simulate(60)
    site.rows["target"][:] = value
    assert sound(site.forecast(site.row(50), 8)) == pytest.approx(value, rel=0.03, abs=1e-6)


def test_units_do_not_matter(simulate):
    site = simulate(90)
    plain = site.forecast(site.row(80), 8).quantiles(LEVELS)
    site.rows["target"] *= 1e-7
    site.set_driver("temperature", 1.8 * site.rows["temperature"] + 32)
    assert site.forecast(site.row(80), 8).quantiles(LEVELS) == pytest.approx(1e-7 * plain, rel=2e-3)


def test_a_net_load_may_be_forecast_below_zero(simulate):
    site = simulate(200)
    site.rows["target"] -= 60
    row = site.row(190)
    assert site.forecast(row, 8).mean == pytest.approx(site.truth[row : row + 8] - 60, abs=6)


def test_a_useless_driver_does_no_harm_even_when_named_first(simulate):
    site = simulate(260)
    alone = backtest(site, range(200, 255, 3), 16)[..., 2].std()
    site.set_driver("noise", simulate(260, first_day=90, seed=9).rows["target"] % 10)
    site.drivers = ("noise", "temperature")
    assert backtest(site, range(200, 255, 3), 16)[..., 2].std() < 1.01 * alone


def test_a_second_driver_is_used_when_it_matters(simulate):
    site = simulate(200)
    wind = np.random.default_rng(1).gamma(4, size=200).repeat(8)
    site.set_driver("wind", wind)
    site.rows["target"] += 3 * wind
    site.drivers = ("wind", "temperature")
    assert backtest(site, range(170, 195, 3), 16)[..., 2].std() < 3
    assert site.forecast(site.row(190), 8).sensitivity["wind"].mean() == pytest.approx(3, abs=0.8)


@pytest.mark.parametrize(("days", "steps"), [(2, 8), (3, 1), (60, 8 * 70)])
def test_any_horizon_is_answered_from_two_days_on(simulate, days, steps):
    site = simulate(140)
    assert len(sound(site.forecast(site.row(days), steps))) == steps


def test_less_history_is_refused(simulate):
    with pytest.raises(ForecasterError, match="only one day before the origin"):
        simulate(5).forecast(8, 8)


def test_an_extra_error_widens_like_an_independent_one(simulate):
    site = simulate(60)
    answer = site.forecast(site.row(50), 8)
    wide = answer.widened(np.full(8, 10.0))
    assert wide.sd == pytest.approx(np.hypot(answer.sd, 10))
    assert np.diff(sound(wide)[:, [1, 3]])[:, 0] == pytest.approx(2.563 * wide.sd, rel=0.03)


def test_the_estimator_does_not_import_scipy():
    code = "import sys, forecaster.estimator; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
