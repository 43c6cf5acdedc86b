"""Which values of a table are loaded, and as which series."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecaster.arrays import Floats, Ints
from forecaster.errors import ForecasterError
from forecaster.loading.layout.groups import Group
from forecaster.loading.layout.survey import Survey
from forecaster.loading.memory import Entry, Memory
from forecaster.loading.parsing.headers import key, name_and_unit

_PLAIN_VALUES = frozenset(
    ["value", "values", "val", "reading", "y", "wert", "valeur", "valore", "valor", "waarde"]
)


@dataclass(frozen=True)
class Choice:
    """The values in one column for one group of rows, the series that they go to, and what it remembers."""

    column: int
    group: Group
    origin: str
    series: str
    remembered: Entry


class Wanted:
    """The caller's `columns`, and which of them have been met in some table."""

    def __init__(self, columns: Mapping[str, str | None]) -> None:
        self.names = {key(label): name for label, name in columns.items()}
        self.met: set[str] = set()
        self.offered: set[str] = set()

    def find(self, *labels: str) -> str | None:
        found = next((key(label) for label in labels if key(label) in self.names), None)
        self.met.update([found] if found else [])
        self.offered.add(labels[0])
        return found

    def find_column(self, header: str) -> str | None:
        return self.find(header, name_and_unit(header)[0]) if self.names else None


def refuse_repeated_headers(survey: Survey, columns: Sequence[int]) -> None:
    for header, count in Counter(key(survey.headers[at]) for at in columns).items():
        if count > 1:
            raise ForecasterError(f"{survey.table.source} has {count} columns named {header!r}. Rename them.")


def shared_columns(
    survey: Survey, values: Mapping[int, Floats], times: Ints, entries: Sequence[Entry]
) -> set[int]:
    """Columns of a long table that repeat one series, such as the weather, beside every meter."""
    before = {entry["column"]: not entry["label"] for entry in entries}
    shared = set()
    for at, numbers in values.items():
        if (known := before.get(key(survey.headers[at]))) is None:
            by_time = pd.Series(numbers).groupby(times).agg(["min", "max", "count"])
            repeated = by_time[by_time["count"] > 1]
            known = repeated["min"].nunique() > 2 and bool(np.all(repeated["min"] == repeated["max"]))
        shared |= {at} if known else set()
    return shared if len(shared) < len(values) else set()


def choose(
    survey: Survey,
    columns: Sequence[int],
    groups: Sequence[Group],
    shared: Collection[int],
    wanted: Wanted,
    memory: Memory,
) -> list[Choice]:
    """Every pair of a column and a group, but for those that the caller's `columns` leave out."""
    fingerprint = survey.fingerprint
    bare = Counter(key(name_and_unit(survey.headers[at])[0]) for at in columns)
    several_labels = len({group.label for group in groups}) > 1
    found = []
    for at in columns:
        header = survey.headers[at]
        name, unit = name_and_unit(header)
        name = f"{name} {unit}" if bare[key(name)] > 1 and unit else name
        picked = wanted.find_column(header)
        renamed = wanted.names[picked] if picked else None
        main = len(columns) - len(shared) == 1 or key(name) in _PLAIN_VALUES
        for group in [Group(slice(None))] if at in shared else groups:
            label, suffix = name_and_unit(group.label)[0], f" {group.unit}" if group.twin else ""
            own = name if not label else label if main else f"{label}.{name}"
            given = renamed and (f"{label}.{renamed}" if label and several_labels else renamed) + suffix
            origin = f"{group.label} {group.unit or ''}".strip()
            aliases = [own + suffix, *filter(None, [group.label, group.twin and group.unit])]
            by_label = wanted.find(*aliases) if wanted.names and origin else None
            if by_label and wanted.names[by_label]:
                whole = (
                    by_label == key(own + suffix)
                    or (main and by_label != key(group.label))
                    or (main and not suffix)
                )
                given = f"{wanted.names[by_label]}{'' if whole else ('' if main else f'.{name}') + suffix}"
            series = memory.spelling(given or own + suffix)
            recalled = memory.of_column(fingerprint, header, origin, series, named=bool(given))
            choice = Choice(at, group, origin, *(recalled or (series, {})))
            found.append((choice, bool(picked), bool(by_label)))
    return _selected(found, shared, wanted)


def _selected(
    found: list[tuple[Choice, bool, bool]], shared: Collection[int], wanted: Wanted
) -> list[Choice]:
    if not wanted.names:
        # As last time, if only some were chosen then.
        limited = any(choice.remembered.get("chosen") for choice, _, _ in found)
        return [choice for choice, _, _ in found if choice.remembered or not limited]
    if any(by_label for _, _, by_label in found):
        return [
            choice for choice, picked, by_label in found if by_label or (picked and choice.column in shared)
        ]
    return [choice for choice, picked, _ in found if picked]
