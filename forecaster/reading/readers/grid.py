"""Where the table lies among a file's first rows: under titles, a header and perhaps a row of units."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from forecaster.errors import ForecasterError
from forecaster.reading.parsing.headers import TIME, known_unit, says, tidy
from forecaster.reading.parsing.natures import DATED, cell_nature, prevailing

HEAD_ROWS = 300
# So many rows of data on end are the table itself, and no list of details about the export.
_CONVINCING_RUN = 6

Row = Sequence[str]


class NoTableError(ForecasterError):
    """No rows of data were found."""


@dataclass(frozen=True)
class Grid:
    """The table starts at `first_row`, below so many `titles`; `first_good_row` looks like data."""

    headers: list[str]
    first_row: int
    first_good_row: int
    titles: int

    def describe(self) -> list[str]:
        return [f"{self.titles} title row{'s' * (self.titles > 1)} skipped"] if self.titles else []


def find_grid(head: Sequence[Row], source: str) -> Grid:
    positions = [position for position, row in enumerate(head) if _filled(row)]
    width = max((_extent(head[position]) for position in positions), default=0)
    rows = [[*head[position][:width], *[""] * (width - len(head[position]))] for position in positions]
    # The cells at either end of a wide row tell as much as all of them.
    natures = [[cell_nature(cell) for cell in row[:50] + row[50:][-10:]] for row in rows]
    body = [prevailing(column) for column in zip(*natures[min(len(rows) // 3, 50) :], strict=True)]
    first = _first_data_row(rows, [_is_data(row, body) for row in natures])
    if first is None:
        start = f" It starts with {', '.join(filter(None, rows[0]))[:80]!r}." if rows else ""
        raise NoTableError(f"{source} has no rows of times and numbers.{start} Check the export.")
    header = _header_row(rows, natures, first)
    if header is None:
        return Grid(_unique([""] * width, []), positions[first], positions[first], first)
    # Fields beyond the header's last are no column: a decimal comma may have split a number.
    names, last = [tidy(cell) for cell in head[positions[header]][:width]], header
    if header + 1 < first and _is_units(rows[header + 1]):
        last = header + 1
        names = [_with_unit(name, unit) for name, unit in zip(names, rows[last], strict=False)]
    return Grid(
        _unique(names, rows[header - 1] if header else []), positions[last] + 1, positions[first], header
    )


def _with_unit(name: str, cell: str) -> str:
    unit = tidy(cell).strip("()[]")
    return f"{name} ({unit})" if unit.strip("-") else name


def _is_data(natures: list[str], body: list[str]) -> bool:
    pairs = list(zip(body, natures, strict=True))
    dated = [found in DATED for wanted, found in pairs if wanted in DATED]
    numeric = [found for wanted, found in pairs if wanted == "number"]
    if dated:
        return any(dated) and not (numeric and set(numeric) <= {"text", *DATED})
    return numeric.count("number") > numeric.count("text")


def _first_data_row(rows: list[list[str]], data: list[bool]) -> int | None:
    """Of the runs of rows that look like data, the one under the widest header."""
    starts = [row for row in range(len(rows)) if data[row] and not (row and data[row - 1])]
    convincing = next(
        (row for row in starts if sum(data[row : row + _CONVINCING_RUN]) == _CONVINCING_RUN), len(rows)
    )
    candidates = [row for row in starts if row <= convincing]
    widths = [max(map(_filled, rows[max(row - 2, 0) : row]), default=_filled(rows[0])) for row in candidates]
    return candidates[widths.index(max(widths))] if candidates else None


def _header_row(rows: list[list[str]], natures: list[list[str]], first: int) -> int | None:
    """The nearest row of names above the data, passing over a row of units and spoilt rows of data."""
    wide = [row for row in range(first) if 2 * _filled(rows[row]) >= _filled(rows[first])]
    named = [row for row in wide if not _is_spoilt(rows[row], natures[row])]
    if len(named) > 1 and _is_units(rows[named[-1]]) and _filled(rows[named[-2]]) >= _filled(rows[named[-1]]):
        named.pop()
    return max(named or wide, default=None)


def _is_spoilt(row: Row, natures: list[str]) -> bool:
    numbers = [cell.strip() for cell, nature in zip(row, natures, strict=False) if nature == "number"]
    numbered_hours = len(numbers) > 20 and all(cell.isdigit() for cell in numbers)
    return any(nature in DATED for nature in natures) or (
        len(numbers) >= natures.count("text") and bool(numbers) and not numbered_hours
    )


def _is_units(row: Row) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    if any(says(cell, TIME) for cell in cells if cell[0] not in "[("):
        return False
    return 2 * sum(bool(known_unit(cell)) or cell[0] in "[(-" for cell in cells) >= len(cells)


def _unique(names: list[str], above: Row) -> list[str]:
    """A name that repeats takes the name of its group, from the row above."""
    counts, group, unique = Counter(names), "", []
    for position, name in enumerate(names):
        group = tidy(above[position]) or group if above else ""
        unique.append(
            f"{group} {name}".strip() if name and counts[name] > 1 else name or f"column{position + 1}"
        )
    return unique


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _extent(row: Row) -> int:
    return next((size for size in range(len(row), 0, -1) if row[size - 1].strip()), 0)
