"""A comparison group: untouched buildings, whose common drift the measured one is taken to share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from threadpoolctl import threadpool_limits

from forecaster.baselines.extracts import Extract, Meter, daily_layout, read_extracts
from forecaster.baselines.fitted import placebo
from forecaster.baselines.periods import Period
from forecaster.baselines.recipe import Recipe
from forecaster.errors import ForecasterError, listing
from forecaster.fleet import fan_out
from forecaster.maths.gp.drift import Comparison, Placebo, compare
from forecaster.progress import progress
from forecaster.storage.store import Store

FEWEST_BUILDINGS = 4


def compare_group(
    store: Store,
    names: str | Iterable[str],
    recipe: Recipe,
    meters: Sequence[Meter],
    period: Period,
    version: int,
    workers: int | None,
    cluster: str | None,
) -> tuple[Comparison, str]:
    """What the series or patterns in `names` say, and a sentence on it. `meters` are never among them."""
    weather = [meters[0].drivers[name]] if (name := meters[0].temperature) else []
    layouts = [
        daily_layout(store, "comparison", name, weather, recipe.day_start)
        for name in ([names] if isinstance(names, str) else names)
    ]
    measured = {name for meter in meters for name in (*meter.targets, *meter.drivers.values())}
    members = {
        member.name: member for layout in layouts for member in layout.members if member.name not in measured
    }
    layout = replace(layouts[0], members=tuple(members.values()))
    plain = replace(recipe.plain(recipe.period), drivers=tuple(weather), exclude=())
    extracts = read_extracts(store, layout, Period(recipe.period.first, period.end), version, {})
    tests = fan_out(partial(_test, plain, period), extracts, workers=workers, cluster=cluster)
    group = {
        name: test
        for name, test in zip(members, progress(tests, "Comparing", len(members)), strict=True)
        if test
    }
    lacking = (
        f" Left out for too little data: {listing(left)}."
        if (left := sorted(members.keys() - group.keys()))
        else ""
    )
    if len(group) < FEWEST_BUILDINGS:
        raise ForecasterError(
            f"comparison = {names!r} gives {len(group)} usable series besides those being measured, "
            f"and {FEWEST_BUILDINGS} are needed.{lacking} Name more."
        )
    found = compare(list(group.values()))
    return found, (
        f"By {len(group)} comparison buildings, the expected use moves by {found.common.mean():+.1%}, "
        f"and the drift left is {found.factor:.2f} times what is otherwise assumed.{lacking}"
    )


def _test(recipe: Recipe, period: Period, extract: Extract) -> Placebo | None:
    with threadpool_limits(1):
        return placebo(recipe, extract, period)
