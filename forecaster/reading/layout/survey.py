"""A table with the nature of each column, for looking columns up."""

import zlib
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property

from forecaster.errors import UnknownNameError
from forecaster.reading.parsing import headers
from forecaster.reading.parsing.natures import column_nature
from forecaster.reading.table import Rows, Table


class Survey:
    """Columns are known by their positions, since headers may repeat."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.headers = [column.header for column in table.columns]
        self.natures = [column_nature(column) for column in table.columns]

    @cached_property
    def fingerprint(self) -> int:
        """The same for every export of one kind."""
        return zlib.crc32("\n".join(sorted(map(headers.key, self.headers))).encode(errors="replace"))

    def without(self, positions: Iterable[int]) -> "Survey":
        """A survey that takes these columns for empty."""
        other, hidden = copy(self), set(positions)
        other.natures = ["empty" if at in hidden else nature for at, nature in enumerate(self.natures)]
        return other

    def having(self, *natures: str) -> list[int]:
        return [at for at, nature in enumerate(self.natures) if nature in natures]

    def named(self, name: str) -> int:
        for at, header in enumerate(self.headers):
            if headers.key(name) in (headers.key(header), headers.key(headers.name_and_unit(header)[0])):
                return at
        raise UnknownNameError(f"column in {self.table.source} named", name, self.headers)

    def saying(self, vocabulary: frozenset[str], among: Iterable[int]) -> list[int]:
        return [at for at in among if headers.says(self.headers[at], vocabulary)]

    def is_unnamed(self, at: int) -> bool:
        return self.headers[at] == f"column{at + 1}"

    def zone_shown(self, positions: Iterable[int]) -> str | None:
        return next(filter(None, (headers.zone_named(self.headers[at]) for at in positions)), None)

    def cells(self, positions: Sequence[int], rows: Rows) -> list[str]:
        """For each row, its cells in these columns as one text."""
        columns = [self.table.columns[at] for at in positions]
        return [" ".join(column.cell(row) for column in columns).strip() for row in rows.tolist()]

    def spelled(self, positions: Iterable[int]) -> str:
        return " and ".join(repr(self.headers[at]) for at in positions)
