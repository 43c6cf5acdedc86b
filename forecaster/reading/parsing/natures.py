"""What a cell or a column holds: a "stamp", "date", "clock", "number" or "text", or that it is "empty"."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache, reduce

import numpy as np
import pandas as pd

from forecaster.arrays import Bools
from forecaster.reading.parsing.clocks import is_clock
from forecaster.reading.parsing.dates import day_number, split_date
from forecaster.reading.parsing.numbers import is_blank, is_number
from forecaster.reading.parsing.stamps import plain
from forecaster.reading.table import NO_TIME, Column

DATED = ("stamp", "date")
_SAMPLE = 100


@lru_cache(maxsize=65536)
def cell_nature(text: str) -> str:
    if is_blank(text):
        return "empty"
    if is_number(text):
        return "number"
    text = plain(text)
    if is_clock(text):
        return "clock"
    parts = split_date(text)
    if parts and any(day_number(parts[0], order) is not None for order in ("dmy", "mdy", "ymd")):
        return "stamp" if parts[1] else "date"
    return "text"


def prevailing(natures: Iterable[str]) -> str:
    """Text prevails only where little else is found, since a meter may report errors most of the time."""
    counts = Counter(natures)
    del counts["empty"]
    texts = counts.pop("text", 0)
    if counts["stamp"]:
        counts["stamp"] += counts.pop("date", 0)  # spreadsheets leave out a clock of 00:00
    if counts.total() * 4 < texts:
        return "text"
    return counts.most_common(1)[0][0] if counts else "empty"


def column_nature(column: Column) -> str:
    if column.stamps is not None:
        return column.stamps.nature
    if column.codes is None:
        return "number"
    stride = len(column.codes) // _SAMPLE**2 + 1
    if (
        stride > 1
        and (nature := column_nature(column.take(np.arange(0, len(column.codes), stride)))) != "empty"
    ):
        return nature
    rows = np.flatnonzero(written(column))
    sample = rows[np.linspace(0, len(rows) - 1, min(len(rows), _SAMPLE)).astype(int)].tolist()
    return prevailing("number" if column.codes[row] < 0 else cell_nature(column.cell(row)) for row in sample)


def written(column: Column) -> Bools:
    """Which cells are not blank."""
    parts = [] if column.numbers is None else [~np.isnan(column.numbers)]
    parts += [] if column.stamps is None else [column.stamps.seconds != NO_TIME]
    if column.codes is not None:
        codes, used = pd.factorize(column.codes)
        filled = [code >= 0 and not is_blank(column.texts[code]) for code in map(int, used)]
        parts.append(np.array(filled, np.bool_)[codes])
    return reduce(np.logical_or, parts)
