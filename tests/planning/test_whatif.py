from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from forecaster import ForecasterError
from forecaster.planning import whatif_sql, whatifs

MONDAY = "2027-01-11 14:00"
NO_DATE = {"time_of_day": 14, "day_type": "monday"}


def hours(count):
    return pd.date_range(MONDAY, periods=count, freq="h", tz="Europe/Berlin")


def test_a_lone_point_recovers_the_simulated_law(plant):
    answer = plant.whatif("heat_1h", time=MONDAY, temperature=0).iloc[0]
    assert answer["mean"] == pytest.approx(200, abs=8)
    assert answer.p2_5 < answer.p10 < answer.p50 < answer.p90 < answer.p97_5
    assert answer.temperature_sensitivity == pytest.approx(-8, abs=1)
    assert 0 < answer.temperature_sensitivity_sd < 1
    assert answer.days > 5 and not answer.extrapolated and not answer.trajectory and pd.isna(answer.assumed)


def test_points_with_no_date(plant):
    days = plant.whatif("heat_1h", temperature=0, time_of_day="14:00", day_type=["workday", "Sunday"])
    assert days["mean"].tolist() == pytest.approx([200, 180], abs=8)
    curve = plant.whatif("heat_1h", temperature=[-3, 5, 22], **NO_DATE)
    assert curve["mean"].tolist() == pytest.approx([224, 160, 80], abs=10)
    assert plant.whatif("heat_1d", temperature=0)["mean"][0] == pytest.approx(190, abs=8)


def test_a_driver_left_out_is_usual_wider_and_named(plant):
    given, left_out = plant.whatif("heat_1h", time=MONDAY, temperature=[1, None]).itertuples()
    assert left_out.assumed == "temperature"
    assert left_out.mean == pytest.approx(given.mean, abs=30)
    assert left_out.p90 - left_out.p10 > 2 * (given.p90 - given.p10)
    january, july = plant.whatif("heat_1h", month=[1, 7], **NO_DATE)["mean"]
    assert january > july + 60


def test_support_falls_and_intervals_widen_away_from_history(plant):
    far = plant.whatif("heat_1h", time=MONDAY, temperature=[0, -15, -30])
    assert (np.diff(far.support) < 0).all() and (np.diff(far.p90 - far.p10) > 0).all()
    assert far.extrapolated.tolist() == [False, True, True]


def test_a_cold_snap_takes_hold_slowly_in_any_row_order(plant):
    snap = pd.DataFrame({"time": hours(49), "temperature": [8.0] + [0.0] * 48})
    lagged, steady = (plant.whatif("heat_1h", snap, steady=flag) for flag in (False, True))
    behind = steady["mean"] - lagged["mean"]
    assert behind[0] == pytest.approx(0, abs=1e-6) and behind[1] > 40 and abs(behind[48]) < 10
    assert lagged.trajectory.all() and not steady.trajectory.any()
    shuffled = snap.sample(frac=1, random_state=0)
    assert plant.whatif("heat_1h", shuffled)["mean"].tolist() == pytest.approx(
        list(lagged["mean"][shuffled.index])
    )


def test_a_replay_goes_on_from_the_real_weather_before_it(plant):
    colder = plant.sql("SELECT time, temperature - 3 AS temperature FROM marts.heat_1h ORDER BY time")
    month, day = (plant.whatif("heat_1h", colder.tail(count))["mean"] for count in (720, 24))
    assert day.tolist() == pytest.approx(month.tail(24).tolist(), rel=1e-4)
    other = colder.tail(24).assign(temperature=0.0)
    steady = plant.whatif("heat_1h", other, steady=True)["mean"]
    assert plant.whatif("heat_1h", other)["mean"].tolist() == pytest.approx(steady.tolist())


def test_answers_are_at_the_level_of_the_origin(wh, simulate):
    history = simulate("2025-09-01", "2026-12-01")
    history.loc[history.time >= "2026-09-01", "heat"] *= 1.25
    wh.load(history)
    wh.define("m", target="heat", drivers=["temperature"], step="1d")
    then, now = (wh.whatif("m", temperature=5, origin=origin)["mean"][0] for origin in ("2026-04-01", None))
    assert then == pytest.approx(150, rel=0.05) and now == pytest.approx(1.25 * 150, rel=0.07)


def test_a_load_or_a_new_definition_counts_at_once(young, simulate):
    before = young.whatif("m", temperature=0, **NO_DATE)
    young.load(simulate("2026-02-23", "2026-03-09").eval("heat = heat * 1.2"))
    after = young.whatif("m", temperature=0, **NO_DATE)
    assert after["mean"][0] > before["mean"][0] + 5 and after.attrs["origin"].startswith("2026-03-09")
    young.define("m", target="heat", step="1h")
    assert "temperature" not in young.whatif("m", **NO_DATE)


def test_batches_and_threads_change_nothing(plant, monkeypatch):
    points = pd.DataFrame({"time": hours(30), "temperature": np.linspace(-5, 10, 30)})
    whole = plant.whatif("heat_1h", points)
    monkeypatch.setattr(whatifs, "POINTS_PER_BATCH", 7)
    with ThreadPoolExecutor(20) as pool:
        for answer in pool.map(lambda _: plant.whatif("heat_1h", points), range(20)):
            pd.testing.assert_frame_equal(answer, whole, rtol=1e-4)
    assert list(plant.whatif("heat_1h", points[:0])) == list(whole)


def test_a_fleet_takes_the_series_of_each_point(wh, simulate):
    history = simulate("2026-01-05", "2026-02-23")
    wh.load(history.assign(b_1=history.heat, b_2=3 * history.heat))
    wh.define("fleet", target="b_*", drivers=["temperature"], step="1d")
    answer = wh.whatif("fleet", {"series": ["b_2", "b_1", "b_2"], "temperature": 0})
    assert (answer["mean"] / answer["mean"][1]).tolist() == pytest.approx([3, 1, 3], rel=1e-3)
    with pytest.raises(ForecasterError, match="Name one with `series`"):
        wh.whatif("fleet", temperature=0)


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ({"time": MONDAY, "temprature": 0}, "no driver 'temprature'.*Choose from: 'temperature'"),
        ({"time": MONDAY, "temp": 0}, "no driver 'temp'"),
        ({"time": MONDAY, "(temperature - 5)": 0}, "no driver"),
        ({"time": MONDAY, "temperature": "cold"}, "'cold'.*not a number"),
        ({"time": MONDAY, "temperature": np.inf}, "not a number"),
        ({"time": MONDAY, "temperature": 1e200}, "beyond anything"),
        ({"time": MONDAY, "temperature": 0, "Temperature": 1}, "twice"),
        ({"time": MONDAY, "mean": 1}, "Rename it"),
        ({"time": "06:00"}, "give it as `time_of_day`"),
        ({"time": [2027, 2028]}, "not a time"),
        ({"time": "11.01.2027"}, "year first"),
        ({"time": [MONDAY, None]}, "empty in row 2"),
        ({"time": "2027-03-28 02:30"}, "clock change"),
        ({"time": "9027-01-01"}, "between the years"),
        ({"time": [MONDAY] * 2, "temperature": [1, 2, 3]}, "do not make a table"),
        ({"temperature": 0}, "needs a `time`"),
        ({"time_of_day": 25}, "not a time of day"),
        ({"time_of_day": 6, "day_type": "mondy"}, "Did you mean 'monday'"),
        ({"time_of_day": 6, "day_type": "holiday"}, "no typical holiday"),
        ({"time_of_day": 6, "month": 13}, "not a month"),
    ],
)
def test_bad_points(plant, points, cause):
    with pytest.raises(ForecasterError, match=cause):
        plant.whatif("heat_1h", points)


def test_a_day_type_beside_a_time_is_not_ignored(plant):
    with pytest.raises(ForecasterError, match="already settles the day_type"):
        plant.whatif("heat_1h", time=MONDAY, day_type="sunday")


def test_neighbours_are_real_rows_from_the_cube(plant):
    found = plant.neighbours("heat_1h", time=MONDAY, temperature=0)
    assert found.weight.is_monotonic_decreasing
    assert found.weight.sum() + found.prior_share[0] == pytest.approx(1)
    assert np.average(found.temperature, weights=found.weight) == pytest.approx(0, abs=4)
    cube = plant.sql(found.attrs["sql"]).set_index("time")
    assert cube["target"][found.time].tolist() == found.target.tolist()


def test_the_sql_shown_gives_the_same_answer(plant):
    point = {"temperature": -2.5, **NO_DATE}
    pd.testing.assert_frame_equal(plant.sql(whatif_sql("heat_1h", point)), plant.whatif("heat_1h", point))


def test_commands(plant, cli, tmp_path):
    where = ("-w", plant.store.folder, "--format", "json")
    expected = f'"mean":{plant.whatif("heat_1h", time=MONDAY, temperature=-2.5)["mean"][0]:.10f}'[:-5]
    assert expected in cli("whatif", "heat_1h", "temperature=-2.5", "--time", MONDAY, *where).output
    (file := tmp_path / "points.csv").write_text(f"Time;Temperature (°C)\n{MONDAY};-2,5\n", encoding="utf-8")
    assert expected in cli("whatif", "heat_1h", "--points", file, *where).output
    file.write_text(f"time,temperature (°F)\n{MONDAY},27.5\n", encoding="utf-8")
    assert expected in cli("whatif", "heat_1h", "--points", file, *where).output
    assert '"weight"' in cli("neighbours", "heat_1h", "temperature=0", "--time-of-day", "6", *where).output
