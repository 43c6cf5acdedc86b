import numpy as np
import pandas as pd
import pytest

from forecaster import ForecasterError

# A tenth too high in the cold, with neither the daily swing nor the weekend.
ROUGH = {"temperature": [-15, 15, 30], "heat": [335, 65, 65]}
UNITS = {"heat": "MW", "temperature": "°C"}


@pytest.fixture
def summer(wh, simulate):
    history = simulate("2025-06-15", "2027-02-01")
    wh.load(history[history.time < "2025-08-15"], units=UNITS)
    wh.define("m", target="heat", drivers=["temperature"], step="1h")
    return history


def winter_answers(wh, history):
    return wh.whatif("m", history[history.time >= "2027-01-01"])


def error(answers):
    return (answers["mean"] - answers["heat"]).abs().mean()


def test_a_rough_curve_rescues_a_summer_and_gives_way_to_a_winter(wh, summer):
    without = winter_answers(wh, summer)
    wh.set_prior("m", curve=ROUGH)
    helped = winter_answers(wh, summer)
    assert error(helped) < 0.5 * error(without)
    share = wh.neighbours("m", time="2027-01-11 06:00", temperature=0).prior_share[0]

    wh.load(summer[summer.time < "2026-04-01"])
    late = winter_answers(wh, summer)
    assert wh.neighbours("m", time="2027-01-11 06:00", temperature=0).prior_share[0] < 0.4 * share
    wh.set_prior("m", clear=True)
    assert np.mean(np.abs(late["mean"] / winter_answers(wh, summer)["mean"] - 1)) < 0.02


def test_a_sister_is_scaled_and_later_loads_leave_a_run_as_it_was(wh, summer, simulate):
    north = simulate("2024-08-15", "2025-08-15", seed=1).eval("heat = 3 * heat")
    wh.load(north, columns={"heat": "north", "temperature": "north_air"})
    without = winter_answers(wh, summer)
    prior = wh.set_prior("m", sister="north", drivers={"temperature": "north_air"})
    assert prior["scale"] == pytest.approx(1 / 3, rel=0.15) and prior["until"] == "2025-08-15"
    assert error(winter_answers(wh, summer)) < 0.5 * error(without)
    forecast = wh.forecast("m", horizon="1d")
    wh.load(north.eval("heat = 1.1 * heat"), columns={"heat": "north"})
    pd.testing.assert_frame_equal(wh.replay(forecast.attrs["run"]), forecast)
    again = wh.forecast("m", horizon="1d")
    pd.testing.assert_frame_equal(wh.replay(again.attrs["run"]), again)


def test_the_command_writes_the_definitions_and_define_keeps_them(young, cli, tmp_path):
    (file := tmp_path / "curve.csv").write_text("Temperature;Load (kW)\n15;65500,0\n-15;335000\n")
    assert (
        "worth 9 days" in cli("set-prior", "m", "--curve", file, "--days", 9, "-w", young.store.folder).output
    )
    young.define("m", target="heat", drivers=["temperature"], step="1d")
    curve = {"temperature": [15, -15], "target": [65.5, 335]}
    assert young.store.definitions.model("m").prior == {"days": 9, "curve": curve}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "exactly one"),
        ({"curve": ROUGH, "days": 0}, "above zero"),
        ({"curve": {"temp": [0, 1], "heat": [2, 1]}}, "one driver and `target`"),
        ({"curve": {"temperature": [0], "heat": [2]}}, "2 to 200 points"),
        ({"curve": {"temperature": [0, 0], "heat": [2, 1]}}, "twice"),
        ({"curve": {"temperature": [0, 1, 2], "heat": [2, 1]}}, "no blanks"),
        ({"curve": {"temperature": [0, 1], "heat (t/h)": [2, 1]}}, "cannot be converted"),
        ({"sister": "nord"}, "no series 'nord'"),
        ({"sister": "heat"}, "own target"),
    ],
)
def test_a_bad_prior_changes_nothing(young, options, cause):
    with pytest.raises(ForecasterError, match=cause):
        young.set_prior("m", **options)
    assert not young.store.definitions.model("m").prior
