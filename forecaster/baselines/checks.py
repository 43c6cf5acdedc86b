"""The verbs' checks of what they are asked, made before any arithmetic."""

from collections.abc import Mapping, Sequence
from typing import Any

from forecaster.baselines.doubts import Doubt, parse_doubts, unmeasured
from forecaster.baselines.extracts import Meter
from forecaster.baselines.periods import MOST_DAYS, YEAR_DAYS, Period, date_of, day_of, number
from forecaster.baselines.recipe import FUELS, Recipe
from forecaster.baselines.results import baseline_drivers
from forecaster.errors import ForecasterError, UnknownNameError, listing
from forecaster.marts.layout import Layout
from forecaster.storage.series import all_series
from forecaster.storage.store import Store
from forecaster.times import When

MOST_SEED = 2**32 - 1
LOWEST_LEVEL, HIGHEST_LEVEL = 0.5, 0.99


def name(store: Store, wanted: str, replace: bool) -> None:
    if wanted in store.definitions.models:
        raise ForecasterError(
            f"{wanted!r} is the name of a model, and `whatif` takes both. Choose another name."
        )
    if not replace and wanted in baseline_drivers(store):
        raise ForecasterError(
            f"The baseline {wanted!r} exists, and is frozen. Choose another name, or set `replace`."
        )


def measured(store: Store, drivers: Sequence[str], doubts: Mapping[str, Doubt]) -> list[str]:
    """The drivers, less any that are declared as never measured."""
    hidden = {driver for driver in drivers if doubts.get(driver, Doubt()).mean is not None}
    with store.reading() as db:
        for driver in hidden & all_series(db).keys():
            raise ForecasterError(
                f"The driver {driver!r} has readings, but a `mean` declares it never measured. "
                "Give only its `sd`, or take it out of drivers."
            )
    return [driver for driver in drivers if driver not in hidden]


def choices(layout: Layout, fuel: str | None, seed: int) -> None:
    if fuel not in (None, *FUELS):
        raise UnknownNameError("fuel", fuel, FUELS)
    if not isinstance(seed, int) or not 0 <= seed <= MOST_SEED:
        raise ForecasterError(f"seed = {seed!r} must be a whole number from 0 to {MOST_SEED}.")
    if len(units := {member.unit or "no unit" for member in layout.members}) > 1:
        raise ForecasterError(
            f"{layout.model.target[0]!r} matches totals in {listing(sorted(units))}, whose savings cannot be "
            "added up. Use a pattern for each unit."
        )


def with_earlier_years(period: Period, since: int) -> Period:
    if not YEAR_DAYS <= period.first - since <= 2 * MOST_DAYS:
        raise ForecasterError(
            f"since = {date_of(since)} must be one to ten years before start = {date_of(period.first)}."
        )
    return Period(since, period.end)


def reporting_period(recipe: Recipe, layout: Layout, start: When | None, end: When | None) -> Period:
    first = recipe.period.end if start is None else day_of(start, layout.grid, "start")
    if first < recipe.period.end:
        raise ForecasterError(
            f"start = {date_of(first)} is before the end of the baseline {recipe.name!r}, which covers "
            f"{recipe.period}. Start on {date_of(recipe.period.end)} or later."
        )
    if end is not None:
        return Period.parse(date_of(first), end, layout.grid).limited("reporting")
    newest = layout.grid.step_at(max(one.end or 0 for member in layout.members for one in member.targets))
    if newest <= first:
        raise ForecasterError(
            f"There is no whole day of readings from {date_of(first)} on. Load the reporting period's."
        )
    return Period(first, newest).limited("reporting")


def level(value: Any) -> float:
    if not LOWEST_LEVEL <= (found := number(value, "level")) <= HIGHEST_LEVEL:
        raise ForecasterError(
            f"level = {value!r} must be from {LOWEST_LEVEL} to {HIGHEST_LEVEL}, such as 0.9."
        )
    return found


def changed_doubts(recipe: Recipe, uncertain: Any) -> dict[str, Doubt]:
    """The baseline's declarations, with those given for the reporting period in their place."""
    changes = parse_doubts(uncertain, recipe.inputs)
    for driver, doubt in changes.items():
        if driver not in recipe.inputs:
            raise UnknownNameError("input", driver, recipe.inputs)
        if driver not in recipe.drivers and doubt != recipe.doubts[driver]:
            raise unmeasured(driver)
        if driver in recipe.drivers and doubt.mean is not None:
            raise ForecasterError(
                f"{driver!r} was measured in the baseline. For days without it, give low and high."
            )
    return recipe.doubts | changes


def one_series(baseline: str, meters: Sequence[Meter], what: str) -> None:
    if len(meters) > 1:
        raise ForecasterError(
            f"{what} is for one series, and the baseline {baseline!r} covers many. "
            f"Name one with `series`: {listing(meter.name for meter in meters)}."
        )
