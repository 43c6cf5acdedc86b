"""What a load understood, stored and rejected."""

import html
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, NamedTuple

import pandas as pd

from forecaster.exports import printable, to_json, to_table
from forecaster.reading.table import Rejection
from forecaster.times import DAY, HOUR, MINUTE

Part = pd.DataFrame | list[str]
MOST_SHOWN = 20
_FEW = 5
_LONGEST_VALUE = 60


class SeriesLoad(NamedTuple):
    series: str
    unit: str | None
    kind: str | None
    interval: int | None
    start: int | None
    end: int | None
    new: int
    corrected: int
    unchanged: int
    blank: int


@dataclass(frozen=True, repr=False)
class LoadReport:
    """`understood`, `notes` and `findings` are sentences. `version` is None if nothing was changed."""

    zone: str
    understood: Sequence[str] = ()
    loads: Sequence[SeriesLoad] = ()
    rejections: Sequence[Rejection] = ()
    notes: Sequence[str] = ()
    findings: Sequence[str] = ()
    version: int | None = None
    dry_run: bool = False

    @property
    def new(self) -> int:
        return sum(load.new for load in self.loads)

    @property
    def corrected(self) -> int:
        return sum(load.corrected for load in self.loads)

    @property
    def unchanged(self) -> int:
        return sum(load.unchanged for load in self.loads)

    @property
    def series(self) -> pd.DataFrame:
        """A row for each series: its unit, kind, usual interval, the span loaded and the counts."""
        frame = pd.DataFrame(list(self.loads), columns=list(SeriesLoad._fields))
        times = {
            end: pd.to_datetime(frame[end], unit="s", utc=True).dt.tz_convert(self.zone)
            for end in ("start", "end")
        }
        return frame.assign(interval=[_spelled(load.interval) for load in self.loads], **times)

    @property
    def rejected(self) -> pd.DataFrame:
        """Every row or cell that was not stored: source, line, column, value and reason."""
        rows = [
            (one.source, line, one.column, value, one.reason)
            for one in self.rejections
            for line, value in zip(one.lines, one.values, strict=True)
        ]
        frame = pd.DataFrame(rows, columns=["source", "line", "column", "value", "reason"])
        return frame.sort_values(["source", "line"], kind="stable", ignore_index=True)

    @property
    def summary(self) -> str:
        rejected = sum(len(one.lines) for one in self.rejections)
        counts = f"{self.new:,} new, {self.corrected:,} corrected, {self.unchanged:,} unchanged"
        outcome = "Nothing changed" if self.version is None else f"Stored as version {self.version}"
        return f"{'Dry run, nothing stored' if self.dry_run else outcome}: {counts}, {rejected:,} rejected."

    def to_dict(self) -> dict[str, Any]:
        plain = ("summary", "version", "dry_run", "new", "corrected", "unchanged")
        return (
            {name: getattr(self, name) for name in plain}
            | {name: list(getattr(self, name)) for name in ("understood", "notes", "findings")}
            | {name: json.loads(to_json(getattr(self, name))) for name in ("series", "rejected")}
        )

    def __str__(self) -> str:
        parts = [
            to_table(part).rstrip("\n") if isinstance(part, pd.DataFrame) else "\n".join(map(printable, part))
            for part in self._parts()
        ]
        return "\n\n".join(parts)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return "".join(
            part.to_html(index=False, na_rep="")
            if isinstance(part, pd.DataFrame)
            else f"<p>{'<br>'.join(map(html.escape, part))}</p>"
            for part in self._parts()
        )

    def _parts(self) -> list[Part]:
        series = self.series.head(MOST_SHOWN).fillna({"unit": "", "kind": ""})
        parts: list[Part] = [
            _shortened(self.understood),
            series,
            _rest(len(self.loads), MOST_SHOWN, "series"),
        ]
        parts += [_shortened(self.notes), *self._rejected_parts()]
        if self.findings:
            parts.append(
                [
                    f"New findings ({len(self.findings):,}); `validate` lists all:",
                    *_shortened(self.findings, _FEW),
                ]
            )
        return [part for part in parts if len(part)] + [[self.summary]]

    def _rejected_parts(self) -> Iterator[Part]:
        """The first few rows under each reason."""
        several = len({one.source for one in self.rejections}) > 1
        for reason, rows in self.rejected.groupby("reason", sort=False):
            shown = rows.head(_FEW)
            files = [f"{PurePath(source).name}, " * several for source in shown["source"]]
            places = [
                f"line {line}" + f", {column}" * bool(column)
                for line, column in zip(shown["line"], shown["column"], strict=True)
            ]
            cells = [
                f"  {file}{place}: {value[:_LONGEST_VALUE]!r}"
                for file, place, value in zip(files, places, shown["value"], strict=True)
            ]
            yield [f"Rejected ({len(rows):,}): {reason}", *cells, *_rest(len(rows), _FEW, "in `rejected`")]


def _shortened(lines: Sequence[str], most: int = MOST_SHOWN) -> list[str]:
    return [*lines[:most], *([f"... and {len(lines) - most:,} more."] if len(lines) > most else [])]


def _rest(count: int, shown: int, what: str) -> list[str]:
    return [f"... and {count - shown:,} more {what}."] if count > shown else []


def _spelled(seconds: int | None) -> str:
    if seconds is None:
        return ""
    if 28 * DAY - HOUR <= seconds <= 31 * DAY + HOUR:
        return "month"
    if seconds > 22 * HOUR and (seconds + HOUR) % DAY in (0, HOUR, 2 * HOUR):
        return f"{round(seconds / DAY)}d"
    size, unit = next(pair for pair in ((HOUR, "h"), (MINUTE, "min"), (1, "s")) if seconds % pair[0] == 0)
    return f"{seconds // size}{unit}"
