"""The upload page. The browser sends the files twice, to preview and to load, so nothing waits here."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from forecaster.web import limits
from forecaster.web.lanes import lane
from forecaster.web.rendering import Served, render
from forecaster.web.uploads import Upload

router = APIRouter(prefix="/quality/upload")


@router.get("")
async def upload_page(request: Request) -> Response:
    return render(request, "upload.html")


@router.post("", dependencies=[lane("write")], max_body_size=limits.UPLOAD_BYTES)
def upload(request: Request, warehouse: Served, sent: Annotated[Upload, Form()]) -> Response:
    return render(request, "parts/load_report.html", report=sent.load(warehouse))
