"""Killing a process at random moments, and filling its disk, must leave no trace in the results."""

import errno
import random
import resource
import shutil
import time
from collections import Counter
from contextlib import contextmanager, suppress
from ctypes import Structure, c_double, c_long
from pathlib import Path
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


class Progress(Structure):
    """Shared with the worker: the last load and round that it acknowledged, and the phase that it is in."""

    _fields_ = (
        ("loaded", c_long),
        ("done", c_long),
        ("refusals", c_long),
        ("phase", c_long),
        ("lasted", c_double * 4),
    )

    @contextmanager
    def during(self, phase):
        self.phase, began = PHASES.index(phase), time.monotonic()
        yield
        self.lasted[self.phase] = time.monotonic() - began


def kill_often(folder, kills):
    """Each worker takes up the work where the last was killed."""
    context, dice, figures = plant.processes(), random.Random(9), Counter()
    plant.create(folder / "killed").close()
    progress = context.RawValue(Progress)
    for kill in range(kills):
        # Aim at each phase in turn, or nearly all kills would fall in the longest.
        progress.phase, aim = -1, kill % len(PHASES)
        # After a round undisturbed, the process is warm and knows how long each phase takes.
        goal = progress.done + (dice.randrange(3) > 0 if aim else 0)
        worker = context.Process(target=_work, args=(folder / "killed", progress))
        worker.start()
        while worker.is_alive() and not (progress.done >= goal and progress.phase in (aim, aim + 1)):
            time.sleep(0.0005)
        time.sleep(dice.uniform(0, progress.lasted[aim]))
        figures["workers that failed"] += not worker.is_alive()
        worker.kill()
        worker.join()
        figures[f"kills in {PHASES[progress.phase]}"] += 1
        figures.update(_damage(folder / "killed", progress.loaded))
    return {**figures, **_against_undisturbed(folder / "killed", folder / "calm", progress.done)}


def fill_disk(folder, disk=None):
    """`disk` is a folder on a small file system to fill up; without one, files get a size limit."""
    context = plant.processes()
    progress = context.RawValue(Progress)
    with TemporaryDirectory(dir=disk) as scratch:
        plant.create(full := Path(scratch) / "full").close()
        worker = context.Process(
            target=_work_while_full, args=(full, _ballast if disk else _size_limit, progress)
        )
        worker.start()
        worker.join()
        figures = {"workers that failed": int(worker.exitcode != 0), "refusals": progress.refusals}
        return (
            figures
            | _damage(full, progress.loaded)
            | _against_undisturbed(full, folder / "calm", progress.done)
        )


def _work(folder, progress):
    plant.readings(NEW_YEAR, NEW_YEAR)
    with progress.during("open"):
        warehouse = forecaster.open(folder)
    while True:
        assert _advance(warehouse, progress)


def _advance(warehouse, progress):
    now = NEW_YEAR + (progress.done + 1) * STEP
    with progress.during("load"):
        warehouse.load(plant.readings(now - STEP, now))
        progress.loaded = progress.done + 1
    with progress.during("refresh"):
        marts.refresh(warehouse.store, "heat_15min")
    with progress.during("run"):
        delivered = warehouse.run("quarter", clock=lambda: now).status != "failed"
    progress.done += delivered
    return delivered


def _work_while_full(folder, shortage, progress):
    """One process throughout, as a scheduler would be. It must get over each shortage by itself."""
    with forecaster.open(folder) as warehouse:
        assert _advance(warehouse, progress)
        for room in (0, 300, 2_000, 5_000, 9_000, 20_000):
            warehouse.store.lease.reopen()
            with shortage(folder, room), suppress(forecaster.ForecasterError):
                while _advance(warehouse, progress):
                    pass
            progress.refusals += 1
            assert _advance(warehouse, progress)


@contextmanager
def _size_limit(_folder, room):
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


def _against_undisturbed(disturbed, calm, done):
    results = []
    for warehouse, first in ((forecaster.open(disturbed), done + 1), (plant.create(calm), 1)):
        with warehouse:
            for number in range(first, done + 2):
                plant.step(warehouse, NEW_YEAR + number * STEP)
            results.append(np.array(plant.rows(warehouse, _FORECASTS)))
    alike = results[0].shape == results[1].shape
    differing = int((np.abs(results[0] - results[1]) > 1e-9).any(axis=1).sum()) if alike else len(results[1])
    return {"steps that differ from an undisturbed warehouse's": differing, "rounds": done + 1}
