"""Spreadsheets."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from forecaster.errors import ForecasterError, UnknownNameError, listing
from forecaster.loading.parsing import headers
from forecaster.loading.parsing.natures import DATED, column_nature
from forecaster.loading.readers.frames import cell_text, mixed_column
from forecaster.loading.readers.grid import HEAD_ROWS, NoTableError, find_grid
from forecaster.loading.readers.limits import check_bytes, check_shape
from forecaster.loading.table import Table


def read_workbook(path: Path, source: str, sheets: Sequence[str] | None) -> list[Table]:
    """The sheets that are named, or else every visible sheet of readings."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        _check_size(path, source)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            for name in set(sheets or ()) - set(book.sheet_names):
                raise UnknownNameError(f"sheet in {source} named", name, book.sheet_names)
            shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            names = sheets or [one.name for one in book.sheets_metadata if (one.typ, one.visible) == shown]
            tables, failures = {}, []
            for name in names:
                label = f"{source}, sheet {name}" if len(book.sheet_names) > 1 else source
                try:
                    tables[name] = _read_sheet(book.get_sheet_by_name(name), label)
                except NoTableError as failure:
                    failures.append(failure)
            everything = book.sheet_names
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ForecasterError(
            f"{source} is no spreadsheet that can be read ({error}). If it is an archive, unpack it; "
            "if it is damaged or has a password, save it again."
        ) from error
    if failures and (sheets or not tables):
        raise failures[0]
    chosen = tables if sheets else {name: one for name, one in tables.items() if _has_readings(one)} or tables
    if not chosen:
        raise NoTableError(f"{source} has no visible sheet. Name one with `sheet`: {listing(everything)}.")
    if skipped := [name for name in everything if name not in chosen]:
        next(iter(chosen.values())).understood.append(f"sheets not read: {listing(skipped)}")
    return list(chosen.values())


def _check_size(path: Path, source: str) -> None:
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    check_bytes(source, size, slow="an unpacked spreadsheet")


def _read_sheet(sheet: Any, source: str) -> Table:
    check_shape(source, sheet.height, sheet.width)
    rows = sheet.to_python(skip_empty_area=True)
    grid = find_grid([[cell_text(cell) for cell in row] for row in rows[:HEAD_ROWS]], source)
    cells = np.array(rows[grid.first_row :], object)
    columns = [
        mixed_column(grid.headers[at] if at < len(grid.headers) else f"column{at + 1}", cells[:, at])
        for at in range(cells.shape[1])
    ]
    lines = np.arange(len(cells)) + sheet.start[0] + grid.first_row + 1
    return Table(source, columns, lines, understood=grid.describe())


def _has_readings(table: Table) -> bool:
    natures = [column_nature(column) for column in table.columns]
    timed = any(nature in DATED for nature in natures)
    return "number" in natures and (
        timed or any(headers.says(one.header, headers.TIME) for one in table.columns)
    )
