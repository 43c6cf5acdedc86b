"""The SQL box."""

from contextlib import suppress
from time import perf_counter
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from forecaster.errors import ForecasterError
from forecaster.storage.tables import literal, quoted
from forecaster.warehouse import Warehouse
from forecaster.web import answers
from forecaster.web.choices import choose
from forecaster.web.lanes import lane
from forecaster.web.rendering import Served, render

Statement = Annotated[str, Form()]

router = APIRouter(prefix="/sql")


@router.get("", dependencies=[lane("read")])
def box(request: Request, warehouse: Served, query: str = "") -> Response:
    """A query in the address is only filled in, since any website can link here."""
    examples = _model_examples(warehouse) | {
        "Series": "SELECT * FROM series ORDER BY series",
        "Open findings": "SELECT * FROM findings WHERE status = 'open' ORDER BY start DESC",
        "Latest runs": "SELECT run, model, origin, status, reasons FROM runs ORDER BY run DESC LIMIT 20",
    }
    return render(request, "sql.html", examples=examples, query=query or next(iter(examples.values())))


@router.post("/result", dependencies=[lane("sql")])
def result(request: Request, warehouse: Served, query: Statement = "") -> Response:
    started = perf_counter()
    frame = answers.query(warehouse, query)
    return render(request, "parts/result.html", frame=frame, seconds=perf_counter() - started)


@router.post("/download", dependencies=[lane("sql")])
def download(warehouse: Served, query: Statement = "") -> Response:
    return answers.spreadsheet(answers.query(warehouse, query), "query")


def _model_examples(warehouse: Warehouse) -> dict[str, str]:
    """On the first model, if it can be built."""
    choice = None
    with suppress(ForecasterError):
        choice = choose(warehouse)
    if choice is None:
        return {}
    model = choice.model
    name = literal(model.name)
    series = f", series := {literal(choice.series)}" if choice.series else ""
    monday = "time_of_day := '06:00', day_type := 'monday'"
    examples = {}
    if "temperature" in model.drivers:
        cold, warm = (5, 70) if choice.member.drivers["temperature"].unit == "°F" else (-15, 20)
        examples = {
            "Heating curve": f"SELECT temperature, mean, p10, p90, support\nFROM whatif({name}, (\n"
            "    SELECT range AS temperature, '06:00' AS time_of_day, 'workday' AS day_type\n"
            f"    FROM range({cold}, {warm + 1}, 5)\n){series})",
            "A cold Monday": f"SELECT * FROM whatif({name}, temperature := {cold}, {monday}{series})",
            "Its neighbours": f"SELECT * FROM neighbours({name}, temperature := {cold}, {monday}{series})",
            "Five degrees colder": f"SELECT * FROM forecast({name}, shift := {{'temperature': -5}}{series})",
        }
    monthly = (
        f"SELECT strftime(time, '%Y-%m') AS month, avg(target) AS mean, max(target) AS peak\n"
        f"FROM marts.{quoted(model.name)}\nWHERE series = {literal(choice.member.name)}\n"
        "GROUP BY month ORDER BY month DESC"
    )
    return examples | {"Monthly peaks": monthly}
