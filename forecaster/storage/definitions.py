"""`forecaster.toml`: the truth about a warehouse's zone, calendar, models, sources and jobs."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from forecaster.errors import ForecasterError, UnknownNameError
from forecaster.storage.calendar import Calendar
from forecaster.storage.files import replacing
from forecaster.storage.model import Model

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

DEFINITIONS_FILE = "forecaster.toml"
KEYS = ("timezone", "holidays", "days_off", "description", "models", "sources", "jobs", "scheduler")


@dataclass(frozen=True)
class Definitions:
    timezone: str
    calendar: Calendar
    models: Mapping[str, Model]
    document: Mapping[str, Any]

    @classmethod
    def parse(cls, document: Mapping[str, Any]) -> "Definitions":
        for key in document.keys() - set(KEYS):
            raise UnknownNameError("key", key, KEYS)
        if not isinstance(days_off := document.get("days_off", []), list):
            raise ForecasterError(f'days_off = {days_off!r} must be a list, such as ["12-24", "2027-05-07"].')
        calendar = Calendar(str(document.get("holidays", "")) or None, tuple(map(str, days_off)))
        calendar.check()
        models = {name: Model.parse(name, table) for name, table in _table(document, "models").items()}
        spellings: dict[str, str] = {}
        for name in models:
            if (twin := spellings.setdefault(name.lower(), name)) != name:
                raise ForecasterError(f"The models {twin!r} and {name!r} differ only in case. Rename one.")
        return cls(checked_zone(document.get("timezone")), calendar, models, document)

    def model(self, name: str) -> Model:
        if name not in self.models:
            raise UnknownNameError("model", name, self.models)
        return self.models[name]

    def section(self, key: str) -> Mapping[str, Any]:
        """A top-level table as written, for the stage that understands it."""
        return _table(self.document, key)


def checked_zone(name: object) -> str:
    try:
        return ZoneInfo(str(name)).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ForecasterError(
            f"timezone = {name!r} is not a time zone. Give an IANA name, such as 'Europe/Berlin' or 'UTC'."
        ) from None


def _table(document: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    table = document.get(key, {})
    if not isinstance(table, Mapping):
        raise ForecasterError(f"{key} must be a table, written as [{key}] or [{key}.NAME].")
    return table


class DefinitionsFile:
    """Parsed again whenever it changes, so that a running process follows edits made by hand.

    While `lenient`, a broken file leaves the last good definitions in force, and its fault in `error`.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / DEFINITIONS_FILE
        self.lenient = False
        self.error: str | None = None
        self._parsed: tuple[str, Definitions] | None = None

    def read(self) -> Definitions:
        try:
            definitions, self.error = self._read(), None
        except ForecasterError as error:
            if not (self.lenient and self._parsed):
                raise
            definitions, self.error = self._parsed[1], str(error)
        return definitions

    def _read(self) -> Definitions:
        text = self._text()
        if not self._parsed or self._parsed[0] != text:
            try:
                self._parsed = text, Definitions.parse(tomllib.loads(text))
            except (tomllib.TOMLDecodeError, ForecasterError) as error:
                raise ForecasterError(f"{self.path}: {error}") from None
        return self._parsed[1]

    @contextmanager
    def editing(self) -> Iterator["TOMLDocument"]:
        """The document with its comments, saved only if it is still valid. Hold `Store.writing` meanwhile."""
        import tomlkit

        self._read()
        document = tomlkit.parse(self._text())
        yield document
        text = tomlkit.dumps(document)
        Definitions.parse(tomllib.loads(text))
        with replacing(self.path) as draft:
            draft.write_text(text, encoding="utf-8")

    def _text(self) -> str:
        try:
            return self.path.read_text(encoding="utf-8-sig")
        except (FileNotFoundError, NotADirectoryError):
            raise ForecasterError(
                f"There is no warehouse in {self.path.parent}: it has no {DEFINITIONS_FILE}. "
                "Name another folder with --warehouse, or make one with `forecaster init`."
            ) from None
        except (UnicodeDecodeError, OSError) as error:
            raise ForecasterError(f"Could not read {self.path} as UTF-8 text: {error}") from None
