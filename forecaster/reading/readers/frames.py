"""Sources whose columns have types: frames and Parquet files."""

import glob
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from forecaster.arrays import Ints
from forecaster.errors import ForecasterError
from forecaster.reading.parsing.headers import tidy
from forecaster.reading.readers.limits import check_shape
from forecaster.reading.table import NO_TIME, Column, Stamps, Table
from forecaster.storage.store import connect

_NUMERIC = (int, float, Decimal, np.number, np.bool_)
_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_SAVED_INDEX = "__index_level_0__"


def read_frame(frame: "pd.DataFrame | pd.Series[Any]", source: str = "the frame") -> Table:
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    check_shape(source, *frame.shape)
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    columns = [_column(label, cells) for label, cells in frame.items()]
    headers = {column.header for column in columns}
    # Row numbers say nothing, and an index may repeat a column.
    telling = [one for one in levels if one.name not in headers and (one.name or one.dtype.kind not in "iu")]
    columns = [_column(level.name or "index", level) for level in telling] + columns
    return Table(source, columns, np.arange(1, len(frame) + 1, dtype=np.int32))


def read_parquet(path: Path, source: str) -> Table:
    try:
        with connect("UTC") as db:
            rows = db.read_parquet(literal_path(path), hive_partitioning=False)
            check_shape(source, rows.count("*").fetchall()[0][0], len(rows.columns))
            frame = rows.df()
    except duckdb.Error as error:
        raise ForecasterError(f"{source} is a damaged Parquet file: {error}. Export it again.") from error
    return read_frame(
        frame.set_index(_SAVED_INDEX).rename_axis(None) if _SAVED_INDEX in frame else frame, source
    )


def literal_path(path: Path) -> str:
    """DuckDB takes every path for a pattern."""
    return glob.escape(str(path.resolve()))


def mixed_column(header: str, cells: Sequence[Any] | NDArray[Any]) -> Column:
    """Cells of any Python type. Numbers stay numbers, so that no decimal mark has to be guessed for them."""
    codes, distinct = pd.factorize(np.asarray(cells, object))
    numeric = np.array([*(isinstance(cell, _NUMERIC) for cell in distinct), False])
    texts = ["" if number else cell_text(cell) for cell, number in zip(distinct, numeric, strict=False)]
    if not numeric.any():
        return Column(header, texts, codes)
    numbers = np.full(len(numeric), np.nan)
    numbers[numeric] = distinct[numeric[:-1]].astype(float)
    if not any(texts):
        return Column(header, numbers=numbers[codes])
    return Column(header, texts, np.where(numeric[codes], -1, codes), numbers[codes])


def cell_text(cell: object) -> str:
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _whole_seconds(times: pd.arrays.DatetimeArray) -> Ints:
    """In UTC if they are aware."""
    ticks, per_second = np.asarray(times.view("int64")), _TICKS_A_SECOND[times.unit]
    return np.where(ticks == NO_TIME, NO_TIME, (ticks + per_second // 2) // per_second)


def _column(label: object, cells: "pd.Series[Any] | pd.Index[Any]") -> Column:
    header = tidy(" ".join(map(str, label)) if isinstance(label, tuple) else str(label))
    if isinstance(cells.array, pd.arrays.PeriodArray):
        cells = pd.PeriodIndex(cells).to_timestamp()
    if cells.dtype.kind == "M":
        times = cells.array
        assert isinstance(times, pd.arrays.DatetimeArray)
        return Column(header, stamps=Stamps.of(_whole_seconds(times), absolute=times.tz is not None))
    if cells.dtype.kind in "fiub":
        plain = isinstance(cells.dtype, np.dtype)
        return Column(
            header,
            numbers=np.asarray(cells.values, float) if plain else cells.to_numpy(float, na_value=np.nan),
        )
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # lists and the like
        codes, distinct = pd.factorize(cells.map(str))
    return mixed_column(header, [*distinct, None]).take(codes)
