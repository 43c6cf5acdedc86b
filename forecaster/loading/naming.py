"""Which values of a table are loaded, and as which series."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecaster.arrays import Floats, Ints
from forecaster.loading.memory import Entry, Memory
from forecaster.reading.layout.groups import ALL_ROWS, Group
from forecaster.reading.layout.survey import Survey
from forecaster.reading.parsing import headers
from forecaster.reading.parsing.headers import key, name_and_unit


@dataclass(frozen=True)
class Choice:
    """The values in one column for one group of rows, the series that they go to, and what it remembers."""

    column: int
    group: Group
    series: str
    remembered: Entry


class Wanted:
    """The caller's `columns`, and which of them have been met in some table."""

    def __init__(self, columns: Mapping[str, str | None]) -> None:
        self.names = {
            key(label): headers.tidy(str(name)) if name else None for label, name in columns.items()
        }
        self.met: set[str] = set()
        self.offered: set[str] = set()

    def find(self, *spellings: str) -> str | None:
        """The key of `names` under which a column or series is wanted."""
        if not self.names:
            return None
        found = next((key(one) for one in spellings if key(one) in self.names), None)
        self.met.update([found] if found else [])
        self.offered.add(spellings[0])
        return found

    def find_column(self, header: str) -> str | None:
        return self.find(header, name_and_unit(header)[0])


def shared_columns(
    survey: Survey, values: Mapping[int, Floats], times: Ints, alike: Sequence[Entry]
) -> set[int]:
    """Columns of a long table that repeat one series, such as the weather, beside every meter."""
    before = {entry["column"]: not entry["label"] for entry in alike}
    shared = {
        at
        for at, numbers in values.items()
        if (
            before[column]
            if (column := key(survey.headers[at])) in before
            else _repeats_itself(numbers, times)
        )
    }
    return shared if len(shared) < len(values) else set()


def choose(
    survey: Survey,
    columns: Sequence[int],
    groups: Sequence[Group],
    shared: Collection[int],
    wanted: Wanted,
    memory: Memory,
) -> list[Choice]:
    """Every pair of a column and a group, but for those that are not wanted."""
    one_label = len({group.label for group in groups}) == 1
    choices, picked_labels = [], []
    for at, name in _column_names(survey, columns).items():
        header = survey.headers[at]
        renamed = wanted.names.get(wanted.find_column(header) or "")
        main = len(columns) - len(shared) == 1 or key(name) in headers.VALUE
        for group in [ALL_ROWS] if at in shared else groups:
            label = name_and_unit(group.label)[0]
            own = _series_name(label, name, main, group)
            given = renamed and _series_name("" if one_label else label, renamed, main=False, group=group)
            picked = (
                wanted.find(own, group.label, (group.twin and group.unit) or "") if group.origin else None
            )
            if picked and (new := wanted.names[picked]):
                given = (
                    _series_name(new, name, main, group) if picked == key(group.label) != key(own) else new
                )
            series = memory.spelling(given or own)
            recalled = memory.of_column(survey.fingerprint, header, group.origin, series, named=bool(given))
            choices.append(Choice(at, group, *(recalled or (series, {}))))
            picked_labels.append(bool(picked))
    return _selected(survey, choices, picked_labels, wanted)


def _selected(
    survey: Survey, choices: list[Choice], picked_labels: list[bool], wanted: Wanted
) -> list[Choice]:
    if not wanted.names:
        chosen_before = any(is_limited(survey, choice) for choice in choices)
        return [choice for choice in choices if choice.remembered or not chosen_before]
    by_label = any(picked_labels)
    return [
        choice
        for choice, picked in zip(choices, picked_labels, strict=True)
        if picked
        or (wanted.find_column(survey.headers[choice.column]) and not (by_label and choice.group.origin))
    ]


def is_limited(survey: Survey, choice: Choice) -> bool:
    """Whether it was one of only some that were chosen from such a table."""
    return bool(choice.remembered.get("chosen")) and choice.remembered["header"] == survey.fingerprint


def _column_names(survey: Survey, columns: Sequence[int]) -> dict[int, str]:
    """Headers less their units, unless only those tell them apart."""
    parts = {at: name_and_unit(survey.headers[at]) for at in columns}
    counts = Counter(key(name) for name, _ in parts.values())
    return {
        at: f"{name} {unit}" if unit and counts[key(name)] > 1 else name for at, (name, unit) in parts.items()
    }


def _series_name(label: str, column: str, main: bool, group: Group) -> str:
    name = column if not label else label if main else f"{label}.{column}"
    return f"{name} {group.unit}" if group.twin else name


def _repeats_itself(numbers: Floats, times: Ints) -> bool:
    by_time = pd.Series(numbers).groupby(times).agg(["min", "max", "count"])
    repeated = by_time[by_time["count"] > 1]
    return repeated["min"].nunique() > 2 and bool(np.all(repeated["min"] == repeated["max"]))
