"""Routes for what-ifs and SQL."""

from contextlib import suppress
from typing import Annotated, Any

import pandas as pd
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from forecaster.web import answers, limits
from forecaster.web.answers import Format, table
from forecaster.web.api.parameters import TABLE, ModelName, OneOfMany
from forecaster.web.lanes import lane
from forecaster.web.rendering import Served

Scalar = float | str | None
ORIGIN = "Answer at the level of demand as of this time. By default, the newest data."
STATEMENT = "One SELECT."

router = APIRouter(tags=["Questions"], responses=TABLE)


class WhatIf(BaseModel, extra="forbid"):
    model: str = Field(description="A model's name.")
    points: list[dict[str, Scalar]] = Field(
        min_length=1,
        max_length=limits.WHATIF_POINTS,
        description="Each has the drivers, and `time` or else `time_of_day` and `day_type`.",
    )
    series: str | None = Field(None, description="One series of a model that covers many.")
    origin: str | None = Field(None, description=ORIGIN)
    quantiles: list[float] | None = Field(None, description="Levels between 0 and 1.")


class Statement(BaseModel, extra="forbid"):
    query: str = Field(description=STATEMENT)
    parameters: list[Any] | dict[str, Any] | None = Field(None, description="For `?`, or for `$name`.")


@router.get("/whatif", dependencies=[lane("whatif")])
def whatif(
    request: Request,
    warehouse: Served,
    text_format: Format,
    model: ModelName,
    series: OneOfMany = None,
    origin: Annotated[str | None, Query(description=ORIGIN)] = None,
) -> Response:
    """One point, in further parameters: the drivers, and `time` or else `time_of_day` and `day_type`."""
    own = ("model", "series", "origin", "format")
    point = {name: _number_or_text(text) for name, text in request.query_params.items() if name not in own}
    return table(warehouse.whatif(model, point, series=series, origin=origin), text_format)


@router.post("/whatif", dependencies=[lane("whatif")])
def whatif_of_many(warehouse: Served, text_format: Format, asked: WhatIf) -> Response:
    """Many points. Consecutive times are a trajectory, with thermal inertia."""
    options = asked.model_dump(exclude={"model", "points"})
    return table(warehouse.whatif(asked.model, pd.DataFrame(asked.points), **options), text_format)


@router.get("/sql", dependencies=[lane("sql")])
def sql(
    warehouse: Served, text_format: Format, query: Annotated[str, Query(description=STATEMENT)]
) -> Response:
    """Read-only SQL on the public views and table functions."""
    return table(answers.query(warehouse, query), text_format)


@router.post("/sql", dependencies=[lane("sql")])
def sql_with_parameters(warehouse: Served, text_format: Format, asked: Statement) -> Response:
    """The same, with bound parameters."""
    return table(answers.query(warehouse, asked.query, asked.parameters), text_format)


def _number_or_text(text: str) -> Scalar:
    with suppress(ValueError):
        return float(text)
    return text or None
