"""What all sources have in common."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from forecaster.loading import LoadReport
from forecaster.sources.settings import Settings
from forecaster.storage.store import Store

LOAD_KEYS = (
    *("columns", "units", "kinds", "time_column", "series_column", "timezone", "labels", "cumulative"),
    *("interval", "date_order", "decimal"),
)


@dataclass
class Haul:
    """What a source has brought in, kept even if it then fails.

    `bookmark` is the source's own record of how far it got, as JSON. `series` are all that it has ever
    supplied. `problems` need someone's attention; `notes` do not.
    """

    bookmark: dict[str, Any] = field(default_factory=dict)
    series: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, origin: str, report: LoadReport) -> None:
        self.series.update(report.series["series"])
        if report.new or report.corrected:
            self.notes.append(f"{origin}: {report.new:,} new readings, {report.corrected:,} corrected.")
        if len(report.rejected):
            first = report.rejected.iloc[0]
            self.notes.append(
                f"{origin}: {len(report.rejected):,} values left out, such as {first['value']!r} "
                f"in line {first['line']}: {first['reason']}"
            )


class Source(Protocol):
    """`every` is the length, in seconds, of the periods in which it is asked only once; 0 for each round."""

    every: int

    def pull(self, store: Store, haul: Haul, now: int) -> None:
        """Load what is new. Doing so twice does no harm."""


def load_options(settings: Settings, *more: str) -> dict[str, Any]:
    return {key: settings.table[key] for key in (*LOAD_KEYS, *more) if key in settings.table}
