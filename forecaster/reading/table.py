"""A source's rows, held by column, before anything is known of what they mean."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from forecaster.arrays import Bools, Floats, Ints
from forecaster.errors import ForecasterError

NO_TIME = np.iinfo(np.int64).min
Rows = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Stamps:
    """Times as written: Unix seconds where `absolute`, else seconds on the local clock; or `NO_TIME`."""

    seconds: Ints
    absolute: Bools
    nature: str = "stamp"  # "date" or "clock" if that part is all there is; "period" if numbered in the day
    closing: bool = False  # the spelling shows that these are the ends of intervals
    length: Ints | None = None
    date_order: str | None = None

    @classmethod
    def of(cls, seconds: Ints, absolute: bool = False, **more: Any) -> "Stamps":
        return cls(seconds, np.full(len(seconds), absolute), **more)

    def take(self, rows: Rows) -> "Stamps":
        length = None if self.length is None else self.length[rows]
        return replace(self, seconds=self.seconds[rows], absolute=self.absolute[rows], length=length)


@dataclass(frozen=True)
class Column:
    """Each cell is a number, a time, one of `texts` (by its code), or blank: NaN, `NO_TIME`, code -1.

    Text is held once for each distinct spelling, so that it is parsed once.
    """

    header: str
    texts: Sequence[str] = ()
    codes: Rows | None = None
    numbers: Floats | None = None
    stamps: Stamps | None = None
    decimal: str | None = None  # the mark with which `numbers` were read from text

    @classmethod
    def of_texts(cls, header: str, cells: Any, **typed: Any) -> "Column":
        codes, texts = pd.factorize(np.asarray(cells, object))
        return cls(header, texts.tolist(), codes, **typed)

    def take(self, rows: Rows) -> "Column":
        return replace(
            self,
            codes=None if self.codes is None else self.codes[rows],
            numbers=None if self.numbers is None else self.numbers[rows],
            stamps=None if self.stamps is None else self.stamps.take(rows),
        )

    def as_text(self) -> "Column":
        """The column with its numbers spelled out, for where they are names or dates."""
        if self.numbers is None:
            return self
        codes, distinct = pd.factorize(self.numbers)
        codes = np.where(codes < 0, -1 if self.codes is None else self.codes, codes + len(self.texts))
        return Column(self.header, [*self.texts, *(f"{number:.15g}" for number in distinct)], codes)

    def cell(self, row: int) -> str:
        if self.codes is not None and self.codes[row] >= 0:
            return self.texts[int(self.codes[row])].strip()
        if self.numbers is not None and not np.isnan(self.numbers[row]):
            return f"{self.numbers[row]:.15g}"
        if self.stamps is not None and self.stamps.seconds[row] != NO_TIME:
            text = str(np.datetime64(int(self.stamps.seconds[row]), "s")).replace("T", " ")
            return (
                text[11:] if self.stamps.nature == "clock" else text + "Z" * bool(self.stamps.absolute[row])
            )
        return ""


@dataclass(frozen=True)
class Rejection:
    """Cells or whole rows of one source that were not stored, for one reason."""

    source: str
    lines: Sequence[int]
    column: str
    values: Sequence[str]
    reason: str


@dataclass(frozen=True)
class Table:
    """`lines` count from 1: a file's lines, or the rows of a sheet or frame."""

    source: str
    columns: list[Column]
    lines: Rows
    separator: str | None = None
    understood: list[str] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)

    def reject(self, rows: Rows, column: str, reason: str, values: Sequence[str]) -> None:
        if len(rows):
            self.rejected.append(Rejection(self.source, self.lines[rows].tolist(), column, values, reason))

    def refuse_rejected(self) -> None:
        """For where no row may be bad, or none was good."""
        if self.rejected:
            first = min(self.rejected, key=lambda rejection: rejection.lines[0])
            place = f"{self.source}, line {first.lines[0]}" + f", column {first.column!r}" * bool(
                first.column
            )
            raise ForecasterError(f"{place}: {first.reason}: {first.values[0]!r}. Correct the source.")

    def place(self, row: int, column: Column) -> str:
        """A cell, for a message."""
        return f"{self.source}, line {self.lines[row]}: {column.cell(row)!r} in column {column.header!r}"
