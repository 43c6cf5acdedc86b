"""Whether each model has data that it can forecast from."""

from collections.abc import Iterator, Mapping

import pandas as pd

from forecaster.marts import Layout, Member
from forecaster.maths.faults import FAULT
from forecaster.maths.faults.tails import FOLLOWED_AFTER
from forecaster.resources import sql_text
from forecaster.storage.series import Series, all_series
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection
from forecaster.times import DAY
from forecaster.validation.ledger import UNDECIDED, Finding, by_series, standing
from forecaster.validation.scope import scope_of

FEWEST_DAYS = 13.9  # two weeks, less a clock change
RECENT = 28 * DAY
MOST_REASONS = 3

Period = tuple[int, int, int, int]


def model_fitness(store: Store, series: str | None = None, model: str | None = None) -> pd.DataFrame:
    """For each model (or this one, or those that read this series): whether it is fit, and if not, why."""
    with store.reading() as db:
        scope = scope_of(db, store.definitions, series, model)
        pressing = standing(db, f"""{UNDECIDED} AND (ongoing OR "check" = 'unit')""")
        findings = by_series(pressing, [one.id for one in all_series(db).values()])
        reasons = {one.model.name: _listed(_obstacles(db, one, findings)) for one in scope.layouts}
    rows = [(name, not reason, reason) for name, reason in sorted((reasons | scope.broken).items())]
    return pd.DataFrame(rows, columns=["model", "fit", "reason"]).astype({"fit": bool})


def _listed(obstacles: Iterator[str]) -> str:
    reasons = list(dict.fromkeys(obstacles))
    more = [f"and {len(reasons) - MOST_REASONS} more"] if len(reasons) > MOST_REASONS else []
    return "; ".join(reasons[:MOST_REASONS] + more)


def _obstacles(db: Connection, layout: Layout, findings: Mapping[int, list[Finding]]) -> Iterator[str]:
    first = None if layout.first_step is None else layout.grid.start(layout.first_step)
    periods = {_period(member, one, first): one for member in layout.members for one in member.series}
    names = ("series_ids", "starts", "recents", "ends")
    asked = dict(zip(names, map(list, zip(*periods, strict=True)), strict=True))
    covered = {row[0]: row[1:] for row in db.execute(sql_text("validation/valid_seconds"), asked).fetchall()}
    for number, ((_, start, recent, end), series) in enumerate(periods.items()):
        total, lately = covered.get(number, (0, 0))
        if total < FEWEST_DAYS * DAY:
            yield f"{series.name} has only {total / DAY:.3g} days of valid readings, and 14 are needed"
        elif lately < 0.5 * (end - recent):
            yield f"{series.name} is valid for only {lately / (end - recent):.0%} of the last 28 days"
        for finding in findings[series.id]:
            if finding.end > start and _blocks(finding):
                yield f"{series.name}: {finding.message} (finding {finding.id})"


def _period(member: Member, series: Series, first: int | None) -> Period:
    """A series' id, with the start, the recent part and the end of the target's history."""
    start = max(one.start or 0 for one in member.targets)
    start = start if first is None else max(start, first)
    end = max(one.end or 0 for one in member.targets)
    return series.id, start, max(start, end - RECENT), end


def _blocks(finding: Finding) -> bool:
    """A meter that is failing now, or history in two units. A shut-off that has lasted is the new truth."""
    if finding.severity == FAULT:
        return finding.ongoing
    if finding.check in ("dropout", "dead"):
        return finding.end - finding.start <= FOLLOWED_AFTER
    return finding.check == "unit"
