"""Who may read and who may write: this machine's users, or the holders of a token."""

import hmac
import os
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from ipaddress import ip_address

from starlette.requests import Request

from forecaster.errors import ForecasterError

READ_VARIABLE, WRITE_VARIABLE = "FORECASTER_READ_TOKEN", "FORECASTER_WRITE_TOKEN"
SHORTEST_TOKEN = 16
_MAKE_ONE = """Make one with: python -c "import secrets; print(secrets.token_urlsafe())\""""


class Right(IntEnum):
    NONE = 0
    READ = 1
    WRITE = 2


@dataclass(frozen=True)
class Tokens:
    """With neither token, the console serves only this machine, whose users may do everything."""

    read: str = field(default="", repr=False)
    write: str = field(default="", repr=False)

    @classmethod
    def from_environment(cls) -> "Tokens":
        given = {name: os.environ.get(name, "").strip() for name in (READ_VARIABLE, WRITE_VARIABLE)}
        for name, token in given.items():
            if token and (len(token) < SHORTEST_TOKEN or not token.isascii()):
                raise ForecasterError(
                    f"{name} must have {SHORTEST_TOKEN} or more ASCII characters. {_MAKE_ONE}"
                )
        if given[READ_VARIABLE] == given[WRITE_VARIABLE] != "":
            raise ForecasterError(
                f"{READ_VARIABLE} equals {WRITE_VARIABLE}, so every reader could write. {_MAKE_ONE}"
            )
        return cls(*given.values())

    @property
    def required(self) -> bool:
        return bool(self.read or self.write)

    def right_of(self, request: Request) -> Right:
        if not self.required:
            return Right.WRITE
        if header := request.headers.get("authorization"):
            return self.granted(session_of(_token_in(header)))
        return self.granted(request.cookies.get(cookie_name(request), ""))

    def granted(self, session: str) -> Right:
        for token, right in ((self.write, Right.WRITE), (self.read, Right.READ)):
            if token and hmac.compare_digest(session.encode(), session_of(token).encode()):
                return right
        return Right.NONE


def session_of(token: str) -> str:
    """What a browser keeps in place of the token. It outlasts a restart, and ends when the token changes."""
    return hmac.new(token.strip().encode(), b"forecaster console", "sha256").hexdigest()


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, where other warehouses may be served."""
    return f"forecaster_{request.url.port or ''}"


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"


def check_address(host: str) -> Tokens:
    """The environment's tokens, of which any address but loopback needs at least one."""
    tokens = Tokens.from_environment()
    if not tokens.required and not is_loopback(host):
        raise ForecasterError(
            f"host = {host!r} can be reached from other machines, which needs a token. "
            f"Set {READ_VARIABLE}, and {WRITE_VARIABLE} to allow changes. {_MAKE_ONE}"
        )
    return tokens


def _token_in(header: str) -> str:
    """A bearer token, or the password of basic authentication, which is what Excel can keep safely."""
    scheme, _, credentials = header.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return b64decode(credentials).decode().partition(":")[2]
    return credentials if scheme.lower() == "bearer" else ""
