"""The checks that every request passes before its body is read, and the headers on every answer."""

from urllib.parse import urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from forecaster.web import limits
from forecaster.web.access import READ_VARIABLE, WRITE_VARIABLE, Right, Tokens, is_loopback
from forecaster.web.failures import failure, is_api

OPEN_PATHS = ("/static/", "/sign-in", "/sign-out")
# Any other POST needs the right to write.
READING_POSTS = {"/api/sql", "/api/whatif", "/sql/result", "/sql/download"}
UPLOADS = {"/api/files", "/quality/upload"}

HEADERS = {
    # Plotly styles its elements inline, and makes the picture of a chart from a blob.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, tokens: Tokens) -> None:
        self.app, self.tokens = app, tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        request.state.right = Right.NONE
        if not self.tokens.required and not _is_local(request):
            advice = f"Open it as localhost, or set {READ_VARIABLE} to serve others."
            return failure(request, 403, f"This console serves only its own machine. {advice}")
        if _from_another_site(request):
            return failure(request, 403, "This request came from another website. Open the console directly.")
        request.state.right = self.tokens.right_of(request)
        return _oversized(request) if request.state.right >= _needed(request) else _lacking(request)


def _is_local(request: Request) -> bool:
    """A website can point its own name at 127.0.0.1, and a proxy brings others there. Neither has a token."""
    if "forwarded" in request.headers or "x-forwarded-for" in request.headers:
        return False
    try:
        return is_loopback(urlsplit(f"//{request.headers.get('host', '')}").hostname or "")
    except ValueError:
        return False


def _from_another_site(request: Request) -> bool:
    """Following a link to a page is fine: the other site sees nothing of it, and it changes nothing."""
    headers = request.headers
    if (origin := headers.get("origin")) and origin.partition("://")[2] != headers.get("host"):
        return True
    if headers.get("sec-fetch-site", "none") in ("none", "same-origin"):
        return False
    return is_api(request) or request.method != "GET" or headers.get("sec-fetch-dest") != "document"


def _needed(request: Request) -> Right:
    path = request.scope["path"]
    if path.startswith(OPEN_PATHS):
        return Right.NONE
    return Right.READ if request.method in ("GET", "HEAD") or path in READING_POSTS else Right.WRITE


def _oversized(request: Request) -> Response | None:
    """FastAPI enforces the same limits on a body of any kind, but does not say what they are."""
    most = limits.UPLOAD_BYTES if request.scope["path"] in UPLOADS else limits.BODY_BYTES
    if int(request.headers.get("content-length", 0)) <= most:
        return None
    advice = "Send it in parts, or use the command line."
    return failure(request, 413, f"The request is over the limit of {most // limits.MEGABYTE} MB. {advice}")


def _lacking(request: Request) -> Response:
    if request.state.right == Right.READ:
        return failure(request, 403, f"This token may only read. Changes need the one in {WRITE_VARIABLE}.")
    if is_api(request) or request.method != "GET" or "x-fragment" in request.headers:
        refusal = failure(request, 401, "Sign in, or send a token as 'Authorization: Bearer TOKEN'.")
        refusal.headers["WWW-Authenticate"] = 'Basic realm="forecaster"' if is_api(request) else "Bearer"
        return refusal
    wanted = f"{request.url.path}?{request.url.query}".rstrip("?")
    return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", 303)
