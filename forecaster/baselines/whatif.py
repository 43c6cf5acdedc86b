"""What a baseline expects on days that a user imagines."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from forecaster.arrays import Floats
from forecaster.baselines.doubts import unmeasured
from forecaster.baselines.extracts import Extract, layout_of
from forecaster.baselines.fitted import Fitted
from forecaster.baselines.sufficiency import lacking_drivers
from forecaster.errors import ForecasterError
from forecaster.marts.axes import calendar_axes
from forecaster.quantiles import column_name
from forecaster.reading import read_table
from forecaster.storage.store import Store
from forecaster.times import DAY, to_instants, to_wall

MOST_POINTS = 20_000
CHUNK = 400


def answer(store: Store, fitted: Fitted, points: pd.DataFrame, levels: Sequence[float]) -> pd.DataFrame:
    name = fitted.recipe.name
    if not 0 < len(points) <= MOST_POINTS:
        raise ForecasterError(
            f"The baseline {name!r} takes 1 to {MOST_POINTS:,} points, not {len(points):,}."
        )
    if "time" not in points:
        raise ForecasterError(
            f"The baseline {name!r} answers for days. Give each point a `time`, such as '2027-01-11'."
        )
    for hidden in set(points.columns) & (set(fitted.recipe.inputs) - set(fitted.recipe.drivers)):
        raise unmeasured(hidden)
    table = read_table(points[[one for one in ("time", *fitted.recipe.drivers) if one in points]], store.zone)
    extract = _imagined(store, fitted, table)
    mean, *quantiles = _predicted(fitted, extract, levels).T
    lacking = lacking_drivers(extract, {})
    answers = pd.DataFrame(
        {"time": table["time"], "mean": mean}
        | dict(zip(map(column_name, levels), quantiles, strict=True))
        | {"extrapolated": fitted.design.outside(extract)}
        | {"assumed": [", ".join(one for one in lacking if lacking[one][row]) for row in range(len(table))]}
    )
    answers.attrs["unit"] = extract.meter.unit
    return answers


def _imagined(store: Store, fitted: Fitted, table: pd.DataFrame) -> Extract:
    meter = fitted.extract.meter
    layout = layout_of(store, [meter], fitted.recipe.day_start)
    unknown = np.full(len(table), np.nan)
    rows = calendar_axes(
        layout.grid, layout.calendar, to_wall(to_instants(table["time"], store.zone), store.zone) // DAY
    )
    for name in meter.drivers:
        if name in table and table[name].dtype.kind != "f":
            raise ForecasterError(f"{name} = {table[name].iloc[0]!r} must be a number.")
        rows[name] = table[name].to_numpy() if name in table else unknown
    return Extract.of(meter, layout.calendar, rows | {"target": unknown}, *np.zeros((2, len(table)), bool))


def _predicted(fitted: Fitted, extract: Extract, levels: Sequence[float]) -> Floats:
    """A row for each day: the mean, then the quantiles. The given drivers are exact."""
    recipe, model, parts = fitted.recipe, fitted.model, []
    hidden = {name: doubt for name, doubt in recipe.doubts.items() if name not in recipe.drivers}
    beliefs = fitted.design.beliefs(extract, hidden, np.ones(len(extract.day), bool))
    with threadpool_limits(1):
        for first in range(0, len(extract.day), CHUNK):
            rows = slice(first, first + CHUNK)
            day = extract.day[rows]
            found = model.predict(
                fitted.solution, day, beliefs.rows(rows), np.eye(len(day)), recipe.seed, same_noise=False
            )
            found = found.with_drift(fitted.drift_factor, fitted.freedom)
            parts.append(np.column_stack([found.mean, found.quantiles(list(levels))]))
    return np.asarray(np.maximum(np.vstack(parts), model.floor), float)
