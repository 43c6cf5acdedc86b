"""Long tables, in which columns say which series each row belongs to, and in what unit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from forecaster.arrays import Ints, groups
from forecaster.reading.layout.survey import Survey
from forecaster.reading.layout.time_columns import TimeColumns
from forecaster.reading.parsing import headers
from forecaster.reading.table import Column, Rows

# With more repeated times than this share of the rows, something must tell the rows apart.
_MANY_REPEATS = 0.2


@dataclass(frozen=True, eq=False)
class Group:
    """The rows of one label and unit. `twin` says that the label has other units at the same times."""

    rows: Rows | slice
    label: str = ""
    unit: str | None = None
    twin: bool = False

    @property
    def origin(self) -> str:
        return f"{self.label} {self.unit or ''}".strip()


ALL_ROWS = Group(slice(None))


def find_unit_column(survey: Survey) -> int | None:
    for at in survey.having("text"):
        texts = [text.strip() for text in survey.table.columns[at].texts[:100] if text.strip()]
        if headers.is_only(survey.headers[at], headers.UNIT):
            # A plant's units are its boilers as often as its kilowatts.
            if any(headers.known_unit(text) for text in texts) or len(set(texts)) == 1:
                return at
        elif all(map(headers.known_unit, texts)):
            return at
    return None


def find_series_columns(survey: Survey, times: TimeColumns, unit: int | None) -> list[int]:
    """One whose header says so, and as many more as it takes to tell apart the rows of one time."""
    free = [at for at in survey.having("text", "number") if at not in (*times.start, unit)]
    texts = {at for at in free if survey.natures[at] == "text" or names_things(survey, at)}
    titled = [at for at in free if headers.is_only(survey.headers[at], headers.SERIES)]
    named = [at for at in titled if at in texts][:1]
    others = [at for at in sorted({*texts, *titled} - {*named}) if _distinct(survey, at) > 1]
    if not others:
        return named
    keys = row_keys(survey, [*times.start, *named, *([] if unit is None else [unit])])
    while others and (repeats := _repeats(keys)) > _MANY_REPEATS * len(keys):
        trials = {at: _combined(keys, row_keys(survey, [at])) for at in others}
        best = min(others, key=lambda at: (_repeats(trials[at]), _distinct(survey, at)))
        # A row number tells all rows apart, and names nothing.
        if _repeats(trials[best]) < 0.9 * repeats and (
            _distinct(survey, best) < len(keys) or repeats == len(keys) - 1
        ):
            named, keys = [*named, best], trials[best]
        others.remove(best)
    return sorted(named)


def names_things(survey: Survey, at: int) -> bool:
    """Whether a column of numbers holds meters' numbers and the like, and no readings."""
    words = headers.words(survey.headers[at])
    if words and (words[-1] in headers.IDENTIFIER or words[0] in ("id", "ean", "unnamed")):
        return True
    if at == 0 and survey.is_unnamed(0) and not survey.is_unnamed(len(survey.headers) - 1):
        return True  # the row numbers that pandas and R save
    if words in (("meter",), ("series",), ("sensor",)) and len(survey.having("number")) > 1:
        return len(survey.table.lines) > 2 and _distinct(survey, at) == 1
    texts = survey.table.columns[at].texts
    return 0 < len(texts) < 20 and all(len(text) > 10 and text.isdigit() for text in texts if text)


def split_rows(survey: Survey, times: TimeColumns, naming: Sequence[int], unit: int | None) -> list[Group]:
    """Rows keep their order within each group."""
    positions = [*naming, *([] if unit is None else [unit])]
    if not positions:
        return [ALL_ROWS]
    codes, labels = _labelled(survey.table.columns[positions[0]])
    for at in positions[1:]:
        more, _ = _labelled(survey.table.columns[at])
        codes, labels = pd.factorize(_combined(codes, more))
    order = np.argsort(codes.astype(np.min_scalar_type(len(labels))), kind="stable").astype(np.int32)
    found = []
    for _, span in groups(codes[order]):
        cells = [headers.tidy(survey.table.columns[at].cell(order[span.start])) for at in positions]
        label = " ".join(filter(None, cells[: len(naming)]))
        found.append(Group(order[span], label, None if unit is None else cells[-1] or None))
    return found if unit is None else _with_twins(found, row_keys(survey, times.start))


def row_keys(survey: Survey, positions: Sequence[int]) -> Ints:
    """Numbers that are equal where the rows' cells in these columns are."""
    keys = np.zeros(len(survey.table.lines), np.int64)
    for column in (survey.table.columns[at] for at in positions):
        for part in (column.codes, column.numbers, column.stamps.seconds if column.stamps else None):
            keys = keys if part is None else _combined(keys, pd.factorize(part)[0] + 1)
    return keys


def _with_twins(found: list[Group], times: Ints) -> list[Group]:
    counts = Counter(group.label for group in found)
    twins = {
        label
        for label, count in counts.items()
        if count > 1
        and _repeats(np.concatenate([pd.unique(times[one.rows]) for one in found if one.label == label])) > 0
    }
    return [Group(one.rows, one.label, one.unit, one.label in twins) for one in found]


def _labelled(column: Column) -> tuple[NDArray[Any], Any]:
    """A code for each row, which spellings of one name share."""
    column = column.as_text()
    merged, labels = pd.factorize(np.array([*map(headers.key, column.texts), ""], object))
    return merged.astype(np.int32)[column.codes], labels


def _combined(keys: NDArray[Any], more: NDArray[Any]) -> Ints:
    if keys.max(initial=0) >= 2**31:
        keys = pd.factorize(keys)[0]
    return keys.astype(np.int64) * (int(more.max(initial=0)) + 1) + more  # type: ignore[no-any-return]


def _repeats(keys: Ints) -> int:
    return int((np.diff(np.sort(keys)) == 0).sum())


def _distinct(survey: Survey, at: int) -> int:
    return len(survey.table.columns[at].as_text().texts)
