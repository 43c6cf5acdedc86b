"""The forecast page: a run against what happened, its daily totals, and where each value came from."""

from datetime import date
from typing import Annotated, Literal

import pandas as pd
from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from forecaster.charts.context import context_of
from forecaster.charts.forecasts import forecast_spec
from forecaster.web import answers
from forecaster.web.choices import BlankOr, Chosen, Page
from forecaster.web.lanes import lane
from forecaster.web.pages.run_choice import HORIZONS, Runs, ahead_links
from forecaster.web.rendering import Served, link, render

Ahead = Literal["day", "week", "month"]
STEPS_PER_PAGE = 750

router = APIRouter(prefix="/forecast")


@router.get("", dependencies=[lane("read")])
def forecast(
    request: Request,
    warehouse: Served,
    choice: Chosen,
    ahead: Ahead | None = None,
    run: int | None = None,
    day: BlankOr[date] = None,
    view: Literal["chart", "table"] = "chart",
    page: int = 1,
) -> Response:
    if choice is None:
        return render(request, "no_models.html", title="Forecast")
    runs = Runs.find(warehouse, choice, ahead, run, day)
    shared = {"choice": choice, "runs": runs, "tabs": ahead_links(warehouse, choice), "view": view}
    if (shown := runs.beside()) is None:
        return render(request, "forecast.html", run=None, **shared)
    published = warehouse.published(choice.model.name, run=int(shown["run"]))
    published.attrs = {"model": choice.model.name, "runs": [int(shown["run"])]}
    context = context_of(warehouse, published)
    steps = published.assign(actual=context.actual.reindex(published["time"]).to_numpy())
    if run is None and day is None:
        shared["revision"] = f"{shown['run']} {steps['actual'].count()} {steps['mean'].sum()}"
    return render(
        request,
        "forecast.html",
        run=shown,
        context=context,
        steps=steps,
        page=Page.of(steps, page, STEPS_PER_PAGE),
        outcome=_outcome(steps),
        chart=forecast_spec(context) if view == "chart" else None,
        **shared,
    )


@router.post("", dependencies=[lane("write")])
def forecast_now(
    warehouse: Served,
    model: Annotated[str, Form()],
    ahead: Annotated[Ahead, Form()],
    series: Annotated[str | None, Form()] = None,
) -> Response:
    run = warehouse.forecast(model, horizon=HORIZONS[ahead], series=series).attrs["run"]
    return RedirectResponse(link("/forecast", model=model, series=series, run=run), 303)


@router.get("/totals", dependencies=[lane("rework")])
def totals(request: Request, run: int, capacity: BlankOr[float] = None) -> Response:
    return render(request, "parts/totals.html", days=request.app.state.totals(run=run, capacity=capacity))


@router.get("/explain", dependencies=[lane("rework")])
def explain(request: Request, choice: Chosen, run: int, time: str | None = None) -> Response:
    explanation = request.app.state.explain(run, time)
    return render(request, "parts/explanation.html", explanation=explanation, choice=choice)


@router.get("/download", dependencies=[lane("read")])
def download(warehouse: Served, model: str, run: int) -> Response:
    return answers.spreadsheet(warehouse.published(model, run=run), f"{model}-run-{run}")


def _outcome(steps: pd.DataFrame) -> dict[str, float] | None:
    """How the run has done, on the steps that have happened."""
    known = steps.dropna(subset="actual")
    if known.empty:
        return None
    held = known["actual"].between(known["p10"], known["p90"]).mean()
    return {"steps": len(known), "error": (known["actual"] - known["mean"]).abs().mean(), "held": held}
