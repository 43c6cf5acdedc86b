"""Errors as answers: JSON for the API, a page or a part of one for people."""

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from forecaster.errors import BusyError, ForecasterError, StorageError, UnknownNameError
from forecaster.web.rendering import render

_STATUS_OF = {UnknownNameError: 404, BusyError: 503, StorageError: 500}


def is_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith("/api/"))


def failure(request: Request, status: int, message: str) -> Response:
    if is_api(request):
        return JSONResponse({"detail": message}, status)
    if "x-fragment" in request.headers:
        # A mistyped query is an ordinary answer of the SQL box, which browsers should not log as an error.
        return render(
            request, "parts/error.html", 200 if status in (400, 404, 422) else status, message=message
        )
    return render(request, "error.html", status, message=message, models=getattr(request.state, "models", ()))


async def explained(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        faults = [
            f"{'.'.join(map(str, fault['loc'][1:])) or 'body'}: {fault['msg']}." for fault in error.errors()
        ]
        return failure(request, 422, " ".join(faults[:5]))
    if isinstance(error, HTTPException):
        missing = error.status_code == 404
        return failure(
            request, error.status_code, "There is nothing at this address." if missing else error.detail
        )
    if not isinstance(error, ForecasterError):
        return failure(request, 500, "This is a fault in forecaster. The server's log has the details.")
    return failure(request, _STATUS_OF.get(type(error), 400), str(error))
