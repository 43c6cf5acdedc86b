"""Baselines beside OpenDSM, scikit-learn's GP and the paper's slice sampler."""

import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import cambridge, office, paper_method
from benchmarks.harness import peak_megabytes, report, run_peer, scratch_warehouse, seconds
from forecaster.maths.gp.exact import evidence, fit_exact
from forecaster.maths.gp.gibbs import Sampler, choose_basis
from forecaster.maths.gp.inputs import Beliefs
from forecaster.maths.gp.kernel import DRIFT, GROWTH, LENGTHS, MEMORY, OFF, Family

# Of Cambridge's 28 buildings.
EVERY = 6
EXACT, SAME_KERNEL = "exact fit, times as fast as OpenDSM", "same kernel, times as fast as scikit-learn"
UNCERTAIN = {
    "a noisy thermometer": {"temperature": {"sd": 1.0}},
    "unmeasured occupancy": {"occupancy": {"mean": 500, "sd": 100}},
}


def against_opendsm(days):
    """Our times are of the whole verb, which also reads the extract and stores the baseline."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "days.csv"
        days[days["time"].dt.year == 2017].to_csv(path, index=False)
        peer = run_peer("baselines", path, cambridge.ZONE)
    with scratch_warehouse(cambridge.ZONE, cambridge.HOLIDAYS) as warehouse:
        cambridge.load(warehouse, days)

        def fit(end="2018-01-01", **options):
            usual = {"target": "power", "drivers": ["temperature"], "start": "2017-01-01", "replace": True}
            return warehouse.fit_baseline("before", end=end, **usual, **options)

        fit()
        figures = {"OpenDSM, warm, s": peer, "exact fit, s": (exact := seconds(fit, 5)), EXACT: peer / exact}
        for name, uncertain in UNCERTAIN.items():
            spent = seconds(partial(fit, uncertain=uncertain))
            figures[f"MCEM with {name}, s"], figures[f"MCEM with {name}, in OpenDSM fits"] = (
                spent,
                spent / peer,
            )
            figures[f"MCEM with {name}, converged"] = int(warehouse.baselines()["converged"][0])
        figures["exact fit of three years, s"] = seconds(lambda: fit("2020-01-01"))
    return figures


def against_scikit_learn(days):
    """Both maximise the same evidence from one start: a squared exponential on five inputs, and noise.

    It has several maxima, and either may find the higher one.
    """
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

    days = days[days["time"].dt.year == 2017].dropna()
    angle, temperature = 2 * np.pi * days["time"].dt.day_of_year / 365, days["temperature"]
    weekend, past = days["time"].dt.day_of_week >= 5, temperature.ewm(alpha=0.25).mean()
    table = np.column_stack([days["power"], temperature, past, weekend, np.sin(angle), np.cos(angle)]).astype(
        float
    )
    table = (table - table.mean(axis=0)) / table.std(axis=0)
    y, x, size = table[:, 0], table[:, 1:], LENGTHS + 5
    flat = Family(np.zeros(size), np.eye(size), np.zeros(size), np.full(size, 100.0))
    family, inputs = flat.holding({MEMORY: OFF, GROWTH: 0, DRIFT: OFF}), paper_method.days(x)
    peer = GaussianProcessRegressor(ConstantKernel() * RBF(np.ones(5)) + WhiteKernel())
    with warnings.catch_warnings(action="ignore"):
        theirs, ours = seconds(lambda: peer.fit(x, y), 3), seconds(lambda: fit_exact(family, inputs, y), 3)
    gain = (
        evidence(family, fit_exact(family, inputs, y).p, inputs, y).value
        - peer.log_marginal_likelihood_value_
    )
    return {"scikit-learn's GP, s": theirs, SAME_KERNEL: theirs / ours, "our log evidence less theirs": gain}


def against_slice_sampling():
    """The slice sampler is too slow to measure its mixing, so each of its sweeps counts as independent."""
    rng = np.random.default_rng(0)
    x, y = office.year(rng, 50)
    beliefs = Beliefs.of(office.hidden(x), np.array([0, 0, 50]))
    kernels, days = paper_method.family(3, y), paper_method.days(beliefs.mean)
    kernel = kernels.kernel(fit_exact(kernels, paper_method.days(x), y).p)
    u = (x[:, 2:] - office.PEOPLE) / 50
    slow = 1 / seconds(lambda: paper_method.slice_sweep(kernel, beliefs, y, u, rng))

    started = time.perf_counter()
    sampler = Sampler(kernel, choose_basis(kernel, days, beliefs, u), days, beliefs, y)
    drawn = np.array([(u := sampler.sweep(u, rng))[:, 0] for _ in range(4000)])
    fast = np.median(effective_samples(drawn)) / (time.perf_counter() - started)
    report("slice sampler, effective samples a second, at most", slow)
    report("our sampler, of the median day's input", fast)
    report("  times as many", fast / slow, at_least=100)


def effective_samples(drawn):
    """For each column, by Geyer's initial positive sequence."""
    count = len(drawn)
    power = np.abs(np.fft.rfft(drawn - drawn.mean(axis=0), 2 * count, axis=0)) ** 2
    covariance = np.fft.irfft(power, axis=0)[:count]
    pairs = (covariance[::2] + covariance[1::2]) / covariance[0]
    return count / (2 * (pairs * np.logical_and.accumulate(pairs > 0)).sum(axis=0) - 1)


def main():
    days, figures = cambridge.daily("elec"), {}
    for name in days.columns.drop(["time", "temperature"])[::EVERY]:
        building = days[["time", name, "temperature"]].rename(columns={name: "power"})
        figures[name] = against_opendsm(building)
        with threadpool_limits(1):
            figures[name] |= against_scikit_learn(building)
    table = pd.DataFrame(figures)
    medians = table.median(axis=1)
    print(table.assign(median=medians).round(2).to_string())
    report(EXACT, medians[EXACT], at_least=5)
    report(SAME_KERNEL, medians[SAME_KERNEL], at_least=2)
    for name in UNCERTAIN:
        report(figure := f"MCEM with {name}, in OpenDSM fits", medians[figure], at_most=3)
    report("peak memory, MB", peak_megabytes(), at_most=1000)
    with threadpool_limits(1):
        against_slice_sampling()


if __name__ == "__main__":
    main()
