"""How DuckDB converts each column of a large file, judged from a sample of it.

DuckDB converts only the cells that are spelled like the sample's. It hands every other cell back as text,
to be judged as in a small file.
"""

import re
from dataclasses import dataclass, field, replace
from datetime import UTC
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from forecaster.errors import ForecasterError
from forecaster.reading.hints import Hints
from forecaster.reading.parsing.natures import column_nature
from forecaster.reading.parsing.numbers import shown_mark
from forecaster.reading.parsing.stamps import Dialect, read_stamps
from forecaster.reading.table import NO_TIME, Column, Rows, Stamps, Table
from forecaster.storage.tables import Connection, fetch

_DATES = ["%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%d-%b-%Y", "%d-%b-%y"] + [
    mark.join(order)
    for order in product(("%d", "%m"), ("%m", "%d"), ("%Y", "%y"))
    for mark in "./-"
    if order[0] != order[1]
]
_CLOCKS = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p")
_FORMATS = ["".join(parts) for parts in product(_DATES, " T", _CLOCKS, ("", "%z", "Z"))]
_NUMBER_SPELLINGS = {".": "{}", ",": "translate({}, ',.', '.x')", None: "replace({}, '.', 'x')"}
_NAME = re.compile(r"^(?:0\d|\d{16})", re.MULTILINE)
_FIRST_ROWS = 50_000
_GLANCE = 16


@dataclass
class Lane:
    """One column on its way out of DuckDB. `converted` is SQL that gives numbers, or stamps `like` the
    sample's; or NULL, for which `missing` comes out."""

    header: str
    cell: str
    converted: str
    missing: str
    decimal: str | None = None
    like: Stamps | None = None
    texts: dict[str, int] = field(default_factory=dict)
    codes: Rows | None = None
    values: NDArray[Any] = field(default_factory=lambda: np.empty(0))

    def conversion(self) -> str:
        return f"{self.converted} AS {self.cell}_typed"

    def output(self, with_text: bool) -> str:
        typed = f"{self.cell}_typed"
        text = f", CASE WHEN {typed} IS NULL THEN {self.cell} END AS {self.cell}" if with_text else ""
        return f"coalesce({typed}, {self.missing}) AS {typed}{text}"

    def unconverted(self) -> str:
        return f"({self.cell}_typed IS NULL AND {self.cell} IS NOT NULL)"

    def add(self, chunk: pd.DataFrame, start: int, total: int) -> None:
        typed = chunk[f"{self.cell}_typed"].to_numpy()
        self.values = self.values if len(self.values) else np.empty(total, typed.dtype)
        self.values[start : start + len(typed)] = typed
        if self.cell not in chunk:
            return
        rows = np.flatnonzero(np.isnan(typed) if typed.dtype == float else typed == int(self.missing))
        codes = _coded(np.asarray(chunk[self.cell].array)[rows], self.texts)
        if self.texts:
            self.codes = np.full(total, -1, np.int32) if self.codes is None else self.codes
            self.codes[start + rows] = codes

    def column(self, rows: int, _db: Connection, _relation: str) -> Column:
        codes = None if self.codes is None else self.codes[:rows]
        column = Column(self.header, list(self.texts), codes, decimal=self.decimal)
        if not self.like:
            return replace(column, numbers=self.values[:rows])
        absolute = bool(self.like.absolute.any())
        return replace(
            column, stamps=Stamps.of(self.values[:rows], absolute, date_order=self.like.date_order)
        )


@dataclass
class TextLane(Lane):
    """Text travels as 64-bit hashes, which cost a fraction of what Python's strings would."""

    hashes: dict[int, int] = field(default_factory=dict)

    def add(self, chunk: pd.DataFrame, start: int, total: int) -> None:
        self.values = self.values if len(self.values) else np.empty(total, np.int32)
        hashes = chunk[f"{self.cell}_typed"].to_numpy()
        self.values[start : start + len(chunk)] = _coded(hashes, self.hashes)

    def column(self, rows: int, db: Connection, relation: str) -> Column:
        # Mostly the first rows hold every spelling, which saves a second pass through the file.
        for some in (f"(SELECT {self.cell} FROM {relation} LIMIT {_FIRST_ROWS})", relation):
            spellings = f"SELECT DISTINCT {self.converted}, coalesce({self.cell}, '') FROM {some}"
            texts = dict(db.execute(spellings).fetchall())
            if texts.keys() >= self.hashes.keys():
                break
        return Column(self.header, [texts[one] for one in self.hashes], self.values[:rows])


def _coded(cells: NDArray[Any], known: dict[Any, int]) -> Rows:
    """Each cell's code in `known`, which takes in the new ones; -1 for None."""
    codes, distinct = pd.factorize(cells, size_hint=1024)
    return np.array([*(known.setdefault(one, len(known)) for one in distinct.tolist()), -1], np.int32)[codes]


def choose_lane(db: Connection, sample: Table, position: int, hints: Hints) -> Lane:
    column, cell = sample.columns[position], f"c{position}"
    nature = column_nature(column.take(np.arange(0, len(sample.lines), len(sample.lines) // _GLANCE | 1)))
    if nature == "stamp" and (
        lane := _stamp_lane(db, column, cell, Dialect(sample.source, UTC, hints.date_order))
    ):
        return lane
    # Leading zeros and long rows of digits belong to names, which must keep their spelling.
    if nature not in ("number", "empty") or _NAME.search("\n".join(column.texts)):
        return TextLane(column.header, cell, f"hash({cell})", "0")
    mark = hints.decimal or shown_mark(column.texts[:_GLANCE]) or shown_mark(column.texts)
    spelled = _NUMBER_SPELLINGS[mark or ("." if sample.separator == "," else None)].format(cell)
    # DuckDB would read 1_000 as a number.
    converted = f"CASE WHEN NOT contains({cell}, '_') THEN try_cast({spelled} AS DOUBLE) END"
    return Lane(column.header, cell, converted, "'nan'::DOUBLE", mark)


def _stamp_lane(db: Connection, column: Column, cell: str, dialect: Dialect) -> Lane | None:
    """By a format that reads the sample just as our own parser does."""
    try:
        ours = read_stamps(replace(column, codes=np.arange(len(column.texts))), dialect)
    except ForecasterError:
        return None
    shape = _shape(column.texts[len(column.texts) // 2])
    for form in (form for form in _FORMATS if _shape(form) == shape and not ours.closing):
        rounded = " + 500" if "%f" in form else ""
        converted = f"(epoch_ms(try_strptime({cell}, '{form}')){rounded}) // 1000"
        query = (
            f"SELECT coalesce({converted}, {NO_TIME}) AS seconds FROM unnest(?::VARCHAR[]) AS cells({cell})"
        )
        theirs = fetch(db, query, [list(column.texts)])["seconds"]
        read = theirs != NO_TIME
        if read.mean() > 0.9 and (theirs == ours.seconds)[read].all():
            return Lane(column.header, cell, converted, str(NO_TIME), like=ours)
    return None


def _shape(text: str) -> str:
    """The punctuation of a time or of its format."""
    return re.sub(
        r"%[^z]|[AP]M|[A-Z][a-z]{2}|\d",
        "",
        re.sub(r"(?<=:\d\d)((?:\.\d+)?)[+-]\d\d(:?\d\d)?$", r"\1%z", text),
    )
