"""From a user's options to a question that a worker can answer without the warehouse."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np

from forecaster.errors import ForecasterError, UnknownNameError
from forecaster.forecasting.assumptions import WEATHER_CHOICES, Known
from forecaster.forecasting.given import read_scenario
from forecaster.forecasting.weather import fetch_issues
from forecaster.marts import Layout, Mart, Member, axes
from forecaster.marts.rows import driver_values, reach
from forecaster.storage import readings
from forecaster.storage.readings import Readings
from forecaster.storage.series import Series
from forecaster.storage.tables import Connection
from forecaster.times import DAY, HOUR, Duration, When, to_instant, to_text

LONGEST_HORIZON = 366 * DAY
MOST_STEPS = 40_000
# Readings this far past the last valid one still move the default origin: the meter is faulty, not gone.
FAULTY_SECONDS = 14 * DAY


@dataclass(frozen=True)
class Request:
    """The options that all forecasts from one call share."""

    horizon: Duration
    weather: str = "auto"
    scenario: Mapping[str, Readings] = field(default_factory=dict)
    shift: Mapping[str, float] = field(default_factory=dict)
    as_of: int | None = None

    @classmethod
    def parse(
        cls,
        db: Connection,
        layout: Layout,
        horizon: str | None,
        weather: str = "auto",
        scenario: Any = None,
        shift: Mapping[str, float] | None = None,
        as_of: When | None = None,
    ) -> "Request":
        if weather not in WEATHER_CHOICES:
            raise UnknownNameError("choice of weather", weather, WEATHER_CHOICES)
        for driver, change in (shift or {}).items():
            if driver not in layout.model.drivers:
                raise UnknownNameError("driver", driver, layout.model.drivers)
            if not isinstance(change, Real) or not isfinite(change):
                raise ForecasterError(f"The shift of {driver!r} is {change!r}, which is not a number.")
        given = {} if scenario is None else read_scenario(db, scenario, layout)
        moment = None if as_of is None else to_instant(as_of, layout.zone, "as_of")
        return cls(_horizon(layout, horizon), weather, given, shift or {}, moment)

    def issued_by(self, origin: int) -> int:
        return origin if self.as_of is None else self.as_of

    def settles(self, layout: Layout, driver: Series, first_step: int, end: int) -> bool:
        """Whether the scenario gives a driver for every step, so that nothing else need be read."""
        if (given := self.scenario.get(driver.name)) is None:
            return False
        edges = layout.grid.edges(first_step, layout.grid.step_from(end))
        return not np.isnan(driver_values(layout, driver, given, edges)).any()


@dataclass(frozen=True)
class Question:
    """One member's forecast from one origin. `history` has the steps of its mart."""

    request: Request
    origin: int
    history: range
    known: Mapping[str, Known]

    def steps(self, layout: Layout) -> range:
        end = self.request.horizon.after(self.origin, layout.zone)
        return range(layout.grid.step_at(self.origin), layout.grid.step_from(end))


def lead_in(layout: Layout, history: range, origin_step: int) -> int:
    """The step from which drivers are needed, to carry their averages from the mart's end to the origin."""
    forgotten = origin_step - 8 * max(axes.HALF_LIVES) * HOUR // layout.grid.seconds
    return max(min(history.stop, origin_step), forgotten)


def checked_origin(layout: Layout, origin: When, option: str = "origin") -> int:
    instant = to_instant(origin, layout.zone, option)
    step = layout.grid.step_at(instant)
    if layout.grid.start(step) != instant:
        before, after = (to_text(layout.grid.start(one), layout.zone) for one in (step, step + 1))
        raise ForecasterError(
            f"{option} = '{origin}' is not the start of a step of {layout.model.name!r}. "
            f"Use '{before}' or '{after}'."
        )
    return instant


def default_origin(mart: Mart, members: Sequence[Member]) -> int:
    """The start of the first step that the target has not been read through; in a fleet, for most members."""
    grid, origins = mart.layout.grid, []
    for member in members:
        if steps := mart.steps[member.name]:
            read = grid.step_at(min(one.end or 0 for one in member.targets))
            origins.append(read if read - steps.stop <= FAULTY_SECONDS // grid.seconds else steps.stop)
    if not origins:
        raise no_history(mart.layout, members[0])
    return grid.start(sorted(origins)[len(origins) // 2])


def no_history(layout: Layout, member: Member) -> ForecasterError:
    since = f" since {layout.model.since}" if layout.model.since else ""
    return ForecasterError(
        f"The model {layout.model.name!r} has no history: "
        f"{member.name!r} has no valid readings{since} that are "
        f"as fine as its step of {layout.model.step}. Load some, or define the model with a longer step."
    )


def gather(
    db: Connection, mart: Mart, members: Sequence[Member], request: Request, origins: Sequence[int]
) -> dict[str, dict[str, Known]]:
    """By member and driver, what there is to go on for forecasts from these origins, in rising order."""
    layout = mart.layout
    drivers = {one.id: one for member in members for one in member.drivers.values()}
    origin_step = layout.grid.step_at(origins[0])
    first = min(lead_in(layout, mart.steps[member.name], origin_step) for member in members)
    end = request.horizon.after(origins[-1], layout.zone)
    observed, issues = dict.fromkeys(drivers, Readings.none()), {}
    if not all(request.settles(layout, one, first, end) for one in drivers.values()):
        start = layout.grid.start(first) - max(map(reach, drivers.values()))
        observed = readings.valid(db, drivers, start, end + layout.grid.seconds)
        if request.weather in ("auto", "forecast"):
            issues = fetch_issues(db, drivers, [request.issued_by(origin) for origin in origins])
    return {
        member.name: {
            name: Known(
                one,
                observed[one.id],
                issues.get(one.id),
                request.scenario.get(one.name, request.scenario.get(name)),
                float(request.shift.get(name, 0)),
            )
            for name, one in member.drivers.items()
        }
        for member in members
    }


def _horizon(layout: Layout, text: str | None) -> Duration:
    step = layout.grid.seconds
    horizon = Duration.parse(text or ("24h" if step < HOUR else "7d" if step < DAY else "31d"), "horizon")
    if horizon.seconds > min(LONGEST_HORIZON, MOST_STEPS * step):
        raise ForecasterError(
            f"horizon = {text!r} is past the limit of {LONGEST_HORIZON // DAY} days and {MOST_STEPS:,} steps."
        )
    return horizon
