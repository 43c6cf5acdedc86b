"""Large CSV files, read by DuckDB the way that a sample of them was read."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from forecaster.progress import progress
from forecaster.reading.hints import Hints
from forecaster.reading.readers.frames import literal_path
from forecaster.reading.readers.lanes import Lane, choose_lane
from forecaster.reading.readers.limits import check_shape
from forecaster.reading.table import Column, Rejection, Rows, Table
from forecaster.storage.store import connect
from forecaster.storage.tables import Connection, literal

TOO_LONG = "more fields than the header has"
FIRST_LINES = 60

_ENCODINGS = {"utf-8": "utf-8", "windows-1252": "latin-1", "cp1252": "latin-1"}
_LONGEST_LINE = 1 << 20
_MOST_PLACES, _SAMPLE_BYTES = 200, 200_000
_BLOCK_BYTES = 1 << 18
_CHUNK_CELLS = 1 << 20
_VECTOR_ROWS = 2048
_NEWLINE, _RETURN = b"\n\r"


def sample_bytes(path: Path) -> bytes | None:
    """The first lines, and two from each of many places, so that days and months take all their values."""
    with path.open("rb") as file:
        lines = [file.readline(_LONGEST_LINE) for _ in range(FIRST_LINES)]
        if b"\0" in lines[0] or not all(line.endswith(b"\n") for line in lines):
            return None
        places = min(_SAMPLE_BYTES // len(lines[-1]), _MOST_PLACES)
        for position in np.linspace(file.tell(), path.stat().st_size, places, endpoint=False):
            file.seek(int(position))
            lines += [file.readline(_LONGEST_LINE) for _ in range(3)][1:]
    return b"".join(lines)


def read_like(sample: Table, path: Path, encoding: str, skipped: int, hints: Hints) -> Table | None:
    """The whole file below its `skipped` lines, or None if DuckDB does not find one row on each line."""
    if encoding not in _ENCODINGS or sample.separator in (None, " ") or not len(sample.lines):
        return None
    most = sum(int(np.count_nonzero(block == _NEWLINE)) for block in _blocks(path)) - skipped
    check_shape(sample.source, most, len(sample.columns))
    with connect("UTC") as db:
        lanes = [choose_lane(db, sample, position, hints) for position in range(len(sample.columns))]
        lanes.append(Lane("", "beyond", "NULL::TINYINT", "0"))
        fields = ", ".join(f"{lane.cell}: 'VARCHAR'" for lane in lanes)
        relation = f"""read_csv(
            {literal(literal_path(path))}, delim = '{sample.separator}', skip = {skipped}, header = false,
            encoding = '{_ENCODINGS[encoding]}', auto_detect = false, quote = '"', escape = '"',
            null_padding = true, strict_mode = false, compression = 'none', hive_partitioning = false,
            columns = {{{fields}}})"""
        try:
            rows = _fetch(db, lanes, relation, most, sample.source)
            columns = [lane.column(rows, db, relation) for lane in lanes] if rows else []
        except duckdb.Error:
            return None
    lines = (
        np.arange(1, most + 1, dtype=np.int32) + skipped if rows == most else _written_lines(path, skipped)
    )
    # DuckDB sees no quote after a space, and would split such a field at its commas.
    if (
        not rows
        or rows != len(lines)
        or any(text.lstrip().startswith('"') for one in columns for text in one.texts)
    ):
        return None
    return _without_long_rows(replace(sample, columns=columns[:-1], lines=lines, rejected=[]), columns[-1])


def _query(lanes: list[Lane], relation: str, with_text: bool) -> str:
    incomplete = "false" if with_text else " OR ".join(lane.unconverted() for lane in lanes)
    return f"""SELECT {", ".join(lane.output(with_text) for lane in lanes)}, {incomplete} AS incomplete
        FROM (SELECT *, {", ".join(lane.conversion() for lane in lanes)} FROM {relation})"""


def _fetch(
    db: Connection, lanes: list[Lane], relation: str, most: int, source: str, with_text: bool = False
) -> int:
    """The number of rows, or 0 if there are more than lines.

    Even empty columns of text cost a third of the time, so they are fetched only once some cell needs them.
    """
    db.execute(_query(lanes, relation, with_text))
    vectors = max(_CHUNK_CELLS // _VECTOR_ROWS // len(lanes), 1)
    rows = 0
    for chunk in progress(_chunks(db, vectors), source, most // (vectors * _VECTOR_ROWS) + 1):
        if rows + len(chunk) > most:
            return 0
        if chunk["incomplete"].to_numpy().any():
            return _fetch(db, lanes, relation, most, source, with_text=True)
        for lane in lanes:
            lane.add(chunk, rows, most)
        rows += len(chunk)
    return rows


def _chunks(db: Connection, vectors: int) -> Iterator[pd.DataFrame]:
    while len(chunk := db.fetch_df_chunk(vectors)):
        yield chunk


def _without_long_rows(table: Table, beyond: Column) -> Table:
    if beyond.codes is None or not any(text.strip() for text in beyond.texts):
        return table
    long = np.isin(beyond.codes, [code for code, text in enumerate(beyond.texts) if text.strip()])
    columns = [*table.columns, beyond]
    texts = [
        str(table.separator).join(one.cell(row) for one in columns) for row in np.flatnonzero(long).tolist()
    ]
    rejected = [Rejection(table.source, table.lines[long].tolist(), "", texts, TOO_LONG)]
    kept = np.flatnonzero(~long)
    return replace(
        table, columns=[one.take(kept) for one in table.columns], lines=table.lines[kept], rejected=rejected
    )


def _written_lines(path: Path, skipped: int) -> Rows:
    """The numbers of the lines that are not empty."""
    numbers, count = [], 0
    for block in _blocks(path):
        ends = np.flatnonzero(block == _NEWLINE)
        lengths = np.diff(ends, prepend=-1) - 1 - (block[ends - 1] == _RETURN)
        numbers.append((np.flatnonzero(lengths > 0) + count + 1).astype(np.int32))
        count += len(ends)
    lines = np.concatenate(numbers)
    return lines[np.searchsorted(lines, skipped, "right") :]


def _blocks(path: Path) -> Iterator[NDArray[np.uint8]]:
    """Whole lines, each with its end."""
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES) + file.readline():
            yield np.frombuffer(block if block.endswith(b"\n") else block + b"\n", np.uint8)
