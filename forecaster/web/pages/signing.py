"""Signing in with a token, and out."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from forecaster.times import DAY
from forecaster.web.access import cookie_name, session_of
from forecaster.web.rendering import render

SESSION_SECONDS = 30 * DAY

router = APIRouter()


@router.get("/sign-in")
async def sign_in_page(request: Request, wanted: Annotated[str, Query(alias="next")] = "/") -> Response:
    return render(request, "sign_in.html", wanted=wanted, refused=False)


@router.post("/sign-in")
async def sign_in(
    request: Request, token: Annotated[str, Form()] = "", wanted: Annotated[str, Form()] = "/"
) -> Response:
    if not request.app.state.tokens.granted(session_of(token)):
        return render(request, "sign_in.html", 403, wanted=wanted, refused=True)
    # Exactly one leading slash keeps the way back on this site.
    response = RedirectResponse("/" + wanted.lstrip("/\\"), 303)
    secure = request.url.scheme == "https"
    response.set_cookie(
        cookie_name(request), session_of(token), SESSION_SECONDS, httponly=True, secure=secure
    )
    return response


@router.post("/sign-out")
async def sign_out(request: Request) -> Response:
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(cookie_name(request))
    return response
