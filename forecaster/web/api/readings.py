"""Routes for readings and for the findings about them."""

from typing import Annotated, Any, Literal

import pandas as pd
from fastapi import APIRouter, Body, Form, Query, Response
from pydantic import BaseModel, Field

from forecaster.resources import sql_text
from forecaster.storage.series import find
from forecaster.web import limits
from forecaster.web.answers import Format, query, table
from forecaster.web.api.parameters import TABLE, End, Start, period
from forecaster.web.lanes import lane
from forecaster.web.rendering import Served
from forecaster.web.uploads import Upload

READING, WRITING = [lane("read")], [lane("write")]

router = APIRouter(tags=["Readings"])


class Readings(BaseModel, extra="forbid"):
    readings: list[dict[str, float | str | None]] = Field(
        min_length=1,
        description="Each has `time` and a key per series, or else `time`, `series` and `value`.",
    )
    units: dict[str, str] | None = Field(None, description="By series.")
    kinds: dict[str, str] | None = Field(None, description="By series: `rate`, `amount` or `state`.")
    interval: str | None = Field(None, description="The length of a reading, such as `15min`.")
    dry_run: bool = Field(False, description="Only report what would be stored.")


@router.get("/readings", responses=TABLE, dependencies=READING)
def readings(
    warehouse: Served,
    text_format: Format,
    series: Annotated[str, Query(description="A series' name.")],
    start: Start = None,
    end: End = None,
) -> Response:
    """A series' valid readings."""
    with warehouse.store.reading() as db:
        chosen = {"series": find(db, series).name} | period(warehouse, start, end)
    return table(query(warehouse, sql_text("web/readings"), chosen), text_format)


@router.post("/readings", dependencies=WRITING)
def load_readings(warehouse: Served, sent: Readings) -> dict[str, Any]:
    """Load readings given as JSON. The answer says what was stored, rejected and found."""
    return warehouse.load(pd.DataFrame(sent.readings), **sent.model_dump(exclude={"readings"})).to_dict()


@router.post("/files", dependencies=WRITING, max_body_size=limits.UPLOAD_BYTES)
def load_files(
    warehouse: Served, upload: Annotated[Upload, Form(media_type="multipart/form-data")]
) -> dict[str, Any]:
    """Load files, as `forecaster load` does."""
    return upload.load(warehouse).to_dict()


@router.get("/findings", responses=TABLE, dependencies=READING)
def findings(
    warehouse: Served,
    text_format: Format,
    series: Annotated[str | None, Query(description="A series' name. By default, all.")] = None,
    start: Start = None,
    end: End = None,
) -> Response:
    """What the checks object to, and what operators decided."""
    return table(warehouse.findings(series=series, start=start, end=end), text_format)


@router.post("/findings/{finding}/{action}", dependencies=WRITING)
def decide(
    warehouse: Served,
    finding: int,
    action: Literal["accept", "reject"],
    note: Annotated[str, Body(embed=True, description="Why, for the log of decisions.")] = "",
) -> dict[str, int]:
    """`accept` a finding as a fault, which withholds its readings, or `reject` it, which keeps them."""
    return {"decision": (warehouse.accept if action == "accept" else warehouse.reject)(finding, note)}
