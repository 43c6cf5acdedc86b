"""Loading 10 million CSV rows, rule checks included, against DuckDB's bare import; and small loads."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb

from benchmarks.harness import ROOT, peak_megabytes, report, scratch_warehouse, seconds

ROWS = 10_000_000
METERS = 100
# A daily and a yearly cycle with noise, as of quarter-hourly meters.
SIMULATION = f"""
    SELECT TIMESTAMP '2022-01-01' + INTERVAL (15 * step) MINUTE AS time, 'meter_' || meter AS series,
        round((50 + meter) * (2 + sin(step / 15.28) / 2 + cos(step / 5577) + random() / 5), 3) AS value
    FROM (SELECT i // {METERS} AS step, i % {METERS} AS meter FROM range({ROWS}) AS rows(i))
"""


def bare_import(path):
    """Into a database file, as our readings go."""
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(f"{folder}/bare.duckdb") as db:
        return seconds(lambda: db.execute("CREATE TABLE readings AS FROM read_csv(?)", [path]))


def our_load(path):
    with scratch_warehouse() as warehouse:
        reports = []
        taken = seconds(lambda: reports.append(warehouse.load(path, timezone="UTC")))
        assert reports[0].new == ROWS, reports[0]
    return taken


def measured_alone(name, path):
    """In a process of its own, so that its peak memory is its own."""
    command = [sys.executable, "-m", "benchmarks.loading", name, str(path)]
    return json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)


def one_more_row(series, history):
    """The time to load one new row of a wide frame that has so many rows before it."""
    import numpy as np
    import pandas as pd

    repeats = 9
    times = pd.date_range("2022-01-01", periods=history + repeats, freq="15min", tz="UTC")
    values = 100 + np.random.default_rng(0).normal(size=(len(times), series))
    frame = pd.DataFrame(values, times).add_prefix("meter_")
    with scratch_warehouse() as warehouse:
        warehouse.load(frame[:history])
        rows = iter([frame[row : row + 1] for row in range(history, len(frame))])
        return seconds(lambda: warehouse.load(next(rows)), repeats)


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "meters.csv"
        duckdb.sql(SIMULATION).write_csv(str(path))
        bare, ours = (
            min((measured_alone(name, path) for _ in range(2)), key=lambda one: one["seconds"])
            for name in ("bare_import", "our_load")
        )
    report("DuckDB's bare import of 10 million rows, s", bare["seconds"])
    report("load with rule checks, s", ours["seconds"])
    report("load / bare import", ours["seconds"] / bare["seconds"], at_most=5)
    report("peak memory of the load, MB", ours["megabytes"], at_most=2000)
    report("one new row of 2 series after three years, ms", 1000 * one_more_row(2, 105_000))
    report("one new row of 1,000 series after three weeks, ms", 1000 * one_more_row(1000, 2000))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        taken = {"bare_import": bare_import, "our_load": our_load}[sys.argv[1]](sys.argv[2])
        print(json.dumps({"seconds": taken, "megabytes": peak_megabytes()}))
    else:
        main()
