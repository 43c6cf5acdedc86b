"""Routes for forecasts and for the state of the warehouse."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from forecaster.resources import sql_text
from forecaster.web import limits
from forecaster.web.answers import Format, query, table
from forecaster.web.api.parameters import TABLE, AnyModel, End, ModelName, OneOfMany, Start, period
from forecaster.web.choices import choose
from forecaster.web.lanes import lane
from forecaster.web.rendering import Served

Run = Annotated[int, Query(description="A run's number.")]

READING, REWORKING = [lane("read")], [lane("rework")]

router = APIRouter(tags=["Forecasts"])


@router.get("/forecast", responses=TABLE, dependencies=READING)
def forecast(
    warehouse: Served,
    text_format: Format,
    model: AnyModel = None,
    series: OneOfMany = None,
    run: Annotated[int | None, Query(description="A past run in place of the latest.")] = None,
) -> Response:
    """The latest published forecast, or a past one, with dispatchers' adjustments."""
    if model and series:
        choose(warehouse, model, series)  # a misspelt series is an error, not an empty forecast
    return table(warehouse.published(model, series=series, run=run), text_format)


@router.get("/runs", responses=TABLE, dependencies=READING)
def runs(
    warehouse: Served,
    text_format: Format,
    model: ModelName,
    series: OneOfMany = None,
    start: Start = None,
    end: End = None,
    limit: Annotated[int, Query(ge=1, le=limits.RESULT_ROWS, description="At most so many.")] = 1000,
) -> Response:
    """A model's stored runs by their origin, the newest first."""
    chosen = {"model": warehouse.store.definitions.model(model).name, "series": series, "limit": limit}
    return table(query(warehouse, sql_text("web/runs"), chosen | period(warehouse, start, end)), text_format)


@router.get("/totals", responses=TABLE, dependencies=REWORKING)
def totals(
    warehouse: Served,
    text_format: Format,
    run: Run,
    capacity: Annotated[float | None, Query(description="Adds the chance of exceeding it.")] = None,
) -> Response:
    """Each day's total and peak in a run, with their quantiles."""
    return table(warehouse.totals(run=run, capacity=capacity), text_format)


@router.get("/explain", dependencies=REWORKING)
def explain(
    warehouse: Served,
    run: Run,
    time: Annotated[str | None, Query(description="By default, the peak.")] = None,
) -> dict[str, Any]:
    """Where one value of a run came from: its similar days, and what conditions and anchor gave."""
    return warehouse.explain(run, time).to_dict()


@router.get("/scorecard", responses=TABLE, dependencies=READING)
def scorecard(warehouse: Served, text_format: Format, model: ModelName, since: Start = None) -> Response:
    """Error and coverage of a model's past runs by lead, beside seasonal naive."""
    return table(warehouse.scorecard(model, since=since), text_format)


@router.get("/models", responses=TABLE, dependencies=READING)
def models(warehouse: Served, text_format: Format) -> Response:
    """Every model with its latest run, status and next run."""
    return table(warehouse.status().models, text_format)


@router.get("/health", dependencies=READING)
def health(warehouse: Served) -> dict[str, Any]:
    """`status` is `ok`, or `attention` with the `problems`. An unusable warehouse answers 500 or 503."""
    status = warehouse.status()
    return {
        "status": "attention" if status.problems else "ok",
        "problems": status.problems,
        "time": status.now.isoformat(),
        "version": status.version,
        "scheduler": status.scheduler,
    }
