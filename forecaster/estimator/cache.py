"""The table of values derived from a mart's past, kept beside it. A refresh deletes the days that it changes.

A row whose `part` is 0 holds stage 1's honest value for a step. Any other holds, in `spread`, the fitted
size of that part of the days' likeness, as of the end of its day.
"""

import numpy as np

from forecaster.arrays import Columns, Floats, length, take
from forecaster.marts.layout import CACHE_COLUMNS, cache_table
from forecaster.storage.tables import Connection, among, fetch, insert, literal

# Raise this when the same rows would give other values.
VERSION = 4

TYPES = {name: kind for name, kind in CACHE_COLUMNS.items() if name != "settings"}


def empty() -> Columns:
    return {name: np.empty(0, np.int64 if kind == "BIGINT" else float) for name, kind in TYPES.items()}


def rows_of_sizes(day: int, step: int, sizes: Floats) -> Columns:
    """Rounded to a hundredth of an octave, so that the last bits of the fit do not matter."""
    constants = {"serial_step": step, "serial_day": day, "expected": 0.0}
    rows: Columns = {name: np.full(len(sizes), value) for name, value in constants.items()}
    return rows | {"part": np.arange(1, len(sizes) + 1), "spread": np.exp2(np.log2(sizes).round(2))}


def made_with(settings: int, rows: Columns) -> Columns:
    """Of rows at hand, those that `read` would give."""
    if not rows:
        return empty()
    same = rows["settings"] == settings
    return take({name: rows[name] for name in TYPES}, slice(None) if same.all() else same)


def read(db: Connection, mart: str, series: str, settings: int, days: range) -> Columns:
    """The stored rows of those days that were computed with these settings, in any order."""
    return fetch(
        db,
        f"""SELECT {", ".join(TYPES)} FROM {cache_table(mart)} WHERE series = {literal(series)}
        AND settings = {settings} AND serial_day >= {days.start} AND serial_day < {days.stop}""",
    )


def save(db: Connection, mart: str, rows: Columns) -> None:
    """Keep one series' `Memory.unsaved()`, in place of the same rows and of those from other settings."""
    if not length(rows):
        return
    table = cache_table(mart)
    owner = {"series": rows["series"][0], "settings": int(rows["settings"][0])}
    of_steps, of_sizes = (
        among("serial_day", np.unique(rows["serial_day"][which]))
        for which in (rows["part"] == 0, rows["part"] > 0)
    )
    db.execute(
        f"""DELETE FROM {table} WHERE series = $series
        AND (settings <> $settings OR (part = 0 AND {of_steps}) OR (part > 0 AND {of_sizes}))""",
        owner,
    )
    insert(db, table, {name: rows[name] for name in TYPES}, constants=owner)
