"""The plant's operational database, read through SQLAlchemy from where the last fetch ended."""

import re
from datetime import date, datetime, time, tzinfo
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from forecaster.errors import ForecasterError
from forecaster.loading import load
from forecaster.reading.hints import zone_of
from forecaster.sources.remote import within
from forecaster.sources.secrets import address, reveal
from forecaster.sources.settings import Settings
from forecaster.sources.source import LOAD_KEYS, Haul, load_options
from forecaster.storage.store import Store
from forecaster.times import DAY, HOUR

if TYPE_CHECKING:
    from sqlalchemy import Connection, Engine

# A series that lags the others by less than this is waited for: its rows may yet arrive.
LONGEST_LAG = 31 * DAY
_EXAMPLE = '"SELECT ts AS time, heat FROM meter WHERE ts >= :since"'


class Database:
    def __init__(self, settings: Settings) -> None:
        settings.allow("type", "url", "query", "look_back", "since", "timeout", "every", *LOAD_KEYS)
        settings.require(url='"postgresql://reader:${PLANT_PASSWORD}@host/plant"', query=_EXAMPLE)
        self.url, self.query = address(settings, "url"), settings.text("query")
        if not re.search(r"(?<![:\w]):since\b(?!:)", self.query):
            raise ForecasterError(
                f"{settings.path}.query must use :since, so that only new rows are fetched, as in {_EXAMPLE}."
            )
        self.look_back, self.every = settings.seconds("look_back", DAY), settings.seconds("every")
        self.first_day = settings.day("since") or date(1970, 1, 1)
        self.timeout = settings.number("timeout", 0.1, 600, default=60)
        self.options = load_options(settings)

    def pull(self, store: Store, haul: Haul, now: int) -> None:
        # Another query may bring other series, and they need their whole history.
        digest = sha256(repr((self.query, self.first_day, self.options.get("columns"))).encode()).hexdigest()
        ends = haul.bookmark["ends"] if haul.bookmark.get("query") == digest else {}
        zone = zone_of(self.options.get("timezone", store.zone))
        since = self._since(ends, zone)
        rows = within(self.timeout, lambda: self._read(store.folder, since, zone))
        if rows.empty:
            return
        report = load(store, rows, **self.options)
        haul.add("the query", report)
        for name, end in report.series[["series", "end"]].dropna().itertuples(index=False):
            # A row dated in the future must not hide those before it.
            ends[name] = max(ends.get(name, 0), min(int(end.timestamp()), now))
        haul.bookmark = {"query": digest, "ends": ends}

    def _since(self, ends: dict[str, int], zone: tzinfo) -> datetime:
        """A local midnight, so that the rows never start inside the repeated autumn hour."""
        if not ends:
            return datetime.combine(self.first_day, time())
        newest = max(ends.values())
        reached = min(end for end in ends.values() if end >= newest - LONGEST_LAG)
        day = datetime.fromtimestamp(reached - self.look_back, zone).date()
        return datetime.combine(max(day, self.first_day), time())

    def _read(self, folder: Path, since: datetime, zone: tzinfo) -> pd.DataFrame:
        from sqlalchemy import exc, text

        engine = self._engine(folder)
        try:
            with engine.connect() as connection:  # never committed
                self._restrict(connection, zone)
                bound = since.isoformat(" ") if engine.name == "sqlite" else since
                return pd.read_sql_query(text(self.query), connection, params={"since": bound})
        except (exc.SQLAlchemyError, pd.errors.DatabaseError) as error:
            cause = getattr(error, "orig", None) or getattr(error.__cause__, "orig", error)
            raise ForecasterError(f"The database said: {cause}") from None
        finally:
            engine.dispose()

    def _engine(self, folder: Path) -> "Engine":
        from sqlalchemy import create_engine, exc, make_url

        try:
            url = make_url(reveal(self.url))
            if url.get_backend_name() == "sqlite":
                if not (file := folder / (url.database or "")).is_file():  # or SQLite would make one
                    raise ForecasterError(f"There is no SQLite file {file}. Correct `url`.")
                url = url.set(database=str(file))
            return create_engine(url)
        except ImportError as error:
            raise ForecasterError(
                f"The database's driver is not installed ({error}). Install it with pip; "
                "PostgreSQL's comes with this package's `postgres` extra."
            ) from None
        except (exc.ArgumentError, ValueError):
            raise ForecasterError(
                "`url` is not one that SQLAlchemy knows. Write it as dialect://user:${PASSWORD}@host/database."
            ) from None

    def _restrict(self, connection: "Connection", zone: tzinfo) -> None:
        """Keep the query from writing and, where the server can, from running on after we gave up."""
        from sqlalchemy import text

        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA query_only = ON")
        elif connection.dialect.name == "postgresql":
            connection.exec_driver_sql("SET TRANSACTION READ ONLY")
            connection.exec_driver_sql(f"SET LOCAL statement_timeout = {int(1000 * self.timeout) + 1000}")
            # So that :since means the same beside a column with a zone as beside one without.
            offset = zone.utcoffset(None)
            name = str(zone) if offset is None else str(offset.total_seconds() / HOUR)
            connection.execute(text("SELECT set_config('TimeZone', :name, true)"), {"name": name})
