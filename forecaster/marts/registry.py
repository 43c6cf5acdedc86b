"""Defining models, and versioning what `forecaster.toml` says about them."""

import json
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from forecaster.marts import tables
from forecaster.marts.layout import Layout
from forecaster.storage.definitions import Definitions
from forecaster.storage.model import Model
from forecaster.storage.series import all_series
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection
from forecaster.storage.versions import next_version


def define(
    store: Store,
    name: str,
    *,
    target: str | Sequence[str],
    step: str,
    drivers: str | Sequence[str] = (),
    statistic: str | None = None,
    since: str | date | None = None,
    day_start: int | str = 0,
) -> Model:
    """Add a model to `forecaster.toml`, or replace the one of that name.

    `target` is a series, a list of series to add up, or a pattern such as 'building_*'. `step` is such
    as '15min', '1h' or '1d'. `statistic` is 'mean', 'max', 'min' or 'sum'; by default amounts are summed and
    the rest averaged. History starts on the date `since`, and a day at the hour `day_start`.
    """
    options = {"target": target, "drivers": drivers, "step": step, "statistic": statistic}
    model = Model.parse(name, options | {"since": since, "day_start": day_start})
    with store.writing() as db:
        Layout.resolve(store.definitions, model, all_series(db))
        with store.definitions_file.editing() as document:
            _write_model(document, model)
        register(db, store.definitions)
    return store.definitions.model(name)


def register(db: Connection, definitions: Definitions) -> None:
    """Give a version to every model that was added, changed or removed, by `define` or by hand."""
    stored = dict(db.execute("SELECT model, definition FROM store.current_models").fetchall())
    wanted = {name: json.dumps(model.to_table(), default=str) for name, model in definitions.models.items()}
    # Removals go first, as a new name may differ from a removed one only in case.
    for name in [*(stored.keys() - wanted.keys()), *wanted]:
        if stored.get(name) != wanted.get(name):
            version = next_version(db, "define", name)
            db.execute("INSERT INTO store.models VALUES (?, ?, ?)", [name, version, wanted.get(name)])
            if name not in wanted:
                tables.drop(db, name)


def _write_model(document: Any, model: Model) -> None:
    """Key by key, so that comments and a prior stay where they are."""
    import tomlkit

    models = document.setdefault("models", tomlkit.table(is_super_table=True))
    wanted: Mapping[str, Any] = model.to_table()
    if model.name not in models:
        models[model.name] = wanted
        return
    table = models[model.name]
    for key in table.keys() - wanted.keys() - {"prior"}:
        del table[key]
    table.update({key: value for key, value in wanted.items() if table.get(key) != value})
