"""A fleet of simulated hourly meters with three years each: one round, on one core and on two.

`python -m benchmarks.fleet [METERS]`. Setting up 1,000 meters takes five minutes. Linux only.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import forecaster
from benchmarks.harness import report, seconds
from forecaster.demo import simulation
from forecaster.storage.store import DATABASE_FILE

ROUNDS, HOURS_AHEAD, METERS_PER_LOAD = 3, 24, 100
END = pd.Timestamp("2026-02-01 12:00", tz=simulation.ZONE)


def network():
    return simulation.simulate(3 * 365, END).set_index("time").resample("h").mean()


def meters(hourly, numbers):
    """Each a different blend of the network's loads, with its own noise."""
    loads = hourly[["steam", "gas", "office_power"]]
    shapes = (loads / loads.mean()).to_numpy()
    columns = {}
    for number in numbers:
        random = np.random.default_rng(number)
        columns[f"meter_{number:04}"] = (
            shapes @ random.uniform(5, 50, 3) * random.lognormal(0, 0.05, len(shapes))
        )
    return pd.DataFrame(columns, hourly.index).round(2)


def rounds(folder, count, first):
    """The median round, after one that starts the workers."""
    hourly = network()
    columns = (meters(hourly, [number]) for number in range(count))
    newest = pd.concat(
        [one[first:][: ROUNDS + 1].copy() for one in chain(columns, [hourly[["temperature"]]])], axis=1
    )
    with forecaster.open(folder) as warehouse:

        def one_round(number):
            warehouse.load(newest[number : number + 1])
            weather = hourly[["temperature"]][first + number + 1 :][:HOURS_AHEAD]
            assert len(warehouse.forecast("fleet", horizon="24h", scenario=weather)) == count * HOURS_AHEAD

        return statistics.median(
            [seconds(lambda number=number: one_round(number)) for number in range(ROUNDS + 1)][1:]
        )


def set_up(folder, count, known):
    """Seconds to load the history, define the model and make the first forecast."""
    hourly, started = network(), time.perf_counter()
    with forecaster.create(folder, timezone=simulation.ZONE, holidays="CZ") as warehouse:
        warehouse.load(hourly[["temperature"]][:known], units={"temperature": "°C"})
        for first in range(0, count, METERS_PER_LOAD):
            warehouse.load(meters(hourly, range(first, min(first + METERS_PER_LOAD, count)))[:known])
        warehouse.define("fleet", target="meter_*", drivers=["temperature"], step="1h")
        warehouse.forecast("fleet", horizon="24h")
    return time.perf_counter() - started


def run_on(cores, stage, *arguments):
    """In a new process: the stage's seconds, and the peak MB of that process and its workers together."""
    command = ["taskset", "-c", cores, sys.executable, "-m", "benchmarks.fleet", stage.__name__]
    peak = 0
    with psutil.Popen([*command, json.dumps(arguments)], stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss for one in family))
            time.sleep(0.2)
        return float(process.stdout.read()), peak / 1e6


def main(count):
    known = len(network()) - HOURS_AHEAD - 2 * (ROUNDS + 1)
    with tempfile.TemporaryDirectory() as scratch:
        lone, many = f"{scratch}/lone", f"{scratch}/many"
        run_on("0,1", set_up, lone, 1, known)
        single, _ = run_on("0,1", rounds, lone, 1, known)
        spent, megabytes = run_on("0,1", set_up, many, count, known)
        report(f"load, define and first forecast of {count} meters, s", spent)
        report("  peak memory of all processes, MB", megabytes, at_most=4000)
        report("file, MB", Path(many, DATABASE_FILE).stat().st_size / 1e6)
        two, megabytes = run_on("0,1", rounds, many, count, known)
        one, _ = run_on("0", rounds, many, count, known + ROUNDS + 1)
    report("a single model's round, ms", 1000 * single)
    report("the fleet's round on two cores, s", two)
    report("  peak memory of all processes, MB", megabytes, at_most=4000)
    report("the fleet's round on one core, s", one)
    report("cost per meter on two cores, in single rounds", two / count / single, at_most=1)
    report("two cores against one", one / two, at_least=1.7)


if __name__ == "__main__":
    if len(sys.argv) > 2:
        print({"set_up": set_up, "rounds": rounds}[sys.argv[1]](*json.loads(sys.argv[2])))
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 1000)
