"""How often what-if intervals, and those of a day's total, hold what then happened on the real sets."""

from itertools import pairwise

import pandas as pd

from benchmarks.harness import SITES, real_set, report, scratch_warehouse

INTERVALS = {80: ("p10", "p90"), 95: ("p2_5", "p97_5")}
# No multiple of a week, so that every weekday takes its turn.
DAYS_BETWEEN_ORIGINS = 3


def month_ahead(warehouse, points):
    """From the start of each of the last twelve months."""
    end = points["time"].iloc[-1].normalize()
    origins = [end - pd.DateOffset(months=back) for back in range(12, -1, -1)]
    return pd.concat(
        warehouse.whatif("m", points[points["time"].between(start, stop, "left")], origin=start)
        for start, stop in pairwise(origins)
    ).dropna(subset="actual")


def whatif_coverage(warehouse, history):
    def inside(answers, low, high):
        return 100 * answers["actual"].between(answers[low], answers[high]).mean()

    observed = month_ahead(warehouse, history).dropna(subset="temperature")
    left_out = month_ahead(warehouse, history[["time", "actual"]])
    covered = {f"what-if {level}%": inside(observed, *bounds) for level, bounds in INTERVALS.items()}
    return covered | {"no weather 80%": inside(left_out, *INTERVALS[80])}


def total_coverage(warehouse, history):
    """From midnights through the last year: the total and peak of the next day, and of the seventh."""
    days = history.groupby(history["time"].dt.normalize())["actual"].agg(["mean", "max", "count", "size"])
    ahead = pd.concat(
        warehouse.totals("m", origin=origin, horizon="7d", weather="observed").reset_index(names="lead")
        for origin in days.index[-365:-7:DAYS_BETWEEN_ORIGINS]
    ).join(days[days["count"] == days["size"]], on="time", how="inner")
    held = {
        "total": (ahead["mean"] * ahead["hours"]).between(ahead["total_p10"], ahead["total_p90"]),
        "peak": ahead["max"].between(ahead["peak_p10"], ahead["peak_p90"]),
    }
    return {
        f"{what} day {lead + 1}": 100 * inside[ahead["lead"] == lead].mean()
        for what, inside in held.items()
        for lead in (0, 6)
    }


def measure(name):
    frame = real_set(name)
    with scratch_warehouse(*SITES[name]) as warehouse:
        warehouse.load(frame, kinds={"demand": "rate"})
        step = f"{frame['time'].diff().median().seconds // 60}min"
        warehouse.define("m", target="demand", drivers=["temperature"], step=step)
        history = warehouse.sql("SELECT time, temperature, target AS actual FROM marts.m ORDER BY time")
        return whatif_coverage(warehouse, history) | total_coverage(warehouse, history)


def main():
    table = pd.DataFrame({name: measure(name) for name in SITES}).T
    print(table.round(1).to_string(), end="\n\n")
    for level in INTERVALS:
        covered = table[f"what-if {level}%"]
        report(f"what-if {level}% interval, mean coverage", covered.mean())
        report(f"what-if {level}% interval, mean points off", (covered - level).abs().mean(), at_most=7)
    for day in (1, 7):
        covered = table[f"total day {day}"].mean()
        report(f"80% interval of day {day}'s total, mean coverage", covered, at_least=75, at_most=85)


if __name__ == "__main__":
    main()
