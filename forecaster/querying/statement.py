"""The `sql` verb."""

from collections.abc import Mapping

import pandas as pd

from forecaster import marts
from forecaster.errors import UnknownNameError
from forecaster.marts.registry import register
from forecaster.querying import calls, guard, tree
from forecaster.querying.limits import Budget, Limits
from forecaster.querying.runner import Runner, bound, snapshot
from forecaster.querying.tree import Node
from forecaster.storage.store import Store
from forecaster.storage.tables import Parameters


def sql(
    store: Store,
    query: str,
    parameters: Parameters = None,
    frames: Mapping[str, pd.DataFrame] | None = None,
    *,
    limits: Limits | None = None,
) -> pd.DataFrame:
    """Run one SELECT on the warehouse's views, its marts and the table functions, such as `whatif`.

    `parameters` is a list for `?` or a dict for `$name`. Each of `frames` is a table under its name.
    The query can change nothing, reaches no file or setting, and stops at its `limits`.
    """
    with snapshot(store) as db:
        root = tree.parse(db, query)
        ours = calls.find(root)
        guard.check(root, frames or ())
    values = bound(root, parameters)
    _bring_up_to_date(store, root)
    runner = Runner(store, values, frames or {}, Budget(limits or Limits()))
    return calls.answer(runner, root, ours) if ours else runner.frame(root, query)


def _bring_up_to_date(store: Store, root: Node) -> None:
    """Marts are built on demand, and `forecaster.toml` may have been edited by hand."""
    for *schema, name in {tuple(one["qualified_name"]["path"]) for one in tree.of_type(root, "BASE_TABLE")}:
        if schema and schema[0].lower() == "marts":
            with marts.fresh(store, _model_named(store, name)):
                pass
        elif name.lower() == "models":
            with store.writing() as db:
                register(db, store.definitions)


def _model_named(store: Store, name: str) -> str:
    models = {model.lower(): model for model in store.definitions.models}
    if name.lower() not in models:
        raise UnknownNameError("model", name, models.values())
    return models[name.lower()]
