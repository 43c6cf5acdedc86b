"""LightGBM and Chronos-2, as `../shared/yardstick/peers.py` sets them up, timed on both cores."""

import json
import sys

import numpy as np
import pandas as pd

from benchmarks.harness import DATA, seconds

sys.path.append(str(DATA.parent / "yardstick"))


def read_grid(path, zone):
    grid = pd.read_csv(path)
    return grid.set_index(pd.DatetimeIndex(pd.to_datetime(grid.pop("time"), utc=True)).tz_convert(zone))


def one_forecast(grid, per_day):
    from peers import Boosted

    origin = len(grid) - per_day
    rows, origins = origin + np.arange(per_day), np.full(per_day, origin)

    def fit_and_predict():
        model = Boosted(grid, per_day, per_day, threads=2)
        model.fit(*model.examples(origin))
        model.predict(rows, origins)
        return model

    model = fit_and_predict()
    return {"fit": seconds(fit_and_predict, 5), "predict": seconds(lambda: model.predict(rows, origins), 21)}


def year_refitted_weekly(grid, per_day):
    from peers import Boosted

    def backtest():
        model = Boosted(grid, per_day, per_day, threads=2)
        for number, origin in enumerate(range(len(grid) - 365 * per_day, len(grid), per_day)):
            if number % 7 == 0:
                model.fit(*model.examples(origin))
            model.predict(origin + np.arange(per_day), np.full(per_day, origin))

    return seconds(backtest)


def chronos(grid, per_day):
    from chronos import Chronos2Pipeline
    from peers import chronos_quantiles

    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2")

    def forecast():
        chronos_quantiles(pipeline, grid, [len(grid) - per_day], per_day, np.array([0.1, 0.5, 0.9]))

    forecast()
    return seconds(forecast, 3)


if __name__ == "__main__":
    job, path, zone, per_day = sys.argv[1:]
    jobs = {job.__name__: job for job in (one_forecast, year_refitted_weekly, chronos)}
    print(json.dumps(jobs[job](read_grid(path, zone), int(per_day))))
