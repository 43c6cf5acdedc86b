"""A prior's density ρ₀, as imagined rows of the model's mart."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from forecaster.arrays import Columns, length, take
from forecaster.errors import ForecasterError
from forecaster.marts import Layout, Member, axes
from forecaster.marts.rows import history_rows
from forecaster.priors import beliefs
from forecaster.priors.beliefs import Curve, Sister
from forecaster.storage import readings
from forecaster.storage.calendar import Calendar
from forecaster.storage.series import all_series, pick
from forecaster.storage.tables import Connection
from forecaster.times import DAY, to_instant

if TYPE_CHECKING:
    from forecaster.estimator import Prior

CURVE_LEVELS = 24
SISTER_DAYS = 3 * 365
# A week with no clock change anywhere.
_PLAIN_WEEK = "2024-07-08"
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def prior_of(db: Connection, layout: Layout, member: Member, version: int) -> "Prior":
    """A sister's readings are those that were valid at `version`."""
    from forecaster.estimator import Prior

    belief = beliefs.parse(layout.model)
    if isinstance(belief, Curve):
        rows = _curve_rows(layout, belief)
    else:
        rows = sister_rows(db, layout, member, belief, version)
    return Prior(rows | {"target": belief.scale * rows["target"]}, belief.days)


def sister_rows(db: Connection, layout: Layout, member: Member, sister: Sister, version: int) -> Columns:
    """The rows that the model's mart would have for the sister, unscaled, less those with no target."""
    catalogue = all_series(db)
    target = pick(catalogue, sister.series)
    if target.id in {one.id for one in member.targets} and not layout.model.is_fleet:
        raise ForecasterError(f"{target.name!r} is the model's own target. Name another site's series.")
    drivers = {**member.drivers, **{name: pick(catalogue, own) for name, own in sister.drivers.items()}}
    for name, own in drivers.items():
        if own.unit and (unit := member.drivers[name].unit) and own.unit != unit:
            raise ForecasterError(f"{own.name!r} is in {own.unit}, but the driver {name!r} is in {unit}.")
    twin = Member(target.name, (target,), drivers, member.statistic)
    end = to_instant(sister.until, layout.zone) if sister.until else None
    valid = readings.valid(db, [one.id for one in twin.series], None, end, version)
    rows = history_rows(replace(layout, model=replace(layout.model, since=None)), twin, valid)
    rows = take(rows, np.all([np.isfinite(rows[name]) for name in ("target", *drivers)], axis=0))
    if not length(rows):
        raise ForecasterError(
            f"The sister {target.name!r} has no valid readings, with its drivers, that are as fine as the "
            f"step of {layout.model.name!r}. Load some, or name the sister's own `drivers`."
        )
    return take(rows, rows["serial_day"] > rows["serial_day"][-1] - SISTER_DAYS)


def _curve_rows(layout: Layout, curve: Curve) -> Columns:
    """A week of steady weather at each level along the curve."""
    grid = layout.grid
    week = grid.step_from(to_instant(_PLAIN_WEEK, layout.zone)) + np.arange(7 * DAY // grid.seconds)
    levels = np.linspace(curve.values[0], curve.values[-1], CURVE_LEVELS).repeat(len(week))
    rows = axes.calendar_axes(grid, Calendar(layout.calendar.holidays), np.tile(week, CURVE_LEVELS))
    unknown = np.full(len(levels), np.nan)
    for driver in layout.model.drivers:
        rows |= dict.fromkeys(axes.driver_columns(driver), levels if driver == curve.driver else unknown)
    # The curve holds in every season, so its days are scattered evenly over the year.
    days = np.arange(len(levels)) // (DAY // grid.seconds)
    rows |= {"serial_day": days, "time_of_year": days * _GOLDEN_RATIO % 1}
    return rows | {"target": np.interp(levels, curve.values, curve.target)}
