"""Which days count, and whether they are enough by the rules of CalTRACK 2.0."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from forecaster.arrays import Bools
from forecaster.baselines.doubts import Doubt
from forecaster.baselines.extracts import Extract
from forecaster.baselines.periods import YEAR_DAYS, Period
from forecaster.baselines.recipe import Recipe
from forecaster.errors import ForecasterError

MOST_MISSING = 37
FEWEST_DAYS = 20  # even with the rules waived
COUNTED, SCALED, EXCLUDED, NO_READING = "counted", "scaled", "excluded", "no reading"

Statuses = NDArray[np.object_]


def day_statuses(extract: Extract, doubts: Mapping[str, Doubt], exclude: Iterable[Period]) -> Statuses:
    """For each day: that it counts, that it counts though scaled up, or why it does not."""
    status = np.where(extract.whole, COUNTED, SCALED).astype(object)
    for name, lacking in lacking_drivers(extract, doubts).items():
        status[lacking] = f"no {name}"
    status[np.isnan(extract.target)] = NO_READING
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
    return ", ".join(f"{count} {why if why == EXCLUDED else f'with {why}'}" for why, count in found)


def check(recipe: Recipe, extract: Extract, status: Statuses) -> list[str]:
    """Refuse a period with too few days. Where the rules are waived, return those that it breaks."""
    period, inside = recipe.period, recipe.period.holds(extract.day)
    used = inside & counts(status)
    lacking = f" ({why})" if (why := reasons(status[inside])) else ""
    found = f"{extract.meter.name!r} has {used.sum()} usable days of {period.days} from {period}{lacking}"
    # In a longer baseline, another year can fill a gap.
    missing = YEAR_DAYS - len(np.unique(extract.day[used] % YEAR_DAYS))
    if period.days < YEAR_DAYS:
        broken = [f"{found}, and CalTRACK's rule is a baseline of {YEAR_DAYS} days."]
    elif missing > MOST_MISSING:
        broken = [f"{found}, and CalTRACK's rule is at most {MOST_MISSING} days of the year missing."]
    else:
        broken = []
    if used.sum() < FEWEST_DAYS or (broken and recipe.sufficiency):
        waiver = " With `sufficiency` off it is fitted all the same." if used.sum() >= FEWEST_DAYS else ""
        raise ForecasterError(f"{broken[0]} {_advice(extract, status[inside])}{waiver}")
    if not extract.target[used].any():
        raise ForecasterError(
            f"{extract.meter.name!r} is zero on every day from {period}. Choose another period."
        )
    return broken


def _advice(extract: Extract, status: Statuses) -> str:
    advice = "Choose another period, or load more readings."
    if (status == NO_READING).any():
        advice += " A day needs valid readings for half of its length, none of them longer than a day."
        if extract.meter.fuel == "electricity":
            advice += " Zeros count as missing, as for electricity; if they are real, set `fuel` to 'gas'."
    if set(status) - {COUNTED, SCALED, EXCLUDED, NO_READING}:
        advice += " A driver may lack 6 hours of a day; for longer failures give its range in `uncertain`."
    return advice
