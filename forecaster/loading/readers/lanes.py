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
from forecaster.loading.options import Options
from forecaster.loading.parsing.natures import column_nature
from forecaster.loading.parsing.numbers import shown_mark
from forecaster.loading.parsing.stamps import Dialect, read_stamps
from forecaster.loading.table import NO_TIME, Column, Rows, Stamps, Table
from forecaster.storage.tables import Connection, fetch, literal

_DATES = [f"%Y{mark}%m{mark}%d" for mark in "-/"] + [
    mark.join(order)
    for order in product(("%d", "%m"), ("%m", "%d"), ("%Y", "%y"))
    for mark in "./-"
    if order[0] != order[1]
]
_CLOCKS = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p")
_FORMATS = ["".join(parts) for parts in product(_DATES, " T", _CLOCKS, ("", "%z", "Z"))]
_NUMBER_SPELLINGS = {".": "{}", ",": "translate({}, ',.', '.x')", None: "replace({}, '.', 'x')"}
_GLANCE = 16


@dataclass
class Lane:
    """One column on its way out of DuckDB. `converted` is SQL that gives numbers, or stamps `like` the
    sample's, or else the codes of the `texts` that the sample had."""

    header: str
    cell: str
    converted: str
    missing: str = "-1"
    decimal: str | None = None
    like: Stamps | None = None
    texts: dict[str, int] = field(default_factory=dict)
    codes: Rows | None = None
    values: NDArray[Any] | None = None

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
        if self.values is None:
            values: NDArray[Any] = np.empty(total, typed.dtype)
            self.values, self.codes = values, values if typed.dtype == np.int32 else None
        self.values[start : start + len(typed)] = typed
        if self.cell not in chunk:
            return
        rows = np.flatnonzero(np.isnan(typed) if typed.dtype == float else typed == int(self.missing))
        codes, texts = pd.factorize(np.asarray(chunk[self.cell].array)[rows])
        if len(texts):
            self.codes = np.full(total, -1, np.int32) if self.codes is None else self.codes
            known = [self.texts.setdefault(text, len(self.texts)) for text in texts]
            self.codes[start + rows] = np.array([*known, -1])[codes]

    def column(self, rows: int) -> Column:
        assert self.values is not None
        codes = None if self.codes is None else self.codes[:rows]
        column = Column(self.header, list(self.texts), codes, decimal=self.decimal)
        if self.like:
            stamps = Stamps.of(
                self.values[:rows], bool(self.like.absolute.any()), date_order=self.like.date_order
            )
            return replace(column, stamps=stamps)
        return column if self.codes is self.values else replace(column, numbers=self.values[:rows])


def choose_lane(db: Connection, sample: Table, position: int, options: Options) -> Lane:
    column, cell = sample.columns[position], f"c{position}"
    nature = column_nature(column.take(np.arange(0, len(sample.lines), _GLANCE)))
    if nature == "stamp" and (
        lane := _stamp_lane(db, column, cell, Dialect(sample.source, UTC, options.date_order))
    ):
        return lane
    # Leading zeros and long rows of digits belong to names, which must keep their spelling.
    if nature not in ("number", "empty") or any(re.match(r"0\d|\d{16}", text) for text in column.texts):
        return _text_lane(column, cell)
    mark = options.decimal or shown_mark(column.texts[:_GLANCE]) or shown_mark(column.texts)
    spelled = _NUMBER_SPELLINGS[mark or ("." if sample.separator == "," else None)].format(cell)
    # DuckDB would read 1_000 as a number.
    converted = f"CASE WHEN NOT contains({cell}, '_') THEN try_cast({spelled} AS DOUBLE) END"
    return Lane(column.header, cell, converted, "'nan'::DOUBLE", mark)


def _text_lane(column: Column, cell: str) -> Lane:
    """Codes cost a fraction of what Python's strings would."""
    texts = [text for text in column.texts if text.isprintable()] or [""]
    converted = f"enum_code(try_cast({cell} AS ENUM({', '.join(map(literal, texts))})))::INTEGER"
    return Lane(column.header, cell, converted, texts={text: code for code, text in enumerate(texts)})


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
    return re.sub(r"%[^z]|[AP]M|\d", "", re.sub(r"(?<=:\d\d)((?:\.\d+)?)[+-]\d\d(:?\d\d)?$", r"\1%z", text))
