import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecaster.marts import axes
from forecaster.planning.trajectories import Trajectories


def on_one(steps, *labels):
    return Trajectories.find(np.array(steps), map(pd.Series, labels), 3600).on_one.tolist()


@given(st.lists(st.integers(1, 30), min_size=1, max_size=6), st.integers(0, 99))
def test_each_scenario_has_the_averages_that_a_mart_of_it_alone_would(lengths, seed):
    generator = np.random.default_rng(seed)
    steps = np.concatenate([np.arange(count) for count in lengths])
    scenario = np.repeat(np.arange(len(lengths)), lengths)
    values = np.where(generator.random(len(steps)) < 0.1, np.nan, generator.normal(0, 10, len(steps)))
    order = generator.permutation(len(steps))
    found = Trajectories.find(steps[order], [pd.Series(scenario[order])], 3600)
    unknown = dict.fromkeys(axes.driver_columns("t"), np.full(len(steps), np.nan))
    columns = found.driver_axes("t", values[order], 3600, unknown)
    alone = [axes.driver_axes("t", values[scenario == one], 3600) for one in range(len(lengths))]
    for name, column in columns.items():
        expected = np.where(np.isnan(values), np.nan, np.concatenate([one[name] for one in alone]))
        assert column == pytest.approx(expected[order], nan_ok=True, abs=1e-9)


def test_a_sweep_over_times_is_steady():
    assert not any(on_one([6, 6, 6, 7, 7, 7]))
    assert not any(on_one([6, 6, 7, 7], [1, 2, 3, 4]))


def test_only_short_gaps_within_a_trajectory_are_bridged():
    assert Trajectories.find(np.array([0, 1, 4, 5, 20, 21]), [], 3600).follows.tolist() == [0, 1, 1, 1, 0, 1]
    assert on_one([0, 3, 6, 7]) == [False, False, True, True]


def test_a_label_that_follows_the_time_splits_nothing():
    found = Trajectories.find(
        np.tile(np.arange(4), 3), [pd.Series([0, 0, 1, 1] * 3), pd.Series(list("aaaabbbbcccc"))], 3600
    )
    assert (~found.follows).sum() == 3
