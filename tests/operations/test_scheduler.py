import re
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest

import forecaster
from benchmarks.soak.plant import NEW_YEAR, STEP, declare, rows
from forecaster.operations import rounds
from forecaster.scheduling import Scheduler


@pytest.fixture
def clock():
    return SimpleNamespace(now=NEW_YEAR)


@pytest.fixture
def scheduler(plant, clock):
    return lambda: Scheduler(plant.store, clock=lambda: clock.now, interval=0.02)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def ran(warehouse, job="quarter"):
    """The slots that were delivered, numbered from New Year."""
    query = (
        f"SELECT epoch(slot) FROM rounds WHERE job = '{job}' AND status IN ('ok', 'degraded') ORDER BY slot"
    )
    return [(slot - NEW_YEAR) // STEP for (slot,) in rows(warehouse, query)]


def test_restarts_downtime_and_a_clock_that_is_set_back(plant, scheduler, clock):
    for _ in range(2):
        with scheduler():
            eventually(lambda: ran(plant) == [0])
    clock.now += 4 * STEP + 30
    with scheduler():
        eventually(lambda: ran(plant) == [0, 4])
        clock.now = NEW_YEAR
        time.sleep(0.1)
        clock.now += 5 * STEP
        eventually(lambda: ran(plant) == [0, 4, 5])
    assert rows(
        plant, "SELECT (SELECT count(*) FROM runs), count(*) FROM rounds WHERE status = 'missed'"
    ) == [(3, 3)]


def test_a_round_that_overruns_is_followed_at_once_by_the_newest_slot(plant, scheduler, clock, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(rounds, "score", lambda *_: release.wait(60))
    with scheduler() as running:
        clock.now += 2 * STEP
        time.sleep(0.1)
        assert running.working()
        release.set()
        eventually(lambda: ran(plant) == [0, 2] and not running.working())


def test_a_second_scheduler_stands_by_and_takes_over(plant, scheduler, clock, caplog):
    with ExitStack() as first:
        first.enter_context(scheduler())
        with scheduler():
            eventually(lambda: ran(plant) == [0])
            assert "stands by" in caplog.text and plant.status().scheduler
            first.close()
            clock.now += STEP
            eventually(lambda: ran(plant) == [0, 1])
    assert rows(plant, "SELECT count(*) FROM runs") == [(2,)] and plant.status().scheduler is None


def test_edits_are_followed_and_a_slip_stops_nothing(plant, scheduler, clock, caplog):
    with scheduler():
        declare(plant, '[jobs.added]\nevery = "1h"')
        eventually(lambda: ran(plant, "added") == [0])
        plant.define("hour", target="heat", step="1h")
        eventually(lambda: len(plant.published("hour")))
        for number, slip in enumerate(('evry = "1h"', "[jobs.unfinished"), 1):
            declare(plant, slip)
            clock.now += STEP
            eventually(lambda number=number: number in ran(plant))
    assert caplog.text.count("the last good definitions hold") == 2


def test_a_failed_round_is_tried_again(plant, scheduler, clock):
    (blocker := plant.store.folder / "published").touch()
    with scheduler():
        eventually(lambda: rows(plant, "SELECT status FROM rounds") == [("failed",)])
        time.sleep(0.2)
        blocker.unlink()
        clock.now += 600
        eventually(lambda: ran(plant) == [0])


def test_serve_runs_jobs_beside_the_console_and_a_backup_and_stops_on_a_signal(plant, tmp_path):
    declare(plant, 'models = []\n[jobs.daily]\nevery = "1d"\nhorizon = "1h"')
    command = [sys.executable, "-m", "forecaster", "serve", "--port", "0", "-w", plant.store.folder]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(
                found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line))
            )
            assert httpx.get(address, timeout=60).status_code == 200
            eventually(lambda: rows(plant, "FROM rounds WHERE job = 'daily'"))
            assert plant.status().scheduler == f"process {server.pid}"
            with forecaster.open(
                forecaster.restore(plant.backup(tmp_path / "backups"), tmp_path / "new")
            ) as restored:
                assert len(restored.published()) == 4
        finally:
            server.terminate()
        assert server.wait(60) == 0 and "Traceback" not in server.stderr.read()
