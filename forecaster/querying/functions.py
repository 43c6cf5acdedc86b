"""The table functions: which arguments each takes, and the verb behind it."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from forecaster.errors import ForecasterError, UnknownNameError
from forecaster.querying.limits import Budget
from forecaster.storage.store import Store

_AHEAD = ("model", "horizon", "origin", "scenario", "shift", "series", "weather")
OPTIONS = {
    "whatif": ("model", "points", "origin", "quantiles", "series", "steady"),
    "neighbours": ("model", "points", "origin", "series"),
    "forecast": (*_AHEAD, "quantiles"),
    "totals": (*_AHEAD, "run", "capacity", "quantiles"),
    "paths": (*_AHEAD, "run", "count", "seed"),
}
POSITIONAL = {function: options[:2] for function, options in OPTIONS.items()}

_TEXT = (str, "text in 'single quotes'")
_TYPES: dict[str, tuple[type, str]] = {
    **dict.fromkeys(("model", "horizon", "series", "weather"), _TEXT),
    "steady": (bool, "true or false"),
    "shift": (dict, "a struct, such as {'temperature': -5}"),
}


def run(function: str, store: Store, arguments: Mapping[str, Any], budget: Budget) -> pd.DataFrame:
    """An option that is NULL takes its default. Nothing is stored."""
    from forecaster import forecasting, planning

    known = OPTIONS[function]
    options = {name: value for name, value in arguments.items() if name in known and value is not None}
    values = {name: value for name, value in arguments.items() if name not in known}
    for name, (kind, wanted) in _TYPES.items():
        if name in options and not isinstance(options[name], kind):
            raise ForecasterError(f"In {function}(), {name} = {options[name]!r} must be {wanted}.")
    if "model" not in options and "run" not in known:
        raise ForecasterError(f"{function}() needs a model's name first, as in {function}('heat_1h', ...).")
    if "points" in known:
        return _ask(function, store, options, values, budget)
    for name in values:
        raise UnknownNameError(f"option of {function}()", name, known)
    if function == "forecast":
        return _whole(forecasting.forecast(store, **options, keep=False, workers=1))
    return planning.totals(store, **options) if function == "totals" else planning.paths(store, **options)


def _ask(
    function: str, store: Store, options: dict[str, Any], values: Mapping[str, Any], budget: Budget
) -> pd.DataFrame:
    from forecaster import planning

    model, points = options.pop("model"), options.pop("points", None)
    columns = planning.point_columns(store, model)
    for name in values.keys() - {column.lower() for column in columns}:
        raise UnknownNameError("driver or option", name, [*columns, *OPTIONS[function][2:]])
    if function == "neighbours":
        return planning.neighbours(store, model, points, **options, **values)
    with planning.checking(budget.check_time):
        return planning.whatif(store, model, points, **options, **values)


def _whole(frame: pd.DataFrame) -> pd.DataFrame:
    """SQL sees no `attrs`, so what a forecast lacked goes into columns."""
    return frame.assign(status=frame.attrs["status"], reasons="\n".join(frame.attrs["reasons"]))
