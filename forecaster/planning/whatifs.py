"""The verbs `whatif` and `neighbours`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from forecaster.arrays import Columns, length, stack, take
from forecaster.errors import ForecasterError
from forecaster.marts import Layout, Member
from forecaster.planning.kept import Kept, kept_memory, one_at_a_time
from forecaster.planning.on_baselines import drivers_of_baseline, on_baseline
from forecaster.planning.points import WHEN, as_table, beside, locate
from forecaster.quantiles import checked_levels, column_name
from forecaster.storage.store import Store
from forecaster.storage.tables import literal, quoted
from forecaster.times import When, to_local, to_stamp

if TYPE_CHECKING:
    from forecaster.estimator import Answer, Neighbours

# Bounds memory, and how long others wait for their turn.
POINTS_PER_BATCH = 10_000

_check: ContextVar[Callable[[], None]] = ContextVar("check", default=lambda: None)


def whatif(
    store: Store,
    /,
    model: str,
    points: Any = None,
    *,
    origin: When | None = None,
    quantiles: Sequence[float] | None = None,
    series: str | None = None,
    steady: bool = False,
    **values: Any,
) -> pd.DataFrame:
    """Demand under given conditions, at its level as of `origin` (by default, the end of the data).

    `points` is a frame, a dict or a file, and `values` are further columns: the drivers, and either `time`
    or `time_of_day`, `day_type` and perhaps `month`. Other columns pass through. A driver that is left out
    takes its usual value, and is named in `assumed`. Consecutive times are a trajectory, with thermal
    inertia, unless `steady`. `model` may also name a baseline.
    """
    if model not in store.definitions.models:
        return on_baseline(store, model, points, values, origin, quantiles, series)
    defined, levels = store.definitions.model(model), checked_levels(quantiles)
    table = as_table(points, values, defined.drivers, store.zone)

    def answered(part: pd.DataFrame, name: str | None) -> pd.DataFrame:
        kept = kept_memory(store, model, name)
        start, located = kept.origin(origin), locate(part, kept, steady)
        answers = _in_batches(kept, start, located.rows, levels)
        answers |= {"assumed": _assumed(located.rows, defined.drivers), "trajectory": located.on_trajectory}
        kept.save_past(store)
        return _described(beside(located.shown, answers), kept.layout, kept.member, start)

    if not (defined.is_fleet and series is None and "series" in table and len(table)):
        return answered(table, series)
    members = table.groupby(table["series"].astype(str).fillna("")).indices
    parts = [answered(table.iloc[rows], str(name)).set_axis(rows) for name, rows in members.items()]
    return pd.concat(parts).sort_index().reset_index(drop=True)


def neighbours(
    store: Store,
    /,
    model: str,
    point: Any = None,
    *,
    origin: When | None = None,
    series: str | None = None,
    **values: Any,
) -> pd.DataFrame:
    """The rows of history behind one what-if, heaviest first. Their weights and `prior_share` add up to 1.

    The frame's `attrs` has `sql`, which fetches the cube that they came from.
    """
    from forecaster import estimator

    table = as_table(point, values, store.definitions.model(model).drivers, store.zone)
    if len(table) != 1:
        raise ForecasterError(f"neighbours takes one point, not {len(table):,}.")
    kept = kept_memory(store, model, series)
    start, rows = kept.origin(origin), locate(table, kept).rows
    with one_at_a_time:
        found = estimator.neighbours(kept.memory, start, rows)
    return _described(neighbours_frame(found, kept.layout), kept.layout, kept.member, start)


def neighbours_frame(found: "Neighbours", layout: Layout) -> pd.DataFrame:
    shown = ("target", *layout.model.drivers, "time_of_day", "holiday_function")
    frame = pd.DataFrame(
        {"time": to_local(found.rows["time"], layout.zone), "weight": found.weights}
        | {name: found.rows[name] for name in shown}
        | {"prior_share": found.prior_share}
    )
    frame.attrs = {"prior_share": float(found.prior_share), "sql": found.sql}
    return frame


def whatif_sql(model: str, values: Mapping[str, Any]) -> str:
    """The statement that asks a what-if of one point."""
    arguments = [literal(model)]
    for name, value in values.items():
        plain = name in ("temperature", "time", "time_of_day", "day_type", "month", "origin", "series")
        if not pd.isna(value):
            shown = f"{float(value):.15g}" if isinstance(value, Real) else literal(str(value))
            arguments.append(f"{name if plain else quoted(name)} := {shown}")
    return f"SELECT * FROM whatif({', '.join(arguments)})"


def point_columns(store: Store, name: str) -> tuple[str, ...]:
    """The columns that give a point of a model or a baseline."""
    models = store.definitions.models
    return (*models[name].drivers, *WHEN) if name in models else (*drivers_of_baseline(store, name), "time")


@contextmanager
def checking(check: Callable[[], None]) -> Iterator[None]:
    """Have this thread's what-ifs call `check` before each batch of points. It may raise, to stop them."""
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def _in_batches(kept: Kept, origin: int, rows: Columns, levels: Sequence[float]) -> Columns:
    from forecaster import estimator

    # Points at one time of day share their neighbours.
    order = np.argsort(rows["time_of_day"], kind="stable")
    parts = []
    for first in range(0, max(len(order), 1), POINTS_PER_BATCH):
        _check.get()()
        with one_at_a_time:
            answer = estimator.expected(
                kept.memory, origin, take(rows, order[first : first + POINTS_PER_BATCH])
            )
            parts.append(_columns(answer, levels))
    return take(stack(parts), np.argsort(order))


def _columns(answer: "Answer", levels: Sequence[float]) -> Columns:
    columns: Columns = {"mean": answer.mean, "support": answer.support}
    columns |= zip(map(column_name, levels), answer.quantiles(levels).T, strict=True)
    columns |= {"days": answer.days, "extrapolated": answer.extrapolated}
    for driver, slope in answer.sensitivity.items():
        columns |= {f"{driver}_sensitivity": slope, f"{driver}_sensitivity_sd": answer.sensitivity_sd[driver]}
    return columns


def _assumed(rows: Columns, drivers: Sequence[str]) -> Any:
    """For each point, the drivers that took their usual value."""
    names = np.full(length(rows), "", object)
    for driver in drivers:
        names[np.isnan(rows[driver])] += f", {driver}"
    return pd.array([text[2:] or None for text in names], "str")


def _described(frame: pd.DataFrame, layout: Layout, member: Member, origin: int) -> pd.DataFrame:
    frame.attrs |= {"model": layout.model.name, "series": member.name, "unit": member.unit}
    frame.attrs["origin"] = to_stamp(origin, layout.zone).isoformat()
    return frame
