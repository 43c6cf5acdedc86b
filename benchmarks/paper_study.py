"""The study of Burkhart, Heo and Zavala on a simulated office, with drift off, beside our method.

    python -m benchmarks.paper_study [PART ...]

The parts are bands, table, sensors, rooms and less_data; all of them take about half an hour.
`bands` also draws the paper's figures, in build/paper_study.html.
"""

import sys
from collections import defaultdict

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import office, paper_method
from benchmarks.harness import ROOT, real_set, report
from forecaster import charts
from forecaster.charts import style
from forecaster.maths.gp.drift import FREEDOM
from forecaster.maths.gp.exact import fit_exact
from forecaster.maths.gp.inputs import Beliefs, shrink
from forecaster.maths.gp.kernel import DRIFT, GROWTH, MEMORY, OFF
from forecaster.maths.gp.mcem import fit_mcem
from forecaster.maths.gp.model import Model, Problem
from forecaster.maths.gp.predict import Posterior

SEEDS = range(100, 110)
SPREADS = (50, 100)
NO_DRIFT = {DRIFT: OFF}
CONSTANT_NOISE = NO_DRIFT | {GROWTH: 0.0, MEMORY: OFF}
STANDARD, OURS = "our kernel: standard", "our kernel: MCEM"


def ours(beliefs, y, held=NO_DRIFT, day=office.DAY_NUMBERS):
    """Fit the product's model. The result maps beliefs about new days to a mean and a 95% band."""
    model = Model(Problem(y, day, beliefs, list(range(1, beliefs.mean.shape[1])), 0))
    model.family = model.family.holding(held)
    solution = model.fit(seed=0)
    return lambda new: band(
        model.predict(solution, np.arange(len(new.mean)), new, np.eye(len(new.mean)), 0, same_noise=False)
    )


def papers(samples, y):
    """The same for the paper's kernel, given samples of the kernel and of the training inputs."""
    posterior = Posterior([(kernel, paper_method.days(x)) for kernel, x in samples], y, FREEDOM)
    return lambda new: band(
        posterior.predict(paper_method.days(new.mean), new, np.eye(365), 0, same_noise=False)
    )


def papers_exact(x, y):
    kernels = paper_method.family(x.shape[1], y)
    return fit_exact(kernels, paper_method.days(x), y).p


def papers_converged(beliefs, y):
    """The paper's kernel under our MCEM, which runs until its Monte Carlo error is small."""
    kernels, start = paper_method.family(3, y, prior_sd=2.0), papers_exact(beliefs.mean[:, :2], y)
    return kernels, fit_mcem(kernels, start, paper_method.days(beliefs.mean), beliefs, y, seed=0)


def band(prediction):
    return prediction.mean, *prediction.quantiles([0.025, 0.975]).T


def scores(predicted, y):
    mean, low, high = predicted
    missed = np.maximum(low - y, 0) + np.maximum(y - high, 0)
    return {
        "coverage %": 100 * np.mean(missed == 0),
        "width": np.mean(high - low),
        "widest": np.max(high - low),
        "interval score": np.mean(high - low + 40 * missed),
        "rmse": np.sqrt(np.mean((mean - y) ** 2)),
        "bias %": 100 * (mean.sum() / y.sum() - 1),
    }


def summary(title, results):
    table = pd.DataFrame({name: pd.DataFrame(rows).mean() for name, rows in results.items()}).T
    print(f"\n{title}\n{table.round(2).to_string()}", flush=True)
    return table


def verdict(table, bar):
    report("  our band's coverage, %", table.loc[OURS, "coverage %"], at_least=92, at_most=97)
    gain = 100 * (1 - table.loc[OURS, "interval score"] / table.loc[STANDARD, "interval score"])
    report("  interval score better than the standard GP's, %", gain, at_least=bar)


def strategies(x, y, spread):
    """Each strategy as a function from a year's true inputs to its band."""
    unseen = Beliefs.of(office.hidden(x), np.array([0, 0, spread]))
    weather = Beliefs.of(x[:, :2])
    ideal, standard = (
        papers([(paper_method.family(known.shape[1], y).kernel(papers_exact(known, y)), known)], y)
        for known in (x, weather.mean)
    )
    kernels, found = papers_converged(unseen, y)
    at_means = papers([(kernels.kernel(found.p.mean(axis=0)), unseen.mean)], y)
    carried = papers([(kernels.kernel(p), unseen.at(u)) for p, u in zip(found.p, found.u, strict=True)], y)
    our_ideal = ours(Beliefs.of(x), y, CONSTANT_NOISE)
    fixed = {
        "paper's kernel: standard": standard(weather),
        "paper's kernel: MCEM, equation 3.17": at_means(Beliefs.of(unseen.mean)),
        "paper's kernel: MCEM, inputs carried": carried(unseen),
        STANDARD: ours(weather, y, CONSTANT_NOISE)(weather),
        "our kernel: standard, noise grows with load": ours(weather, y)(weather),
        OURS: ours(unseen, y)(unseen),
    }
    return lambda true: (
        {"paper's kernel: ideal": ideal(Beliefs.of(true)), "our kernel: ideal": our_ideal(Beliefs.of(true))}
        | fixed
    )


def bands():
    """Occupancy is never measured."""
    panels = []
    for spread in SPREADS:
        results = defaultdict(list)
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            years = {"training": office.year(rng, spread), "validation": office.year(rng, spread)}
            predict = strategies(*years["training"], spread)
            predicted = {role: predict(x) for role, (x, _) in years.items()}
            for name, one in predicted["validation"].items():
                results[name].append(scores(one, years["validation"][1]))
                if seed == SEEDS[0]:
                    panels += [
                        (f"{name}; sd {spread}; {role}", predicted[role][name], years[role][1])
                        for role in years
                    ]
        verdict(
            summary(
                f"Hidden occupancy, N(500, {spread}²): means over {len(SEEDS)} validation years", results
            ),
            4,
        )
    draw(panels)


def draw(panels):
    from plotly.subplots import make_subplots

    figure = make_subplots(
        len(panels) // 2, 2, subplot_titles=[title for title, _, _ in panels], vertical_spacing=0.016
    )
    day = office.DAY_NUMBERS.tolist()
    for index, (_, (mean, low, high), y) in enumerate(panels):
        traces = [
            *style.band("95% band", day, low, high, style.INNER_BAND),
            style.line("mean", day, mean, style.BLUE, 1),
            style.dots("energy", day, y, size=3, color=style.INK),
        ]
        figure.add_traces(traces, rows=index // 2 + 1, cols=index % 2 + 1)
    figure.update_layout(
        height=150 * len(panels), showlegend=False, template="plotly_white", title="Energy by day"
    )
    (ROOT / "build").mkdir(exist_ok=True)
    charts.save(figure, ROOT / "build" / "paper_study.html")
    print("The figures are in build/paper_study.html")


def noisy(x, column, sd, rng):
    """A noisy sensor on one input: its raw readings, and the beliefs that follow from them."""
    raw, angle = x.copy(), 2 * np.pi * office.DAY_NUMBERS / 365
    raw[:, column] += rng.normal(0, sd, len(x))
    season = np.column_stack([np.ones(365), np.sin(angle), np.cos(angle)])
    usual = season @ np.linalg.lstsq(season, raw[:, column])[0]
    mean, sds = raw.copy(), np.zeros(3)
    mean[:, column], sds[column] = shrink(
        raw[:, column], usual, np.sqrt(np.var(raw[:, column] - usual) - sd**2), sd
    )
    return Beliefs.of(raw), Beliefs.of(mean, sds)


def rivals(raw, believed, y, new_raw, new_believed, day=office.DAY_NUMBERS):
    shrunk = ours(Beliefs.of(believed.mean), y, CONSTANT_NOISE, day)
    return {
        STANDARD: ours(raw, y, CONSTANT_NOISE, day)(new_raw),
        "our kernel: standard, on shrunk readings": shrunk(Beliefs.of(new_believed.mean)),
        OURS: ours(believed, y, day=day)(new_believed),
    }


def sensors():
    """An input is measured badly."""
    cases = {
        "An occupancy proxy with an error of 70, then a good sensor": (2, 70, office.PEOPLE, True),
        "The same, and occupancy rises by 20%": (2, 70, 1.2 * office.PEOPLE, True),
        "A thermometer with an error of 3 °C in both years": (0, 3, office.PEOPLE, False),
    }
    for number, (title, (column, sd, people, replaced)) in enumerate(cases.items()):
        results = defaultdict(list)
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            (x, y), (new_x, new_y) = office.year(rng, 100), office.year(rng, 100, people)
            later = (Beliefs.of(new_x),) * 2 if replaced else noisy(new_x, column, sd, rng)
            for name, predicted in rivals(*noisy(x, column, sd, rng), y, *later).items():
                results[name].append(scores(predicted, new_y))
        table = summary(title, results)
        if number == 0:
            verdict(table, 30)


def less_data():
    """Whether MCEM needs fewer days than the standard GP."""
    results = defaultdict(list)
    for count in (45, 90, 180):
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            (x, y), (_, new_y) = office.year(rng, 100), office.year(rng, 100)
            day = np.sort(rng.choice(365, count, replace=False))
            unseen, weather = Beliefs.of(office.hidden(x), np.array([0, 0, 100])), Beliefs.of(x[:, :2])
            for name, known, held in ((STANDARD, weather, CONSTANT_NOISE), (OURS, unseen, NO_DRIFT)):
                predicted = ours(known.rows(day), y[day], held, day)(known)
                results[f"{count} days, {name}"].append(scores(predicted, new_y))
    summary("Hidden occupancy, N(500, 100²), with fewer training days", results)


def rooms():
    """Real rooms: train on a proxy for occupancy, then predict left-out days from the true count."""
    readings = real_set("robod_occupancy_5min")
    readings["day"] = readings["time"].dt.tz_convert("Asia/Singapore").dt.date
    columns = ["demand", "temperature", "occupancy", "wifi_devices", "co2"]
    for proxy in ("wifi_devices", "co2"):
        results = defaultdict(list)
        for _, room in readings.groupby("series"):
            days = room.groupby("day")[columns].mean()
            y, x = 100 * (days["demand"] / days["demand"].mean()).to_numpy(), days[columns[1:3]].to_numpy()
            for fold in range(4):
                day, tested = (
                    np.flatnonzero((np.arange(len(y)) % 4 == fold) == out) for out in (False, True)
                )
                raw, believed = _calibrated(x[day], days[proxy].to_numpy()[day])
                true, weather = Beliefs.of(x[tested]), Beliefs.of(x[:, :1])
                predicted = rivals(raw, believed, y[day], true, true, day) | {
                    "our kernel: ideal": ours(Beliefs.of(x[day]), y[day], CONSTANT_NOISE, day)(true),
                    "our kernel: no occupancy": ours(weather.rows(day), y[day], CONSTANT_NOISE, day)(
                        weather.rows(tested)
                    ),
                }
                for name, one in predicted.items():
                    results[name].append(scores(one, y[tested]))
        summary(
            f"Three real rooms of 29 days with {proxy} as the proxy, in % of mean use, over 4 folds", results
        )


def _calibrated(x, proxy):
    """The proxy in people, with its error measured against the count, as a survey would."""
    slope, offset = np.polyfit(x[:, 1], proxy, 1)
    reading = (proxy - offset) / slope
    mean, sd = shrink(reading, reading.mean(), x[:, 1].std(), np.std(reading - x[:, 1]))
    raw, shrunk = (np.column_stack([x[:, 0], people]) for people in (reading, mean))
    return Beliefs.of(raw), Beliefs.of(shrunk, np.array([0, sd]))


def table():
    """The paper's Table 1, at a spread of 50."""
    x, y = office.year(np.random.default_rng(SEEDS[0]), 50)
    unseen, standard = Beliefs.of(office.hidden(x), np.array([0, 0, 50])), papers_exact(x[:, :2], y)

    def row(strategy, p, samples="", iterations=""):
        print(f"{strategy:<24}{samples:>6}{iterations:>12}" + "".join(f"{one:9.3f}" for one in p), flush=True)

    print(f"\nTable 1, τ = {paper_method.TAU}")
    print(f"{'strategy':<24}{'N':>6}{'iterations':>12}   log θ₀   log θ₁   log θ₂")
    row("ideal", papers_exact(x, y))
    row("standard", standard)
    found = papers_converged(unseen, y)[1]
    row("MCEM, our stopping rule", found.p.mean(axis=0), iterations=found.iterations)
    for samples in (40, 200, 300, 1000):
        for run in range(3):
            rng = np.random.default_rng([samples, run])
            p, iterations = paper_method.mcem(paper_method.family(3, y), standard, unseen, y, samples, rng)
            row("MCEM", p, samples, iterations)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (bands, table, sensors, rooms, less_data)}
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"There is no part {unknown.pop()!r}. Choose from: {', '.join(parts)}.")
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
