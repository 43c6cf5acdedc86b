"""Templates, and the filters with which they write numbers, times and links."""

import re
from datetime import datetime
from math import floor, log10
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from fastapi import Depends
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.requests import Request
from starlette.responses import HTMLResponse

from forecaster import exports
from forecaster.charts import CONFIG
from forecaster.times import DAY, HOUR, MINUTE
from forecaster.warehouse import Warehouse
from forecaster.web import limits
from forecaster.web.access import Right

NOTHING = "–"


async def _served(request: Request) -> Warehouse:
    warehouse: Warehouse = request.app.state.warehouse
    return warehouse


Served = Annotated[Warehouse, Depends(_served)]


def render(request: Request, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    right = request.state.right
    shared = {
        "path": request.scope["path"],
        "may_write": right == Right.WRITE,
        "has_tokens": request.app.state.tokens.required,
        # Someone who is refused learns nothing of the warehouse, not even its name.
        "site": request.app.state.site if right else None,
    }
    return HTMLResponse(_TEMPLATES.get_template(template).render(shared | context), status)


def link(path: str, /, **parameters: object) -> str:
    given = {name: value for name, value in parameters.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


def records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    """Rows for a template, with None for all that is missing."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def number(value: Any, unit: str | None = None, like: Any = 0) -> str:
    """With the decimals that suit the largest of `like`, so that a column lines up; else with its own."""
    if pd.isna(value):
        return NOTHING
    largest = np.nanmax(np.abs(np.append(like, 0)))
    text = f"{value:z,.{max(3 - floor(log10(largest)), 0)}f}" if largest else exports.number(value)
    return f"{text} {unit or ''}".rstrip()


def percent(share: Any, digits: int = 0) -> str:
    return NOTHING if pd.isna(share) else f"{share:.{digits}%}"


def moment(time: Any, form: str = "%a %d %b %Y, %H:%M") -> str:
    return NOTHING if pd.isna(time) else f"{time:{form}}"


def relative(time: Any) -> str:
    """Such as '12 min ago' or 'in 3 h'."""
    if pd.isna(time):
        return NOTHING
    seconds = (time - pd.Timestamp.now("UTC")).total_seconds()
    scales = ((365 * DAY, "years"), (DAY, "days"), (HOUR, "h"), (MINUTE / 2, "min"))
    for size, unit in scales:
        if abs(seconds) >= 2 * size:
            length = f"{abs(seconds) // max(size, MINUTE):.0f} {unit}"
            return f"in {length}" if seconds > 0 else f"{length} ago"
    return "within a minute" if seconds > 0 else "just now"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def with_code(text: str) -> Markup:
    """Escaped text, with what stands in backticks as code."""
    return Markup(re.sub(r"`(.+?)`", r"<code>\1</code>", str(escape(text))))


def cell(value: Any) -> str:
    """Any value of a result."""
    if isinstance(value, datetime):
        return moment(value, "%Y-%m-%d %H:%M:%S").removesuffix(":00")
    return "" if value is None else number(value) if isinstance(value, float) else str(value)


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    one.__name__: one for one in (records, number, percent, moment, relative, counted, with_code, cell)
}
_TEMPLATES.globals |= {"link": link, "limits": limits, "chart_config": CONFIG}
