import numpy as np
import pandas as pd
import pytest

from benchmarks.soak.plant import NEW_YEAR, STEP, readings, step
from forecaster.times import DAY


def test_the_scorecard_agrees_with_a_backtest_of_the_same_origins(plant):
    plant.define("hour", target="heat", step="1h")
    for day in (22, 23, 24):
        plant.forecast("hour", origin=f"2024-12-{day}", horizon="8d")
    expected = plant.backtest("hour", horizon="8d", start="2024-12-22", end="2024-12-25").by_lead
    scores = plant.scorecard("hour")
    assert len(scores) == 8 * 24
    for column in scores.columns.drop("model"):
        assert list(scores[column]) == pytest.approx(list(expected[column]), abs=1e-6), column
    assert plant.scorecard(by_lead=False, since="2024-12-24")["steps"].tolist() == [8 * 24]


def test_rounds_keep_the_view_live_and_it_follows_corrections(plant):
    for number in range(4):
        step(plant, NEW_YEAR + number * STEP)
    plant.forecast("heat_15min", origin="2024-12-31")
    assert plant.sql("SELECT lead, steps FROM scorecard").to_numpy().tolist() == [
        [0.25, 3],
        [0.5, 2],
        [0.75, 1],
    ]
    bias = plant.scorecard()["bias"]
    last = readings(NEW_YEAR + 2 * STEP, NEW_YEAR + 3 * STEP)
    plant.load(last.assign(heat=last["heat"] + 0.6))
    assert np.allclose(bias - plant.scorecard()["bias"], [0.2, 0.3, 0.6])


def test_runs_of_another_quantity_are_not_scored(plant):
    plant.define("day", target="heat", step="1d")
    plant.forecast("day", origin=pd.Timestamp(NEW_YEAR - DAY, unit="s", tz="UTC"))
    plant.define("day", target="heat", step="1d", drivers="temperature")
    assert len(plant.scorecard("day")) == 1
    plant.define("day", target="heat", step="1d", statistic="sum")
    assert plant.scorecard("day").empty
