import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.special import ndtri

from forecaster import ForecasterError
from forecaster.maths.paths import error_probabilities


@pytest.mark.parametrize("keep", [0.0, 0.9])
def test_errors_are_correlated_as_those_of_an_autoregression_must_be(keep):
    generator = np.random.default_rng(0)
    residuals = lfilter([np.sqrt(1 - keep**2)], [1, -keep], generator.standard_normal(20_000))
    residuals[5000:5300] = np.nan
    levels = error_probabilities(residuals, 24, np.zeros(12), 4000, generator)
    response = np.tril(keep ** np.abs(np.subtract.outer(np.arange(12), np.arange(12))))
    response /= np.linalg.norm(response, axis=1, keepdims=True)
    assert np.corrcoef(ndtri(levels)) == pytest.approx(response @ response.T, abs=0.07)
    assert np.sort(levels) == pytest.approx(np.tile((np.arange(4000) + 0.5) / 4000, (12, 1)))


def test_paths_start_at_the_origins_time_of_day():
    """Each day has one big surprise, in its first step, so a path from midnight hardly changes its rank."""
    generator = np.random.default_rng(0)
    surprises = generator.standard_normal((1000, 12)) * ([1] + [0.05] * 11)
    residuals = lfilter([1], [1, -0.9], surprises.ravel())
    assert np.corrcoef(error_probabilities(residuals, 12, np.zeros(12), 500, generator))[0, 8] > 0.85


def test_uncertain_weather_makes_errors_last():
    generator = np.random.default_rng(0)
    levels = error_probabilities(generator.standard_normal(5000), 24, np.full(48, 0.9), 1000, generator)
    assert np.corrcoef(levels)[30, 40] > 0.55


@pytest.mark.parametrize("residuals", [[], [np.nan] * 50, [0.0] * 500, [1.0] * 500, [1.0, -1.0] * 9])
def test_any_history_gives_paths(residuals):
    levels = error_probabilities(np.array(residuals), 24, np.zeros(30), 10, np.random.default_rng(0))
    assert levels.mean(axis=1) == pytest.approx(0.5)


def test_totals_are_those_of_the_paths_and_paths_those_of_the_forecast(plant):
    options = {"origin": "2026-10-24", "horizon": "3d"}
    steps = plant.forecast("heat_1h", keep=False, **options).set_index("time")
    paths = plant.paths("heat_1h", count=1000, **options).pivot(index="time", columns="path", values="value")
    assert paths.quantile(0.9, axis=1).tolist() == pytest.approx(steps.p90.tolist(), rel=1e-3)
    by_day = paths.groupby(paths.index.date)
    capacity = by_day.max().iloc[1].median()
    totals = plant.totals("heat_1h", capacity=capacity, **options)
    assert totals.hours.tolist() == [24, 25, 24] and totals.attrs["total_unit"] == "MWh"
    assert totals.total_mean.sum() == pytest.approx(steps["mean"].sum())
    assert totals.total_p10.tolist() == pytest.approx(by_day.sum().quantile(0.1, axis=1).tolist())
    assert totals.peak_p90.tolist() == pytest.approx(by_day.max().quantile(0.9, axis=1).tolist())
    assert totals.exceedance[1] == 0.5
    assert totals.exceedance_so_far[2] == (paths.max() > capacity).mean()
    widths = (steps.p90 - steps.p10)[:24]
    assert 2 * np.sqrt((widths**2).sum()) < totals.total_p90[0] - totals.total_p10[0] < widths.sum()


def test_a_daily_models_totals_are_its_forecast(plant):
    forecast, totals = plant.forecast("heat_1d", keep=False), plant.totals("heat_1d")
    assert totals.peak_mean.equals(forecast["mean"]) and totals.total_p90.equals(24 * forecast.p90)


def test_what_a_total_is_depends_on_the_kind(wh, simulate):
    history = simulate("2026-01-05", "2026-02-23")
    wh.load(history.assign(gas=history.heat, unknown=history.heat), units={"heat": "kW", "gas": "kWh"})

    def totals(target, **options):
        wh.define("m", target=target, step="6h", **options)
        return wh.totals("m", horizon="2d")

    assert totals("gas").total_p90.tolist() == pytest.approx(totals("heat").total_p90.tolist(), rel=1e-3)
    assert "total_mean" not in totals("heat", statistic="max")
    assert totals("heat", day_start=6).hours.tolist() == [6, 24, 18]
    with pytest.raises(ForecasterError, match="or an amount per interval"):
        totals("unknown")


def test_a_stored_run_is_explained_and_totalled_as_it_was_made(young, simulate, cli):
    forecast, fresh = young.forecast("m", horizon="2d"), young.totals("m", horizon="2d")
    run, where = forecast.attrs["run"], ("-w", young.store.folder)
    young.load(simulate("2026-02-16", "2026-03-02", seed=1))
    pd.testing.assert_frame_equal(young.totals(run=run), fresh)
    printed = pd.read_csv(io.StringIO(cli("totals", "--run", run, "--capacity", 1, *where).stdout))
    assert (
        printed.total_p10.tolist() == pytest.approx(fresh.total_p10.tolist()) and printed.exceedance[0] == 1
    )
    assert len(cli("paths", "m", "--horizon", "2h", "--count", 3, *where).stdout.splitlines()) == 7
    with pytest.raises(ForecasterError, match="cannot be changed by 'horizon'"):
        young.totals(run=run, horizon="1d")

    found = young.explain(run, "2026-02-23 06:30")
    assert found.conditions + found.anchor == pytest.approx(found.mean) == pytest.approx(forecast["mean"][6])
    assert found.days.weight.sum() + found.prior_share == pytest.approx(1)
    assert found.days.day.is_unique and found.days.day.max() < pd.Timestamp("2026-02-23")
    assert json.loads(cli("explain", run, "--format", "json", *where).output)["mean"] == pytest.approx(
        forecast["mean"].max()
    )
    cube = cli("explain", run, "--time", found.time, *where).output.partition("`forecaster sql`:")[2]
    rows = pd.read_csv(io.StringIO(cli("sql", *where, input=cube).output))
    assert set(found.neighbours.time) <= set(pd.to_datetime(rows.time, utc=True))
    with pytest.raises(ForecasterError, match="from '2026-02-23 00:00' to '2026-02-24 23:00'"):
        young.explain(run, "2026-03-01")
