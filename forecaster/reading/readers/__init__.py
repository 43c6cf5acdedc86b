"""From frames and files to tables of cells."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, TypeAlias

import pandas as pd

from forecaster.errors import ForecasterError
from forecaster.reading.hints import Hints
from forecaster.reading.readers.delimited import read_delimited
from forecaster.reading.readers.frames import read_frame, read_parquet
from forecaster.reading.readers.limits import check_bytes
from forecaster.reading.readers.workbook import read_workbook
from forecaster.reading.table import Table

Source: TypeAlias = "pd.DataFrame | pd.Series[float] | str | os.PathLike[str] | IO[bytes]"
Sources: TypeAlias = "Source | Sequence[Source]"


def read_source(source: Source, hints: Hints) -> list[Table]:
    """One table, or one for each sheet of readings in a workbook."""
    if isinstance(source, pd.DataFrame | pd.Series):
        return [read_frame(source)]
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source).expanduser(), os.fspath(source), hints)
    if not hasattr(source, "read") or not isinstance(source.read(0), bytes):
        raise ForecasterError(
            f"Cannot read a {type(source).__name__}. Give a DataFrame, a path, or a file open in binary mode."
        )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "copy"
        with path.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        return _read_file(path, str(getattr(source, "name", "the file")), hints)


def _read_file(path: Path, name: str, hints: Hints) -> list[Table]:
    """The first bytes tell the format, since exports are often misnamed."""
    try:
        with path.open("rb") as file:
            if not file.seekable():
                return read_source(file, hints)
            start = file.read(4)
        if not start:
            raise ForecasterError(f"{name} is empty. Export it again.")
        check_bytes(name, path.stat().st_size)
        if start == b"PAR1":
            return [read_parquet(path, name)]
        if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            return read_workbook(path, name, hints.sheet)
        if start.startswith((b"\x1f\x8b", b"%PDF", b"<", b"{", b"[{", b"[\n")):
            raise ForecasterError(
                f"{name} is compressed, or is PDF, XML, HTML or JSON. Give a CSV, TSV, xlsx or Parquet file."
            )
        return [read_delimited(path, name, hints)]
    except OSError as error:
        raise ForecasterError(f"Cannot read {name}: {error.strerror or error}. Check the path.") from error
