"""Secrets: written as ${NAME} in `forecaster.toml`, read from the environment, and kept out of messages."""

import logging
import os
import re
from urllib.parse import quote, quote_plus, unquote

from forecaster.errors import ForecasterError
from forecaster.sources.settings import Settings

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_PASSWORD = re.compile(r"(?:://[^:/@]*:([^@]+)@|(?i:password|pwd)(?:=|%3D)([^&;]+))")
_HIDDEN = "***"

_revealed: set[str] = set()


def secret(settings: Settings, key: str) -> str:
    """A setting that may only name a variable."""
    if (template := settings.text(key)) and not _VARIABLE.fullmatch(template):
        raise _written_out(settings, key)
    return template


def address(settings: Settings, key: str, default: str = "") -> str:
    """A URL whose password, if it has one, is a variable."""
    template = settings.text(key, default)
    if not all(_VARIABLE.fullmatch(password) for password in _passwords(template)):
        raise _written_out(settings, key)
    return template


def reveal(template: str) -> str:
    """The text with its variables filled in. One that is only part of a URL is percent-encoded."""
    if whole := _VARIABLE.fullmatch(template):
        return _value(whole[1])
    return _VARIABLE.sub(lambda match: quote(_value(match[1])), template)


def redacted(text: str) -> str:
    """The text less every secret that this process has used."""
    for hidden in sorted(_revealed, key=len, reverse=True):
        text = text.replace(hidden, _HIDDEN)
    return text


def hide_secrets(record: logging.LogRecord) -> bool:
    """A filter for the loggers of libraries that log their URLs."""
    record.msg, record.args = redacted(record.getMessage()), None
    return True


def _value(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise ForecasterError(f"The environment variable {name} is not set. Set it where forecaster runs.")
    for part in (value, *map(unquote, _passwords(value))):
        _revealed.update((part, quote(part), quote_plus(part)))
    return value


def _passwords(url: str) -> list[str]:
    return [match[1] or match[2] for match in _PASSWORD.finditer(url)]


def _written_out(settings: Settings, key: str) -> ForecasterError:
    return ForecasterError(
        f"{settings.path}.{key} holds a secret, and this file goes into version control and backups. "
        "Put the secret in an environment variable, and write ${ITS_NAME} in its place."
    )
