"""Which days count, and whether they are enough by the rules of CalTRACK 2.0."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from forecaster.arrays import Bools, Ints
from forecaster.baselines.doubts import Doubt
from forecaster.baselines.extracts import Extract
from forecaster.baselines.periods import YEAR_DAYS, Period
from forecaster.baselines.recipe import Recipe
from forecaster.errors import ForecasterError

MOST_MISSING = 37
MOST_UNUSED = 91  # our own rule, which also counts the days that are withheld or excluded
FEWEST_DAYS = 20  # even with the rules waived
COUNTED, SCALED, EXCLUDED, WITHHELD, NO_READING = "counted", "scaled", "excluded", "withheld", "no reading"

Statuses = NDArray[np.object_]


def day_statuses(extract: Extract, doubts: Mapping[str, Doubt], exclude: Iterable[Period]) -> Statuses:
    """For each day: that it counts, that it counts though scaled up, or why it does not."""
    status = np.where(extract.whole, COUNTED, SCALED).astype(object)
    for name, lacking in lacking_drivers(extract, doubts).items():
        status[lacking] = f"no {name}"
    status[np.isnan(extract.target)] = NO_READING
    status[extract.withheld & ~counts(status)] = WITHHELD
    for period in exclude:
        status[period.holds(extract.day)] = EXCLUDED
    return status


def lacking_drivers(extract: Extract, doubts: Mapping[str, Doubt]) -> dict[str, Bools]:
    """The days on which each driver has neither a reading nor a declared range."""
    return {
        name: np.isnan(values)
        for name, values in extract.drivers.items()
        if doubts.get(name, Doubt()).low is None
    }


def counts(status: Statuses) -> Bools:
    return np.asarray((status == COUNTED) | (status == SCALED))


def reasons(status: Statuses) -> str:
    """Such as '12 with no reading, 3 excluded'."""
    found = Counter(status[~counts(status)]).most_common()
    words = {EXCLUDED: EXCLUDED, WITHHELD: "withheld as faulty"}
    return ", ".join(f"{count} {words.get(why, f'with {why}')}" for why, count in found)


def check(recipe: Recipe, extract: Extract, status: Statuses) -> list[str]:
    """Refuse a period with too few days. Otherwise return notes on what it lacks."""
    period, inside = recipe.period, recipe.period.holds(extract.day)
    status, day = status[inside], extract.day[inside]
    used = counts(status)
    lacking = f" ({why})" if (why := reasons(status)) else ""
    found = f"{extract.meter.name!r} has {used.sum()} usable days of {period.days} from {period}{lacking}"
    rule = _broken_rule(day, status)
    if used.sum() < FEWEST_DAYS or (rule and recipe.sufficiency):
        waiver = " With `sufficiency` off it is fitted all the same." if used.sum() >= FEWEST_DAYS else ""
        raise ForecasterError(f"{found}, and {rule}. {_advice(extract, status)}{waiver}")
    if not extract.target[inside][used].any():
        raise ForecasterError(
            f"{extract.meter.name!r} is zero on every day from {period}. Choose another period."
        )
    return [f"{found}, though {rule}."] if rule else [f"{found}."] if lacking else []


def _broken_rule(day: Ints, status: Statuses) -> str | None:
    def lacks(present: Bools) -> int:
        """Days of the year, since in a longer baseline another year can fill a gap."""
        return YEAR_DAYS - len(np.unique(day[present] % YEAR_DAYS))

    if len(day) < YEAR_DAYS:
        return f"CalTRACK's rule is a baseline of {YEAR_DAYS} days"
    if lacks(counts(status) | (status == WITHHELD) | (status == EXCLUDED)) > MOST_MISSING:
        return f"CalTRACK's rule is at most {MOST_MISSING} days of the year missing"
    if lacks(counts(status)) > MOST_UNUSED:
        return f"the rule is at most {MOST_UNUSED} days of the year missing, withheld or excluded"
    return None


def _advice(extract: Extract, status: Statuses) -> str:
    advice = "Choose another period, or load more readings."
    if (status == NO_READING).any():
        advice += " A day needs readings for half of its length, none of them longer than a day."
        if extract.meter.fuel == "electricity":
            advice += " Zeros count as missing, as for electricity; if they are real, set `fuel` to 'gas'."
    if (status == WITHHELD).any():
        advice += " See `findings` for what is withheld, and `reject` those that are real."
    if set(status) - {COUNTED, SCALED, EXCLUDED, WITHHELD, NO_READING}:
        advice += " A driver may lack 6 hours of a day; for longer failures give its range in `uncertain`."
    return advice
