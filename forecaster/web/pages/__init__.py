"""The console's pages."""

from fastapi import APIRouter

from forecaster.web.pages import (
    accuracy,
    forecast,
    overview,
    quality,
    queries,
    reference,
    savings,
    signing,
    upload,
    whatif,
)

router = APIRouter()
for _page in (overview, forecast, whatif, queries, quality, upload, accuracy, savings, reference, signing):
    router.include_router(_page.router)
