"""Scoring stored runs against what then happened."""

import pandas as pd

from forecaster import marts
from forecaster.operations.layouts import resolvable
from forecaster.storage.series import all_series
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection
from forecaster.storage.versions import changes_after
from forecaster.times import DAY, When, to_instant

_NEW_RUNS = "SELECT epoch(min(origin))::BIGINT, max(run) FROM store.runs WHERE model = ? AND run >= ?"
_STATE = "SELECT first_step, last_run, version FROM store.scored WHERE model = ? AND definition = ?"


def scorecard(
    store: Store, model: str | None = None, *, since: When | None = None, by_lead: bool = True
) -> pd.DataFrame:
    """Error, coverage and skill of the models' own stored forecasts, from origins at or after `since`.

    The columns are those of a backtest. `lead` is in hours, to the end of the step.
    """
    definitions = store.definitions
    start = None if since is None else to_instant(since, store.zone, "since")
    with store.reading() as db:
        with_runs = {name for (name,) in db.execute("SELECT DISTINCT model FROM store.runs").fetchall()}
        names = [definitions.model(model).name] if model else resolvable(definitions, all_series(db))[0]
    for name in with_runs.intersection(names):
        score(store, name)
    with store.reading() as db:
        frame = db.execute("FROM store.scores(?, to_timestamp(?), ?)", [model, start, bool(by_lead)]).df()
    frame = frame[frame["model"].isin(names)].reset_index(drop=True)
    return frame if by_lead else frame.drop(columns="lead")


def score(store: Store, model: str) -> None:
    """Bring the actual values behind the view `scorecard` up to date with a model's mart."""
    with store.writing() as db:
        mart = marts.refresh(store, model)
        layout, grid = mart.layout, mart.layout.grid
        states = db.execute(_STATE, [model, layout.definition]).fetchall()
        copied_from, last_run, version = states[0] if states else (2**62, 0, 0)
        origin, last_run = db.execute(_NEW_RUNS, [model, last_run]).fetchall()[0]
        if origin is None:
            return
        first = min(copied_from, grid.step_at(origin) - 7 * DAY // grid.seconds)
        targets = [one.id for member in layout.members for one in member.targets]
        if first < copied_from:
            db.execute("DELETE FROM store.actuals WHERE model = ?", [model])
            _copy_from(db, mart, first)
        elif changed := changes_after(db, version, targets):
            _copy_from(db, mart, max(grid.step_at(min(changed.values())), first))
        else:
            return
        db.execute("DELETE FROM store.scored WHERE model = ?", [model])
        row = [model, layout.definition, grid.seconds, first, last_run, mart.version]
        db.execute("INSERT INTO store.scored VALUES (?, ?, ?, ?, ?, ?)", row)


def _copy_from(db: Connection, mart: marts.Mart, step: int) -> None:
    parameters = [mart.layout.model.name, step]
    db.execute("DELETE FROM store.actuals WHERE model = ? AND step >= ?", parameters)
    db.execute(
        f"""INSERT INTO store.actuals SELECT ?, series, serial_step, time, target FROM {mart.layout.table}
        WHERE serial_step >= ? AND target IS NOT NULL""",
        parameters,
    )
