"""What loads remember with each series: where it came from, and how that source is to be read."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from forecaster.errors import ForecasterError, listing
from forecaster.reading.parsing.headers import key
from forecaster.storage.series import Series

# An entry holds "header" (the table's fingerprint), "column", "label" and the options that applied.
Entry = Mapping[str, Any]
_MOST_SOURCES = 8


class Recalled(NamedTuple):
    series: str
    entry: Entry


class Memory:
    """Options belong to a series from one column: a frame of corrections is not read like the export."""

    def __init__(self, catalogue: Mapping[str, Series]) -> None:
        self.catalogue = catalogue
        self._names = {key(name): name for name in catalogue}
        self._by_origin: dict[tuple[str, str], list[Recalled]] = defaultdict(list)
        self._by_header: dict[int, list[Entry]] = defaultdict(list)
        for name, series in catalogue.items():
            for entry in series.options.get("sources", ()):
                self._by_origin[entry["column"], entry["label"]].append(Recalled(name, entry))
                self._by_header[entry["header"]].append(entry)

    def spelling(self, name: str) -> str:
        """A series' name as it was first written, whatever its case now."""
        return name if name in self.catalogue else self._names.setdefault(key(name), name)

    def of_header(self, header: int) -> list[Entry]:
        return self._by_header.get(header, [])

    def of_column(self, header: int, column: str, label: str, name: str, named: bool) -> Recalled | None:
        """What this column was loaded as. `name` is its own, or the one that the caller has `named`."""
        found = self._by_origin.get((key(column), key(label)), [])
        own = [one for one in found if one.series == name]
        found = own if named else [one for one in found if one.entry["header"] == header] or own or found
        names = sorted({one.series for one in found})
        if len(names) > 1 and name not in names:
            raise ForecasterError(
                f"{label or column!r} has been loaded as {listing(names)}. "
                f"Say which it is this time, with `columns`: {label or column}={names[0]}."
            )
        found = [one for one in found if len(names) == 1 or one.series == name]
        return max(reversed(found), key=lambda one: one.entry["header"] == header, default=None)


def agreed(entries: Sequence[Entry], option: str, source: str) -> Any:
    """The one remembered value of an option that holds for a whole table."""
    values = {entry.get(option) for entry in entries}
    if len(values) > 1:
        raise ForecasterError(
            f"The series in {source} were last loaded with different values of `{option}`: "
            f"{listing(sorted(value or 'the default' for value in values))}. Give the one for this source."
        )
    return values.pop() if values else None


def latest(entries: Sequence[Entry], option: str) -> Any:
    return next((entry[option] for entry in reversed(entries) if option in entry), None)


def remembering(options: Mapping[str, Any], entries: Iterable[Entry]) -> Mapping[str, Any]:
    """A series' options with these entries, each in place of an older one of the same origin."""
    sources = {
        (one["header"], one["column"], one["label"]): one for one in (*options.get("sources", ()), *entries)
    }
    return {**options, "sources": list(sources.values())[-_MOST_SOURCES:]}
