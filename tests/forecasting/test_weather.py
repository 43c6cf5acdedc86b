import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from forecaster import ForecasterError
from forecaster.demo import simulation
from forecaster.maths.weather import Climate, forecast_error


def assumed(wh, result):
    return wh.sql("FROM run_drivers WHERE run = ? ORDER BY time", [result.attrs["run"]])


def test_a_run_uses_the_newest_issue_before_its_origin_and_then_fades(plant, truth):
    wh, origin = plant(truth), truth["time"].iloc[-200]
    times = pd.date_range(origin, periods=48, freq="h")
    for hours, temperature in ((-12, 1.0), (-2, -9.0), (3, 3.0)):
        wh.load_weather(
            pd.DataFrame({"time": times, "temperature": temperature}),
            issued=origin + pd.Timedelta(hours=hours),
        )
    result = wh.forecast("m", origin=origin)
    drivers = assumed(wh, result)
    assert list(drivers["source"]) == ["forecast"] * 48 + ["climate"] * 120
    assert set(drivers["value"][:48]) == {-9}
    assert drivers["value"][48:72].mean() < drivers["value"][-24:].mean()
    assert result.attrs["status"] == "ok"


def test_the_bias_of_a_forecast_against_the_sensor_is_removed(plant, truth):
    issues, values = simulation.weather_forecasts(truth, truth["time"].iloc[-48], days=60), []
    for bias in (0, 3):
        wh = plant(truth[:-48])
        report = wh.load_weather(issues.assign(temperature=issues["temperature"] + bias))
        assert (report.issues, report.stored) == (60, len(issues))
        drivers = assumed(wh, wh.forecast("m", horizon="48h"))
        values.append(drivers["value"])
    np.testing.assert_allclose(*values, atol=0.3)
    assert 0.4 < drivers["sd"].iloc[0] < drivers["sd"].iloc[-1] < 2


def test_loading_an_issue_twice_changes_nothing(plant, truth):
    wh, issue = plant(truth[:-24]), truth[-24:][["time", "temperature"]]
    wh.load_weather(issue, issued="2026-11-08 12:00")
    versions = len(wh.sql("FROM versions"))
    assert wh.load_weather(issue, issued="2026-11-08 12:00").stored == 0
    assert len(wh.sql("FROM versions")) == versions


def test_the_climate_recovers_an_autoregression_round_a_seasonal_mean():
    day = np.arange(40 * 365)
    season = day / 365.2425 % 1
    departures = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(0, 3 * 0.6, len(day)))
    climate = Climate.fit(season, np.zeros(len(day)), day, 10 * np.cos(2 * np.pi * season) + departures)
    mean, sd = climate.fade(np.full(2, 0.5), np.zeros(2), 5, np.array([1.0, 100]))
    assert mean == pytest.approx([-10 + 0.8 * 5, -10], abs=0.7)
    assert sd == pytest.approx([3 * 0.6, 3], rel=0.12)


def test_measured_errors_replace_the_guess_lead_by_lead():
    hours, issues = np.tile([3.0, 30.0], 2000), np.repeat(np.arange(2000), 2)
    errors = 1 + np.random.default_rng(0).normal(size=4000) * np.where(hours > 10, 2, 0.5)
    bias, sd = forecast_error(np.array([3.0, 30, 2000]), hours, errors, issues, spread=4)
    assert [bias, *sd] == pytest.approx([1, 0.5, 2, 4], rel=0.06)


def test_a_weather_file_as_a_german_spreadsheet_saves_it(plant, truth, tmp_path):
    wh, file = plant(truth[:100]), tmp_path / "weather.csv"
    file.write_text("Issued;Time;TEMPERATURE\n11.01.2027 05:00;12.01.2027 23:00;-1,5\n", encoding="utf-8")
    with pytest.raises(ForecasterError, match="date_order"):
        wh.load_weather(file)
    wh.load_weather(file, date_order="dmy", timezone="UTC")
    with file.open("a", encoding="utf-8") as more:
        more.write("11.01.2027 05:00;13.01.2027 00:00;-2\n")
    assert wh.load_weather(file, timezone="+0").stored == 1
    stored = wh.sql("SELECT issued, time, value FROM weather_forecasts ORDER BY time")
    assert stored["value"].tolist() == [-1.5, -2]
    assert stored["issued"].tolist() == [pd.Timestamp("2027-01-11 05:00", tz="UTC")] * 2
    assert stored["time"][1] == pd.Timestamp("2027-01-13", tz="UTC")


def test_a_scenario_may_spell_a_driver_in_another_case(plant, truth):
    wh, scenario = plant(truth[:500]), truth[500:][["time", "temperature"]]
    given = wh.forecast("m", scenario=scenario.rename(columns=str.title))
    assert given.equals(wh.forecast("m", scenario=scenario))
