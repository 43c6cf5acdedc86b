"""The published forecast: a run with its adjustments, as a frame or as a file."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from forecaster import exports
from forecaster.errors import ForecasterError
from forecaster.forecasting.runs import read_header
from forecaster.operations.plan import Job
from forecaster.resources import sql_text
from forecaster.sources.turns import turn
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection, among, fetch

_NEWEST = """SELECT run FROM store.published_runs
    WHERE list_contains($models, model) AND coalesce(series = $series, true)"""


def published(
    store: Store, model: str | None = None, *, series: str | None = None, run: int | None = None
) -> pd.DataFrame:
    """The newest forecast of a model, or of all, with outages and adjustments; or else that of `run`.

    `model_mean` is the model's own mean, and `adjustment` has the notes of what changed it.
    """
    models = [store.definitions.model(model).name] if model else list(store.definitions.models)
    with store.reading() as db:
        if run is not None:
            return _adjusted(db, [read_header(db, run)["run"]])
        return _adjusted(db, fetch(db, _NEWEST, {"models": models, "series": series})["run"].tolist())


def publish(store: Store, job: Job, model: str, since: int, now: int) -> list[Path]:
    """Write the job's newest forecast of a model, if it has one from a slot between these instants."""
    if not job.publish:
        return []
    folder = store.folder / Path(job.publish).expanduser() / _file_name(job.name)
    path = folder / f"{_file_name(model)}.{job.format}"
    wanted = {"job": job.name, "model": model, "since": since, "now": now}
    # In turns, or a round could overwrite the file with one that it read before an adjustment.
    with turn(store, f"files of the job {job.name}"):
        with store.reading() as db:
            frame = _adjusted(db, fetch(db, sql_text("operations/newest_job_runs"), wanted)["run"].tolist())
        if frame.empty:
            return []
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ForecasterError(f"Could not make the folder {folder}: {error.strerror}") from None
        exports.write(frame.assign(reasons=frame["reasons"].str.replace("\n", "; ")), path)
    return [path]


def _adjusted(db: Connection, runs: Sequence[int]) -> pd.DataFrame:
    """Most runs have no adjustment, and merely planning the query that applies them is slow."""
    touching = f"""FROM store.adjustments JOIN store.runs USING (series)
        WHERE {among("run", runs)} AND withdrawn IS NULL AND "end" > origin LIMIT 1"""
    macro = "adjusted" if db.execute(touching).fetchall() else "unadjusted"
    return db.execute(f"FROM store.{macro}(?::BIGINT[]) ORDER BY model, series, time", [runs]).df()


def _file_name(name: str) -> str:
    """Any name as one path component that all systems allow."""
    return re.sub(r'[/\\:*?"<>|%\x00-\x1f]|^\.', lambda match: f"%{ord(match[0]):02X}", name)
