"""Planned outages and adjustments by hand. They change what is published, never a run."""

import time
from math import isfinite
from numbers import Real

import pandas as pd

from forecaster.errors import ForecasterError, UnknownNameError
from forecaster.marts import Layout, Member
from forecaster.operations.layouts import resolvable
from forecaster.operations.plan import Plan
from forecaster.operations.publishing import publish
from forecaster.storage.series import all_series
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection, among
from forecaster.times import When, to_instant

_OVERLAPPING = """SELECT id, note FROM store.adjustments
    WHERE withdrawn IS NULL AND series = ? AND coalesce(model = ?, true)
    AND "end" > to_timestamp(?) AND start < to_timestamp(?)"""
_ADD = """INSERT INTO store.adjustments
    SELECT count(*) + 1, ?, ?, to_timestamp(?), to_timestamp(?), ?, ?, ?, ?, now(), NULL
    FROM store.adjustments RETURNING id"""
_WITHDRAW = """UPDATE store.adjustments SET withdrawn = now()
    WHERE id = ? AND withdrawn IS NULL RETURNING series"""


def adjust(
    store: Store,
    *,
    start: When,
    end: When,
    note: str,
    series: str | None = None,
    model: str | None = None,
    outage: bool = False,
    factor: float | None = None,
    add: float | None = None,
    value: float | None = None,
) -> int:
    """Change the published forecast in [start, end), in one of four ways, and return the adjustment's id.

    `outage` makes it zero and `factor` multiplies it, for one `model` or all models of a `series`.
    `add` and `value` are in the unit of one `model`'s forecast. A pattern model also needs `series`.
    """
    action, amount = _action(outage, {"factor": factor, "add": add, "value": value})
    span = [to_instant(start, store.zone, "start"), to_instant(end, store.zone, "end")]
    if span[0] >= span[1]:
        raise ForecasterError(f"end = '{end}' must be after start = '{start}'.")
    if not isinstance(note, str) or not note.strip():
        raise ForecasterError("An adjustment needs a `note`, so that its readers know why it was made.")
    if model is None and action in ("add", "value"):
        raise ForecasterError(f"`{action}` is in the unit of one model's forecast. Name it with `model`.")
    plan = Plan.of(store.definitions)
    with store.writing() as db:
        member = _member(store, db, series, model)
        for other, its_note in db.execute(_OVERLAPPING, [member.name, model, *span]).fetchall():
            raise ForecasterError(
                f"Adjustment {other} ({its_note!r}) already covers part of that span. "
                "Withdraw it first, or choose a span beside it."
            )
        row = [member.name, model, *span, action, amount, _lowest(db, member), note.strip()]
        number = int(db.execute(_ADD, row).fetchall()[0][0])
    _publish_again(store, plan, member.name, f"Adjustment {number} is stored")
    return number


def withdraw(store: Store, adjustment: int) -> None:
    """Take an adjustment out of the published forecast. It stays on record."""
    plan = Plan.of(store.definitions)
    with store.writing() as db:
        if not isinstance(adjustment, Real) or not (found := db.execute(_WITHDRAW, [adjustment]).fetchall()):
            raise ForecasterError(f"No adjustment {adjustment!r} is in force. `adjustments` lists them.")
    _publish_again(store, plan, found[0][0], f"Adjustment {adjustment} is withdrawn")


def adjustments(store: Store) -> pd.DataFrame:
    """All outages and adjustments, withdrawn ones too."""
    with store.reading() as db:
        return db.execute("FROM adjustments ORDER BY id").df()


def _action(outage: bool, amounts: dict[str, float | None]) -> tuple[str, float | None]:
    given = [(name, amount) for name, amount in amounts.items() if amount is not None]
    if len(given) + bool(outage) != 1:
        raise ForecasterError("Give exactly one of `outage`, `factor`, `add` and `value`.")
    if outage:
        return "outage", None
    action, amount = given[0]
    if not isinstance(amount, Real) or not isfinite(amount) or (action == "factor" and amount < 0):
        least = " of at least 0" if action == "factor" else ""
        raise ForecasterError(f"{action} = {amount!r} must be a number{least}.")
    return action, float(amount)


def _member(store: Store, db: Connection, series: str | None, model: str | None) -> Member:
    """What is adjusted, which some model must forecast."""
    definitions, catalogue = store.definitions, all_series(db)
    if model is not None:
        return Layout.resolve(definitions, definitions.model(model), catalogue).member(series)
    if series is None:
        raise ForecasterError("Name what to adjust: a `series`, for all its models, or one `model`.")
    layouts, _ = resolvable(definitions, catalogue)
    members = {member.name: member for layout in layouts.values() for member in layout.members}
    if series not in members:
        raise UnknownNameError("model's target named", series, members)
    return members[series]


def _lowest(db: Connection, member: Member) -> float | None:
    ids = among("series_id", [one.id for one in member.targets])
    query = f"FROM store.valid_readings_at({2**62}) WHERE {ids} AND value < 0 LIMIT 1"
    return None if db.execute(query).fetchall() else 0.0


def _publish_again(store: Store, plan: Plan, series: str, done: str) -> None:
    with store.reading() as db:
        query = "SELECT model FROM store.published_runs WHERE series = ?"
        models = {model for (model,) in db.execute(query, [series]).fetchall()}
    try:
        for job in plan.jobs.values():
            for model in models.intersection(job.models):
                publish(store, job, model, 0, int(time.time()))
    except ForecasterError as error:
        raise ForecasterError(f"{done}, but the published file does not show it yet. {error}") from error
