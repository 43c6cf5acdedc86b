"""A forecast's steps taken together: sample paths, and from them each day's total and peak."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from math import isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from forecaster.arrays import Floats, groups
from forecaster.errors import ForecasterError, listing
from forecaster.forecasting.replays import reworking
from forecaster.forecasting.working import Working, working
from forecaster.maths.paths import error_probabilities
from forecaster.quantiles import checked_levels, column_name
from forecaster.storage import units
from forecaster.storage.store import Store
from forecaster.times import DAY, HOUR, When, to_local, to_stamp

PATHS_FOR_TOTALS = 1000
MOST_VALUES = 5_000_000
PAST_DAYS = 400


def paths(
    store: Store,
    model: str | None = None,
    *,
    run: int | None = None,
    count: int = 100,
    seed: int = 0,
    horizon: str | None = None,
    origin: When | None = None,
    scenario: Any = None,
    shift: Mapping[str, float] | None = None,
    series: str | None = None,
    weather: str = "auto",
) -> pd.DataFrame:
    """Equally likely courses of demand (`path`, `time`, `value`), with errors as correlated as in the past.

    They are of a stored `run`, or of a forecast of `model` with the options of `forecast`, which is not kept.
    """
    for name, number, least in (("count", count, 1), ("seed", seed, 0)):
        if not isinstance(number, Integral) or number < least:
            raise ForecasterError(f"{name} = {number!r} must be a whole number, {least} or more.")
    options = {"horizon": horizon, "origin": origin, "scenario": scenario, "shift": shift}
    with _forecast(store, model, run, options | {"series": series, "weather": weather}) as worked:
        residuals = _residuals(worked)
    values, times = _sample(worked, residuals, count, seed), worked.future["time"]
    columns = {
        "path": np.arange(1, count + 1).repeat(len(times)),
        "time": to_local(np.tile(times, count), worked.layout.zone),
        "value": values.T.ravel(),
    }
    return _described(pd.DataFrame(columns), worked)


def totals(
    store: Store,
    model: str | None = None,
    *,
    run: int | None = None,
    capacity: float | None = None,
    quantiles: Sequence[float] | None = None,
    horizon: str | None = None,
    origin: When | None = None,
    scenario: Any = None,
    shift: Mapping[str, float] | None = None,
    series: str | None = None,
    weather: str = "auto",
) -> pd.DataFrame:
    """Each day's total and peak over the `hours` of it that the forecast covers, with their quantiles.

    They are of a stored `run`, or of a forecast of `model` with the options of `forecast`, which is not kept.
    With a `capacity`, in the model's unit, `exceedance` is the chance that a step of the day is above it, and
    `exceedance_so_far` that a step is by the day's end. States, maxima and minima have no total.
    """
    levels = checked_levels(quantiles)
    if capacity is not None and not (isinstance(capacity, Real) and isfinite(capacity)):
        raise ForecasterError(f"capacity = {capacity!r} must be a number, in the model's unit.")
    options = {"horizon": horizon, "origin": origin, "scenario": scenario, "shift": shift}
    with _forecast(store, model, run, options | {"series": series, "weather": weather}) as worked:
        residuals = _residuals(worked)
    values = _sample(worked, residuals, min(PATHS_FOR_TOTALS, MOST_VALUES // len(worked.weather_sd)), seed=0)
    frame = _described(pd.DataFrame(_by_day(worked, values, levels, capacity)), worked)
    frame.attrs["total_unit"] = units.total_unit(worked.member.unit, worked.member.kind)
    return frame


def _by_day(
    worked: Working, values: Floats, levels: Sequence[float], capacity: float | None
) -> dict[str, Any]:
    layout, member, answer, steps = worked.layout, worked.member, worked.answer, worked.future["serial_step"]
    firsts = np.array([span.start for _, span in groups(worked.future["serial_day"])])
    hours = np.diff(layout.grid.edges(steps[0], steps[-1] + 1)) / HOUR
    # A day of one step needs no sampling, and then agrees with the forecast to the last digit.
    lone = np.diff(firsts, append=len(steps)) == 1
    exact = np.vstack([answer.mean, answer.quantiles(levels).T])[:, firsts]

    def summary(name: str, mean: Floats, samples: Floats, factor: Floats | float) -> dict[str, Floats]:
        figures = np.where(lone, exact * factor, np.vstack([mean, np.quantile(samples, levels, axis=1)]))
        labels = (f"{name}_{label}" for label in ("mean", *map(column_name, levels)))
        return dict(zip(labels, figures, strict=True))

    columns: dict[str, Any] = {"time": to_local(worked.future["time"][firsts], layout.zone)}
    columns["hours"] = np.add.reduceat(hours, firsts)
    if member.statistic in ("mean", "sum") and member.kind != "state":
        units.require_total(member.name, member.kind)
        shares = hours if member.kind == "rate" else np.ones(len(hours))
        mean, samples = (np.add.reduceat((part.T * shares).T, firsts) for part in (answer.mean, values))
        columns |= summary("total", mean, samples, shares[firsts])
    peaks = np.maximum.reduceat(values, firsts)
    columns |= summary("peak", peaks.mean(axis=1), peaks, 1)
    if capacity is not None:
        columns["exceedance"] = (peaks > capacity).mean(axis=1)
        columns["exceedance_so_far"] = (np.maximum.accumulate(peaks) > capacity).mean(axis=1)
    return columns


def _forecast(
    store: Store, model: str | None, run: int | None, options: Mapping[str, Any]
) -> AbstractContextManager[Working]:
    given = {name: value for name, value in options.items() if not _is_default(name, value)}
    if run is None and model is not None:
        return working(store, model, **given)
    if run is None or model is not None:
        raise ForecasterError("Give either a model, or the number of a stored forecast as `run`.")
    if given:
        raise ForecasterError(f"A stored run cannot be changed by {listing(given)}. Give a model instead.")
    return reworking(store, run)


def _is_default(option: str, value: Any) -> bool:
    return value is None or (option == "shift" and not value) or (option == "weather" and value == "auto")


def _residuals(worked: Working) -> Floats:
    from forecaster import estimator

    past = estimator.past(worked.memory, worked.origin - PAST_DAYS * DAY, worked.seen_until)
    residuals = (past["target"] - past["expected"]) / np.where(past["spread"] > 0, past["spread"], np.nan)
    # What was seen may end before the origin.
    unread = worked.future["serial_step"][0] - past["serial_step"][-1] - 1 if len(residuals) else 0
    return np.append(residuals, np.full(unread, np.nan))


def _sample(worked: Working, residuals: Floats, count: int, seed: int) -> Floats:
    """A row per step and a column per path."""
    answer = worked.answer
    if count * len(answer.mean) > MOST_VALUES:
        raise ForecasterError(
            f"{count:,} paths of {len(answer.mean):,} steps are past the limit of {MOST_VALUES:,} values. "
            "Ask for fewer, or a shorter horizon."
        )
    weather_share = np.minimum(worked.weather_sd / np.maximum(answer.sd, 1e-300), 1) ** 2
    steps_per_day, generator = DAY // worked.layout.grid.seconds, np.random.default_rng(seed)
    return answer.quantiles_at(error_probabilities(residuals, steps_per_day, weather_share, count, generator))


def _described(frame: pd.DataFrame, worked: Working) -> pd.DataFrame:
    frame.attrs = {
        "model": worked.layout.model.name,
        "series": worked.member.name,
        "unit": worked.member.unit,
    }
    frame.attrs["origin"] = to_stamp(worked.origin, worked.layout.zone).isoformat()
    frame.attrs["reasons"] = list(worked.reasons)
    return frame
