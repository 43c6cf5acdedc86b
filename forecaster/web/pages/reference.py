"""The API's reference, drawn from its OpenAPI description."""

from typing import Any

from fastapi import APIRouter, Request, Response

from forecaster.web.guard import READING_POSTS
from forecaster.web.rendering import render

router = APIRouter()


@router.get("/reference")
def reference(request: Request) -> Response:
    description = request.app.openapi()
    routes = [
        operation
        | {
            "method": method.upper(),
            "path": path,
            "fields": _fields(operation, description["components"]["schemas"]),
        }
        | {"writes": method != "get" and path not in READING_POSTS}
        for path, operations in description["paths"].items()
        for method, operation in operations.items()
    ]
    return render(request, "reference.html", routes=routes, address=str(request.base_url))


def _fields(operation: dict[str, Any], schemas: dict[str, Any]) -> list[dict[str, Any]]:
    """The parameters, then the fields of the body."""
    fields = list(operation.get("parameters", ()))
    for media_type, content in operation.get("requestBody", {}).get("content", {}).items():
        body = schemas[content["schema"]["$ref"].rpartition("/")[2]]
        place = "JSON" if media_type == "application/json" else "form"
        fields += [
            field | {"name": name, "in": place, "required": name in body.get("required", ())}
            for name, field in body["properties"].items()
        ]
    return fields
