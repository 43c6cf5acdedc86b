"""Tables set side by side, each with its own times, as plant historians export their tags."""

from dataclasses import replace
from itertools import pairwise

from forecaster.reading.parsing import headers
from forecaster.reading.parsing.natures import DATED, column_nature
from forecaster.reading.table import Table


def blocks(table: Table) -> list[Table]:
    """Each run of columns that starts with a time, if all are equally wide. Otherwise the table itself."""
    starts = [
        at
        for at, column in enumerate(table.columns)
        if headers.says(column.header, headers.TIME)
        and not headers.says(column.header, headers.END | headers.BOOKKEEPING)
        and column_nature(column) in DATED
    ]
    spans = list(pairwise([*starts, len(table.columns)]))
    if len(starts) < 2 or starts[0] or len({end - start for start, end in spans}) > 1 or starts[1] == 1:
        return [table]
    parts = [table.columns[start:end] for start, end in spans]
    if not all(any(column_nature(column) in ("number", "empty") for column in part) for part in parts):
        return [table]
    return [
        replace(table, columns=part, understood=[*table.understood], rejected=[] if at else table.rejected)
        for at, part in enumerate(parts)
    ]
