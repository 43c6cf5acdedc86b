import numpy as np
import pandas as pd
import pytest

from forecaster.errors import ForecasterError

HOUR = 3600


def register(values):
    return pd.DataFrame(
        {"time": pd.date_range("2024-01-15", periods=len(values), freq="h", tz="UTC"), "gas": values}
    )


CASES = {
    "plain": ([1560.382, 1560.383, 1560.383, 1561], [(0, 1, 0.001), (1, 1, 0), (2, 1, 0.617)]),
    "a gap keeps the total": ([10, 11, None, None, 17], [(0, 1, 1), (1, 3, 6)]),
    "a stray zero": ([500, 502, 0, 505, 506], [(0, 1, 2), (1, 2, 3), (3, 1, 1)]),
    "several zeros": ([500, 502, 0, 0, 505], [(0, 1, 2), (1, 3, 3)]),
    "a first zero": ([0, 5000, 5002, 5003], [(1, 1, 2), (2, 1, 1)]),
    "a stray peak": ([500, 502, 99999, 505, 506], [(0, 1, 2), (1, 2, 3), (3, 1, 1)]),
    "rollover": ([9995, 9998, 2, 5], [(0, 1, 3), (1, 1, 4), (2, 1, 3)]),
    "a reset": ([500, 503, 2, 5], [(0, 1, 3), (1, 1, 2), (2, 1, 3)]),
    "a reset to zero": ([500, 503, 0, 0, 4], [(0, 1, 3), (2, 1, 0), (3, 1, 4)]),
    "another meter": ([500, 503, 120, 124], [(0, 1, 3), (2, 1, 4)]),
    "a fall that is not yet explained": ([500, 503, 0], [(0, 1, 3)]),
}


@pytest.mark.parametrize("case", CASES)
def test_amounts_at_once_and_row_by_row(loaded, case):
    values, amounts = CASES[case]
    frame = register(values)
    expected = {
        "gas": [(f"2024-01-15 {hour:02}:00", HOUR * hours, amount) for hour, hours, amount in amounts]
    }
    assert loaded((frame, {"cumulative": ["gas"]}), frame) == expected
    assert loaded.report.version is None
    rows = [frame[row : row + 1] for row in range(len(frame))]
    assert loaded((rows[0], {"cumulative": True}), *rows[1:]) == expected
    assert loaded(*rows[::-1], cumulative=True) == expected


def test_a_stray_value_is_listed(loaded):
    loaded(register([500, 502, 0, 505]), cumulative=True)
    assert loaded.report.rejected[["line", "value"]].values.tolist() == [[3, "0"]]
    assert loaded.report.series["kind"].tolist() == ["amount"]


def test_a_corrected_value_changes_the_amounts_on_both_sides(loaded):
    rows = loaded(register([10, 12, 14, 16]), register([None, 13]), cumulative=True)["gas"]
    assert [value for *_, value in rows] == [3, 1, 2]


def test_an_undeclared_register(loaded):
    frame = register(1000 + np.random.default_rng(0).random(100).cumsum())
    with pytest.raises(ForecasterError, match="cumulative"):
        loaded(frame, units={"gas": "m3"})
    loaded(frame)
    assert "cumulative" in str(loaded.report)
    assert loaded(frame, (frame, {"cumulative": True})) == loaded(frame, cumulative=True)
