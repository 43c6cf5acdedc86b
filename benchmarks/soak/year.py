"""Round after round on a fake clock: time and memory must stay flat, and the file grow with the data."""

import os
import time
from pathlib import Path

import numpy as np

from benchmarks.soak import plant
from benchmarks.soak.plant import STEP
from forecaster.times import DAY, HOUR

PARTS = 12
# Small, so that 35,040 rounds fit into half an hour: weather and files are left to the nightly job.
_JOBS = """
[models.plain]
target = "heat"
step = "15min"

[jobs.quarter]
every = "15min"
models = "plain"
horizon = "1h"
publish = false

[jobs.nightly]
every = "1d"
at = "02:30"
"""


def live_through(folder, start, rounds, history_days=56, on_part=lambda *_: None):
    """The nightly job is at 02:30, which one clock change skips and the other repeats."""
    with plant.create(folder, start, history_days, _JOBS) as warehouse:
        parts, failed = [], 0
        for slots in np.array_split(start + STEP * np.arange(1, rounds + 1), PARTS):
            seconds = []
            for now in slots.tolist():
                if now % (DAY // 2) == 0:
                    plant.load_weather(warehouse, now)
                began = time.process_time()
                failed += plant.step(warehouse, now).status == "failed"
                seconds.append(time.process_time() - began)
                if now % HOUR == HOUR // 2:
                    failed += warehouse.run("nightly", clock=lambda now=now: now).status == "failed"
            parts.append((1000 * np.median(seconds), _resident_megabytes(), _stored_megabytes(warehouse)))
            on_part(len(parts), *parts[-1])
        slots = dict(
            plant.rows(warehouse, "SELECT job, count(*) FROM rounds WHERE status <> 'missed' GROUP BY job")
        )
        runs, origins = plant.rows(
            warehouse, "SELECT count(*), count(DISTINCT origin) FROM runs WHERE model = 'plain'"
        )[0]
        score = warehouse.scorecard("plain", by_lead=False).iloc[0]
    milliseconds, resident, stored = np.array(parts).T
    return {
        "rounds that failed": failed,
        "slots without exactly one run": abs(rounds - slots["quarter"])
        + abs(rounds - origins)
        + runs
        - origins,
        "nightly rounds": slots["nightly"],
        "processor time per round, last quarter over first": milliseconds[-3:].mean()
        / milliseconds[:3].mean(),
        "memory, last quarter over second": resident[-3:].mean() / resident[3:6].mean(),
        "file growth, second half over first": (stored[11] - stored[6]) / max(stored[5] - stored[0], 0.25),
        "file, kB per round": 1000 * stored[-1] / rounds,
        "share inside the 80% interval": score["cover80"],
    }


def _resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def _stored_megabytes(warehouse):
    """The database and its log, as they lie there while the process runs."""
    return sum(file.stat().st_size for file in warehouse.store.folder.glob("*.duckdb*")) / 1e6
