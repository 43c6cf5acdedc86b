"""The what-if page: controls for one point, and its answer on the curve through it."""

from calendar import month_name
from dataclasses import dataclass
from datetime import time
from math import floor, log10
from typing import Annotated, Any

import numpy as np
import pandas as pd
from fastapi import APIRouter, Depends, Request, Response

from forecaster import marts
from forecaster.arrays import Floats
from forecaster.charts.whatifs import Plane, whatif_spec
from forecaster.errors import ForecasterError
from forecaster.planning import DAY_TYPES, whatif_sql
from forecaster.storage.tables import Connection, quoted
from forecaster.times import DAY, HOUR, MINUTE
from forecaster.warehouse import Warehouse
from forecaster.web.choices import BlankOr, Choice, Chosen
from forecaster.web.lanes import lane
from forecaster.web.rendering import Served, render

CURVE_POINTS = 33
HISTORY_DAYS = 1500
# How far past the history a slider or a curve goes, as a share of the history's range.
OVERREACH = 0.2

router = APIRouter(prefix="/whatif", dependencies=[lane("whatif")])


@dataclass(frozen=True)
class Slider:
    """`value` is None where the driver is to take its usual value."""

    name: str
    unit: str | None
    low: float
    high: float
    step: float
    value: float | None

    @classmethod
    def over(cls, name: str, unit: str | None, extent: tuple[float, ...], given: str | None) -> "Slider":
        """`extent` is the history's lowest, highest and newest value."""
        low, high = _widened(name, *extent[:2])
        digits = 2 - floor(log10((high - low) / 2))
        low, high = round(low, digits - 1), round(high, digits - 1)
        value = round(extent[2], digits - 1) if given is None else _number(name, given)
        return cls(name, unit, low, high, 10.0**-digits, value)

    def sweep(self, seen: "pd.Series[float]") -> Floats:
        """Points for a curve through the value and a little past what was seen."""
        ends = [*(_widened(self.name, seen.min(), seen.max()) if seen.count() else (self.low, self.high))]
        ends += [] if self.value is None else [self.value]
        return np.linspace(min(ends), max(ends), CURVE_POINTS)


@dataclass(frozen=True)
class Question:
    choice: Choice
    when: dict[str, Any]
    sliders: list[Slider]
    history: pd.DataFrame

    @property
    def point(self) -> dict[str, Any]:
        return {one.name: one.value for one in self.sliders if one.value is not None} | self.when


def _question(
    request: Request,
    warehouse: Served,
    choice: Chosen,
    day_type: str = "workday",
    time_of_day: time = time(7),
    month: BlankOr[int] = None,
) -> Question | None:
    if choice is None:
        return None
    when: dict[str, Any] = {"time_of_day": f"{time_of_day:%H:%M}"} if choice.model.step.seconds < DAY else {}
    when |= {"day_type": day_type} | ({"month": month} if month else {})
    with marts.fresh(warehouse.store, choice.model.name) as (db, _):
        history = _history(db, choice, time_of_day)
        sliders = [
            Slider.over(name, one.unit, _extent(db, choice, name), request.query_params.get(f"driver.{name}"))
            for name, one in choice.member.drivers.items()
        ]
    return Question(choice, when, sliders, history)


Asked = Annotated[Question | None, Depends(_question)]


@router.get("")
def whatif(request: Request, warehouse: Served, question: Asked) -> Response:
    if question is None:
        return render(request, "no_models.html", title="What-if")
    options = {
        "day_types": [(name, name.capitalize()) for name in DAY_TYPES],
        "months": [("", "Any"), *enumerate(month_name[1:], 1)],
        "times": _times_of_day(question.choice),
    }
    return render(request, "whatif.html", **options, **_answered(warehouse, question))


@router.get("/answer")
def answer(request: Request, warehouse: Served, question: Asked) -> Response:
    if question is None:
        raise ForecasterError("The warehouse has no model any more. Load this page again.")
    return render(request, "parts/answer.html", **_answered(warehouse, question))


def _answered(warehouse: Warehouse, question: Question) -> dict[str, Any]:
    choice, point = question.choice, question.point
    name, series, member = choice.model.name, choice.series, choice.member
    found = warehouse.whatif(name, point, series=series)
    neighbours = warehouse.neighbours(name, point, series=series)
    across = min(question.sliders, key=lambda one: one.name != "temperature", default=None)
    if across:
        sweep = across.sweep(question.history[across.name])
        curve = warehouse.whatif(name, point | {across.name: sweep}, series=series)
        plane = Plane(across.name, across.unit, member.name, member.unit, choice.layout.zone)
        marked = found
    else:
        times = pd.concat([question.history["time"], neighbours["time"]])
        curve = found.loc[[0, 0]].assign(time=[times.min(), times.max()])
        plane, marked = Plane("time", None, member.name, member.unit, choice.layout.zone), curve.tail(1)
    return {
        "question": question,
        "answer": found.iloc[0],
        "chart": whatif_spec(plane, marked, curve, question.history, neighbours),
        "sql": whatif_sql(name, point | {"series": series}),
    }


def _history(db: Connection, choice: Choice, time_of_day: time) -> pd.DataFrame:
    """One row a day, the newest first: the step that holds that time of day."""
    columns = ", ".join(["time", "target", *map(quoted, choice.model.drivers)])
    return db.execute(
        f"""SELECT {columns} FROM {choice.layout.table}
        WHERE series = $series AND target IS NOT NULL
            AND ($clock - round(time_of_day * {HOUR}) + {DAY}) % {DAY} < $step
        ORDER BY time DESC LIMIT {HISTORY_DAYS}""",
        {
            "series": choice.member.name,
            "clock": time_of_day.hour * HOUR + time_of_day.minute * MINUTE,
            "step": choice.model.step.seconds,
        },
    ).df()


def _extent(db: Connection, choice: Choice, driver: str) -> tuple[float, ...]:
    column = quoted(driver)
    query = f"""SELECT min({column}), max({column}), arg_max({column}, time)
        FROM {choice.layout.table} WHERE series = ?"""
    return tuple(value or 0.0 for value in db.execute(query, [choice.member.name]).fetchall()[0])


def _widened(driver: str, low: float, high: float) -> tuple[float, float]:
    """Sun, wind and the like, which have never been negative, stay so."""
    reach = OVERREACH * (high - low) or 1
    return low - reach if low < 0 or driver == "temperature" else max(low - reach, 0), high + reach


def _times_of_day(choice: Choice) -> list[str]:
    every = min(max(choice.model.step.seconds, HOUR // 4), HOUR)
    return [f"{second // HOUR:02}:{second % HOUR // MINUTE:02}" for second in range(0, DAY, every)]


def _number(name: str, text: str) -> float | None:
    try:
        return float(text) if text.strip() else None
    except ValueError:
        raise ForecasterError(
            f"{name} = {text!r} is not a number. Leave it blank for its usual value."
        ) from None
