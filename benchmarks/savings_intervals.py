"""Placebo tests on real buildings: how savings intervals hold, and what more information does to them.

One year is the baseline and the next is measured; no retrofit is on record, so the interval
should hold zero. Each building is fitted once a year, and then serves in the others' groups.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import cambridge
from benchmarks.harness import scratch_warehouse
from forecaster.baselines.extracts import daily_layout, read_extracts
from forecaster.baselines.fitted import placebo
from forecaster.baselines.periods import Period
from forecaster.baselines.recipe import Recipe
from forecaster.maths.gp.drift import FREEDOM, compare, own_drift
from forecaster.maths.gp.predict import Prediction

YEARS = {"elec": range(2016, 2019), "gas": range(2018, 2022)}
NEWEST = 2**62


def placebos(fuel):
    """By baseline year, the test of each building that has enough data."""
    with scratch_warehouse(cambridge.ZONE, cambridge.HOLIDAYS) as warehouse:
        cambridge.load(warehouse, cambridge.daily(fuel))
        layout = daily_layout(warehouse.store, "all", "b*", ["temperature"], 0)
        tests = {}
        for year in YEARS[fuel]:
            before, after = (
                Period.parse(f"{one}-01-01", f"{one + 1}-01-01", layout.grid) for one in (year, year + 1)
            )
            extracts = read_extracts(warehouse.store, layout, replace(before, end=after.end), NEWEST, {})
            found = {
                one.meter.name: placebo(Recipe("all", before, ("temperature",)), one, after)
                for one in extracts
            }
            tests[year] = {name: test for name, test in found.items() if test}
        return tests


def judged(test, factor=1.0, freedom=FREEDOM, common=0.0):
    """In % of the year's rough use."""
    error, use = np.nansum(test.errors - common * test.loads), test.loads[~np.isnan(test.errors)].sum()
    variances = np.array([[test.steady], [0], [factor**2 * test.drift]])
    half = Prediction(np.zeros((1, 1)), *variances, freedom).quantiles([0.95])[0, 0]
    return {
        "holds": 100 * (abs(error) <= half),
        "half-width": 100 * half / use,
        "error": 100 * abs(error) / use,
    }


def main():
    results = defaultdict(list)
    for fuel in YEARS:
        tests = placebos(fuel)
        for year, buildings in tests.items():
            for name, test in buildings.items():
                group = compare([other for other in buildings.values() if other is not test])
                results[f"{fuel} {year + 1}", "alone"].append(judged(test))
                results[f"{fuel} {year + 1}", "with a group"].append(
                    judged(test, group.factor, group.freedom, group.common)
                )
                if earlier := [tests[one][name] for one in tests if one < year and name in tests[one]]:
                    results[f"{fuel} {year + 1}", "with earlier years"].append(
                        judged(test, *own_drift(earlier))
                    )
    summary = {"holds": "mean", "half-width": "median", "error": "median"}
    table = pd.DataFrame(
        {key: {"buildings": len(rows), **pd.DataFrame(rows).agg(summary)} for key, rows in results.items()}
    )
    print("The 90% interval: how often it holds, and the medians of its half-width and of the error, in %")
    print(table.T.sort_index().round(1).to_string())


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
