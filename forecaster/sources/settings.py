"""One table of `forecaster.toml`, read so that every error names its key and the fix."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import date
from typing import Any

from forecaster.errors import ForecasterError, UnknownNameError, listing
from forecaster.times import Duration


class Settings:
    """`path` is the table's dotted name, such as 'jobs.hourly'."""

    def __init__(self, path: str, table: object) -> None:
        if not isinstance(table, Mapping):
            raise ForecasterError(f"{path} must be a table, written as [{path}].")
        self.path = path
        self.table: Mapping[str, Any] = table

    def allow(self, *keys: str) -> None:
        for key in sorted(self.table.keys() - set(keys)):
            raise UnknownNameError(f"key in [{self.path}] named", key, keys)

    def require(self, **examples: str) -> None:
        for key in sorted(examples.keys() - self.table.keys()):
            raise ForecasterError(f"{self.path}.{key} is missing. Add it, as in {key} = {examples[key]}.")

    def wrong(self, key: str, expected: str) -> ForecasterError:
        return ForecasterError(f"{self.path}.{key} = {self.table[key]!r} must be {expected}.")

    def text(self, key: str, default: str = "") -> str:
        if not isinstance(value := self.table.get(key, default), str):
            raise self.wrong(key, "text in quotes")
        return value

    def choice(self, key: str, choices: Collection[str], default: str = "") -> str:
        if (value := self.text(key, default)) not in choices:
            raise self.wrong(key, f"one of {listing(choices)}")
        return value

    def flag(self, key: str, default: bool) -> bool:
        if not isinstance(value := self.table.get(key, default), bool):
            raise self.wrong(key, "true or false, without quotes")
        return value

    def number(self, key: str, low: float, high: float, default: float = 0) -> float:
        value = self.table.get(key, default)
        if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
            raise self.wrong(key, f"a number from {low:g} to {high:g}")
        return value

    def seconds(self, key: str, default: int = 0) -> int:
        """A duration such as '15min'."""
        return Duration.parse(self.table[key], f"{self.path}.{key}").seconds if key in self.table else default

    def day(self, key: str) -> date | None:
        if key not in self.table:
            return None
        with suppress(ValueError):
            return date.fromisoformat(str(self.table[key]))
        raise self.wrong(key, 'a date, such as "2024-01-01"')

    def names(self, key: str) -> tuple[str, ...] | None:
        """One name or a list of them; None if the key is absent."""
        if (value := self.table.get(key)) is None:
            return None
        names = [value] if isinstance(value, str) else value
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise self.wrong(key, 'a list of names, such as ["one", "other"]')
        return tuple(dict.fromkeys(names))
