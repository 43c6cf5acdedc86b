"""CSV and its relatives: any separator, with titles, footers and ragged rows."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from forecaster.errors import ForecasterError
from forecaster.progress import progress
from forecaster.reading.hints import Hints
from forecaster.reading.parsing.numbers import is_number
from forecaster.reading.readers import bulk
from forecaster.reading.readers.grid import HEAD_ROWS, Grid, find_grid
from forecaster.reading.readers.limits import check_bytes, check_shape
from forecaster.reading.table import Column, Rejection, Table

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
BULK_BYTES = 1_000_000
_ONE_CELL = re.compile(r'"(?:[^"]|"")*"')


@dataclass(frozen=True)
class _Layout:
    separator: str
    wrapped: bool
    grid: Grid
    skipped_lines: int


def read_delimited(path: Path, source: str, hints: Hints) -> Table:
    """DuckDB reads a large file the way that a sample of it was read here, if it is regular enough."""
    size = path.stat().st_size
    if size > BULK_BYTES and (table := _read_in_bulk(path, source, hints)):
        return table
    check_bytes(source, size, slow="a file with irregular quotes, line ends or encoding")
    lines, _ = _decode(path.read_bytes(), source, hints.encoding)
    return _read_rows(lines, _find_layout(lines, source), source)


def _read_in_bulk(path: Path, source: str, hints: Hints) -> Table | None:
    if not (sample := bulk.sample_bytes(path)):
        return None
    lines, encoding = _decode(sample, source, hints.encoding)
    layout = _find_layout(lines, source)
    if layout.wrapped or layout.grid.first_good_row >= bulk.FIRST_LINES:
        return None
    return bulk.read_like(_read_rows(lines, layout, source), path, encoding, layout.skipped_lines, hints)


def _decode(data: bytes, source: str, encoding: str | None) -> tuple[list[str], str]:
    """The lines, and their encoding."""
    from bs4.dammit import UnicodeDammit

    # By rule and not by statistics, which take a lone degree sign for Chinese and a minus sign for Latin.
    decoded = UnicodeDammit(data, [encoding] if encoding else None, user_encodings=["utf-8", "windows-1252"])
    text = (decoded.unicode_markup or "").replace("\0", "")  # fixed-width exports pad with it
    if re.search("[\x01-\x08]", text[:1000]):
        raise ForecasterError(f"{source} is not text. Give its `encoding`, or save it as CSV in UTF-8.")
    return re.split(r"\r*\n|\r", text.removeprefix("\ufeff")), str(decoded.original_encoding)


def _find_layout(lines: list[str], source: str) -> _Layout:
    head = lines[:HEAD_ROWS]
    if head[0].strip('"').lower().startswith("sep="):
        head[0] = ""
    wrapped = _mostly(map(_is_wrapped, filter(None, head)))
    head = list(_unwrapped(head)) if wrapped else head
    separator = _find_separator([line for line in head if line.strip()])
    records = list(_records(head, separator, source))
    check_shape(source, 0, max(len(row) for _, row in records))
    grid = find_grid([row for _, row in records], source)
    return _Layout(separator, wrapped, grid, records[grid.first_row][0] - 1)


def _is_wrapped(line: str) -> bool:
    """A spreadsheet that took a whole line for one cell saves it in quotes."""
    return bool(_ONE_CELL.fullmatch(line) and re.search(r"[,;\t]", line)) and not is_number(line[1:-1])


def _find_separator(lines: list[str]) -> str:
    """The first that stands in most lines. Commas come late, since they may be decimal marks."""
    bare = [re.sub(r'"[^"]*"', "_", line).strip(" ") for line in lines]
    body = bare[len(bare) // 3 :]
    if bare and "," not in bare[0] and all(map(is_number, bare[1:])):
        return "\t"  # a single column
    return next((one for one in SEPARATORS if _mostly(one in line for line in body)), ",")


def _mostly(truths: Iterable[bool]) -> bool:
    return sum(1 if truth else -1 for truth in truths) > 0


def _read_rows(lines: list[str], layout: _Layout, source: str) -> Table:
    headers, width = layout.grid.headers, len(layout.grid.headers)
    body = lines[layout.skipped_lines :]
    check_shape(source, len(body), width)
    records = _records(
        _unwrapped(body) if layout.wrapped else body, layout.separator, source, layout.skipped_lines
    )
    numbers, cells, too_long = [], [], {}
    for line, row in progress(records, source, len(body)):
        if len(row) > width and "".join(row[width:]).strip():
            too_long[line] = layout.separator.join(row)
        elif row:
            numbers.append(line)
            cells += row if len(row) == width else (row + [""] * width)[:width]
    columns = [Column.of_texts(header, cells[at::width]) for at, header in enumerate(headers)]
    understood = [f"separated by {SEPARATORS[layout.separator]}", *layout.grid.describe()]
    rejected = (
        [Rejection(source, list(too_long), "", list(too_long.values()), bulk.TOO_LONG)] if too_long else []
    )
    return Table(source, columns, np.array(numbers, np.int32), layout.separator, understood, rejected)


def _records(
    lines: Iterable[str], separator: str, source: str, skipped: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line on which it starts."""
    reader = csv.reader(_closed(lines, separator), delimiter=separator, skipinitialspace=True)
    start = skipped + 1
    try:
        for row in reader:
            yield start, row
            start = skipped + reader.line_num + 1
    except csv.Error as error:
        raise ForecasterError(
            f"{source}, line {start}: {error}. Look there for a quote that is never closed."
        ) from error


def _closed(lines: Iterable[str], separator: str) -> Iterator[str]:
    """Close a stray quote at the end of its line, where it would swallow the whole rows that follow."""
    inside = False
    for line, following in pairwise(chain(lines, [""])):
        if line.count('"') % 2 and (inside or _leaves_open(line, separator)):
            inside = not inside
            if (
                inside
                and following.count('"') % 2 == 0
                and following.count(separator) >= line.count(separator) > 0
            ):
                line, inside = line + '"', False
        yield line + "\n"


def _leaves_open(line: str, separator: str) -> bool:
    return next(csv.reader([line + "\n"], delimiter=separator, skipinitialspace=True))[-1].endswith("\n")


def _unwrapped(lines: Iterable[str]) -> Iterator[str]:
    return (line[1:-1].replace('""', '"') if line[:1] == line[-1:] == '"' else line for line in lines)
