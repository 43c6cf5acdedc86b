"""Scoring stored runs against what then happened."""

import pandas as pd

from forecaster import marts
from forecaster.operations.layouts import resolvable
from forecaster.storage.series import all_series
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection
from forecaster.storage.versions import changes_after
from forecaster.times import DAY, When, to_instant

_FIRST_ORIGIN = "SELECT epoch(min(origin))::BIGINT FROM store.runs WHERE model = ?"
_STATE = "SELECT definition, first_step, version FROM store.scored WHERE model = ?"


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
        layout, origin = mart.layout, db.execute(_FIRST_ORIGIN, [model]).fetchall()[0][0]
        if origin is None:
            return
        first = layout.grid.step_at(origin) - 7 * DAY // layout.grid.seconds
        state = next(iter(db.execute(_STATE, [model]).fetchall()), None)
        if state is None or state[:2] != (layout.definition, first):
            _start_afresh(db, mart, first)
        elif changed := changes_after(
            db, state[2], [one.id for member in layout.members for one in member.targets]
        ):
            _copy_from(db, mart, max(layout.grid.step_at(min(changed.values())), first))
            db.execute("UPDATE store.scored SET version = ? WHERE model = ?", [mart.version, model])


def _start_afresh(db: Connection, mart: marts.Mart, first: int) -> None:
    layout = mart.layout
    for table in ("scored", "actuals"):
        db.execute(f"DELETE FROM store.{table} WHERE model = ?", [layout.model.name])
    row = [layout.model.name, layout.definition, layout.grid.seconds, first, mart.version]
    db.execute("INSERT INTO store.scored VALUES (?, ?, ?, ?, ?)", row)
    _copy_from(db, mart, first)


def _copy_from(db: Connection, mart: marts.Mart, step: int) -> None:
    parameters = [mart.layout.model.name, step]
    db.execute("DELETE FROM store.actuals WHERE model = ? AND step >= ?", parameters)
    db.execute(
        f"""INSERT INTO store.actuals SELECT ?, series, serial_step, time, target FROM {mart.layout.table}
        WHERE serial_step >= ? AND target IS NOT NULL""",
        parameters,
    )
