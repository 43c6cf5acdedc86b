"""The conditions check, fitness to forecast, the reports and the commands."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from forecaster import validation
from forecaster.maths.faults.residuals import Condition, find_surprises
from forecaster.storage.versions import newest_version


def surprises(actual, expected, spread=15.0):
    edges = np.arange(len(actual) + 1) * 3600
    cold = Condition("temperature", "°C", np.full(len(actual), -4.0))
    return find_surprises(edges, actual, expected, np.full(len(actual), spread), "t/h", [cold])


def test_zero_is_a_fault_in_winter_and_normal_in_summer():
    expected = np.r_[np.full(2000, 345.0), np.zeros(2000)]
    actual = expected + np.random.default_rng(0).normal(0, 15, 4000).clip(-30, 30) * (expected > 0)
    actual[1000:1006] = 0
    (found,) = surprises(actual, expected)
    assert (found.start, found.end, found.severity) == (1000 * 3600, 1006 * 3600, "warning")
    assert found.message == "0 t/h for 6 h at -4 °C; similar hours gave 315 to 375 t/h"


def test_ordinary_noise_and_a_young_model_raise_no_warning():
    expected = np.full(5000, 345.0)
    actual = expected + 15 * np.random.default_rng(0).standard_t(20, 5000)
    actual[100:200] = 0
    assert surprises(actual, expected) == []


@pytest.fixture
def site(simulate):
    """Two days at 55% of the demand, which no rule objects to."""
    site = simulate(days=70)
    site.heat[site.rows(45, 2)] *= np.interp(np.arange(48), [0, 4, 43, 47], [1, 0.55, 0.55, 1])
    return site


@pytest.fixture
def plant(wh, site):
    wh.load(site.frame(), units={"heat": "MW", "temperature": "°C"})
    wh.define("hourly", target="heat", drivers=["temperature"], step="1h")
    return wh


def conditions(frame):
    return frame[frame["check"] == "conditions"]


def test_the_conditions_check_flags_once_and_withholds_nothing(plant, site):
    assert conditions(plant.findings()).empty
    first = plant.validate()
    (found,) = conditions(first).itertuples()
    assert (found.series, found.model, found.withheld) == ("heat", "hourly", False)
    assert abs(found.start - site.stamp(45 * 24)) < pd.Timedelta("5h")
    assert abs(found.end - site.stamp(47 * 24)) < pd.Timedelta("5h")
    assert re.search(r"MW for \d+ h at [-\d.]+ °C; similar hours gave \d+", found.message)
    with plant.store.reading() as db:
        version = newest_version(db)
    pd.testing.assert_frame_equal(plant.validate(), first)
    with plant.store.reading() as db:
        assert newest_version(db) == version


def test_an_accepted_surprise_stays_withheld_though_it_can_no_longer_be_seen(plant):
    (found,) = conditions(plant.validate()).itertuples()
    plant.accept(found.id)
    assert conditions(plant.validate())[["id", "withheld"]].to_numpy().tolist() == [[found.id, True]]


def test_findings_go_with_their_model(plant):
    plant.validate()
    plant.define("hourly", target="temperature", step="1h")
    assert conditions(plant.validate(series="heat")).shape[0] == 1
    assert "heat" not in conditions(plant.validate())["series"].tolist()


@pytest.mark.parametrize("target", ["heat", "hea*"])
def test_checks_of_the_last_week_add_up_to_a_whole_check(wh, site, target):
    wh.load(site.frame()[: 44 * 24])
    wh.define("hourly", target=target, drivers=["temperature"], step="1h")
    for start, end in ((44, 46), (46, 50), (50, 70)):
        wh.load(site.frame()[start * 24 : end * 24])
        validation.check_recent(wh.store, "hourly")
    recent = wh.findings()
    assert len(conditions(recent)) == 1
    pd.testing.assert_frame_equal(wh.validate(), recent)


def test_each_part_of_a_sum_gets_the_finding(wh, site):
    wh.load(site.frame().assign(north=site.heat / 2, south=site.heat / 2).drop(columns="heat"))
    wh.define("total", target=["north", "south"], drivers=["temperature"], step="1h")
    found = conditions(wh.validate(model="total"))
    assert found["series"].tolist() == ["north", "south"]
    assert found["message"].str.startswith("north + south: ").all()


def test_a_forecast_ignores_a_meter_that_died_this_morning_but_follows_a_shut_off(wh, simulate):
    site = simulate(days=70)
    frame, usual = site.frame(), site.heat.mean()
    frame.loc[60 * 24 :, "heat"] = 0
    wh.load(frame[: 60 * 24 + 8])
    wh.define("hourly", target="heat", drivers=["temperature"], step="1h")
    early = wh.forecast("hourly", horizon="6h")
    assert early["mean"].min() > 0.6 * usual
    assert "dead meter" in early.attrs["reasons"][0]
    assert "(finding 1)" in validation.model_fitness(wh.store)["reason"][0]
    wh.load(frame[: 66 * 24])
    assert wh.forecast("hourly", horizon="6h")["mean"].max() < 0.15 * usual
    assert validation.model_fitness(wh.store)["fit"].all()


def test_a_forecast_learns_nothing_from_a_unit_that_slipped_yesterday(wh, simulate):
    site = simulate(days=60)
    usual = site.heat.mean()
    site.heat[-30:] *= 1000
    wh.load(site.frame())
    wh.define("hourly", target="heat", drivers=["temperature"], step="1h")
    forecast = wh.forecast("hourly")
    assert forecast["mean"].mean() == pytest.approx(usual, rel=0.2)
    assert "wrong unit" in forecast.attrs["reasons"][0]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda frame: frame[:200], "heat has only 8.33 days of valid readings"),
        (
            lambda frame: frame.assign(temperature=frame["temperature"][:1100]),
            "temperature is valid for only",
        ),
        (
            lambda frame: frame.assign(heat=frame["heat"] * np.where(frame.index > 700, 1000, 1)),
            "1,000 times",
        ),
        (lambda frame: frame.assign(heat=frame["heat"].where(frame.index < 1670, 211.5)), "exactly 211.5"),
    ],
)
def test_what_makes_a_model_unfit(wh, site, change, reason):
    wh.load(change(site.frame()))
    wh.define("hourly", target="heat", drivers=["temperature"], step="1h")
    wh.validate()
    (row,) = validation.model_fitness(wh.store).itertuples()
    assert not row.fit
    assert reason in row.reason


def test_coverage_is_by_local_day(wh, simulate):
    frame = simulate().frame().set_index("time").tz_convert("Europe/Berlin")
    frame.loc["2025-02-10 06:00":"2025-02-10 11:00", "heat"] = -999
    wh.load(frame.drop(frame["2025-02-12 00:00":"2025-02-13 11:00"].index))
    days = validation.coverage(wh.store, "heat", "2025-02-10", "2025-04-01").set_index("day")
    assert days[["present", "valid"]][:5].to_numpy().tolist() == [
        [1, 0.75],
        [1, 1],
        [0, 0],
        [0.5, 0.5],
        [1, 1],
    ]
    assert (len(days), days.loc["2025-03-30", "valid"]) == (50, 1)
    health = validation.series_health(wh.store, ["heat"]).iloc[0]
    assert (health["withheld"], health["faults"], health["missing"]) == (6, 1, pytest.approx(36 / 2880))


@pytest.mark.parametrize(("unit", "step"), [("MW", None), ("MW", "1h"), ("MWh", "1h"), ("MWh", "1d")])
def test_evidence_shows_what_was_expected_in_the_readings_own_unit(wh, simulate, unit, step):
    site = simulate(days=50, step=1800)
    rows = site.rows(40, 1)
    truth, site.heat[rows] = site.heat[rows].mean(), 0
    wh.load(site.frame(), units={"heat": unit})
    if step:
        wh.define("model", target="heat", drivers=["temperature"], step=step)
    shown = validation.evidence(wh.store, 1)
    inside = shown[shown["inside"]]
    assert (len(inside), len(shown), inside["withheld"].all()) == (48, 5 * 48, True)
    assert inside["expected"].mean() == pytest.approx(truth, rel=0.2)
    assert ((inside["low"] <= inside["expected"]) & (inside["expected"] <= inside["high"])).all()


def test_an_empty_warehouse(wh, cli):
    assert wh.validate().empty
    assert validation.coverage(wh.store).empty
    result = cli("validate", "-w", wh.store.folder)
    assert (result.exit_code, "no readings" in result.stdout) == (0, True)


def test_the_commands(plant, cli, tmp_path):
    def run(*words):
        return cli(*words, "-w", plant.store.folder)

    result = run("validate", "-o", tmp_path / "findings.csv")
    assert (result.exit_code, "Model hourly is fit to forecast." in result.stdout) == (0, True)
    (finding,) = pd.read_csv(tmp_path / "findings.csv")["id"]
    result = run("validate", "--format", "json", "--fail-on", "warning")
    assert (result.exit_code, json.loads(result.stdout)[0]["id"]) == (3, finding)
    assert "undo 1" in run("reject", finding, "--note", "a trial").stdout
    assert run("validate", "--fail-on", "warning").exit_code == 0
    run("undo", 1)
    run("accept", finding)
    run("correct", "temperature", "--time", "2025-01-10 06:00", "--value", "-3.5")
    run("exclude", "heat", "--start", "2025-02-22", "--end", "2025-03-15", "--note", "x")
    log = json.loads(run("decisions", "--format", "json").stdout)
    assert [one["action"] for one in log] == ["reject", "accept", "correct", "exclude"]
    assert "accepted" in run("findings", "--series", "heat").stdout
    result = run("validate", "--model", "hourly")
    assert (result.exit_code, "NOT fit" in result.stdout) == (3, True)
