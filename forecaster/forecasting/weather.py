"""Weather forecasts, which are stored with their issue time, apart from readings."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from forecaster.arrays import Columns, Ints, groups, length, stack, take
from forecaster.errors import ForecasterError, listing
from forecaster.forecasting.given import given_readings, given_values
from forecaster.reading import read_table
from forecaster.resources import sql_text
from forecaster.storage.readings import Readings
from forecaster.storage.series import all_series, pick
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection, among, fetch, registered
from forecaster.storage.versions import newest_version, next_version
from forecaster.times import DAY, HOUR, When, to_instant, to_instants

# Past errors are measured on the first issue of every second day, this far back.
MEASURED_SECONDS = 60 * DAY


@dataclass(frozen=True)
class WeatherReport:
    series: tuple[str, ...]
    issues: int
    stored: int
    ignored: tuple[str, ...]

    def __str__(self) -> str:
        ignored = f" Left out, as no series has their name: {listing(self.ignored)}." if self.ignored else ""
        return f"{self.issues:,} issues for {listing(self.series)}: {self.stored:,} new values.{ignored}"


@dataclass(frozen=True)
class Issues:
    """Some issues of one series' forecast, by their instant of issue."""

    by_instant: Mapping[int, Readings]

    def usable(self, origin: int) -> dict[int, Readings]:
        """Those to forecast with, newest first."""
        issued, ends = np.array([(at, one.end[-1]) for at, one in self.by_instant.items()]).reshape(-1, 2).T
        return {int(at): self.by_instant[at] for at in _usable(issued, ends, origin)}

    def measurable(self, origin: int) -> dict[int, Readings]:
        """Those to measure past errors on."""
        return {int(at): self.by_instant[at] for at in _measurable(np.array(list(self.by_instant)), origin)}


def load_weather(
    store: Store,
    source: Any,
    *,
    issued: When | None = None,
    issued_column: str = "issued",
    columns: Mapping[str, str] | None = None,
    timezone: str | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
) -> WeatherReport:
    """Store weather forecasts from a frame or file with `issued`, `time`, and a column for each series.

    For a single issue, give `issued` in place of that column. `columns` maps columns to series' names.
    The last three options are as for `load`, and are not remembered.
    """
    zone = store.zone
    with store.reading() as db:
        known = columns or all_series(db)
    dated = ("time",) if issued else ("time", issued_column)
    table = read_table(
        source, timezone or zone, times=dated, names=known, date_order=date_order, decimal=decimal
    )
    times = to_instants(table["time"], zone)
    issues = (
        np.full(len(table), to_instant(issued, zone, "issued"))
        if issued
        else to_instants(table[issued_column], zone)
    )
    offered = [str(column) for column in table.columns if column not in ("time", issued_column)]
    order = np.lexsort((times, issues))
    with store.writing() as db:
        catalogue = all_series(db)
        names = columns or {column: column for column in offered if column in catalogue}
        if not names or names.keys() - set(offered) or table.empty:
            raise ForecasterError(
                f"The forecast has {len(table)} rows and the columns {listing(offered)}; the series are "
                f"{listing(catalogue) or 'none yet'}. Load a series' readings first, "
                "or match the names with `columns`."
            )
        parts = []
        for column, name in names.items():
            series = pick(catalogue, name)
            values = given_values(table, column, series)[order]
            for issue, rows in groups(issues[order]):
                one = given_readings(times[order[rows]], values[rows], HOUR, zone)
                parts.append(
                    {
                        "series_id": np.full(len(one), series.id),
                        "issued": np.full(len(one), issue),
                        **vars(one),
                    }
                )
        stored = _store(db, stack(parts))
    ignored = () if columns else tuple(column for column in offered if column not in names)
    return WeatherReport(tuple(names.values()), len(np.unique(issues)), stored, ignored)


def fetch_issues(db: Connection, series_ids: Collection[int], origins: Sequence[int]) -> dict[int, Issues]:
    """By series id, the issues that forecasts from these origins need. Series with none are left out."""
    index = fetch(
        db,
        f"""SELECT series_id, issued, max("end") AS "end" FROM store.weather_issues
        WHERE {among("series_id", series_ids)} AND issued BETWEEN to_timestamp(?) AND to_timestamp(?)
        GROUP BY ALL ORDER BY ALL""",
        [int(min(origins)) - MEASURED_SECONDS - 2 * DAY, int(max(origins))],
    )
    found = {}
    for series_id, rows in groups(index["series_id"]):
        issued, ends = index["issued"][rows], index["end"][rows]
        usable = np.concatenate([_usable(issued, ends, origin) for origin in origins])
        if len(usable):
            wanted = np.union1d(usable, np.concatenate([_measurable(issued, origin) for origin in origins]))
            found[int(series_id)] = _read(db, int(series_id), wanted)
    return found


def _usable(issued: Ints, ends: Ints, origin: int) -> Ints:
    """The newest issue by the origin, then each older one that reaches further than all newer ones."""
    live = (issued <= origin) & (ends > origin)
    issued, ends = issued[live][::-1], ends[live][::-1]
    return issued[np.diff(np.maximum.accumulate(ends), prepend=origin) > 0]


def _measurable(issued: Ints, origin: int) -> Ints:
    pairs_of_days = issued // (2 * DAY)
    firsts = np.diff(pairs_of_days, prepend=-(2**62)) > 0
    return issued[firsts & (pairs_of_days * 2 * DAY >= origin - MEASURED_SECONDS) & (issued < origin)]


def _read(db: Connection, series_id: int, issued: Ints) -> Issues:
    rows = fetch(
        db,
        f"""SELECT issued, time, seconds::BIGINT AS seconds, value FROM store.current_weather
        WHERE series_id = ? AND issued BETWEEN to_timestamp(?) AND to_timestamp(?)
        AND {among("epoch(issued)", issued.tolist())} ORDER BY issued, time""",
        [series_id, int(issued[0]), int(issued[-1])],
    )
    return Issues({int(at): Readings(**take(rows, span)) for at, span in groups(rows.pop("issued"))})


def _store(db: Connection, rows: Columns) -> int:
    """Add the values that differ from those stored, and say how many there were."""
    if not length(rows):
        return 0
    version = newest_version(db) + 1
    with registered(db, rows) as given:
        parameters = {"given": given, "version": version, "earliest": int(rows["issued"].min())}
        stored = int(db.execute(sql_text("weather/add_values"), parameters).fetchall()[0][0])
    if stored:
        db.execute(sql_text("weather/add_issues"), [next_version(db, "load weather")])
    return stored
