from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecaster.errors import ForecasterError
from forecaster.loading.intervals.lengths import judge_lengths

HOUR, DAY = 3600, 86400
START = pd.Timestamp("2024-01-15", tz="UTC")


def at(seconds):
    seconds = np.asarray(seconds)
    return pd.DataFrame({"time": START + pd.to_timedelta(seconds, unit="s"), "heat": 1 + np.sin(seconds)})


def lengths(readings):
    return [seconds for _, seconds, _ in readings["heat"]]


def test_an_outage_is_a_gap_and_no_long_reading(loaded):
    assert set(lengths(loaded(at(HOUR * np.array([0, 2, 3, 4, 9, 10, 12, 14, 15, 500]))))) == {HOUR}


@pytest.mark.parametrize("steps", [(HOUR, 900), (900, HOUR), (DAY, HOUR), (600, 900)])
@pytest.mark.parametrize("labels", ["start", "end"])
def test_a_replaced_meter(loaded, steps, labels):
    true = np.repeat(steps, 20)
    stamps = np.cumsum(true) - (true if labels == "start" else 0)
    assert lengths(loaded(at(stamps), labels=labels)) == true.tolist()


@given(st.integers(0, 1000), st.sampled_from([0.05, 0.3]))
def test_readings_lost_at_random_keep_their_step(seed, lost):
    stamps = 900 * np.flatnonzero(np.r_[[True] * 4, np.random.default_rng(seed).random(500) > lost])
    assert set(judge_lengths(stamps, "UTC", False, HOUR)) == {900}


@pytest.mark.parametrize(
    ("step", "hours"), [("D", [24, 23, 24]), ("7D", [167, 168, 168]), ("MS", [720, 744, 720])]
)
@pytest.mark.parametrize("labels", ["start", "end"])
def test_days_weeks_and_months_follow_the_calendar(loaded, step, hours, labels):
    edges = pd.date_range("2024-03-30", periods=4, freq=step)
    frame = pd.DataFrame({"time": edges[:-1] if labels == "start" else edges[1:], "heat": 1.0})
    expected = [HOUR * one for one in hours]
    assert lengths(loaded(frame, labels=labels)) == expected
    assert lengths(loaded(frame[:2], frame[2:], labels=labels)) == expected


def test_days_of_another_zone(loaded):
    frame = pd.DataFrame({"time": pd.date_range("2024-10-24", periods=4, tz="UTC"), "heat": 1.0})
    assert lengths(loaded(frame)) == [DAY] * 4


def test_days_stamped_at_their_last_minute(loaded, file):
    rows = loaded(file("time,heat\n2024-01-15 23:59,1\n2024-01-16 23:59,2\n"))["heat"]
    assert rows == [("2024-01-14 23:00", DAY, 1), ("2024-01-15 23:00", DAY, 2)]


def test_bills_include_their_last_day(loaded, file):
    content = "from,to,heat\n2024-01-01,2024-01-20,1\n2024-01-21,2024-02-29,2\n"
    assert lengths(loaded(file(content))) == [20 * DAY, 40 * DAY]


def test_irregular_readings_last_until_the_next_but_not_through_an_outage(loaded):
    gaps = np.random.default_rng(1).integers(200, 2000, 100)
    gaps[60] = 5 * DAY
    found = np.array(lengths(loaded(at(np.r_[0, gaps.cumsum()]))))[:-1]
    assert (np.delete(found, 60) == np.delete(gaps, 60)).all()
    assert 200 < found[60] < 2000


def test_one_row_takes_the_step_of_its_series_even_after_a_long_outage(loaded):
    assert set(lengths(loaded(at(900 * np.arange(100)), at([400 * DAY]), at([900 * 50]), at([-DAY])))) == {
        900
    }


def test_a_first_row_is_judged_again(loaded):
    assert lengths(loaded(at([0]), at([900]))) == [900, 900]
    assert (loaded.report.new, loaded.report.corrected) == (1, 0)


def test_a_stated_interval_stands(loaded):
    sparse = at(HOUR * np.arange(12))
    assert set(lengths(loaded((sparse, {"interval": "15min"}), sparse))) == {900}


def test_coarser_readings_replace_finer_ones_only_on_request(loaded):
    fine, coarse = at(900 * np.arange(48)), at(HOUR * np.arange(12))
    with pytest.raises(ForecasterError, match="interval"):
        loaded(fine, coarse)
    assert lengths(loaded(fine, (coarse, {"interval": "1h"}))) == [HOUR] * 12
    assert lengths(loaded(coarse, fine)) == [900] * 48


@pytest.mark.parametrize("seed", range(12))
def test_pieces_give_what_one_load_gives(loaded, seed):
    random = np.random.default_rng(seed)
    gaps = [np.full(random.integers(20, 90), random.choice([300, 900, HOUR, DAY])) for _ in range(3)]
    gaps[1] = 60 * random.integers(1, 50, 60) if seed % 3 == 0 else gaps[1]
    stamps = np.concatenate(gaps).cumsum()
    frame = at(stamps[random.random(len(stamps)) > 0.05])
    cuts = [0, *sorted(random.choice(np.arange(1, len(frame)), 12, replace=False)), len(frame)]
    pieces = [frame[start:end] for start, end in pairwise(cuts)]
    assert loaded(*pieces) == loaded(frame)


def test_months_stamped_with_their_last_day(loaded):
    months = pd.DataFrame({"heat": [1, 2, 3]}, pd.date_range("2024-01-31", periods=3, freq="ME"))
    assert loaded(months) == loaded(months.to_period("M"))
    assert lengths(loaded(months))[:2] == [31 * DAY, 29 * DAY]


def test_days_that_are_mostly_missing_stay_days(loaded):
    days = np.r_[0, 1, np.random.default_rng(0).choice([1, 2, 3, 5, 7], 60).cumsum() + 1]
    assert set(lengths(loaded(at(DAY * days)))) == {DAY}
