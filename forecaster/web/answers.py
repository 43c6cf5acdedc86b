"""Frames as answers: JSON or CSV for programs, and files for spreadsheets."""

import re
from typing import Annotated, Any, Literal

import pandas as pd
from fastapi import Depends, Query, Request, Response

from forecaster import exports
from forecaster.errors import ForecasterError
from forecaster.querying import Limits
from forecaster.warehouse import Warehouse
from forecaster.web import limits

MEDIA_TYPES = {"json": "application/json", "csv": "text/csv"}


async def _format(
    request: Request,
    wanted: Annotated[
        Literal["json", "csv"] | None,
        Query(alias="format", description="By default JSON, or as `Accept` says."),
    ] = None,
) -> str:
    return wanted or ("csv" if request.headers.get("accept", "").startswith("text/csv") else "json")


Format = Annotated[str, Depends(_format)]


def table(frame: pd.DataFrame, text_format: str) -> Response:
    return Response(_text(frame, text_format), media_type=MEDIA_TYPES[text_format])


def download(text: str, name: str, media_type: str) -> Response:
    safe_name = re.sub(r"[^A-Za-z0-9._-]+", "_", name)
    return Response(
        text, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{safe_name}"'}
    )


def spreadsheet(frame: pd.DataFrame, name: str) -> Response:
    """With the mark by which Excel knows UTF-8."""
    return download("\ufeff" + _text(frame, "csv"), f"{name}.csv", MEDIA_TYPES["csv"])


def query(
    warehouse: Warehouse, statement: str, parameters: list[Any] | dict[str, Any] | None = None
) -> pd.DataFrame:
    """`Warehouse.sql` within the server's limits."""
    allowed = Limits(limits.QUERY_SECONDS, limits.RESULT_ROWS, limits.QUERY_MEGABYTES)
    return warehouse.sql(statement, parameters, limits=allowed)


def _text(frame: pd.DataFrame, text_format: str) -> str:
    size = frame.memory_usage(deep=True).sum()
    if len(frame) > limits.RESULT_ROWS or size > limits.RESULT_BYTES:
        raise ForecasterError(
            f"The result has {len(frame):,} rows and {size / limits.MEGABYTE:,.0f} MB. The limit is "
            f"{limits.RESULT_ROWS:,} rows and {limits.RESULT_BYTES // limits.MEGABYTE} MB, so ask for less."
        )
    return exports.to_text(frame, text_format)
