"""The record of rounds and their runs, by which each job and slot happens exactly once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from forecaster.exports import printable
from forecaster.forecasting import delete_runs
from forecaster.operations.plan import Job
from forecaster.resources import sql_text
from forecaster.storage.tables import Connection, among, fetch, insert
from forecaster.times import DAY

_OF_SLOT = "job = ? AND slot = to_timestamp(?)"
# Bounds one transaction when retention is first turned on; later rounds do the rest.
MOST_THINNED = 20_000


@dataclass
class Round:
    """One job's work for one slot. `repeated` says that it had been done before, and was not done again."""

    job: str
    slot: pd.Timestamp
    status: str = "ok"
    reasons: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    runs: list[int] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    repeated: bool = False

    def degrade(self, *reasons: str) -> None:
        self.reasons += [line for reason in reasons if (line := " ".join(reason.split())) not in self.reasons]
        if reasons and self.status == "ok":
            self.status = "degraded"

    def fail(self, reason: str) -> None:
        self.degrade(reason)
        self.status = "failed"

    def __str__(self) -> str:
        runs = f"{len(self.runs):,} run{'' if len(self.runs) == 1 else 's'}"
        again = " It had run before, and did not run again." if self.repeated else ""
        head = f"{self.job}, slot {self.slot:%Y-%m-%d %H:%M %Z}: {self.status}, {runs}.{again}"
        files = [f"Published {len(self.files):,} in {self.files[0].parent}"] if self.files else []
        return "\n  ".join(map(printable, [head, *self.reasons, *self.notes, *files]))


def recorded(db: Connection, job: str, slot: int) -> tuple[str, list[str]]:
    """The status and reasons of a slot's round; 'missed' if none has ended."""
    found = db.execute(f"SELECT status, reasons FROM store.rounds WHERE {_OF_SLOT}", [job, slot]).fetchall()
    return (found[0][0], found[0][1].splitlines()) if found else ("missed", [])


def delivered(db: Connection, job: str, slot: int) -> dict[str, list[int]]:
    """By model, the runs that a slot has already, even if its round was cut short."""
    query = f"SELECT model, list(run ORDER BY run) FROM store.job_runs WHERE {_OF_SLOT} GROUP BY model"
    return dict(db.execute(query, [job, slot]).fetchall())


def reasons_of(db: Connection, runs: Sequence[int]) -> list[str]:
    query = f"SELECT DISTINCT reasons FROM store.runs WHERE {among('run', runs)} ORDER BY reasons"
    return [line for (reasons,) in db.execute(query).fetchall() for line in reasons.splitlines()]


def record_runs(job: str, slot: int, model: str, db: Connection, runs: list[int]) -> None:
    insert(
        db, "store.job_runs", {"run": np.array(runs)}, ("slot",), {"job": job, "slot": slot, "model": model}
    )


def record_round(db: Connection, job: Job, outcome: Round, started: int, seconds: float) -> None:
    """Also record, as missed, the slots since the last that has a record."""
    slot = int(outcome.slot.timestamp())
    query = "SELECT epoch(max(slot))::BIGINT FROM store.rounds WHERE job = ? AND slot <= to_timestamp(?)"
    previous = db.execute(query, [job.name, slot]).fetchall()[0][0]
    if previous == slot:
        db.execute(f"DELETE FROM store.rounds WHERE {_OF_SLOT}", [job.name, slot])
    elif previous is not None:
        missed = {"job": job.name, "status": "missed", "reasons": ""}
        insert(db, "store.rounds", {"slot": job.slots.between(previous, slot)}, ("slot",), missed)
    row = [job.name, slot, outcome.status, "\n".join(outcome.reasons), started, seconds]
    db.execute("INSERT INTO store.rounds VALUES (?, to_timestamp(?), ?, ?, to_timestamp(?), ?)", row)


def thin(db: Connection, job: Job, slot: int) -> None:
    """Delete the job's old runs, but for each day's first. The cut moves once a day, which saves work."""
    before = (slot - job.thin_after) // DAY * DAY
    runs = fetch(db, sql_text("operations/thinnable_runs"), {"job": job.name, "before": before})["run"]
    if doomed := np.sort(runs)[:MOST_THINNED].tolist():
        delete_runs(db, doomed)
        db.execute(f"DELETE FROM store.job_runs WHERE {among('run', doomed)}")
