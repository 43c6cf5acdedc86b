"""From a new reading to a stored day-ahead forecast, backtests and start-up, beside LightGBM and Chronos-2.

The history is three years of the demo's simulated steam at 15 minutes.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.harness import peak_megabytes, report, run_peer, scratch_warehouse, seconds
from forecaster.demo import simulation

PER_DAY, ROUNDS = 96, 120
UNITS = {"steam": "t/h", "temperature": "°C"}


def history(years):
    return simulation.simulate(years * 365)[["time", *UNITS]]


def start(warehouse, readings):
    """Load all but the newest readings, and make the first forecast."""
    known = len(readings) - PER_DAY - ROUNDS
    warehouse.load(readings[:known], units=UNITS)
    warehouse.define("steam", target="steam", drivers=["temperature"], step="15min")
    warehouse.forecast("steam", scenario=readings[known : known + PER_DAY])


def rounds(warehouse, readings):
    """Seconds for each of more than a day's rounds, so that the turn of the day is among them."""
    times = []
    for row in range(len(readings) - PER_DAY - ROUNDS, len(readings) - PER_DAY):
        reading, weather = (
            readings[row : row + 1],
            readings[row + 1 : row + 1 + PER_DAY][["time", "temperature"]],
        )

        def one_round(reading=reading, weather=weather):
            warehouse.load(reading)
            warehouse.forecast("steam", scenario=weather)

        times.append(seconds(one_round))
    return np.array(times)


def peer(job, readings, folder):
    days = readings["time"].dt.tz_localize(None).to_numpy("datetime64[D]").astype(np.int64)
    grid = readings.rename(columns={"steam": "demand"}).assign(holiday=simulation.CALENDAR.is_holiday(days))
    grid.to_csv(folder / "grid.csv", index=False)
    return run_peer("forecasters", job, folder / "grid.csv", simulation.ZONE, PER_DAY)


def process(*command):
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True), 7)


def main():
    readings = history(3)
    with scratch_warehouse(simulation.ZONE, "CZ") as warehouse:
        folder = warehouse.store.folder
        first = seconds(lambda: start(warehouse, readings))
        times = rounds(warehouse, readings)
        ours = np.median(times)
        report("peak memory, MB", peak_megabytes(), at_most=500)
        report("one round, median ms", 1000 * ours)
        report("one round, mean ms", 1000 * times.mean())
        boosted = peer("one_forecast", readings, folder)
        report("LightGBM fit and prediction, ms", 1000 * boosted["fit"])
        report("LightGBM prediction alone, ms", 1000 * boosted["predict"])
        report("times faster than LightGBM", boosted["fit"] / ours, at_least=25)
        report("times faster than Chronos-2", peer("chronos", readings, folder) / ours, at_least=50)
        report("load, define and first forecast, in LightGBM fits", first / boosted["fit"], at_most=10)

        backtest = seconds(lambda: warehouse.backtest("steam"))
        report("a year's backtest, s", backtest)
        report(
            "times faster than LightGBM refitted weekly",
            peer("year_refitted_weekly", readings, folder) / backtest,
            at_least=5,
        )

        warehouse.close()
        command = Path(sys.executable).with_name("forecaster")
        imports = process(sys.executable, "-c", "import duckdb, pandas")
        report(
            "`forecaster forecast`, in imports",
            process(command, "forecast", "steam", "-w", folder) / imports,
            at_most=2.5,
        )
        report("`forecaster --help`, in imports", process(command, "--help") / imports, at_most=1)

    readings = history(30)
    with scratch_warehouse(simulation.ZONE, "CZ") as warehouse:
        report("first forecast on 30 years, s", seconds(lambda: start(warehouse, readings)))
        report(
            "a round on 30 years, in rounds on 3", np.median(rounds(warehouse, readings)) / ours, at_most=2
        )


if __name__ == "__main__":
    main()
