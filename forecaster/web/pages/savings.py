"""The savings page: baselines, and the reports on them."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from forecaster import baselines
from forecaster.web import answers
from forecaster.web.lanes import lane
from forecaster.web.rendering import Served, link, records, render

MOST_LISTED = 200

router = APIRouter(prefix="/savings")


@router.get("", dependencies=[lane("read")])
def savings(
    request: Request, warehouse: Served, report: int | None = None, series: str | None = None
) -> Response:
    results = warehouse.list_savings()
    stored = results.drop_duplicates("savings").head(MOST_LISTED)
    report = next(iter(stored["savings"]), None) if report is None else report
    parts = None if report is None else baselines.report_parts(warehouse.store, int(report), series)
    rows = records(results[(results["savings"] == report) & ((results["series"] == series) | (not series))])
    return render(
        request,
        "savings.html",
        baselines=warehouse.baselines()["baseline"].unique().tolist(),
        stored=records(stored),
        report=parts,
        result=rows[0] if rows else None,
    )


@router.post("", dependencies=[lane("write")])
def measure(
    warehouse: Served,
    baseline: Annotated[str, Form()],
    start: Annotated[str | None, Form()] = None,
    end: Annotated[str | None, Form()] = None,
) -> Response:
    return RedirectResponse(
        link("/savings", report=warehouse.savings(baseline, start=start, end=end).id), 303
    )


@router.get("/download", dependencies=[lane("read")])
def download(warehouse: Served, report: int, series: str | None = None) -> Response:
    page = baselines.report_html(warehouse.store, report, series)
    return answers.download(page, f"savings-{report}.html", "text/html")
