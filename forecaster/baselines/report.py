"""The savings report: its parts, for the console, and one HTML file that needs no network."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from forecaster.baselines import results
from forecaster.baselines.doubts import Doubt
from forecaster.baselines.extracts import Extract
from forecaster.baselines.periods import Event
from forecaster.baselines.recipe import Recipe
from forecaster.baselines.results import AMOUNTS, amount, read_frame, span_text, unit_of
from forecaster.errors import ForecasterError, UnknownNameError
from forecaster.storage.files import replacing
from forecaster.storage.store import Store

SOURCES = {
    "noise": "Noise: day-to-day scatter, which lingers for some days",
    "curve": "Curve: how well the baseline's days fix the model",
    "inputs": "Inputs: uncertain drivers and adjustments",
    "drift": "Drift: slow change that would have come anyway",
}


@dataclass(frozen=True)
class Section:
    """`figure` is Plotly's JSON as plain dicts. `table` holds text, which is not escaped."""

    title: str
    text: str
    figure: dict[str, Any] | None = None
    table: pd.DataFrame | None = None


@dataclass(frozen=True)
class Report:
    title: str
    headline: str
    notes: list[str]
    series: list[str]
    sections: list[Section]


def report_parts(store: Store, savings_id: int, series: str | None = None) -> Report:
    """The report on stored savings. Of many series it lists all, and details `series` or the first."""
    saved = results.read_savings(store, savings_id)
    names = saved.totals["series"].tolist()
    if (series := series or names[0]) not in names:
        raise UnknownNameError(f"series in the savings {savings_id} named", series, names)
    own = saved.totals[saved.totals["series"] == series]
    total, question = own.iloc[0], json.loads(own["question"].iloc[0])
    baseline = read_frame(store, "FROM baselines WHERE baseline_id = ?", int(total["baseline_id"])).iloc[0]
    sections = [
        *_charts(store, total, saved.months[saved.months["series"] == series]),
        _sources(total),
        _audit(total, baseline),
        *_declarations(Recipe.from_json(baseline["recipe"]), question),
        _provenance(total, baseline),
    ]
    if len(names) > 1:
        text = f"The sections below are for {series}. {' '.join(results.headline(own))}"
        sections.insert(
            0, Section("All series", text, table=_amounts(saved.totals, "series", saved.totals["series"]))
        )
    title = f"Savings of {series if len(names) == 1 else f'{len(names)} series'}, {span_text(total)}"
    notes = [*question["notes"], *total["notes"], *(f"Baseline: {note}" for note in baseline["notes"])]
    return Report(title, " ".join(results.headline(saved.totals)), notes, names, sections)


def report_html(store: Store, savings_id: int, series: str | None = None) -> str:
    """The report as one page, with Plotly inside it."""
    from jinja2 import Environment, PackageLoader, StrictUndefined
    from plotly.offline import get_plotlyjs

    from forecaster.charts.style import CONFIG

    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    report = report_parts(store, savings_id, series)
    return pages.get_template("report.html").render(report=report, plotly=get_plotlyjs(), config=CONFIG)


def write_report(store: Store, savings_id: int, path: Path, series: str | None = None) -> None:
    page = report_html(store, savings_id, series)
    try:
        with replacing(path) as draft:
            draft.write_text(page, encoding="utf-8")
    except OSError as error:
        raise ForecasterError(
            f"Could not write {path}: {error.strerror}. The savings are stored, as number {savings_id}."
        ) from error


def _charts(store: Store, total: "pd.Series[Any]", months: pd.DataFrame) -> Iterator[Section]:
    from forecaster.baselines import figures

    key, unit, level = int(total["baseline_id"]), unit_of(total), f"{100 * total['level']:g}%"
    before = read_frame(store, "FROM baseline_days WHERE baseline_id = ? ORDER BY time", key)
    query = "FROM savings_days WHERE savings = ? AND series = ? ORDER BY time"
    after = read_frame(store, query, int(total["savings"]), total["series"])
    yield Section(
        "Energy avoided so far",
        "Expected less actual use, added up over the days that count.",
        figures.cumulative(after, unit, f"{level} interval"),
    )
    yield Section(
        "Day by day",
        "The baseline's own days, then what it expects had nothing changed, beside the meter.",
        figures.daily(before, after, unit, f"{level} interval"),
    )
    yield Section(
        "Month by month",
        f"Low and high bound each month's avoided energy at {level}. They do not add up.",
        figures.monthly(months, unit),
        _amounts(months, "month", months["time"].dt.strftime("%b %Y")),
    )
    stored = read_frame(store, "SELECT extract FROM store.baselines WHERE baseline_id = ?", key)
    for driver, driver_unit in Extract.from_json(stored["extract"][0]).meter.driver_units.items():
        yield Section(
            f"Use against {driver}",
            "A saving shows as the reporting days lying below the baseline's.",
            figures.signature(before, after, driver, driver_unit, unit),
        )


def _amounts(rows: pd.DataFrame, heading: str, labels: "pd.Series[Any]") -> pd.DataFrame:
    return pd.DataFrame({heading: labels, "days": rows["days"].astype(str)}).join(rows[AMOUNTS].map(amount))


def _sources(total: "pd.Series[Any]") -> Section:
    halves = {label: total[f"from_{source}"] for source, label in SOURCES.items()}
    halves["Together"] = (total["high"] - total["low"]) / 2
    rows = [
        (
            label,
            f"± {amount(half, unit_of(total))}",
            f"± {half / total['expected']:.1%}" if total["expected"] > 0 else "",
        )
        for label, half in halves.items()
    ]
    return Section(
        "What makes the interval",
        "Each source by itself. They are independent, so together they give less than their sum.",
        table=pd.DataFrame(rows, columns=["source", "half-width", "of the expected use"]),
    )


def _audit(total: "pd.Series[Any]", baseline: "pd.Series[Any]") -> Section:
    def row(method: str, prefix: str, low: float, high: float) -> list[str]:
        fit = [f"{round(baseline[prefix + name], 1) + 0:.1f}%" for name in ("cvrmse", "nmbe")]
        return [method, *fit, *map(amount, (total[f"{prefix}avoided"], low, high))]

    middle, half = total["regression_avoided"], total["guideline_14"]
    rows = [
        row(baseline["method"], "", total["low"], total["high"]),
        row(f"regression: {baseline['regression_form']}", "regression_", middle - half, middle + half),
    ]
    return Section(
        "For auditors",
        "A change-point regression with day types, on the same days, with ASHRAE Guideline 14's interval. "
        "That interval allows for no drift, and on real buildings it is too narrow.",
        table=pd.DataFrame(rows, columns=["method", "CV(RMSE)", "NMBE", "avoided", "low", "high"]),
    )


def _declarations(recipe: Recipe, question: dict[str, Any]) -> Iterator[Section]:
    rows = [("Baseline input", f"{name}: {doubt}") for name, doubt in recipe.doubts.items()]
    rows += [("Correlation", f"{one} and {other}: {value:g}") for one, other, value in recipe.correlations]
    doubts = {name: Doubt(**doubt) for name, doubt in question["doubts"].items()}
    rows += [
        ("Reporting input", f"{name}: {one}")
        for name, one in doubts.items()
        if one != recipe.doubts.get(name)
    ]
    for event in (*recipe.exclude, *(Event(**one) for one in question["exclude"])):
        rows.append(("Excluded", f"{event}. {event.note}"))
    for event in (Event(**one) for one in question["adjustments"]):
        rows.append(("Adjusted", f"{event}: {event.per_day:+g} ± {event.sd:g} a day. {event.note}"))
    if rows:
        table = pd.DataFrame(rows, columns=["kind", "what"])
        yield Section("What was declared", "Uncertain inputs and non-routine events.", table=table)


def _provenance(total: "pd.Series[Any]", baseline: "pd.Series[Any]") -> Section:
    def facts(row: "pd.Series[Any]") -> list[str]:
        made = f"{row['made_at']:%Y-%m-%d %H:%M}, release {row['release']}"
        days = f"{row['days']} of {row['days'] + row['missing_days']}"
        return [span_text(row), days, str(row["version"]), row["extract_hash"], made]

    labels = ["Period", "Days that count", "Data version", "SHA-256 of the extract", "Made"]
    ended = "converged" if baseline["converged"] else "did not converge"
    return Section(
        "Provenance",
        f"Savings {total['savings']} against the baseline “{baseline['baseline']}”: {baseline['method']} "
        f"with seed {baseline['seed']}, which {ended} in {baseline['iterations']} iterations. "
        f"Zero readings count as {'missing' if baseline['fuel'] == 'electricity' else 'real'}. "
        "The warehouse keeps both extracts.",
        table=pd.DataFrame({"": labels, "baseline": facts(baseline), "reporting": facts(total)}),
    )
