"""The `set_prior` verb."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from forecaster import marts
from forecaster.errors import ForecasterError
from forecaster.forecasting.given import given_values
from forecaster.marts import Layout, tables
from forecaster.marts.registry import register
from forecaster.priors import beliefs
from forecaster.priors.beliefs import Sister
from forecaster.priors.imagined import sister_rows
from forecaster.reading import read_table
from forecaster.storage.series import Series
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection
from forecaster.times import DAY, to_stamp


def set_prior(
    store: Store,
    model: str,
    *,
    curve: Any = None,
    sister: str | None = None,
    drivers: Mapping[str, str] | None = None,
    days: float = beliefs.DEFAULT_DAYS,
    scale: float | None = None,
    clear: bool = False,
) -> dict[str, Any]:
    """Give a model what is known before its data, worth as much as `days` of history; or `clear` that.

    `curve` is a dict, frame or file with two columns: a driver, and the target. `sister`
    is another site's series in this warehouse, and `drivers` maps the model's drivers to that site's own.
    Either is multiplied by `scale`, which for a sister is by default the ratio of the two where they overlap.
    Returns the table that was written to `forecaster.toml`.
    """
    store.definitions.model(model)
    if (curve is not None) + (sister is not None) + clear != 1:
        raise ForecasterError("Give exactly one of `curve`, `sister` and `clear`.")
    given = {"days": days, "scale": scale, "sister": sister, "drivers": drivers or None}
    table = {} if clear else {key: value for key, value in given.items() if value is not None}
    if table:
        with marts.fresh(store, model) as (db, mart):
            table |= {} if curve is None else {"curve": _curve_columns(curve, mart.layout)}
            belief = beliefs.parse(replace(mart.layout.model, prior=table))
            table |= {key: np.asarray(table[key]).item() for key in table.keys() & {"days", "scale"}}
            if isinstance(belief, Sister):
                table |= _settled(db, mart, belief, needs_scale=scale is None)
    with store.writing() as db:
        with store.definitions_file.editing() as document:
            written: Any = document["models"]
            written[model].pop("prior", None)
            written[model].update({"prior": table} if table else {})
        register(db, store.definitions)
    return table


def _curve_columns(curve: Any, layout: Layout) -> dict[str, Any]:
    """The column that is no driver is the target, whatever its name."""
    if isinstance(curve, Mapping):
        curve = pd.DataFrame(
            {name: pd.Series(values).reset_index(drop=True) for name, values in curve.items()}
        )
    frame, member = read_table(curve, layout.zone, times=()), layout.members[0]
    drivers = {name.lower(): name for name in member.drivers}
    names = {column: drivers.get(str(column).lower(), "target") for column in frame.columns}
    if len(set(names.values())) < len(names):
        names = {column: str(column) for column in frame.columns}
    target = Series(0, member.name, member.unit)
    return {
        name: given_values(frame, column, member.drivers.get(name, target)).tolist()
        for column, name in names.items()
    }


def _settled(db: Connection, mart: marts.Mart, sister: Sister, needs_scale: bool) -> dict[str, Any]:
    """The sister's last day and scale are written down, so that later loads leave the prior as it is."""
    layout, member = mart.layout, mart.layout.members[0]
    last = sister_rows(db, layout, member, sister, mart.version)["time"][-1]
    until = to_stamp(last + layout.grid.seconds, layout.zone).date()
    theirs = sister_rows(db, layout, member, replace(sister, until=until), mart.version)
    if not needs_scale:
        return {"until": str(until)}
    ours = tables.read(db, layout, [member.name]).get(
        member.name, {"time": np.zeros(0), "target": np.zeros(0)}
    )
    known = np.isfinite(ours["target"])
    _, here, there = np.intersect1d(ours["time"][known], theirs["time"], return_indices=True)
    sums = ours["target"][known][here].sum(), theirs["target"][there].sum()
    if layout.model.is_fleet or len(here) * layout.grid.seconds < 7 * DAY or min(sums) <= 0:
        raise ForecasterError(
            f"The size of {layout.model.name!r} against {sister.series!r} cannot be measured: that takes one "
            "series with a week in common. Give `scale`, which is 1 for a site of the same size."
        )
    return {"until": str(until), "scale": float(f"{sums[0] / sums[1]:.4g}")}
