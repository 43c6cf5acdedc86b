"""Calling other machines, which may hang, within a time limit."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from forecaster.errors import ForecasterError
from forecaster.sources.secrets import address, hide_secrets, reveal
from forecaster.sources.settings import Settings

if TYPE_CHECKING:
    from ssl import SSLContext

    import httpx

Result = TypeVar("Result")

logging.getLogger("httpx").addFilter(hide_secrets)


def within(seconds: float, call: Callable[[], Result]) -> Result:
    """The result of `call`. Drivers' own time-outs miss a stalled query, or an answer that trickles in."""
    result: Future[Result] = Future()

    def work() -> None:
        try:
            result.set_result(call())
        except BaseException as error:
            result.set_exception(error)

    # A daemon, unlike a pool's thread, cannot keep the process from ending.
    threading.Thread(target=work, name="forecaster-remote", daemon=True).start()
    if not wait([result], seconds).done:
        raise ForecasterError(f"There was no answer within {seconds:g} s.")
    return result.result()


def web_address(settings: Settings, key: str, default: str = "") -> str:
    url = address(settings, key, default)
    if url and not url.startswith(("http://", "https://", "${")):
        raise ForecasterError(
            f"{settings.path}.{key} must start with https:// or http://, or be a ${{VARIABLE}}."
        )
    return url


def request(method: str, url: str, seconds: float, **options: Any) -> "httpx.Response":
    """The response, whatever its status. `url` may hold variables."""
    import httpx

    try:
        revealed, trust = reveal(url), _trust()
        return within(
            seconds, lambda: httpx.request(method, revealed, timeout=2 * seconds, verify=trust, **options)
        )
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise ForecasterError(f"The request failed: {error}") from None


@cache
def _trust() -> "SSLContext":
    """Reading the certificates takes longer than a whole round, so it is done once."""
    import httpx

    return httpx.create_ssl_context()
