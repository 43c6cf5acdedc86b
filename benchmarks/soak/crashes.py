"""Killing a process at random moments, and filling its disk, must leave no trace in the results."""

import errno
import random
import resource
import shutil
import time
from collections import Counter
from contextlib import contextmanager, suppress
from ctypes import c_longlong
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import forecaster
from benchmarks.soak import plant
from benchmarks.soak.plant import NEW_YEAR, STEP
from forecaster import marts

PHASES = ("open", "load", "refresh", "run")
STEPS_PER_RUN = 24
_FORECASTS = """SELECT epoch(origin), epoch(time), mean, p10, p90 FROM forecasts ORDER BY ALL"""
_HALF_RUNS = f"""
    SELECT run FROM store.runs FULL JOIN store.forecasts USING (run) FULL JOIN store.job_runs USING (run)
    GROUP BY run HAVING least(count(origin), count(time), count(slot)) <> {STEPS_PER_RUN}"""


def kill_often(folder, kills):
    """Each worker takes up the work where the last was killed."""
    context, dice = plant.processes(), random.Random(9)
    plant.create(folder / "killed").close()
    loaded, done, phase = (context.Value("q", 0, lock=False) for _ in range(3))
    faults, hits = Counter(), Counter()
    for kill in range(kills):
        phase.value, aim = -1, kill % len(PHASES)
        worker = context.Process(target=_work, args=(folder / "killed", loaded, done, phase))
        worker.start()
        # Aim at each phase in turn, or nearly all kills would fall in the longest.
        goal = done.value + (dice.randrange(2) if aim else 0)
        while worker.is_alive() and not (done.value >= goal and phase.value in (aim, aim + 1)):
            time.sleep(0.0005)
        time.sleep(dice.uniform(0, 0.2 if PHASES[aim] == "run" else 0.03))
        faults["workers that failed"] += not worker.is_alive()
        worker.kill()
        worker.join()
        hits[f"kills in {PHASES[phase.value]}"] += 1
        faults.update(_damage(folder / "killed", loaded.value))
    return {**faults, **_against_undisturbed(folder, "killed", done.value), **hits}


def fill_disk(folder, disk=None):
    """`disk` is a folder on a small file system to fill up; without one, files get a size limit."""
    context, home = plant.processes(), disk or folder
    plant.create(home / "full").close()
    loaded, done, refusals = (context.Value("q", 0, lock=False) for _ in range(3))
    worker = context.Process(
        target=_work_while_full, args=(home / "full", bool(disk), loaded, done, refusals)
    )
    worker.start()
    worker.join()
    faults = {"workers that failed": int(worker.exitcode != 0), **_damage(home / "full", loaded.value)}
    return faults | _against_undisturbed(folder, home / "full", done.value) | {"refusals": refusals.value}


def _work(folder, loaded, done, phase):
    plant.readings(NEW_YEAR, NEW_YEAR)
    phase.value = 0
    with forecaster.open(folder) as warehouse:
        while True:
            assert _advance(warehouse, loaded, done, phase)


def _advance(warehouse, loaded, done, phase=None):
    number = done.value + 1
    now = NEW_YEAR + number * STEP
    phase = c_longlong() if phase is None else phase
    phase.value = 1
    warehouse.load(plant.readings(now - STEP, now))
    loaded.value, phase.value = number, 2
    marts.refresh(warehouse.store, "heat_15min")
    phase.value = 3
    delivered = warehouse.run("quarter", clock=lambda: now).status != "failed"
    done.value += delivered
    return delivered


def _work_while_full(folder, really, loaded, done, refusals):
    """One process throughout, as a scheduler would be. It must get over each shortage by itself."""
    with forecaster.open(folder) as warehouse:
        assert _advance(warehouse, loaded, done)
        for room in (0, 300, 2_000, 5_000, 9_000, 20_000):
            warehouse.store.lease.reopen()
            shortage = _ballast(folder.parent, room) if really else _size_limit(room)
            with shortage, suppress(forecaster.ForecasterError):
                while _advance(warehouse, loaded, done):
                    pass
            refusals.value += 1
            assert _advance(warehouse, loaded, done)


@contextmanager
def _size_limit(room):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def _ballast(disk, room):
    if shutil.disk_usage(disk).total > 2**30:
        raise ValueError(f"{disk} is on a file system of more than 1 GB, which this will not fill")
    with (disk / "ballast").open("wb", buffering=0) as ballast:
        try:
            while True:
                ballast.write(bytes(2**16))
        except OSError as error:
            assert error.errno == errno.ENOSPC
        ballast.truncate(max(ballast.tell() - room, 0))
    try:
        yield
    finally:
        (disk / "ballast").unlink()


def _damage(folder, loaded):
    """Looked for in a copy, so that the next worker is the one to recover the original."""
    with TemporaryDirectory() as scratch, forecaster.open(forecaster.restore(folder, scratch)) as warehouse:
        query = f"SELECT count(*) FROM readings WHERE epoch(time) >= {NEW_YEAR} GROUP BY time"
        loads = [count for (count,) in plant.rows(warehouse, query)]
        half_runs = plant.rows(warehouse, _HALF_RUNS)
    files = [pd.read_csv(file) for file in folder.glob("published/*/*.csv")]
    return {
        "acknowledged loads lost": max(loaded - len(loads), 0),
        "half loads": sum(count != len(plant.UNITS) for count in loads),
        "half runs": len(half_runs),
        "half files": sum(len(file) != STEPS_PER_RUN for file in files),
    }


def _against_undisturbed(folder, name, done):
    results = []
    for warehouse, first in ((forecaster.open(folder / name), done + 1), (plant.create(folder / "calm"), 1)):
        with warehouse:
            for number in range(first, done + 2):
                plant.step(warehouse, NEW_YEAR + number * STEP)
            results.append(np.array(plant.rows(warehouse, _FORECASTS)))
    alike = results[0].shape == results[1].shape
    differing = int((np.abs(results[0] - results[1]) > 1e-9).any(axis=1).sum()) if alike else len(results[1])
    return {"steps that differ from an undisturbed warehouse's": differing, "rounds": done + 1}
