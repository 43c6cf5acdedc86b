"""The catalogue of series."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from forecaster.errors import ForecasterError, UnknownNameError
from forecaster.storage import units
from forecaster.storage.tables import Connection


@dataclass(frozen=True)
class Series:
    """`options` are what loads remember. `start`, `end` and `longest` bound all readings ever stored."""

    id: int
    name: str
    unit: str | None = None
    kind: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)
    start: int | None = None
    end: int | None = None
    longest: int = 0


def all_series(db: Connection) -> dict[str, Series]:
    rows = db.execute(
        "SELECT series_id, name, unit, kind, options, first_instant, end_instant, longest FROM store.series"
    ).fetchall()
    return {row[1]: Series(*row[:4], json.loads(row[4]), *row[5:]) for row in rows}  # type: ignore[call-arg]


def pick(catalogue: Mapping[str, Series], name: str) -> Series:
    if name not in catalogue:
        raise UnknownNameError("series", name, catalogue)
    return catalogue[name]


def find(db: Connection, name: str) -> Series:
    return pick(all_series(db), name)


def declare(
    db: Connection,
    catalogue: dict[str, Series],
    name: str,
    unit: str | None = None,
    kind: str | None = None,
    options: Mapping[str, Any] | None = None,
) -> Series:
    """Add a series, or fill in what was not known of it, in the store and in `catalogue`."""
    stored = catalogue.get(name)
    series = described(stored or Series(len(catalogue) + 1, name), unit, kind)
    series = replace(series, options=series.options if options is None else options)
    row = [series.unit, series.kind, json.dumps(series.options), series.id]
    if stored is None:
        columns = "name, unit, kind, options, series_id"
        db.execute(f"INSERT INTO store.series ({columns}) VALUES (?, ?, ?, ?, ?)", [name, *row])
    elif series != stored:
        db.execute("UPDATE store.series SET unit = ?, kind = ?, options = ? WHERE series_id = ?", row)
    catalogue[name] = series
    return series


def described(series: Series, unit: str | None, kind: str | None) -> Series:
    """The series with a unit and kind, which must agree with each other and with what is stored."""
    if kind not in (None, *units.KINDS):
        raise UnknownNameError("kind", kind, units.KINDS)
    unit = units.canonical(unit) if unit else None
    kind = kind or units.kind_of(unit)
    for what, stored, given in (("unit", series.unit, unit), ("kind", series.kind, kind)):
        if stored and given and stored != given:
            raise ForecasterError(
                f"{series.name!r} is stored with the {what} {stored!r}, not {given!r}. "
                "Convert the values, or load them under another name."
            )
    unit, kind = unit or series.unit, kind or series.kind
    if (implied := units.kind_of(unit)) and implied != kind:
        raise ForecasterError(f"{series.name!r}: the unit {unit!r} is of kind {implied!r}, not {kind!r}.")
    return replace(series, unit=unit, kind=kind)
