import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from forecaster import ForecasterError
from forecaster.demo import simulation


def test_a_day_ahead_is_close_to_what_happened_and_is_stored(plant, truth):
    past, future = truth[:-24], truth[-24:]
    wh = plant(past)
    result = wh.forecast("m", horizon="24h", scenario=future[["time", "temperature"]])
    assert list(result) == ["time", "mean", "support", "p2_5", "p10", "p50", "p90", "p97_5"]
    assert list(result["time"]) == list(future["time"])
    assert np.mean(np.abs(result["mean"] / future["steam"].to_numpy() - 1)) < 0.06
    assert (result.attrs["status"], result.attrs["unit"]) == ("ok", "t/h")
    assert_frame_equal(wh.stored_run(result.attrs["run"]), result)


@pytest.mark.parametrize(("horizon", "steps"), [("1d", 25), ("24h", 24)])
def test_a_horizon_across_a_clock_change(plant, truth, horizon, steps):
    assert len(plant(truth).forecast("m", origin="2026-10-25", horizon=horizon)) == steps


def test_a_scenario_and_loaded_readings_give_the_same(plant, truth):
    past, weather = truth[:-48], truth[-48:][["time", "temperature"]]
    wh = plant(past)
    from_scenario = wh.forecast("m", horizon="48h", scenario=weather.sample(frac=1, random_state=0))
    wh.load(weather)
    assert_frame_equal(wh.forecast("m", horizon="48h"), from_scenario)


def test_colder_weather_needs_more_steam(plant, truth):
    wh = plant(truth)
    usual, colder = (wh.forecast("m", origin="2026-11-02", shift={"temperature": by}) for by in (0, -4))
    assert colder["mean"].mean() > usual["mean"].mean() + 20


def test_without_weather_a_run_is_degraded_and_wider(plant, truth):
    wh = plant(truth[:-168])
    informed, blind = wh.forecast("m", scenario=truth[-168:]), wh.forecast("m")
    assert blind.attrs["status"] == "degraded"
    assert "temperature is not known" in blind.attrs["reasons"][0]
    assert (blind["p90"] - blind["p10"]).mean() > 1.5 * (informed["p90"] - informed["p10"]).mean()


@pytest.mark.parametrize("factor", [0, 1000])
def test_a_meter_that_died_or_slipped_this_morning_is_not_followed(plant, truth, factor):
    past, future = truth[:-24].copy(), truth[-24:]
    past.loc[past.index[-8:], "steam"] *= factor
    result = plant(past).forecast("m", horizon="24h", scenario=future)
    assert result.attrs["status"] == "degraded"
    assert list(result["time"]) == list(future["time"])
    assert result["mean"].mean() == pytest.approx(future["steam"].mean(), rel=0.1)


def test_a_replay_is_exact_after_corrections_decisions_and_a_new_definition(plant, truth):
    wh = plant(truth[:-200])
    wh.load_weather(simulation.weather_forecasts(truth, truth["time"].iloc[-100], days=30))
    wh.forecast("m")
    wh.load(truth[-200:-100])
    original = wh.forecast("m", horizon="48h", quantiles=[0.3, 0.5])
    wh.load(truth[-300:].assign(steam=truth["steam"] * 1.1, temperature=truth["temperature"] + 1))
    wh.exclude("steam", "2026-10-01", "2026-10-09", "meter swapped")
    wh.define("m", target="steam", step="1d")
    assert_frame_equal(wh.replay(original.attrs["run"]), original, check_exact=True)
    assert_frame_equal(wh.stored_run(original.attrs["run"]), original, check_exact=True)


def test_a_correction_reaches_the_cached_past(plant, truth):
    corrected = truth.assign(
        steam=truth["steam"].mask(truth.index.isin(range(2400, 2600)), truth["steam"] * 1.1)
    )
    wh = plant(truth)
    wh.forecast("m")
    wh.load(corrected)
    assert_frame_equal(wh.forecast("m"), plant(corrected).forecast("m"))


def test_a_model_needs_no_driver(plant, truth):
    result = plant(truth, drivers=[], step="1d", statistic="sum").forecast("m")
    assert (len(result), result.attrs["status"], result.attrs["unit"]) == (31, "ok", "t")
    assert result["mean"][0] == pytest.approx(truth["steam"][-24:].sum(), rel=0.3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"origin": "2026-11-01 10:20"}, "Use '2026-11-01 10:00' or '2026-11-01 11:00'"),
        ({"origin": "2020-01-01"}, "history"),
        ({"horizon": "a week"}, "not a duration"),
        ({"horizon": "9999d"}, "past the limit"),
        ({"quantiles": [10, 90]}, "between 0 and 1"),
        ({"shift": {"temp": 1}}, "'temperature'"),
        (
            {"scenario": pd.DataFrame({"time": ["2026-11-10"], "temperatur": [1]})},
            "Did you mean 'temperature'",
        ),
        ({"scenario": pd.DataFrame({"time": ["2025-11-10"], "temperature": [1]})}, "none of the horizon"),
    ],
)
def test_a_bad_option_is_named_and_stores_nothing(plant, truth, options, message):
    wh = plant(truth[-500:])
    with pytest.raises(ForecasterError, match=message):
        wh.forecast("m", **options)
    assert wh.sql("FROM runs").empty


def test_a_step_finer_than_the_readings_is_explained(plant, truth):
    with pytest.raises(ForecasterError, match="longer step"):
        plant(truth, step="15min").forecast("m")


@pytest.mark.parametrize("target", ["steam", "ste*"])
def test_a_stop_that_the_operator_calls_real_is_anchored_on(plant, truth, target):
    readings = truth[:-24].assign(steam_2=truth["steam"])
    readings.loc[readings.index[-8:], "steam"] = 0
    wh, scenario = plant(readings, target=target), truth[-24:][["time", "temperature"]]

    def first_hour():
        frame = wh.forecast("m", horizon="24h", scenario=scenario, workers=1)
        return frame["mean"][0], frame.attrs["run"], frame.attrs["status"]

    doubting, before, status = first_hour()
    assert status == "degraded"
    decision = wh.reject(int(wh.findings(series="steam")["id"].iloc[-1]), note="plant is down")
    believing, after, status = first_hour()
    assert status == "ok"
    assert believing < 0.5 * doubting
    assert wh.replay(before)["mean"][0] == doubting
    wh.undo(decision)
    assert wh.replay(after)["mean"][0] == believing
