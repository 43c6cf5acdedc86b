"""What extra drivers gain, what a useless one costs, and how single buildings fare, on real data.

Loss is the mean quantile loss over the deciles, in % of mean demand, of hourly forecasts for a day ahead.
"""

import numpy as np
import pandas as pd

from benchmarks.harness import SITES, real_set, report, scratch_warehouse

DECILES = np.arange(1, 10) / 10
# Of each set: its zone and holidays, its other drivers, and days between origins.
WITH_DRIVERS = [
    ("cambridge_gas_total", SITES["cambridge_gas_total"], ["irradiance", "humidity"], 5),
    ("uiuc_steam", SITES["uiuc_steam"], ["irradiance", "humidity", "wind_speed"], 5),
    ("openstef_15min", ("Europe/Amsterdam", "NL"), ["radiation", "wind_speed", "humidity"], 2),
]
BUILDINGS_PER_SET = 5


def history(name, series=None):
    """The last three years of a set, or of one of its series (by default the first)."""
    frame = real_set(name)
    if "series" in frame:
        frame = frame[frame["series"] == (series or frame["series"].min())].drop(columns="series")
    return frame[frame["time"] > frame["time"].max() - pd.Timedelta(days=3 * 365)]


def backtest(warehouse, drivers, every):
    model = "by_" + "_".join(drivers)
    warehouse.define(model, target="demand", drivers=drivers, step="1h", statistic="mean")
    found = warehouse.backtest(model, horizon="24h", every=f"{every}d", quantiles=DECILES.tolist())
    return found.forecasts.dropna(subset=["actual", "naive"])


def loss(forecasts):
    errors = forecasts[["actual"]].to_numpy() - forecasts[[f"p{n}" for n in range(10, 100, 10)]].to_numpy()
    return (
        200 * np.maximum(DECILES * errors, (DECILES - 1) * errors).mean() / forecasts["actual"].abs().mean()
    )


def drivers():
    for name, site, others, every in WITH_DRIVERS:
        frame = history(name)
        # As smooth as weather, and unrelated to anything.
        noise = pd.Series(np.random.default_rng(0).normal(size=len(frame))).ewm(halflife=24).mean()
        with scratch_warehouse(*site) as warehouse:
            warehouse.load(frame[["time", "demand", "temperature", *others]].assign(noise=noise.to_numpy()))
            alone, more, useless = (
                loss(backtest(warehouse, chosen, every))
                for chosen in (["temperature"], ["temperature", *others], ["noise", "temperature"])
            )
        report(f"{name}, loss with temperature alone", alone)
        report(f"  with {', '.join(others)}, as a ratio", more / alone, at_most=1)
        report("  with a useless driver, as a ratio", useless / alone, at_most=1.01)


def buildings():
    for name in ("cambridge_gas", "cambridge_elec"):
        # The publisher wrote gaps as zeros: take every few of the buildings that have few of them.
        zeros = real_set(name).groupby("series")["demand"].agg(lambda demand: (demand == 0).mean())
        metered = zeros.index[zeros < 0.2]
        ratios, covered = [], []
        for building in metered[1 :: len(metered) // BUILDINGS_PER_SET][:BUILDINGS_PER_SET]:
            with scratch_warehouse(*SITES["cambridge_gas_total"]) as warehouse:
                warehouse.load(history(name, building))
                found = backtest(warehouse, ["temperature"], 9)
            ours, naive = ((found[column] - found["actual"]).abs().mean() for column in ("p50", "naive"))
            ratios.append(ours / naive)
            covered.append(found["actual"].between(found["p10"], found["p90"]).mean())
        report(f"{name}, error as a ratio to seasonal naive", np.exp(np.log(ratios).mean()), at_most=1)
        report("  in the worst building", max(ratios), at_most=1)
        report("  % inside the 80% interval", 100 * np.mean(covered), at_least=75, at_most=85)


if __name__ == "__main__":
    drivers()
    buildings()
