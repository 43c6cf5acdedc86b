import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecaster.estimator import cube
from forecaster.estimator.cube import Side


@pytest.fixture(scope="module")
def stored(simulate):
    site = simulate(400, step=3600)
    site.rows["target"][::7] = np.nan
    return site, site.memory()


def test_the_query_reads_as_written_by_hand():
    sides = [
        Side("time_of_day", 22, 2),
        Side("wind speed", -1.5, 3),
        Side("serial_day", high=9),
        Side("target"),
    ]
    assert cube.select('marts."a b"', "o'heat", ["target"], sides) == (
        """SELECT "target" FROM marts."a b" WHERE series = 'o''heat' """
        """AND ("time_of_day" >= 22 OR "time_of_day" <= 2) AND "wind speed" BETWEEN -1.5 AND 3 """
        """AND "serial_day" <= 9 AND NOT "target" IS NULL"""
    )


@given(
    hour=st.integers(0, 23), season=st.floats(0, 0.999), degrees=st.floats(-5, 25), day=st.integers(0, 400)
)
def test_sql_and_numpy_find_the_rows_near_a_point(stored, hour, season, degrees, day):
    site, memory = stored
    rows, day = site.rows, int(site.rows["serial_day"][0]) + day
    sides = [
        *cube.around("time_of_day", np.array([hour], float), 2.5, 24),
        *cube.around("time_of_year", np.array([season]), 0.2, 1),
        *cube.around("temperature", np.array([degrees]), 4),
        Side("serial_day", high=day),
        Side("target"),
    ]
    fetched = memory.recall(sides, ["target"])["serial_step"]
    assert np.array_equal(fetched, cube.cut(rows, sides, ["serial_step"])["serial_step"])

    distance = np.maximum.reduce(
        [
            np.abs((rows["time_of_day"] - hour + 12) % 24 - 12) / 2.5,
            np.abs((rows["time_of_year"] - season + 0.5) % 1 - 0.5) / 0.2,
            np.abs(rows["temperature"] - degrees) / 4,
        ]
    )
    distance[(rows["serial_day"] > day) | np.isnan(rows["target"])] = np.inf
    # Sides are rounded outwards by up to a hundredth.
    assert (
        set(rows["serial_step"][distance < 1]) <= set(fetched) <= set(rows["serial_step"][distance < 1.011])
    )


def test_a_side_takes_the_short_way_round_and_none_if_it_bounds_nothing():
    assert cube.around("hour", np.array([23.0, 1, 0]), 0.5, 24) == [Side("hour", 22.5, 1.5)]
    assert cube.around("hour", np.arange(24.0), 0.49, 24) == []
    assert cube.around("degrees", np.array([1, np.nan]), 2) == []
