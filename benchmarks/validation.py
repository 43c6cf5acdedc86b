"""Faults planted in real demand: how many are withheld, and what the rest cost a forecast.

Beside the product's checks stands the usual recipe: a Hampel filter with range and flat-line rules.
"""

from collections import Counter

import numpy as np
import pandas as pd

from benchmarks.harness import SITES, real_set, report, scratch_warehouse
from benchmarks.planting import KINDS, plant

SEEDS = (101, 102, 103, 104)
CLEAN_SETS = ("flensburg_heat", "vic_elec")
CORRUPTED_SHARE = 0.02
DECILES = np.arange(1, 10) / 10


def hampel_withheld(values, per_hour):
    """Three robust deviations from a day's median; below 0 or far above the rest; flat for 6 hours."""
    series, window = pd.Series(values), {"window": 24 * per_hour + 1, "center": True, "min_periods": 1}
    deviation = (series - series.rolling(**window).median()).abs()
    outlier = deviation > 3 * 1.4826 * deviation.rolling(**window).median()
    out_of_range = (series < 0) | (series > 3 * series.quantile(0.9))
    flat = series.groupby((series.diff() != 0).cumsum()).transform("size") >= 6 * per_hour
    return (outlier | out_of_range | flat).to_numpy()


def withheld_by_product(name, time, versions):
    """Load each version of a series, and return for each the readings that `valid_readings` lacks."""
    with scratch_warehouse(*SITES[name]) as warehouse:
        warehouse.load(pd.DataFrame({"time": time, **versions}))
        valid = warehouse.sql("SELECT series, time FROM valid_readings").groupby("series")["time"]
        return {key: ~time.isin(times).to_numpy() for key, times in valid}


def history(name):
    frame = real_set(name).dropna(subset="demand").sort_values("time", ignore_index=True)
    return frame, frame["time"].dt.as_unit("s").astype("int64").to_numpy()


def count_detections(name):
    """Counts of readings by (method, kind); the method 'all' has those that there were to find."""
    frame, instants = history(name)
    clean, per_hour = frame["demand"].to_numpy(), 3600 // int(np.median(np.diff(instants)))
    planted = {
        f"{kind.replace(' ', '_')}_{seed}": plant(
            instants, clean, [kind], np.random.default_rng([seed, number])
        )
        for number, kind in enumerate(KINDS)
        for seed in SEEDS
    }
    versions = {"clean": clean} | {key: values for key, (values, _) in planted.items()}
    withheld = {
        "all": dict.fromkeys(versions, np.ones(len(clean), bool)),
        "ours": withheld_by_product(name, frame["time"], versions),
        "hampel": {key: hampel_withheld(values, per_hour) for key, values in versions.items()},
    }
    counts = Counter()
    for method, masks in withheld.items():
        counts[method, "untouched"] = masks["clean"].sum()
        for key, (_, spans) in planted.items():
            between = ~withheld["ours"]["clean"]
            for kind, first, stop in spans:
                counts[method, kind] += masks[key][first:stop].sum()
                between[first:stop] = False
            counts[method, "between faults"] += (masks[key] & between).sum()
    return counts


def detection():
    counts = {name: count_detections(name) for name in SITES}
    counts["all sets"] = total = sum(counts.values(), Counter())
    table = {
        (name, method): {
            kind: 100 * one[method, kind] / one["all", kind]
            for kind in (*KINDS, "untouched", "between faults")
        }
        for name, one in counts.items()
        for method in ("ours", "hampel")
    }
    print("Readings withheld, %. 'untouched' is the set as published, with its own faults.")
    print(pd.DataFrame(table).T.to_string(float_format="%.2f"))
    groups = {kind: [kind] for kind in KINDS if "unit" not in kind}
    groups |= {"unit slip": [kind for kind in KINDS if "unit" in kind], "any fault": list(KINDS)}
    for label, kinds in groups.items():
        ours, hampel, planted = (
            sum(total[method, kind] for kind in kinds) for method in ("ours", "hampel", "all")
        )
        report(
            f"{label}: % withheld (Hampel {100 * hampel / planted:.1f})", 100 * ours / planted, at_least=95
        )
    for name in CLEAN_SETS:
        report(f"untouched {name}: % withheld", table[name, "ours"]["untouched"], at_most=0.1)


def real_faults():
    for name, check, day, hours in (
        ("uiuc_steam", "stuck", "2014-10-23", 186),
        ("uiuc_steam", "spike", "2015-01-05", 2),
        ("cambridge_gas_total", "dropout", "2021-07-03", 96),
    ):
        with scratch_warehouse(*SITES[name]) as warehouse:
            warehouse.load(real_set(name)[["time", "demand"]])
            found = warehouse.findings().query("withheld and check == @check")
        found = found[found["start"].dt.strftime("%F") == day]
        withheld = (found["end"] - found["start"]).sum() / pd.Timedelta("1h")
        report(f"{name}, {check} of {day}: hours withheld", withheld, at_least=hours)


def forecast_losses(name, frame, truth, origins):
    """Quantile loss of day-ahead forecasts against the published readings, with only the past loaded."""
    losses, loaded = [], 0
    with scratch_warehouse(*SITES[name]) as warehouse:
        for origin in origins:
            known = frame["time"].searchsorted(origin)
            warehouse.load(frame[loaded:known], kinds={"temperature": "state"})
            if not loaded:
                warehouse.define("day", target="demand", drivers=["temperature"], step="1h")
            loaded, ahead = known, truth[origin : origin + pd.Timedelta("23h")]
            scenario = ahead["temperature"].interpolate(limit_direction="both").reset_index()
            forecast = warehouse.forecast(
                "day", origin=origin, horizon="24h", scenario=scenario, quantiles=list(DECILES)
            )
            errors = ahead[["demand"]].to_numpy() - forecast[[f"p{n}0" for n in range(1, 10)]].to_numpy()
            losses.append(np.nanmean(np.maximum(DECILES * errors, (DECILES - 1) * errors)))
    return np.array(losses)


def cost_of_corruption():
    """The bar is on faults that lie in the history. A forecast made during one is reported apart.

    Nothing can tell a fault that has not ended from a real change, which a forecast must follow within days.
    """
    after, overall = [], []
    for number, name in enumerate(SITES):
        frame, instants = history(name)
        kept = instants > instants[-1] - 3 * 365 * 86400
        frame, instants = frame.loc[kept, ["time", "demand", "temperature"]], instants[kept]
        truth = frame.set_index("time").resample("1h").mean()
        origins = truth.index[-360 * 24 : -24 : 5 * 24 + 7]
        origins = [at for at in origins if truth[at:][:24].notna().all(axis=None)]
        rng = np.random.default_rng([SEEDS[0], number])
        values, spans = plant(instants, frame["demand"].to_numpy(), list(KINDS), rng, CORRUPTED_SHARE)
        rows = frame["time"].searchsorted(origins)
        during = np.any([(first < rows) & (rows <= stop) for _, first, stop in spans], axis=0)
        clean = forecast_losses(name, frame, truth, origins)
        corrupted = forecast_losses(name, frame.assign(demand=values), truth, origins)
        after.append(corrupted[~during].sum() / clean[~during].sum())
        overall.append(corrupted.sum() / clean.sum())
        print(
            f"{name}: loss grows by {after[-1] - 1:.1%} at {np.sum(~during)} origins; "
            f"by {overall[-1] - 1:.1%} with the {during.sum()} during a fault"
        )
    report("growth of forecast loss with 2% of history corrupted, %", _growth(after), at_most=2)
    report("the same with the origins during a fault, %", _growth(overall))


def _growth(ratios):
    return 100 * (np.exp(np.log(ratios).mean()) - 1)


if __name__ == "__main__":
    detection()
    real_faults()
    cost_of_corruption()
