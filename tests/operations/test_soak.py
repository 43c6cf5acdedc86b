"""Short versions of `python -m benchmarks.soak --full`."""

import sys

import pandas as pd
import pytest

from benchmarks.soak import crashes, plant, sharing, year

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals, limits and /proc")


def nonzero(figures):
    return {name for name, figure in figures.items() if figure and not name.startswith("kills in")}


def test_five_processes_share_a_warehouse(tmp_path):
    assert nonzero(sharing.share(tmp_path / "plant", slots=3)) == {"loads", "queries", "longest round, s"}
    holder, error = sharing.suspended_holder(tmp_path / "plant")
    assert f"process {holder}" in error and "suspended" in error


def test_kills_leave_no_trace(tmp_path):
    assert nonzero(crashes.kill_often(tmp_path, 8)) == {"rounds"}


def test_a_full_disk_leaves_no_trace(tmp_path):
    assert nonzero(crashes.fill_disk(tmp_path)) == {"rounds", "refusals"}


@pytest.mark.parametrize("midnight", ["2025-03-30", "2025-10-26"])
def test_rounds_through_a_clock_change(tmp_path, midnight):
    start = int(pd.Timestamp(midnight, tz=plant.ZONE).timestamp())
    figures = year.live_through(tmp_path / "plant", start, rounds=20, history_days=21)
    assert figures["rounds that failed"] == figures["slots without exactly one run"] == 0
    assert figures["nightly rounds"] == 2  # yesterday's, caught up, and today's
