"""Pieces: the values that a table holds for one series, with all that is known of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from forecaster.arrays import Floats, Ints
from forecaster.loading.memory import Entry
from forecaster.loading.naming import Choice
from forecaster.loading.options import Options
from forecaster.loading.roles import Roles
from forecaster.reading.layout.local_time import LocalTimes, Located
from forecaster.reading.layout.survey import Survey
from forecaster.reading.parsing.headers import key, name_and_unit
from forecaster.reading.parsing.numbers import unit_in_cells
from forecaster.reading.table import NO_TIME, Rows, Table
from forecaster.storage.units import canonical
from forecaster.times import to_stamp


@dataclass(frozen=True)
class Piece:
    """One series' values in one table, in the table's order. `stamps` are starts, or ends if `closing`."""

    series: str
    table: Table
    column: str
    rows: Rows
    stamps: Ints
    values: Floats
    lengths: Ints | None  # as the source states them; zero where it does not
    later: Ints | None  # see `Located`
    blanks: int
    unit: str | None
    kind: str | None
    zone: str
    closing: bool
    daily: bool
    entry: Entry  # what the series is to remember

    @property
    def cumulative(self) -> bool | None:
        return self.entry.get("cumulative")

    def spelled(self, instant: int) -> str:
        """For a message, on the source's clock."""
        return f"{to_stamp(instant, self.zone):%Y-%m-%d %H:%M}"


class PieceMaker:
    """Puts together what the table, the caller and the series' memory say of each piece."""

    def __init__(
        self,
        survey: Survey,
        roles: Roles,
        options: Options,
        local: LocalTimes,
        settled: Entry,
        alike: Sequence[Entry],
    ) -> None:
        self.table, self.roles, self.local, self.settled = survey.table, roles, local, settled
        self.all_rows = np.arange(len(self.table.lines), dtype=np.int32)
        self.units, self.kinds = _by_key(options.units), _by_key(options.kinds)
        self.cumulative = options.cumulative
        self.of_columns = {entry["column"]: entry["column_wide"] for entry in alike if "column_wide" in entry}

    def piece(self, choice: Choice, column_values: Floats, located: Located) -> Piece:
        header, group, stamps = self.table.columns[choice.column].header, choice.group, self.local.stamps
        rows = self.all_rows if isinstance(group.rows, slice) else group.rows
        values = column_values[group.rows]
        blank, timeless = np.isnan(values), located.instants == NO_TIME
        kept = np.flatnonzero(~left_out) if (left_out := blank | timeless).any() else slice(None)
        names = [key(name) for name in (choice.series, group.label, header, name_and_unit(header)[0])]
        entry = self._entry(choice, names)
        unit = entry.get("unit") or self._shown_unit(choice)
        return Piece(
            series=choice.series,
            table=self.table,
            column=header,
            rows=rows[kept],
            stamps=located.instants[kept],
            values=values[kept],
            lengths=None if stamps.length is None else stamps.length[rows[kept]],
            later=None if located.later is None else located.later[kept],
            blanks=int(np.count_nonzero(blank & ~timeless)),
            unit=canonical(unit) if unit else None,
            kind=_first(self.kinds, names),
            zone=str(self.local.zone),
            closing=self.local.closing,
            daily=stamps.nature == "date",
            entry=entry,
        )

    def _entry(self, choice: Choice, names: list[str]) -> Entry:
        """What is said of a whole column of a long table also holds for the series that join it later."""
        column = names[2]
        wide = self._said(names[2:], self.of_columns.get(column, {})) if choice.group.label else {}
        origin = {"column": column, "label": key(choice.group.origin), "column_wide": wide or None}
        return _known({**self.settled, **origin, **self._said(names, choice.remembered or wide)})

    def _said(self, names: list[str], before: Entry) -> Entry:
        cumulative = self.cumulative
        if not isinstance(cumulative, bool):
            cumulative = any(key(name) in names for name in cumulative or ()) or before.get("cumulative")
        return _known({"unit": _first(self.units, names) or before.get("unit"), "cumulative": cumulative})

    def _shown_unit(self, choice: Choice) -> str | None:
        column = self.table.columns[choice.column]
        return (
            (choice.group.unit if self.roles.has_unit_beside(choice.column) else None)
            or name_and_unit(column.header)[1]
            or name_and_unit(choice.group.label)[1]
            or unit_in_cells(self.table, column)
        )


def _known(options: Entry) -> Entry:
    return {option: value for option, value in options.items() if value is not None}


def _by_key(by_name: Mapping[str, str]) -> dict[str, str]:
    return {key(str(name)): value for name, value in by_name.items()}


def _first(by_key: Mapping[str, str], names: list[str]) -> str | None:
    return next((by_key[name] for name in names if name in by_key), None)
