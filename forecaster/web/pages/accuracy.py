"""The accuracy page: the scorecard of stored runs, and a backtest on demand."""

from datetime import date, timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from forecaster.charts.accuracy import lead_spec, record_spec
from forecaster.errors import ForecasterError
from forecaster.times import to_stamp
from forecaster.web.choices import Choice, Chosen
from forecaster.web.lanes import lane
from forecaster.web.rendering import Served, render

PERIODS = {7: "7 days", 30: "30 days", 365: "Year", 0: "All"}
BACKTEST_DAYS = 60

router = APIRouter(prefix="/accuracy")


@router.get("", dependencies=[lane("read")])
def accuracy(
    request: Request, warehouse: Served, choice: Chosen, days: Annotated[int, Query(ge=0, le=36500)] = 30
) -> Response:
    if choice is None:
        return render(request, "no_models.html", title="Accuracy")
    since = _days_back(choice, days) if days else None
    by_lead = warehouse.scorecard(choice.model.name, since=since)
    return render(
        request,
        "accuracy.html",
        choice=choice,
        periods=PERIODS,
        days=days,
        backtest_days=BACKTEST_DAYS,
        overall=warehouse.scorecard(choice.model.name, since=since, by_lead=False),
        by_lead=by_lead,
        chart=lead_spec(by_lead, choice.member.unit) if len(by_lead) else None,
    )


@router.get("/backtest", dependencies=[lane("sql")])
def backtest(request: Request, warehouse: Served, choice: Chosen) -> Response:
    if choice is None:
        raise ForecasterError("The warehouse has no model any more. Load this page again.")
    start = _days_back(choice, BACKTEST_DAYS)
    result = warehouse.backtest(choice.model.name, series=choice.series, start=start)
    return render(
        request,
        "parts/backtest.html",
        result=result,
        chart=lead_spec(result.by_lead, result.unit),
        record=record_spec(result.forecasts, result.unit, choice.layout.zone),
    )


def _days_back(choice: Choice, days: int) -> date:
    """From the newest reading, so that an archive has something to show too."""
    return to_stamp(choice.member.targets[0].end or 0, choice.layout.zone).date() - timedelta(days)
