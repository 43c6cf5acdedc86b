"""Spreadsheets."""

import re
import zipfile
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from forecaster.errors import ForecasterError, UnknownNameError, listing
from forecaster.reading.parsing import headers
from forecaster.reading.parsing.natures import DATED, column_nature
from forecaster.reading.readers.frames import cell_text, mixed_column
from forecaster.reading.readers.grid import HEAD_ROWS, NoTableError, find_grid
from forecaster.reading.readers.limits import check_bytes, check_shape
from forecaster.reading.table import Table

_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')


def read_workbook(path: Path, source: str, sheets: Sequence[str] | None) -> list[Table]:
    """The sheets that are named, or else every visible sheet of readings."""
    try:
        _check_size(path, source)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            tables = (
                {name: _read_sheet(book, name, source) for name in sheets}
                if sheets
                else _sheets_of_readings(book, source)
            )
            skipped = [name for name in book.sheet_names if name not in tables]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ForecasterError(
            f"{source} is no spreadsheet that can be read ({error}). If it is an archive, unpack it; "
            "if it is damaged or has a password, save it again."
        ) from error
    if skipped:
        next(iter(tables.values())).understood.append(f"sheets not read: {listing(skipped)}")
    return list(tables.values())


def _sheets_of_readings(book: CalamineWorkbook, source: str) -> dict[str, Table]:
    tables, failure = {}, NoTableError(f"{source} has no visible sheet. Name one with `sheet`.")
    for sheet in book.sheets_metadata:
        if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible):
            try:
                tables[sheet.name] = _read_sheet(book, sheet.name, source)
            except NoTableError as error:
                failure = error
    if not tables:
        raise failure
    return {name: table for name, table in tables.items() if _has_readings(table)} or tables


def _check_size(path: Path, source: str) -> None:
    """Sheets are read as full rectangles, so one stray cell far from the rest could take all memory."""
    if not zipfile.is_zipfile(path):
        return check_bytes(source, path.stat().st_size, slow="a spreadsheet")
    with zipfile.ZipFile(path) as archive:
        check_bytes(source, sum(one.file_size for one in archive.infolist()), slow="an unpacked spreadsheet")
        for name in archive.namelist():
            with archive.open(name) as member:
                if extent := _EXTENT.search(member.read(4096)):
                    columns = reduce(lambda number, letter: 26 * number + letter - ord("@"), extent[1], 0)
                    check_shape(source, int(extent[2]), columns)
    return None


def _read_sheet(book: CalamineWorkbook, name: str, source: str) -> Table:
    if name not in book.sheet_names:
        raise UnknownNameError(f"sheet in {source} named", name, book.sheet_names)
    source = f"{source}, sheet {name}" if len(book.sheet_names) > 1 else source
    sheet: CalamineSheet = book.get_sheet_by_name(name, load_merged_cells=False)
    check_shape(source, sheet.height, sheet.width)
    rows = sheet.to_python(skip_empty_area=True)
    grid = find_grid([[cell_text(cell) for cell in row] for row in rows[:HEAD_ROWS]], source)
    cells = np.array(rows[grid.first_row :], object)
    names = grid.headers + [f"column{at + 1}" for at in range(len(grid.headers), cells.shape[1])]
    columns = [mixed_column(header, cells[:, at]) for at, header in enumerate(names)]
    first_line = (sheet.start or (0, 0))[0] + grid.first_row + 1
    return Table(source, columns, np.arange(len(cells)) + first_line, understood=grid.describe())


def _has_readings(table: Table) -> bool:
    natures = [column_nature(column) for column in table.columns]
    named = any(headers.says(column.header, headers.TIME) for column in table.columns)
    return "number" in natures and (named or any(nature in DATED for nature in natures))
