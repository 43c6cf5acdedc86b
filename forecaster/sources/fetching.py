"""Asking one source for what is new, and recording how that went."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from forecaster.errors import BusyError, ForecasterError, StorageError
from forecaster.sources.database import Database
from forecaster.sources.inbox import Inbox
from forecaster.sources.open_meteo import OpenMeteo
from forecaster.sources.secrets import redacted
from forecaster.sources.settings import Settings
from forecaster.sources.source import Haul, Source
from forecaster.sources.turns import turn
from forecaster.storage.store import Store

# Seconds to wait for another job's fetch, before forecasting without it.
PATIENCE = 120.0

TYPES: dict[str, Callable[[Settings], Source]] = {
    "inbox": Inbox,
    "database": Database,
    "open-meteo": OpenMeteo,
}


@dataclass(frozen=True)
class Fetch:
    """`error` says why the source was down, and `series` which series that may have held up."""

    source: str
    error: str | None
    series: frozenset[str]
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def parse_source(name: str, table: object) -> Source:
    settings = Settings(f"sources.{name}", table)
    settings.require(type='"inbox", "database" or "open-meteo"')
    return TYPES[settings.choice("type", TYPES)](settings)


def fetch(store: Store, name: str, source: Source, now: int) -> Fetch:
    """Whatever is wrong with the source comes back as `error`; only the warehouse's own troubles raise."""
    with ExitStack() as stack:
        try:
            waited = stack.enter_context(turn(store, f"source {name}", PATIENCE))
        except BusyError as busy:
            return Fetch(name, str(busy), frozenset(_recorded(store, name)[2].series))
        fetched, error, haul = _recorded(store, name)
        recent = source.every and fetched and not error and fetched // source.every == now // source.every
        # Jobs that share a slot share its fetch, rather than each sitting out a time-out in turn.
        if not (recent or (waited and error)):
            error = _pull(store, source, haul, now)
            _record(store, name, fetched if error else now, error, haul)
    return Fetch(name, error, frozenset(haul.series), tuple(haul.problems), tuple(haul.notes))


def _pull(store: Store, source: Source, haul: Haul, now: int) -> str | None:
    try:
        source.pull(store, haul, now)
    except (BusyError, StorageError):
        raise
    except Exception as error:  # a driver can raise anything, and the forecast is still due
        kind = "" if isinstance(error, ForecasterError) else f"{type(error).__name__}: "
        return " ".join(redacted(f"{kind}{error}").split())
    return None


def _recorded(store: Store, name: str) -> tuple[int | None, str | None, Haul]:
    with store.reading() as db:
        query = "SELECT epoch(fetched)::BIGINT, error, bookmark, series FROM store.sources WHERE source = ?"
        for fetched, error, bookmark, series in db.execute(query, [name]).fetchall():
            return fetched, error, Haul(json.loads(bookmark), set(json.loads(series)))
    return None, None, Haul()


def _record(store: Store, name: str, fetched: int | None, error: str | None, haul: Haul) -> None:
    row = [name, fetched, error, json.dumps(haul.bookmark), json.dumps(sorted(haul.series))]
    with store.writing() as db:
        db.execute("DELETE FROM store.sources WHERE source = ?", [name])
        db.execute("INSERT INTO store.sources VALUES (?, to_timestamp(?), ?, ?, ?)", row)
