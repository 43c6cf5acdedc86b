"""The data quality pages: maps of days, findings, and operators' decisions on them."""

from typing import Annotated, Literal

import pandas as pd
from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from forecaster import validation
from forecaster.charts.quality import coverage_spec, finding_view
from forecaster.web.choices import Page, matching
from forecaster.web.lanes import lane
from forecaster.web.rendering import Served, records, render

SERIES_PER_PAGE, FINDINGS_PER_PAGE = 12, 25

router = APIRouter(prefix="/quality")


@router.get("", dependencies=[lane("read")])
def quality(
    request: Request,
    warehouse: Served,
    series: str | None = None,
    search: str = "",
    show: Literal["open", "gaps", "decided"] = "open",
    page: int = 1,
    series_page: int = 1,
) -> Response:
    known = warehouse.sql("FROM series WHERE start IS NOT NULL ORDER BY series")
    findings = _by_kind(warehouse.findings(series=series))
    listed = known[known["series"] == series] if series else matching(known, search, "series")
    shown = Page.of(listed, series_page, SERIES_PER_PAGE)
    names = shown.rows["series"].tolist()
    start = shown.rows["end"].max() - pd.Timedelta(days=365) if len(names) > 1 else None
    return render(
        request,
        "quality.html",
        any_series=len(known) > 0,
        series=series,
        search=search,
        listed=shown,
        health=records(validation.series_health(warehouse.store, names)),
        chart=coverage_spec(warehouse, names, start),
        show=show,
        counts={kind: len(rows) for kind, rows in findings.items()},
        findings=Page.of(findings[show], page, FINDINGS_PER_PAGE),
    )


@router.get("/finding/{finding}", dependencies=[lane("read")])
def finding_page(request: Request, warehouse: Served, finding: int) -> Response:
    found, chart = finding_view(warehouse, finding)
    decisions = warehouse.decisions()
    waiting = _by_kind(warehouse.findings())["open"]
    others = pd.concat([waiting[waiting["start"] < found["start"]], waiting[waiting["id"] != finding]])
    return render(
        request,
        "finding.html",
        finding=found,
        chart=chart,
        decisions=records(decisions[decisions["finding"] == finding].iloc[::-1]),
        following=next(iter(others["id"]), None),
    )


@router.post("/finding/{finding}", dependencies=[lane("write")])
def decide(
    warehouse: Served,
    finding: int,
    action: Annotated[Literal["accept", "reject"], Form()],
    note: Annotated[str, Form()] = "",
) -> Response:
    (warehouse.accept if action == "accept" else warehouse.reject)(finding, note)
    return RedirectResponse(f"/quality/finding/{finding}", 303)


@router.post("/finding/{finding}/undo", dependencies=[lane("write")])
def undo(warehouse: Served, finding: int, decision: Annotated[int, Form()]) -> Response:
    warehouse.undo(decision)
    return RedirectResponse(f"/quality/finding/{finding}", 303)


def _by_kind(findings: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The newest first."""
    findings = findings.sort_values("start", ascending=False)
    waiting, gap = findings["status"] == "open", findings["severity"] == "notice"
    return {"open": findings[waiting & ~gap], "gaps": findings[waiting & gap], "decided": findings[~waiting]}
