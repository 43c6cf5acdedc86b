"""The application: its routes, files and guards."""

from functools import lru_cache
from importlib.resources import files
from pathlib import Path

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from forecaster.errors import ForecasterError
from forecaster.resources import release
from forecaster.warehouse import Warehouse
from forecaster.web import api, limits, pages
from forecaster.web.access import Tokens
from forecaster.web.failures import explained
from forecaster.web.guard import Guard
from forecaster.web.lanes import Busy, Lanes

RUNS_KEPT = 32


def create_app(warehouse: Warehouse, tokens: Tokens, busy: Busy) -> FastAPI:
    """An ASGI application. Without tokens it must listen on loopback only, which `serve` sees to."""
    app = FastAPI(
        title="forecaster",
        summary="Forecasts, what-ifs, readings and findings of one warehouse.",
        version=release(),
        openapi_url="/api/openapi.json",
        # FastAPI's own reference pages load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        exception_handlers=dict.fromkeys(
            (ForecasterError, RequestValidationError, HTTPException, Exception), explained
        ),
    )
    app.state.warehouse, app.state.tokens, app.state.lanes = warehouse, tokens, Lanes(busy)
    # A stored run never changes, and every screen in the room asks the same of the newest one.
    app.state.totals, app.state.explain = (
        lru_cache(RUNS_KEPT)(verb) for verb in (warehouse.totals, warehouse.explain)
    )
    app.state.site = {
        "name": warehouse.store.folder.name,
        "zone": warehouse.store.zone,
        "description": warehouse.store.definitions.document.get("description"),
    }
    app.include_router(api.router, prefix="/api", max_body_size=limits.BODY_BYTES)
    app.include_router(pages.router, include_in_schema=False, max_body_size=limits.BODY_BYTES)
    app.add_api_route("/static/plotly.min.js", _plotly, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    app.add_middleware(GZipMiddleware, minimum_size=50_000, compresslevel=1)
    app.add_middleware(Guard, tokens=tokens)
    return app


def _plotly() -> FileResponse:
    script = files("plotly") / "package_data" / "plotly.min.js"
    return FileResponse(str(script), headers={"Cache-Control": "max-age=86400"})
