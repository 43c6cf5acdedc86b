"""A fleet of simulated hourly meters with three years each: one round, on one core and on two.

`python -m benchmarks.fleet [METERS]`. Setting up 1,000 meters takes many minutes. Linux only.
"""

import json
import os
import statistics
import subprocess
import sys
import threading
import time
from itertools import chain

import numpy as np
import pandas as pd
import psutil

import forecaster
from benchmarks.harness import report, scratch_warehouse, seconds
from forecaster.demo import simulation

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


def rounds(folder, model, count, first):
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
            assert len(warehouse.forecast(model, horizon="24h", scenario=weather)) == count * HOURS_AHEAD

        return statistics.median(
            [seconds(lambda number=number: one_round(number)) for number in range(ROUNDS + 1)][1:]
        )


def rounds_on(cores, *arguments):
    command = [
        "taskset",
        "-c",
        cores,
        sys.executable,
        "-m",
        "benchmarks.fleet",
        "rounds",
        json.dumps(arguments),
    ]
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def watch_memory(peak):
    while True:
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        try:
            peak[0] = max(peak[0], sum(process.memory_info().rss for process in family))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.2)


def set_up(warehouse, hourly, count, known):
    warehouse.load(hourly[["temperature"]][:known], units={"temperature": "°C"})
    for first in range(0, count, METERS_PER_LOAD):
        warehouse.load(meters(hourly, range(first, min(first + METERS_PER_LOAD, count)))[:known])
    warehouse.define("fleet", target="meter_*", drivers=["temperature"], step="1h")
    warehouse.forecast("fleet", horizon="24h")
    warehouse.close()


def main(count):
    peak = [0]
    threading.Thread(target=watch_memory, args=[peak], daemon=True).start()
    hourly = network()
    known = len(hourly) - HOURS_AHEAD - 2 * (ROUNDS + 1)
    with scratch_warehouse(simulation.ZONE, "CZ") as warehouse:
        set_up(warehouse, hourly, 1, known)
        single = rounds_on("0,1", str(warehouse.store.folder), "fleet", 1, known)
    with scratch_warehouse(simulation.ZONE, "CZ") as warehouse:
        folder = str(warehouse.store.folder)
        report(
            f"load, define and first forecast of {count} meters, s",
            seconds(lambda: set_up(warehouse, hourly, count, known)),
        )
        report("file, MB", warehouse.store.file.stat().st_size / 1e6)
        two = rounds_on("0,1", folder, "fleet", count, known)
        one = rounds_on("0", folder, "fleet", count, known + ROUNDS + 1)
    report("a single model's round, ms", 1000 * single)
    report("the fleet's round on two cores, s", two)
    report("the fleet's round on one core, s", one)
    report("cost per meter on two cores, in single rounds", two / count / single, at_most=1)
    report("two cores against one", one / two, at_least=1.7)
    report("peak memory of all processes, MB", peak[0] / 1e6, at_most=4000)


if __name__ == "__main__":
    if sys.argv[1:2] == ["rounds"]:
        os.write(1, str(rounds(*json.loads(sys.argv[2]))).encode())
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 1000)
