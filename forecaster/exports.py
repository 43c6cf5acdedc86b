"""Frames as text and as files, the same for the CLI, the scheduler and the API."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from uuid import UUID

import duckdb
import numpy as np
import pandas as pd

from forecaster.errors import ForecasterError
from forecaster.storage.files import replacing
from forecaster.storage.store import connect

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_FORMAT_OF_ENDING = {".csv": "csv", ".json": "json", ".parquet": "parquet", ".txt": "table"}


def to_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = _map_text(frame, lambda cell: _inert(_plain(cell)))
    return safe.to_csv(index=False, header=[str(_inert(name)) for name in frame.columns], lineterminator="\n")


def to_json(frame: pd.DataFrame) -> str:
    """A list of records, with times in ISO 8601 and their local offset."""
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ForecasterError(f"JSON cannot hold two columns named {twice!r}. Rename one.")
    plain = _map_text(_map_times(frame, lambda stamp: stamp.isoformat()), _plain)
    return plain.to_json(orient="records", date_format="iso", force_ascii=False, double_precision=15) + "\n"


def to_table(frame: pd.DataFrame) -> str:
    if frame.empty:
        return f"(no rows: {', '.join(map(str, frame.columns))})\n"
    plain = _map_times(frame, lambda stamp: f"{stamp:%Y-%m-%d %H:%M:%S}".removesuffix(":00"))
    plain = _map_text(plain, lambda cell: printable(str(_plain(cell))))
    return plain.to_string(index=False, na_rep="", float_format=number) + "\n"


def to_text(frame: pd.DataFrame, text_format: str) -> str:
    return {"csv": to_csv, "json": to_json, "table": to_table}[text_format](frame)


def write(frame: pd.DataFrame, path: Path, file_format: str | None = None) -> None:
    """Write by atomic rename, in the format given or else the one that the name's ending implies."""
    file_format = file_format or _FORMAT_OF_ENDING.get(path.suffix.lower())
    if file_format is None:
        raise ForecasterError(f"{path.name!r} does not end in {', '.join(_FORMAT_OF_ENDING)}. Give a format.")
    try:
        with replacing(path) as draft:
            if file_format == "parquet":
                with connect("UTC") as db:
                    db.from_df(frame).write_parquet(str(draft))
            else:
                draft.write_text(to_text(frame, file_format), encoding="utf-8")
    except (OSError, duckdb.IOException) as error:
        raise ForecasterError(f"Could not write {path}: {getattr(error, 'strerror', error)}") from error


def number(value: float) -> str:
    """Four significant digits for people, with no exponent on large values."""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def printable(text: str) -> str:
    """Text with the control characters, which a terminal would obey, spelled out."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _plain(cell: object) -> object:
    """DuckDB's lists, structs, blobs and UUIDs, in types that JSON has."""
    if isinstance(cell, dict):
        return {key: _plain(value) for key, value in cell.items()}
    if isinstance(cell, list | np.ndarray):
        return [_plain(value) for value in (cell.tolist() if isinstance(cell, np.ndarray) else cell)]
    if isinstance(cell, bytes | bytearray):
        return cell.hex()
    return str(cell) if isinstance(cell, UUID) else cell


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def _map_text(frame: pd.DataFrame, change: Callable[[Any], Any]) -> pd.DataFrame:
    return _map_columns(frame, "OU", change)


def _map_times(frame: pd.DataFrame, change: Callable[[Any], Any]) -> pd.DataFrame:
    return _map_columns(frame, "M", change)


def _map_columns(frame: pd.DataFrame, dtype_kinds: str, change: Callable[[Any], Any]) -> pd.DataFrame:
    changed = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind in dtype_kinds:
            column = frame.iloc[:, position]
            changed.isetitem(
                position, column.map(change, na_action="ignore").where(column.notna(), np.nan).array
            )
    return changed
