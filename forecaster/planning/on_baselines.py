"""What-ifs on a baseline, which take points as those on a model do."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from forecaster.errors import ForecasterError, UnknownNameError
from forecaster.planning.points import as_table, beside
from forecaster.storage.store import Store
from forecaster.times import When


def drivers_of_baseline(store: Store, name: str) -> tuple[str, ...]:
    """For a name that is no model's."""
    from forecaster.baselines import baseline_drivers

    baselines = baseline_drivers(store)
    if name not in baselines:
        what = "model or baseline" if baselines else "model"
        raise UnknownNameError(what, name, [*store.definitions.models, *baselines])
    return tuple(baselines[name])


def on_baseline(
    store: Store,
    name: str,
    points: Any,
    values: Mapping[str, Any],
    origin: When | None,
    quantiles: Sequence[float] | None,
    series: str | None,
) -> pd.DataFrame:
    from forecaster.baselines import baseline_whatif

    table = as_table(points, values, drivers_of_baseline(store, name), store.zone)
    if origin is not None:
        raise ForecasterError(f"The baseline {name!r} is frozen, so it takes no `origin`. Leave that out.")
    answers = baseline_whatif(store, name, table, quantiles=quantiles, series=series)
    shown = {str(column): table[column].array for column in table} | {"time": answers["time"].array}
    frame = beside(shown, {str(column): answers[column].array for column in answers if column != "time"})
    frame.attrs = answers.attrs
    return frame
