"""The table of stage 1's past values beside a mart. A refresh deletes the days that it changes."""

import numpy as np

from forecaster.arrays import Columns, length
from forecaster.marts.layout import cache_table
from forecaster.storage.tables import Connection, among, fetch, insert, literal, quoted

# Raise this when stage 1 would give other values for the same rows.
VERSION = 1

TYPES = {"serial_step": "BIGINT", "serial_day": "BIGINT", "expected": "DOUBLE", "spread": "DOUBLE"}


def empty() -> Columns:
    return {name: np.empty(0, np.int64 if kind == "BIGINT" else float) for name, kind in TYPES.items()}


def read(db: Connection, mart: str, series: str, settings: int, days: range) -> Columns:
    """The stored values of those days that were computed with these settings, in any order."""
    table = cache_table(mart)
    names = db.execute("SELECT table_name FROM duckdb_tables() WHERE schema_name = 'cache'").fetchall()
    if table.lower() not in {f"cache.{form}".lower() for (name,) in names for form in (name, quoted(name))}:
        return empty()
    return fetch(
        db,
        f"""SELECT {", ".join(TYPES)} FROM {table} WHERE series = {literal(series)}
        AND settings = {settings} AND serial_day >= {days.start} AND serial_day < {days.stop}""",
    )


def save(db: Connection, mart: str, rows: Columns) -> None:
    """Keep one series' `Memory.unsaved()`, in place of the same days and of values from other settings."""
    if not length(rows):
        return
    table = cache_table(mart)
    columns = ", ".join(f"{name} {kind}" for name, kind in TYPES.items())
    db.execute(f"CREATE TABLE IF NOT EXISTS {table} (series VARCHAR, settings BIGINT, {columns})")
    owner = {"series": rows["series"][0], "settings": int(rows["settings"][0])}
    same_days = among("serial_day", np.unique(rows["serial_day"]))
    db.execute(
        f"DELETE FROM {table} WHERE series = $series AND (settings <> $settings OR {same_days})", owner
    )
    insert(db, table, {name: rows[name] for name in TYPES}, constants=owner)
