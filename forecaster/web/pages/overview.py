"""The overview: every model's latest forecast, and what needs attention."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from fastapi import APIRouter, Request, Response

from forecaster.resources import sql_text
from forecaster.web.choices import Page, matching
from forecaster.web.lanes import lane
from forecaster.web.rendering import Served, records, render

MODELS_PER_PAGE = 24
STATES = {"degraded": "Degraded", "expired": "Expired", "ok": "OK", "none": "No forecast"}

router = APIRouter(dependencies=[lane("read")])


@dataclass(frozen=True)
class Sparkline:
    """A forecast's mean and 80% interval, as SVG points in a box of 100 by 100."""

    line: str
    band: str
    low: float
    high: float
    start: pd.Timestamp
    end: pd.Timestamp
    peak: dict[str, Any]

    @classmethod
    def of(cls, forecast: pd.DataFrame) -> "Sparkline":
        shown = forecast[["mean", "p10", "p90"]].to_numpy()
        shown = shown.repeat(2, axis=0) if len(shown) == 1 else shown
        low, high = shown.min(), shown.max()
        across = np.linspace(0, 100, len(shown))
        mean, lower, upper = (
            [f"{x:.1f},{y:.1f}" for x, y in zip(across, heights, strict=True)]
            for heights in 100 * (high - shown.T) / (high - low or 1)
        )
        start, end = forecast["time"].iloc[[0, -1]]
        peak = records(forecast.nlargest(1, "mean"))[0]
        return cls(" ".join(mean), " ".join(lower + upper[::-1]), low, high, start, end, peak)


@router.get("/")
def overview(
    request: Request, warehouse: Served, search: str = "", state: str = "", page: int = 1
) -> Response:
    status = warehouse.status()
    runs = status.models["run"]
    expired = warehouse.sql(sql_text("web/expired_runs"), {"runs": runs.dropna().tolist()})["run"]
    models = status.models.assign(
        state=status.models["status"].fillna("none").mask(runs.isin(expired), "expired")
    )
    found = matching(models[models["state"] == state] if state else models, search, "model", "target")
    troubled_first = found.sort_values(
        "state", key=lambda states: ~states.isin(["degraded", "expired"]), kind="stable"
    )
    shown = Page.of(troubled_first, page, MODELS_PER_PAGE)
    with warehouse.store.reading() as db:
        steps = db.execute(sql_text("web/sparklines"), {"runs": shown.rows["run"].dropna().tolist()}).df()
    return render(
        request,
        "overview.html",
        status=status,
        counts=models["state"].value_counts().to_dict(),
        states=STATES,
        page=shown,
        sparklines={model: Sparkline.of(rows) for model, rows in steps.groupby("model")},
        search=search,
        state=state,
        revision=status.now.isoformat(),
    )
