"""Fitting and storing baselines."""

import numpy as np
import pandas as pd
import pytest

from forecaster.errors import ForecasterError
from forecaster.maths.gp import mcem

SPRING = {"start": "2021-03-01", "end": "2021-05-15", "sufficiency": False}


def hourly(days):
    time = pd.date_range(days["time"].iloc[0], days["time"].iloc[-1] + pd.Timedelta("23h"), freq="h")
    hours = days.set_index("time").reindex(time, method="ffill").rename_axis("time").reset_index()
    wobble = np.random.default_rng(0).normal(0, 0.02, len(hours))
    return hours.assign(power=hours["power"] / 24 * (1 + wobble), temperature=hours["temperature"] + wobble)[
        ["time", "power", "temperature"]
    ]


def test_diagnostics_describe_the_building(site):
    row = site.baselines().iloc[0]
    assert (row["days"], row["method"], row["converged"], row["unit"]) == (365, "exact GP", True, "kWh")
    assert row["cvrmse"] == pytest.approx(100 * 15 / 670, rel=0.15)
    assert abs(row["nmbe"]) < 0.2
    assert float(row["regression_form"].removeprefix("heating below ")) == pytest.approx(14, abs=0.7)
    days = site.sql("SELECT count(fitted) AS n, max(drivers['people']) AS most FROM baseline_days")
    assert days["n"][0] == 365
    assert days["most"][0] > 600


def test_rates_are_integrated_through_clock_changes(wh, building, fit):
    hours = hourly(building(end="2021-06-01"))
    wh.load(hours, units={"power": "kW", "temperature": "°C"})
    assert fit(**SPRING).table["unit"][0] == "kWh"
    totals = hours.set_index("time")["power"].resample("D").sum()["2021-03-01":"2021-05-14"]
    assert wh.sql("SELECT actual FROM baseline_days ORDER BY time")["actual"].tolist() == pytest.approx(
        totals.tolist()
    )


def test_a_day_needs_half_its_readings_and_zeros_are_missing_for_electricity(wh, building, fit):
    hours = hourly(building(end="2021-06-01")).set_index("time")
    hours.loc["2021-03-03 00:00":"2021-03-03 05:00", "power"] = 0
    hours.loc["2021-03-05 00:00":"2021-03-05 14:00", "power"] = np.nan
    hours.loc["2021-03-08 00:00":"2021-03-08 07:00", "temperature"] = np.nan
    assert fit(hours.reset_index(), **SPRING).table["fuel"][0] == "electricity"
    odd = wh.sql("SELECT day(time), status FROM baseline_days WHERE status != 'counted' ORDER BY time")
    assert odd.to_numpy().tolist() == [[3, "scaled"], [5, "no reading"], [8, "no temperature"]]


def test_a_boiler_that_rests_in_summer_keeps_its_zeros_and_is_never_expected_below_them(wh, building, fit):
    days = building()
    days["power"] = days["power"] / 30 * np.maximum(14 - days["temperature"], 0)
    row = fit(days).table.iloc[0]
    assert row["fuel"] == "gas"
    assert wh.sql("FROM baseline_days WHERE actual = 0").shape[0] > 90
    result = wh.savings("before")
    assert result.days["expected"].min() >= 0
    assert (result.days["low"] + result.days["actual"]).min() >= -1e-9


def test_a_weekday_on_which_the_building_closes_is_learned(building, fit):
    days = building()
    days["power"] -= 250 * (days["time"].dt.day_of_week == 0)
    assert fit(days).table["cvrmse"][0] < 6


def test_too_few_days_are_refused_by_the_rule_that_they_break(wh, building, fit):
    days = building()
    days.loc[40:76, "power"] = np.nan
    assert fit(days).table["missing_days"][0] == 37
    with pytest.raises(ForecasterError, match="CalTRACK's rule is a baseline of 365 days"):
        fit(end="2021-12-31", replace=True)
    with pytest.raises(ForecasterError, match=r"38 with no reading.*CalTRACK's rule is at most 37"):
        fit(start="2020-12-31", end="2021-12-31", replace=True)
    wh.exclude("power", "2021-06-01", "2021-06-11", "meter swapped")
    assert "10 withheld as faulty" in fit(replace=True).notes[0]
    with pytest.raises(ForecasterError, match=r"50 excluded.*at most 91"):
        fit(exclude=[("2021-09-01", "2021-10-21")], replace=True)
    assert "though CalTRACK's rule" in fit(end="2021-12-31", sufficiency=False, replace=True).notes[0]


def test_wild_days_and_a_poor_fit_are_pointed_out(wh, building, fit):
    days = building()
    days.loc[[100, 500], "power"] = 9000.0
    fit(days)
    for finding in wh.findings().query("withheld")["id"]:
        wh.reject(finding)
    notes = " ".join(fit(replace=True).notes)
    assert "above Guideline 14's 25%" in notes
    assert "1, led by 2021-04-11 (9,000)" in notes
    assert "1, led by 2022-05-16 (9,000)" in wh.savings("before").summary


@pytest.mark.parametrize("shape", ["constant", "exporting"])
def test_odd_meters_with_no_driver_get_finite_intervals_around_the_truth(wh, building, fit, shape):
    days = building(saving=0)
    days["power"] = 48.0 if shape == "constant" else days["people"] - 480
    fit(days, drivers=[])
    result = wh.savings("before")
    assert result.low < 0 < result.high < 0.5 * days["power"][365:].abs().sum()


def test_a_total_of_unknown_kind_is_refused(wh, building, fit):
    wh.load(building()[["time", "power", "temperature"]])
    with pytest.raises(ForecasterError, match="rate"):
        fit()


def test_a_baseline_is_frozen_and_its_savings_outlive_it(wh, building, fit):
    days = building()
    fit(days)
    first = wh.savings("before")
    wh.load(days[:300].assign(power=days["power"] * 1.1)[["time", "power"]])
    assert wh.savings("before").id == first.id
    with pytest.raises(ForecasterError, match="frozen"):
        fit()
    fit(replace=True)
    assert len(wh.baselines()) == 1
    assert wh.savings("before").expected > first.expected
    pd.testing.assert_frame_equal(wh.stored_savings(first.id).days, first.days)

    with wh.store.writing() as db:
        db.execute("UPDATE store.baselines SET extract = replace(extract, '7', '8')")
    with pytest.raises(ForecasterError, match="hash"):
        wh.savings("before")


def test_a_pattern_fits_each_series_and_reports_those_it_cannot(wh, building, fit):
    days = building().assign(
        power_a=building(1)["power"], power_b=building(2)["power"], power_c=building(3)["power"][:100]
    )
    fitted = fit(days, target="power_*", workers=2)
    assert fitted.table["series"].tolist() == ["power_a", "power_b"]
    assert "at most 37" in fitted.refused["power_c"]
    both, one = wh.savings("before", workers=1), wh.savings("before", series="power_b")
    assert both.totals["avoided"][1] == one.avoided
    assert both.avoided == pytest.approx(both.days["avoided"].sum())
    with pytest.raises(ForecasterError, match="Name one with `series`"):
        wh.savings("before", adjustments=[("2022-01-01", "2022-02-01", 5)])


def test_the_seed_fixes_the_result_and_a_failure_to_converge_is_told(wh, building, fit, monkeypatch):
    monkeypatch.setattr(mcem, "MAX_ITERATIONS", 10)
    monkeypatch.setattr(mcem, "TOLERANCE", 1e-6)
    options = SPRING | {"uncertain": {"visitors": {"mean": 50, "sd": 10}}, "replace": True}
    fits = [fit(building(), **options), fit(**options), fit(**options, seed=1)]
    assert fits[0].table["noise"][0] == fits[1].table["noise"][0] != fits[2].table["noise"][0]
    assert not fits[0].table["converged"][0]
    assert "MCEM did not converge" in str(fits[0])
    with pytest.raises(ForecasterError, match="not even the sign"):
        wh.savings("before", uncertain={"visitors": {"mean": 60, "sd": 10}})


TWO = {"temperature": {"sd": 1}, "x": {"mean": 0, "sd": 1}}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "powr"}, "Did you mean 'power'"),
        ({"target": "people"}, "has no total"),
        ({"end": "2020-01-01"}, "not after start"),
        ({"start": "2021-01-01 07:00"}, "not the start of a day"),
        ({"start": "1990-01-01"}, "limit is 1,830"),
        ({"start": "2030-01-01", "end": "2031-01-01", "sufficiency": False}, "0 usable days"),
        ({"since": "2020-12-01"}, "one to ten years"),
        ({"fuel": "coal"}, "'electricity', 'gas'"),
        ({"seed": -1}, "whole number"),
        ({"exclude": ("2021-02-01", "2021-03-01")}, "Give a list whose entries"),
        ({"exclude": [("2012-02-01", "2012-03-01")]}, "all outside"),
        ({"uncertain": {"temprature": {"sd": 1}}}, "Did you mean 'temperature'"),
        ({"uncertain": {"temperature": 1}}, "must give sd"),
        ({"uncertain": {"temperature": {"std": 1}}}, "Did you mean 'sd'"),
        ({"uncertain": {"temperature": {"sd": -1}}}, "at least 0"),
        ({"uncertain": {"temperature": {"sd": 50}}}, "vary by only"),
        ({"uncertain": {"temperature": {"low": 5}}}, "both low and a greater high"),
        ({"uncertain": {"temperature": {"mean": 5, "sd": 1}}}, "has readings"),
        ({"uncertain": {"x": {"mean": 5}}}, "sd above zero"),
        ({"uncertain": TWO, "correlations": {("temperature", "x"): 1.2}}, "cannot hold"),
        ({"uncertain": TWO, "correlations": {("temperature", "y"): 0.2}}, "no uncertain input 'y'"),
    ],
)
def test_bad_options_are_named_and_nothing_is_stored(site, options, message):
    usual = {"target": "power", "drivers": ["temperature"], "start": "2021-01-01", "end": "2022-01-01"}
    with pytest.raises(ForecasterError, match=message):
        site.fit_baseline("other", **usual | options)
    assert site.baselines()["baseline"].tolist() == ["before"]
