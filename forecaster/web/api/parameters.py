"""Parameters that several routes share."""

from typing import Annotated, Any

from fastapi import Query, Request

from forecaster.errors import UnknownNameError
from forecaster.times import to_instant
from forecaster.warehouse import Warehouse

ModelName = Annotated[str, Query(description="A model's name.")]
AnyModel = Annotated[str | None, Query(description="A model's name. By default, all.")]
OneOfMany = Annotated[str | None, Query(description="One series of a model that covers many.")]
Start = Annotated[str | None, Query(description="From this time: ISO 8601, local unless it has an offset.")]
End = Annotated[str | None, Query(description="Up to but not including this time.")]

# What OpenAPI says of a route that answers with a table.
TABLE: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "A table: a list of records, or CSV with a header.",
        "content": {
            "application/json": {"schema": {"type": "array", "items": {"type": "object"}}},
            "text/csv": {"schema": {"type": "string"}},
        },
    }
}

_EARLIEST, _LATEST = -(2**36), 2**36


async def only_known(request: Request) -> None:
    """A misspelt filter would otherwise widen the answer, silently. A what-if checks its own."""
    path = request.scope["path"]
    if request.method == "GET" and path != "/api/whatif":
        known = [one["name"] for one in request.app.openapi()["paths"][path]["get"].get("parameters", ())]
        for name in request.query_params.keys() - known:
            raise UnknownNameError("parameter", name, known)


def period(warehouse: Warehouse, start: str | None, end: str | None) -> dict[str, int]:
    """The instants `$start` and `$end` for a query. One that is not given bounds nothing."""
    zone = warehouse.store.zone
    return {
        "start": to_instant(start, zone, "start") if start else _EARLIEST,
        "end": to_instant(end, zone, "end") if end else _LATEST,
    }
