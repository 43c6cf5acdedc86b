"""Runs: forecasts as they are stored, and as users get them."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from time import time as now
from typing import Any

import numpy as np
import pandas as pd

from forecaster.arrays import Columns, groups, length, stack, take
from forecaster.errors import ForecasterError
from forecaster.forecasting.assumptions import SOURCES
from forecaster.forecasting.working import Working
from forecaster.quantiles import DEFAULT_LEVELS, column_name
from forecaster.resources import release
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection, among, fetch, insert
from forecaster.times import to_local, to_stamp

_USUAL = ("time", "mean", "support", "conditions", *map(column_name, DEFAULT_LEVELS))
_TABLES = ("runs", "forecasts", "forecast_quantiles", "run_drivers")


@dataclass
class Run:
    """A forecast of one series.

    `drivers` is long, by driver and step; `inputs` is what else a replay needs.
    """

    series: str
    origin: int
    unit: str | None
    reasons: list[str]
    version: int
    weather_issued: int | None
    levels: tuple[float, ...]
    steps: Columns
    drivers: Columns = field(default_factory=dict)
    inputs: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    number: int | None = None

    @classmethod
    def of(cls, worked: Working, version: int, levels: tuple[float, ...]) -> "Run":
        answer, all_levels = worked.answer, sorted({*levels, *DEFAULT_LEVELS})
        steps: Columns = {"time": worked.future["time"], "mean": answer.mean, "support": answer.support}
        steps["conditions"] = answer.conditions
        steps |= dict(zip(map(column_name, all_levels), answer.quantiles(all_levels).T, strict=True))
        end = int(worked.future["serial_step"][-1]) + 1
        times = worked.layout.grid.starts(np.arange(worked.lead_in, end))
        drivers = [
            {"driver": np.full(len(times), name, object), "time": times, "value": one.value, "sd": one.sd}
            | {"source": np.array(SOURCES, object)[one.source]}
            for name, one in worked.assumed.items()
        ]
        issued = min((one.issued for one in worked.assumed.values() if one.issued is not None), default=None)
        inputs: dict[str, Any] = {
            "levels": levels,
            "steps": [worked.lead_in, end],
            "statistic": worked.member.statistic,
        }
        inputs["seen_until"] = worked.seen_until
        inputs["series"] = [[one.name, one.unit, one.kind] for one in worked.member.series]
        member, reasons = worked.member, list(worked.reasons)
        return cls(
            member.name,
            worked.origin,
            member.unit,
            reasons,
            version,
            issued,
            levels,
            steps,
            stack(drivers) if drivers else {},
            inputs,
        )

    @property
    def status(self) -> str:
        return "degraded" if self.reasons else "ok"


def to_frame(model: str, zone: str, runs: Sequence[Run], name_series: bool = False) -> pd.DataFrame:
    rows = stack([run.steps for run in runs])
    columns: dict[str, Any] = {"series": _per_row(runs, [run.series for run in runs])} if name_series else {}
    columns["time"] = to_local(rows["time"], zone)
    columns |= {name: rows[name] for name in ("mean", "support", *map(column_name, runs[0].levels))}
    frame = pd.DataFrame(columns, copy=False)
    reasons = list(dict.fromkeys(reason for run in runs for reason in run.reasons))
    frame.attrs = {
        "run": runs[0].number,
        "runs": [run.number for run in runs if run.number is not None],
        "model": model,
        "origin": to_stamp(runs[0].origin, zone).isoformat(),
        "unit": runs[0].unit,
        "status": "degraded" if reasons else "ok",
        "reasons": reasons,
        "failed": {},
    }
    return frame


def save_runs(db: Connection, runs: Sequence[Run], shared: dict[str, Any]) -> list[int]:
    """`shared` has the columns that are the same for all: model, definition, horizon and hypothetical."""
    numbers = fetch(db, "SELECT nextval('store.run_numbers') AS run FROM range(?)", [len(runs)])["run"]
    for run, number in zip(runs, numbers.tolist(), strict=True):
        run.number = number
    header = {
        name: np.array([getattr(run, name) for run in runs]) for name in ("origin", "version", "seconds")
    }
    header["weather_issued"] = np.array([run.weather_issued for run in runs], float)
    texts = [
        (run.series, run.unit, run.status, "\n".join(run.reasons), json.dumps(run.inputs)) for run in runs
    ]
    header |= zip(("series", "unit", "status", "reasons", "inputs"), np.array(texts, object).T, strict=True)
    constants = shared | {"release": release(), "made_at": now()}
    insert(db, "store.runs", header | {"run": numbers}, ("origin", "weather_issued", "made_at"), constants)

    rows = stack([run.steps for run in runs]) | {"run": _per_row(runs, numbers)}
    insert(db, "store.forecasts", {name: rows[name] for name in ("run", *_USUAL)})
    others = [
        {
            "run": rows["run"],
            "time": rows["time"],
            "level": np.full(length(rows), level),
            "value": rows[column_name(level)],
        }
        for level in runs[0].levels
        if level not in DEFAULT_LEVELS
    ]
    if others:
        insert(db, "store.forecast_quantiles", stack(others))
    if runs[0].drivers:
        drivers = [run.drivers | {"run": np.full(length(run.drivers), run.number)} for run in runs]
        insert(db, "store.run_drivers", stack(drivers))
    return list(numbers.tolist())


def read_header(db: Connection, number: int) -> dict[str, Any]:
    """A run's row, with instants as Unix seconds and `inputs` parsed."""
    found = fetch(db, "FROM store.runs WHERE run = try_cast(? AS BIGINT)", [str(number)])
    if not length(found):
        raise ForecasterError(f"There is no run {number}. The view `runs` lists them.")
    header = {name: values.tolist()[0] for name, values in found.items()}
    return header | {"inputs": json.loads(header["inputs"]), "reasons": header["reasons"].splitlines()}


def stored_run(store: Store, run: int) -> pd.DataFrame:
    """A stored forecast, as `forecast` returned it."""
    with store.reading() as db:
        header = read_header(db, run)
        steps = fetch(db, "FROM store.forecasts WHERE run = ? ORDER BY time", [header["run"]])
        others = fetch(
            db, "FROM store.forecast_quantiles WHERE run = ? ORDER BY level, time", [header["run"]]
        )
    steps |= {column_name(level): take(others, rows)["value"] for level, rows in groups(others["level"])}
    facts = (header[name] for name in ("series", "origin", "unit", "reasons", "version"))
    found = Run(*facts, None, tuple(header["inputs"]["levels"]), steps, number=header["run"])  # type: ignore[call-arg, misc]
    return to_frame(header["model"], store.zone, [found])


def delete_runs(db: Connection, runs: Collection[int]) -> None:
    for table in _TABLES:
        db.execute(f"DELETE FROM store.{table} WHERE {among('run', runs)}")


def _per_row(runs: Sequence[Run], values: Any) -> Any:
    return np.repeat(values, [length(run.steps) for run in runs])
