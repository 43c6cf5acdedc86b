"""Large CSV files, read by DuckDB the way that a sample of them was read.

DuckDB converts only the cells that are spelled like the sample's. It hands every other cell back as text,
to be judged as in a small file.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC
from itertools import product
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from forecaster.errors import ForecasterError
from forecaster.loading.options import Options
from forecaster.loading.parsing.natures import column_nature
from forecaster.loading.parsing.numbers import shown_mark
from forecaster.loading.parsing.stamps import Dialect, read_stamps
from forecaster.loading.readers.frames import literal_path, whole_seconds
from forecaster.loading.readers.limits import check_shape
from forecaster.loading.table import NO_TIME, Column, Rejection, Rows, Stamps, Table
from forecaster.progress import progress
from forecaster.storage.store import connect
from forecaster.storage.tables import Connection

TOO_LONG = "more fields than the header has"

_ENCODINGS = {"ascii": "utf-8", "utf_8": "utf-8", "cp1252": "latin-1"}
_DATES = (
    "%Y-%m-%d",
    "%Y/%m/%d",
    *(f"%{a}{s}%{b}{s}%{y}" for a, b in ("dm", "md") for s in "./-" for y in "Yy"),
)
_CLOCKS = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p")
_FORMATS = ["".join(parts) for parts in product(_DATES, " T", _CLOCKS, ("", "%z", "Z"))]
_BLOCK = 1 << 23
_CHUNK_CELLS = 1 << 21
_VECTOR = 2048


@dataclass
class _Lane:
    """One column on its way out of DuckDB: the SQL that converts it, and the chunks so far."""

    header: str
    cell: str
    converted: str | None = None
    decimal: str | None = None
    like: Stamps | None = None
    texts: dict[str, int] = field(default_factory=dict)
    codes: Rows | None = None
    values: NDArray[Any] | None = None

    def select(self) -> str:
        if not self.converted:
            return self.cell
        typed = f"{self.cell}_typed"
        return f"{self.converted} AS {typed}, CASE WHEN {typed} IS NULL THEN {self.cell} END AS {self.cell}"

    def add(self, chunk: pd.DataFrame, start: int, total: int) -> None:
        rows = slice(start, start + len(chunk))
        if self.converted:
            typed = chunk[f"{self.cell}_typed"].values
            values = whole_seconds(np.asarray(typed)) if self.like else np.asarray(typed)
            self.values = np.empty(total, values.dtype) if self.values is None else self.values
            self.values[rows] = values
            if not (values == NO_TIME if self.like else np.isnan(values)).any():
                return
        codes, texts = pd.factorize(chunk[self.cell].to_numpy(object))
        if len(texts):
            self.codes = np.full(total, -1, np.int32) if self.codes is None else self.codes
            known = [self.texts.setdefault(text, len(self.texts)) for text in texts]
            self.codes[rows] = np.array([*known, -1])[codes]

    def column(self, total: int) -> Column:
        codes = np.full(total, -1, np.int8) if self.codes is None and self.values is None else self.codes
        column = Column(self.header, list(self.texts), codes, decimal=self.decimal)
        if self.like and self.values is not None:
            stamps = Stamps.of(self.values, bool(self.like.absolute.any()), date_order=self.like.date_order)
            return replace(column, stamps=stamps)
        return replace(column, numbers=self.values)


def sample_bytes(path: Path) -> bytes | None:
    """The first lines, and a few from each of many places, so that days and months take all their values."""
    size = path.stat().st_size
    with path.open("rb") as file:
        lines = [file.readline(1 << 20) for _ in range(300)]
        if b"\x00" in lines[0] or not lines[0].endswith(b"\n"):
            return None
        for position in np.linspace(file.tell(), size, 100, endpoint=False).astype(int):
            file.seek(position)
            lines += [file.readline(1 << 20) for _ in range(3)][1:]
    return b"".join(lines)


def read_like(sample: Table, path: Path, encoding: str, skipped: int, options: Options) -> Table | None:
    """The whole file, or None if DuckDB does not find one row on each line."""
    if encoding not in _ENCODINGS or sample.separator == " ":
        return None
    lines = _written_lines(path, skipped)
    check_shape(sample.source, len(lines), len(sample.columns))
    with connect("UTC") as db:
        lanes = [_lane(db, sample, position, options) for position in range(len(sample.columns))]
        lanes.append(_Lane("", "beyond"))
        fields = ", ".join(f"{lane.cell}: 'VARCHAR'" for lane in lanes)
        query = f"""SELECT {", ".join(lane.select() for lane in lanes)} FROM read_csv(?, delim = ?, skip = ?,
            encoding = ?, columns = {{{fields}}}, header = false, auto_detect = false, quote = '"', escape = '"',
            null_padding = true, strict_mode = false, compression = 'none', hive_partitioning = false)"""
        try:
            db.execute(query, [literal_path(path), sample.separator, skipped, _ENCODINGS[encoding]])
            if not _fetch(db, lanes, len(lines), sample.source):
                return None
        except duckdb.Error:
            return None
    *columns, beyond = (lane.column(len(lines)) for lane in lanes)
    # DuckDB sees no quote after a space, and would split such a field at its commas.
    if any(text.lstrip().startswith('"') for column in columns for text in column.texts):
        return None
    return _without_long_rows(replace(sample, columns=columns, lines=lines, rejected=[]), beyond)


def _fetch(db: Connection, lanes: list[_Lane], total: int, source: str) -> bool:
    vectors = max(_CHUNK_CELLS // _VECTOR // len(lanes), 1)
    start = 0
    for chunk in progress(_chunks(db, vectors), source, total // (vectors * _VECTOR) + 1):
        if start + len(chunk) > total:
            return False
        for lane in lanes:
            lane.add(chunk, start, total)
        start += len(chunk)
    return start == total


def _chunks(db: Connection, vectors: int) -> Iterator[pd.DataFrame]:
    while len(chunk := db.fetch_df_chunk(vectors)):
        yield chunk


def _without_long_rows(table: Table, beyond: Column) -> Table:
    if beyond.codes is None or not beyond.texts:
        return table
    long = np.array([*(bool(text.strip()) for text in beyond.texts), False])[beyond.codes]
    columns = [*table.columns, beyond]
    texts = [str(table.separator).join(one.cell(row) for one in columns) for row in np.flatnonzero(long)]
    rejected = [Rejection(table.source, table.lines[long].tolist(), "", texts, TOO_LONG)]
    kept = np.flatnonzero(~long)
    return replace(
        table, columns=[one.take(kept) for one in table.columns], lines=table.lines[kept], rejected=rejected
    )


def _written_lines(path: Path, skipped: int) -> Rows:
    """The numbers of the lines that are not empty."""
    numbers, count = [], 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK) + file.readline():
            data = np.frombuffer(block if block.endswith(b"\n") else block + b"\n", np.uint8)
            ends = np.flatnonzero(data == ord("\n"))
            lengths = np.diff(ends, prepend=-1) - 1 - (data[ends - 1] == ord("\r"))
            numbers.append((np.flatnonzero(lengths > 0) + count + 1).astype(np.int32))
            count += len(ends)
    lines = np.concatenate(numbers)
    return lines[np.searchsorted(lines, skipped, "right") :]


def _lane(db: Connection, sample: Table, position: int, options: Options) -> _Lane:
    column, cell = sample.columns[position], f"c{position}"
    nature = column_nature(replace(column, codes=column.codes[::8]) if column.codes is not None else column)
    if nature == "stamp":
        return _stamp_lane(db, column, cell, Dialect(sample.source, UTC, options.date_order))
    # Leading zeros and long rows of digits belong to names, which must keep their spelling.
    if nature not in ("number", "empty") or any(re.match(r"0\d|\d{16}", text) for text in column.texts):
        return _Lane(column.header, cell)
    mark = options.decimal or shown_mark(column.texts[:50]) or shown_mark(column.texts)
    digits = {".": f"replace({cell}, '_', 'x')", ",": f"translate({cell}, ',._', '.xx')"}
    text = digits.get(mark or ("." if sample.separator == "," else ""), f"translate({cell}, '._', 'xx')")
    return _Lane(column.header, cell, f"nullif(try_cast({text} AS DOUBLE), 'nan'::DOUBLE)", mark)


def _stamp_lane(db: Connection, column: Column, cell: str, dialect: Dialect) -> _Lane:
    """Convert by a format that reads the sample just as our own parser does."""
    try:
        ours = read_stamps(replace(column, codes=np.arange(len(column.texts))), dialect)
    except ForecasterError:
        return _Lane(column.header, cell)
    example = column.texts[len(column.texts) // 2]
    fitting = [form for form in _FORMATS if _shape(form) == _shape(example)] if not ours.closing else []
    for form in fitting:
        typed = f"try_strptime({cell}, '{form}')::TIMESTAMP"
        query = f"SELECT {typed} AS typed FROM unnest(?::VARCHAR[]) AS cells({cell})"
        theirs = whole_seconds(db.execute(query, [list(column.texts)]).df()["typed"].to_numpy())
        read = theirs != NO_TIME
        if read.mean() > 0.9 and (theirs == ours.seconds)[read].all():
            return _Lane(column.header, cell, typed, like=ours)
    return _Lane(column.header, cell)


def _shape(text: str) -> str:
    """The punctuation of a time or of its format."""
    return re.sub(r"%[^z]|[AP]M|\d", "", re.sub(r"(?<=:\d\d)((?:\.\d+)?)[+-]\d\d(:?\d\d)?$", r"\1%z", text))
