"""Baselines beside OpenDSM, scikit-learn's GP and the paper's slice sampler."""

import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import cambridge, office, paper_method
from benchmarks.harness import peak_megabytes, report, run_peer, scratch_warehouse, seconds
from forecaster.maths.gp.exact import evidence, fit_exact
from forecaster.maths.gp.gibbs import Sampler, choose_basis
from forecaster.maths.gp.inputs import Beliefs
from forecaster.maths.gp.kernel import DRIFT, GROWTH, LENGTHS, MEMORY, OFF, Family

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
    report("OpenDSM's daily model, warm, s", peer)
    with scratch_warehouse(cambridge.ZONE, cambridge.HOLIDAYS) as warehouse:
        cambridge.load(warehouse, days)

        def fit(end="2018-01-01", **options):
            usual = {"target": "power", "drivers": ["temperature"], "start": "2017-01-01", "replace": True}
            return warehouse.fit_baseline("before", end=end, **usual, **options)

        fit()
        report("exact fit of 365 days, s", exact := seconds(fit, 5))
        report("  times as fast as OpenDSM", peer / exact, at_least=5)
        for name, uncertain in UNCERTAIN.items():
            report(f"MCEM fit with {name}, s", spent := seconds(lambda: fit(uncertain=uncertain)))  # noqa: B023
            report("  iterations", warehouse.baselines()["iterations"][0])
            report("  in OpenDSM fits", spent / peer, at_most=3)
        report("exact fit of three years, s", seconds(lambda: fit("2020-01-01")))
        report("  peak memory of this process, MB", peak_megabytes(), at_most=1000)


def against_scikit_learn(days):
    """Both maximise the same evidence from one start: a squared exponential on five inputs, and noise."""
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
    report("scikit-learn's GP, s", theirs)
    report("  ours with the same kernel, times as fast", theirs / ours, at_least=2)
    gain = (
        evidence(family, fit_exact(family, inputs, y).p, inputs, y).value
        - peer.log_marginal_likelihood_value_
    )
    report("  our log evidence less theirs", gain, at_least=-0.1)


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


if __name__ == "__main__":
    building = cambridge.daily("elec")[["time", "b0", "temperature"]].rename(columns={"b0": "power"})
    against_opendsm(building)
    with threadpool_limits(1):
        against_scikit_learn(building)
        against_slice_sampling()
