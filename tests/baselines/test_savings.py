"""Measuring savings, and asking what-ifs."""

import numpy as np
import pandas as pd
import pytest

from forecaster.baselines import baseline_whatif
from forecaster.errors import ForecasterError


def planted(days):
    return (days["unchanged"] - days["power"]).sum()


def width(result):
    return result.high - result.low


def test_a_planted_saving_is_found_and_the_parts_add_up(site, building):
    days, result = building(), site.savings("before")
    assert result.actual == pytest.approx(days["power"][365:].sum())
    assert result.avoided == pytest.approx(planted(days), rel=0.05)
    assert result.low < planted(days) < result.high
    assert result.months["avoided"].sum() == pytest.approx(result.avoided)
    assert result.days["avoided"].cumsum().tolist() == pytest.approx(
        result.days["cumulative_avoided"].tolist()
    )
    assert result.days["cumulative_high"].iloc[-1] == result.high
    assert width(result) < (result.days["high"] - result.days["low"]).sum()
    assert width(site.savings("before", level=0.5)) < width(result)

    total = result.totals.iloc[0]
    assert total["from_inputs"] == 0 < total["from_noise"] < total["from_drift"] < width(result) / 2
    assert total["regression_avoided"] == pytest.approx(planted(days), rel=0.05)
    assert (
        site.sql(f"SELECT avoided FROM savings WHERE savings = {result.id}")["avoided"][0] == result.avoided
    )


def test_a_month_is_the_same_alone_as_within_a_year(site):
    month = site.savings("before").months.iloc[9]
    alone = site.savings("before", start="2022-10-01", end="2022-11-01")
    assert [alone.avoided, alone.low, alone.high] == pytest.approx(
        month[["avoided", "low", "high"]].tolist(), rel=1e-3
    )


def test_days_without_data_are_in_no_total_and_odd_days_are_flagged(wh, building, fit):
    days = building()
    days.loc[400:409, "power"] = days.loc[500:502, "temperature"] = np.nan
    days.loc[700:720, "temperature"] -= 15 * np.sin(np.linspace(0, np.pi, 21))
    fit(days)
    result = wh.savings("before", exclude=[("2022-08-01", "2022-08-08", "closed")])
    counted = result.days.dropna(subset="actual")
    assert (len(result.days), len(counted)) == (365, 345)
    assert [result.actual, result.expected] == pytest.approx(counted[["actual", "expected"]].sum().tolist())
    assert (
        "20 of 365 days are in no total: 10 with no reading, 7 excluded, 3 with no temperature"
        in result.notes[0]
    )
    assert result.days["outside"][710 - 365]
    assert not result.days["outside"][60:150].any()

    ranged = wh.savings("before", uncertain={"temperature": {"low": 0, "high": 25}}).totals.iloc[0]
    assert ranged["days"] == 355
    assert ranged["from_inputs"] > 0


def test_an_adjustment_moves_the_saving_and_its_error_widens_the_interval(site):
    plain = site.savings("before")
    event = {"start": "2022-12-02", "end": "2023-02-01", "per_day": 100}
    exact, rough = (site.savings("before", adjustments=[event | {"sd": sd}]) for sd in (0, 500))
    assert exact.avoided == pytest.approx(plain.avoided + 3000) == rough.avoided
    assert width(exact) == pytest.approx(width(plain))
    assert rough.totals["from_inputs"][0] == pytest.approx(1.645 * 500 * 30, rel=0.02)
    assert width(rough) > width(plain)


def test_normalising_to_the_years_own_weather_changes_nothing_and_colder_weather_saves_more(site, building):
    weather = building()[["time", "temperature"]][365:]
    same = site.savings("before", typical=weather).totals.iloc[0]
    assert same["typical_avoided"] == pytest.approx(same["avoided"], rel=0.005)
    assert same["typical_high"] == pytest.approx(same["high"], rel=0.01)

    hours = pd.DataFrame({"time": pd.date_range("1999-01-01", periods=8760, freq="h")})
    celsius = weather["temperature"].to_numpy().repeat(24) - 3
    colder = hours.assign(**{"temperature (°F)": 1.8 * celsius + 32})
    degrees = [np.maximum(base - weather["temperature"], 0).sum() for base in (14, 17)]
    gain = site.savings("before", typical=colder).totals["typical_avoided"][0] - same["typical_avoided"]
    assert gain == pytest.approx(0.2 * 25 * (degrees[1] - degrees[0]), rel=0.25)


def test_declaring_a_noisy_sensor_removes_the_bias_when_occupancy_rises(wh, building, fit):
    days = building(noise=8)
    days.loc[:364, "people"] += np.random.default_rng(1).normal(0, 50, 365)
    days.loc[365:, ["people", "unchanged", "power"]] += [100, 50, 40]
    fit(days, drivers=["temperature", "people"])
    ignored = wh.savings("before")
    row = fit(drivers=["temperature", "people"], uncertain={"people": {"sd": 50}}, replace=True).table.iloc[0]
    declared = wh.savings("before", uncertain={"people": {"sd": 0}})
    assert row["method"] == "GP-MCEM"
    assert abs(declared.avoided - planted(days)) < abs(ignored.avoided - planted(days)) / 2
    assert row["converged"]
    assert row["noise"] == pytest.approx(100 * 8 / 670, rel=0.4)


def test_calm_earlier_years_narrow_the_interval(wh, building, fit):
    fit(building(start="2019-01-01"))
    alone = wh.savings("before")
    assert "2 of 3 earlier years" in fit(since="2018-01-01", replace=True).notes[0]
    informed = wh.savings("before")
    assert informed.avoided == pytest.approx(alone.avoided, rel=1e-3)
    assert width(informed) < 0.7 * width(alone)


def test_a_comparison_group_removes_a_change_that_all_buildings_share(wh, building, fit):
    days = building()
    slump = np.where(days["time"] >= "2022-04-01", 0.8, 1)
    days[["power", "unchanged"]] *= slump[:, None]
    fit(days.assign(**{f"power_{seed}": building(seed)["unchanged"] * slump for seed in range(1, 7)}))
    alone, compared = wh.savings("before"), wh.savings("before", comparison="power*", workers=1)
    assert alone.avoided > 1.5 * planted(days)
    assert compared.avoided == pytest.approx(planted(days), rel=0.07)
    assert width(compared) < 0.7 * width(alone)
    assert "By 6 comparison buildings" in compared.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "befor"}, "Did you mean 'before'"),
        ({"series": "gas"}, "Choose from: 'power'"),
        ({"level": 90}, "such as 0.9"),
        ({"start": "2021-06-01"}, "before the end of the baseline"),
        ({"start": "2024-01-01"}, "no whole day"),
        ({"start": "2024-01-01", "end": "2024-02-01"}, "31 with no reading"),
        ({"end": "2040-01-01"}, "limit is"),
        ({"adjustments": [("2022-01-01", "2022-02-01", "lots")]}, "must be a number"),
        ({"uncertain": {"guests": {"mean": 1, "sd": 1}}}, "no input 'guests'"),
        ({"comparison": "power"}, "0 usable series"),
        ({"typical": pd.DataFrame({"time": ["2020-01-01"], "temperature": [1.0]})}, "364 days"),
        ({"typical": pd.DataFrame({"time": ["2020-01-01"], "wind": [1.0]})}, "none holds numbers"),
        (
            {"typical": pd.DataFrame({"time": ["2020-01-01"], "temperature (kW)": [1.0]})},
            "cannot be converted",
        ),
    ],
)
def test_bad_questions_are_named(site, options, message):
    with pytest.raises(ForecasterError, match=message):
        site.savings(**{"name": "before"} | options)


def test_whatif_follows_the_heating_curve_and_widens_for_what_it_is_not_told(site):
    points = pd.DataFrame(
        {"time": "2021-12-15", "temperature": [5, 0, -25, 5], "people": [500, 500, 500, None]}
    )
    found = baseline_whatif(site.store, "before", points, quantiles=[0.05, 0.95])
    assert found["mean"].tolist() == pytest.approx([775, 900, 1525, 775], rel=0.05)
    assert found["extrapolated"].tolist() == [False, False, True, False]
    assert found["assumed"].tolist() == ["", "", "", "people"]
    spread = found["p95"] - found["p5"]
    assert 45 < spread[0] < min(spread[2], spread[3])


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ({"temperature": [1]}, "Give each point a `time`"),
        ({"time": ["2022-01-01"], "temperature": ["cold"]}, "cold"),
        ({"time": ["2022-01-01"] * 20_001}, "1 to 20,000"),
    ],
)
def test_bad_points_are_named(site, points, message):
    with pytest.raises(ForecasterError, match=message):
        baseline_whatif(site.store, "before", pd.DataFrame(points))
