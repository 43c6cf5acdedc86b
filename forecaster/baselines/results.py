"""Stored baselines and savings, as users get them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from forecaster import exports
from forecaster.baselines.records import drivers_by_name
from forecaster.errors import ForecasterError
from forecaster.storage.store import Store


@dataclass(frozen=True, repr=False)
class Baseline:
    """`table` has a row for each series. `refused` says why any series of a pattern has no baseline."""

    name: str
    table: pd.DataFrame
    notes: list[str]
    refused: Mapping[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        shown = self.table[
            ["series", "days", "method", "cvrmse", "regression_cvrmse", "noise", "drift"]
        ].round(1)
        names = ["series", "days", "method", "CV(RMSE) %", "regression's %", "noise %", "drift % a year"]
        heading = f"The baseline {self.name!r}, {span_text(self.table.iloc[0])}"
        return _text(heading, shown.set_axis(names, axis=1), [*self.notes, *self.refused.values()])


@dataclass(frozen=True, repr=False)
class Savings:
    """Energy avoided on the days that count; `low` and `high` bound it at `level`.

    The frames have rows for each series. The numbers add up all series, bounds included, as
    if all were wrong in the same direction.
    """

    id: int
    actual: float
    expected: float
    avoided: float
    low: float
    high: float
    level: float
    unit: str | None
    notes: list[str]
    totals: pd.DataFrame
    months: pd.DataFrame
    days: pd.DataFrame

    def __repr__(self) -> str:
        totals = self.totals
        if len(totals) > 1:
            table = totals[["series", "days", *AMOUNTS]]
        else:
            table = self.months.assign(month=self.months["time"].dt.strftime("%Y-%m"))[
                ["month", "days", *AMOUNTS]
            ]
        first = totals.iloc[0]
        heading = f"Savings {self.id} against the baseline {first['baseline']!r}, {span_text(first)}"
        return _text(heading, table, [""]) + "\n" + self.summary

    @property
    def summary(self) -> str:
        """The result in words, with its notes."""
        return "\n".join(map(exports.printable, [*headline(self.totals), *self.notes]))


AMOUNTS = ["actual", "expected", "avoided", "low", "high"]


def baselines(store: Store) -> pd.DataFrame:
    """The baselines, with a row of diagnostics for each series."""
    return read_frame(store, "FROM baselines WHERE NOT replaced ORDER BY baseline, series")


def baseline_drivers(store: Store) -> dict[str, tuple[str, ...]]:
    """The names of the baselines, each with its drivers."""
    with store.reading() as db:
        return drivers_by_name(db)


def list_savings(store: Store) -> pd.DataFrame:
    """The stored savings, newest first, with a row for each series."""
    return read_frame(store, "FROM savings ORDER BY savings DESC, series")


def read_savings(store: Store, savings_id: int) -> Savings:
    totals = read_frame(store, "FROM savings WHERE savings = ? ORDER BY series", savings_id)
    if totals.empty:
        raise ForecasterError(f"There are no savings numbered {savings_id!r}. The view `savings` lists them.")
    rows = "WHERE savings = ? ORDER BY series, time"
    months = read_frame(store, f"SELECT * EXCLUDE (savings, baseline) FROM savings_months {rows}", savings_id)
    days = read_frame(
        store, f"SELECT * EXCLUDE (savings, baseline, drivers) FROM savings_days {rows}", savings_id
    )
    first = totals.iloc[0]
    return Savings(
        id=int(savings_id),
        level=float(first["level"]),
        unit=unit_of(first) or None,
        notes=json.loads(first["question"])["notes"] + notes_of(totals),
        totals=totals,
        months=months,
        days=days,
        **{name: float(totals[name].sum()) for name in AMOUNTS},
    )


def read_frame(store: Store, query: str, *parameters: Any) -> pd.DataFrame:
    with store.reading() as db:
        return db.execute(query, parameters).df()


def notes_of(rows: pd.DataFrame) -> list[str]:
    """The rows' notes, each under its series' name if there are several."""
    named = zip(rows["series"], rows["notes"], strict=True)
    return [f"{series}: {note}" if len(rows) > 1 else note for series, notes in named for note in notes]


def headline(totals: pd.DataFrame) -> list[str]:
    """The result in a sentence, and another for a typical year."""
    unit, level = unit_of(totals.iloc[0]), totals["level"].iloc[0]

    def sentence(opening: str, prefix: str) -> str:
        expected, avoided, low, high = (totals[prefix + name].sum() for name in AMOUNTS[1:])
        share = f", {avoided / expected:.1%} of the expected use" if expected > 0 else ""
        verdict = " It includes zero, so a saving is not shown." if low <= 0 <= high else ""
        interval = f"The {100 * level:g}% interval is {amount(low)} to {amount(high, unit)}."
        return f"{opening}: {amount(avoided, unit)}{share}. {interval}{verdict}"

    typical = [sentence("In a typical year", "typical_")] if totals["typical_avoided"].notna().any() else []
    return [sentence("Avoided", ""), *typical]


def amount(value: float, unit: str = "") -> str:
    return f"{exports.number(value)} {unit}".rstrip()


def unit_of(row: "pd.Series[Any]") -> str:
    return "" if pd.isna(row["unit"]) else str(row["unit"])


def span_text(row: "pd.Series[Any]") -> str:
    return f"{row['start']:%Y-%m-%d} to {row['end'].date() - pd.Timedelta(days=1):%Y-%m-%d}"


def _text(heading: str, table: pd.DataFrame, lines: Iterable[str]) -> str:
    return "\n".join([heading, "", exports.to_table(table).rstrip(), *map(exports.printable, lines)])
