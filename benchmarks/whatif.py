"""What a what-if costs on three years of hourly history: one point, and 100,000 in one statement."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import SITES, peak_megabytes, real_set, report, run_peer, scratch_warehouse, seconds

MANY, PEER_SAMPLE, ROUNDS = 100_000, 500, 200
# The peer gets only three of our axes, which favours it.
PEER_BANDWIDTHS = {"temperature": 2.5, "time_of_day": 1.0, "holiday_function": 0.3}


def random_points(count):
    generator = np.random.default_rng(0)
    hours = pd.to_timedelta(generator.integers(0, 365 * 24, count), "h")
    return pd.DataFrame(
        {
            "time": pd.Timestamp("2017-01-01", tz="UTC") + hours,
            "temperature": generator.uniform(-15, 25, count),
        }
    )


def one_point(warehouse):
    """No two statements are alike. The plain SELECT fetches the cube of the same point."""
    points = [{"time": str(time), "temperature": value} for time, value in random_points(ROUNDS).to_numpy()]
    asked = iter(
        f"SELECT * FROM whatif('m', temperature := {point['temperature']}, time := '{point['time']}')"
        for point in points
    )
    report("first what-if of a new model, ms", 1000 * seconds(lambda: warehouse.sql(next(asked))))
    ours = seconds(lambda: warehouse.sql(next(asked)), ROUNDS - 1)
    cubes = itertools.cycle([warehouse.neighbours("m", point).attrs["sql"] for point in points])
    with warehouse.store.reading() as db:
        plain = seconds(lambda: db.execute(next(cubes)).df(), ROUNDS)
    report("one-point what-if through wh.sql, ms", 1000 * ours)
    report("one-cube SELECT straight on DuckDB, ms", 1000 * plain)
    report("one-cube SELECT through wh.sql, ms", 1000 * seconds(lambda: warehouse.sql(next(cubes)), ROUNDS))
    report("what-if / SELECT straight on DuckDB", ours / plain, at_most=10)


def many_points(warehouse):
    def ask(count):
        frames = {"points": random_points(count)}
        return seconds(lambda: warehouse.sql("SELECT * FROM whatif('m', points)", frames=frames)) / count

    before = peak_megabytes()
    ours = ask(MANY)
    report(f"{MANY:,} points, µs each", 1e6 * ours)
    report(f"{MANY:,} points, growth of peak memory in MB", peak_megabytes() - before)
    theirs = peer_seconds_per_point(warehouse)
    report("KernelReg, µs each", 1e6 * theirs)
    report("times faster than KernelReg", theirs / ours, at_least=20)


def peer_seconds_per_point(warehouse):
    history = warehouse.sql(f"SELECT target, {', '.join(PEER_BANDWIDTHS)} FROM marts.m").dropna()
    axes = history[list(PEER_BANDWIDTHS)]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "data.npz"
        points, bandwidths = axes.sample(PEER_SAMPLE, random_state=0), list(PEER_BANDWIDTHS.values())
        np.savez(file, target=history["target"], history=axes, points=points, bandwidths=bandwidths)
        return run_peer("kernel_reg", file)


def main():
    with scratch_warehouse(*SITES["flensburg_heat"]) as warehouse:
        warehouse.load(real_set("flensburg_heat"))
        warehouse.define("m", target="demand", drivers=["temperature"], step="1h")
        one_point(warehouse)
        many_points(warehouse)


if __name__ == "__main__":
    main()
