"""`status`: what a warehouse holds, how fresh it is, and what needs attention."""

import json
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from forecaster import exports
from forecaster.errors import ForecasterError
from forecaster.marts import Layout
from forecaster.operations.heartbeat import running_scheduler
from forecaster.operations.layouts import resolvable
from forecaster.operations.plan import Plan
from forecaster.resources import sql_text
from forecaster.storage.definitions import Definitions
from forecaster.storage.series import all_series
from forecaster.storage.store import Store
from forecaster.storage.versions import newest_version
from forecaster.times import DAY, HOUR, MINUTE, to_stamp

MOST_ROWS = 20
# How long a due round may take before it counts as overdue.
GRACE = 10 * MINUTE
_TABLES = ("series", "models", "jobs", "sources")


@dataclass
class Status:
    """`scheduler` names the process that runs the jobs, if any does. `problems` need attention."""

    folder: Path
    timezone: str
    now: pd.Timestamp
    version: int
    scheduler: str | None
    series: pd.DataFrame
    models: pd.DataFrame
    jobs: pd.DataFrame
    sources: pd.DataFrame
    problems: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        tables = {name: json.loads(exports.to_json(getattr(self, name))) for name in _TABLES}
        return vars(self) | tables | {"folder": str(self.folder), "now": self.now.isoformat()}

    def __str__(self) -> str:
        series = self.series.assign(age=[_age(self.now - end) for end in self.series["end"]])
        tables = {
            "Series": series[["series", "unit", "start", "end", "age", "faults", "warnings"]],
            "Models": self.models[["model", "target", "step", "drivers", "run", "origin", "status", "job"]],
            "Jobs": self.jobs.drop(columns="reasons"),
            "Sources": self.sources.drop(columns="error"),
        }
        scheduler = (
            f"The scheduler is running ({self.scheduler})." if self.scheduler else "No scheduler is running."
        )
        parts = [f"{self.folder} ({self.timezone}) at {self.now:%Y-%m-%d %H:%M}. {scheduler}"]
        parts += [_section(title, _rows(frame)) for title, frame in tables.items() if len(frame)]
        by_hand = self.models[self.models["job"].isna() & (self.models["status"] == "degraded")].head(
            MOST_ROWS
        )
        lacking = [
            f"{row.model!s}: {line}" for row in by_hand.itertuples() for line in str(row.reasons).splitlines()
        ]
        lists = {"Degraded runs": lacking, "Needs attention": self.problems, "Next": self.hints}
        parts += [
            _section(title, [*map(exports.printable, lines)]) for title, lines in lists.items() if lines
        ]
        return "\n\n".join(parts)

    __repr__ = __str__


def status(store: Store) -> Status:
    """The series and their freshness, the models and their last runs, jobs, sources and open findings."""
    definitions, now = store.definitions, int(time.time())
    with store.reading() as db:
        version, (layouts, problems) = newest_version(db), resolvable(definitions, all_series(db))
        series = db.execute(sql_text("operations/series_status")).df()
        runs = db.execute(sql_text("operations/run_status")).df()
        rounds = db.execute(sql_text("operations/round_status"), {"now": now}).df()
        fetches = db.execute("SELECT source, fetched, error FROM store.sources").df()
    try:
        plan = Plan.of(definitions)
    except ForecasterError as error:
        plan, problems = Plan({}, {}), [str(error), *problems]
    problems += [store.definitions_file.error] if store.definitions_file.error else []
    jobs = _jobs(plan, rounds, now, store.zone)
    models = _models(definitions, layouts, series, runs, plan, jobs)
    types = [(name, definitions.section("sources")[name]["type"]) for name in plan.sources]
    sources = pd.DataFrame(types, columns=["source", "type"]).merge(fetches, how="left")
    facts = store.folder, store.zone, to_stamp(now, store.zone), version, running_scheduler(store)
    found = Status(*facts, series, models, jobs, sources, problems)
    found.problems += _problems(found, plan, definitions)
    found.hints += _hints(found, bool(definitions.section("jobs")))
    return found


def _jobs(plan: Plan, rounds: pd.DataFrame, now: int, zone: str) -> pd.DataFrame:
    rows = [
        (job.name, str(job.slots), len(job.models), job.slots.next_due(now)) for job in plan.jobs.values()
    ]
    jobs = pd.DataFrame(rows, columns=["job", "schedule", "models", "next_run"]).merge(rounds, how="left")
    jobs = jobs.assign(next_run=_times(jobs["next_run"], zone), missed=jobs["missed"].fillna(0).astype(int))
    return jobs[["job", "schedule", "models", "last_slot", "status", "reasons", "next_run", "missed"]]


def _models(
    definitions: Definitions,
    layouts: Mapping[str, Layout],
    series: pd.DataFrame,
    runs: pd.DataFrame,
    plan: Plan,
    jobs: pd.DataFrame,
) -> pd.DataFrame:
    findings = dict(zip(series["series"], series["faults"] + series["warnings"], strict=True))
    by_next_run = jobs.sort_values("next_run", ascending=False)["job"]
    job_of = {model: job for job in by_next_run for model in plan.jobs[job].models}
    rows = []
    for name, model in definitions.models.items():
        members = layouts[name].members if name in layouts else ()
        until = min((one.end for member in members for one in member.targets if one.end), default=None)
        flagged = sum(findings[one] for one in {one.name for member in members for one in member.series})
        described = " + ".join(model.target), str(model.step), ", ".join(model.drivers)
        rows.append((name, *described, until, flagged, job_of.get(name)))
    models = pd.DataFrame(
        rows, columns=["model", "target", "step", "drivers", "data_until", "findings", "job"]
    )
    models = models.merge(runs.astype({"run": "Int64"}), how="left").merge(
        jobs[["job", "next_run"]], how="left"
    )
    return models.assign(data_until=_times(models["data_until"], definitions.timezone))


def _problems(found: Status, plan: Plan, definitions: Definitions) -> Iterator[str]:
    down = found.sources.dropna(subset="error")
    yield from (
        f"The source {name!r} is down. {error}" for name, error in down[["source", "error"]].to_numpy()
    )
    for name, slot, state, reasons in found.jobs[["job", "last_slot", "status", "reasons"]].to_numpy():
        job = plan.jobs[name]
        for model in set(job.models) - definitions.models.keys():
            yield f"jobs.{name}.models names {model!r}, which is not a model. Define it, or take it out."
        if pd.notna(slot) and slot.timestamp() < job.slots.due(int(found.now.timestamp()) - GRACE):
            yield f"The job {name!r} is overdue: its last slot was {slot:%Y-%m-%d %H:%M}."
        if state in ("degraded", "failed"):
            yield from (f"{name} ({state}): {reason}" for reason in reasons.splitlines())


def _hints(found: Status, has_jobs: bool) -> Iterator[str]:
    if found.series.empty:
        yield "Load some readings: forecaster load FILE"
    elif found.models.empty:
        yield "Define a model: forecaster define NAME --target SERIES --step 1h"
    elif found.models["run"].isna().all() and not has_jobs:
        yield f"Make a first forecast: forecaster forecast {found.models['model'].iloc[0]}"
    elif not has_jobs:
        yield "To forecast unattended, add the stock jobs: forecaster schedule"
    if has_jobs and not found.scheduler:
        yield "Run the jobs and the console: forecaster serve"
    if flagged := int(found.series["faults"].sum() + found.series["warnings"].sum()):
        yield f"Look at the open findings ({flagged:,}): forecaster validate"


def _times(instants: "pd.Series[Any]", zone: str) -> "pd.Series[Any]":
    return pd.to_datetime(instants.astype("Int64"), unit="s", utc=True).dt.tz_convert(zone)


def _age(since: pd.Timedelta) -> str:
    seconds = since.total_seconds()
    if not seconds >= 0:
        return "" if pd.isna(since) else "ahead"
    size, unit = (DAY, "d") if seconds >= 2 * DAY else (HOUR, "h") if seconds >= 2 * HOUR else (MINUTE, "min")
    return f"{seconds // size:,.0f} {unit}"


def _rows(frame: pd.DataFrame) -> list[str]:
    shown = frame.head(MOST_ROWS)
    times = {
        str(name): shown[name].dt.strftime("%Y-%m-%d %H:%M") for name in shown.select_dtypes("datetimetz")
    }
    lines = exports.to_table(shown.assign(**times).astype("string").fillna("")).splitlines()
    return lines + (
        [f"and {len(frame) - MOST_ROWS:,} more; --json has all"] if len(frame) > MOST_ROWS else []
    )


def _section(title: str, lines: list[str]) -> str:
    return "\n  ".join([title, *lines])
