import os
import signal
import threading
import time

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal

import forecaster
from forecaster.demo import simulation
from forecaster.fleet import fan_out


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Six buildings with their own thermometers; the last has only just been connected."""
    columns = {}
    for number in range(6):
        hourly = (
            simulation.simulate(40, pd.Timestamp("2026-02-01 12:00", tz="UTC"), number)
            .set_index("time")
            .resample("h")
            .mean()
        )
        columns |= {f"building_{number}": hourly["steam"], f"outside_{number}": hourly["temperature"]}
    columns["building_5"] = columns["building_5"][-2:]
    with forecaster.create(tmp_path_factory.mktemp("fleet"), timezone=simulation.ZONE) as wh:
        wh.load(pd.DataFrame(columns))
        wh.define("all", target="building_*", drivers=["outside_*"], step="1h")
        yield wh


def test_a_fleet_gives_each_series_what_its_own_model_gives(fleet):
    together = fleet.forecast("all", horizon="24h", workers=1)
    assert list(together.attrs["failed"]) == ["building_5"]
    assert len(together.attrs["runs"]) == 5
    fleet.define("one", target="building_3", drivers=["outside_3"], step="1h")
    third = together[together["series"] == "building_3"].drop(columns="series").reset_index(drop=True)
    assert_frame_equal(third, fleet.forecast("one", horizon="24h"))


def test_local_processes_give_the_same_results(fleet):
    assert_frame_equal(fleet.forecast("all", workers=2), fleet.forecast("all", workers=1), check_exact=True)
    one, two = (fleet.backtest("all", horizon="24h", every="7d", workers=count) for count in (1, 2))
    assert_frame_equal(one.forecasts, two.forecasts, check_exact=True)


def test_a_dask_cluster_finishes_correctly_when_a_worker_is_killed(fleet):
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))

        def kill_in_mid_run():
            deadline = time.monotonic() + 30
            while not all(client.processing().values()) and time.monotonic() < deadline:
                time.sleep(0.005)
            os.kill(victim, signal.SIGKILL)

        killer = threading.Thread(target=kill_in_mid_run)
        killer.start()
        result = fleet.forecast("all", cluster=cluster.scheduler_address)
        assert not killer.is_alive()
        assert victim not in client.run(os.getpid).values()
    assert_frame_equal(result, fleet.forecast("all", workers=1))


def test_extracts_are_drawn_only_as_they_are_needed():
    numbers = iter(range(10_000))
    results = fan_out(np.square, numbers, workers=2)
    assert [next(results) for _ in range(3)] == [0, 1, 4]
    assert next(numbers) < 100
