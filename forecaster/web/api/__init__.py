"""The HTTP API. Names go in the query, not the path, since they may hold any character."""

from fastapi import APIRouter, Depends

from forecaster.web.api import forecasts, questions, readings
from forecaster.web.api.parameters import only_known

router = APIRouter(dependencies=[Depends(only_known)])
for _part in (forecasts, questions, readings):
    router.include_router(_part.router)
