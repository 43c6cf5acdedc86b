"""The value that a forecast assumes for each driver and step ahead, and how sure it is of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from forecaster.arrays import Bools, Columns, Floats, Ints, groups, stack, take
from forecaster.forecasting.weather import MEASURED_SECONDS, Issues
from forecaster.marts import Layout, axes
from forecaster.marts.rows import driver_values
from forecaster.maths.weather import Climate, forecast_error
from forecaster.storage.readings import Readings
from forecaster.storage.series import Series
from forecaster.times import DAY, HOUR

WEATHER_CHOICES = ("auto", "forecast", "observed", "climate")
SOURCES = ("scenario", "observed", "forecast", "climate")
# Half-lives of a departure from the climate, and of a forecast's error.
CLIMATE_ERROR_HOURS, FORECAST_ERROR_HOURS = 48, 18
CLIMATE_SECONDS = 3653 * DAY

# Some columns of the mart's rows in a range of steps.
History = Callable[[int, int, Sequence[str]], Columns]


@dataclass(frozen=True)
class Known:
    """What there is to go on for one driver."""

    series: Series
    observed: Readings
    issues: Issues | None = None
    scenario: Readings | None = None
    shift: float = 0.0


@dataclass
class Assumed:
    """One driver over consecutive steps. `source` indexes `SOURCES`."""

    value: Floats
    sd: Floats
    source: Ints
    issued: int | None = None

    @property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.value).any())

    def felt_sd(self, step_seconds: int) -> Floats:
        """The uncertainty as demand feels it: late, and smoothed by thermal inertia.

        Demand is taken to follow the driver and its averages equally. An average with half-life h keeps the
        share e / (e + h) of the variance of errors that last for e.
        """
        if not self.sd.any():
            return self.sd
        lasting = np.where(self.source == SOURCES.index("climate"), CLIMATE_ERROR_HOURS, FORECAST_ERROR_HOURS)
        averages = axes.driver_axes("sd", np.append(0.0, self.sd), step_seconds).values()
        pairs = zip(averages, (0, *axes.HALF_LIVES), strict=True)
        felt: Floats = np.mean([sd[1:] * np.sqrt(lasting / (lasting + hours)) for sd, hours in pairs], axis=0)
        return felt

    def fill(self, source: str, values: Floats, sd: Floats | float = 0.0) -> Bools:
        """Take `values` where there is none yet, and say where that was."""
        taken: Bools = np.isnan(self.value) & ~np.isnan(values)
        self.value, self.sd = np.where(taken, values, self.value), np.where(taken, sd, self.sd)
        self.source[taken] = SOURCES.index(source)
        return taken


def assume(
    layout: Layout,
    driver: str,
    known: Known,
    steps: range,
    origin: int,
    now: int,
    weather: str,
    history: History,
) -> Assumed:
    """A driver over `steps`, which start at or before the origin, from what was known `now`.

    A scenario comes first, then the newest weather forecast or else later readings, then the site's climate.
    """
    edges, series = layout.grid.edges(steps.start, steps.stop), known.series
    one = Assumed(np.full(len(steps), np.nan), np.zeros(len(steps)), np.full(len(steps), len(SOURCES) - 1))

    def before(seconds: int, *columns: str) -> Columns:
        return history(steps.start - seconds // layout.grid.seconds, steps.start, [*columns, driver])

    if known.scenario is not None:
        one.fill("scenario", driver_values(layout, series, known.scenario, edges))
    usable = known.issues.usable(now) if known.issues and weather in ("auto", "forecast") else {}
    foresight = weather == "observed" or (weather == "auto" and not usable)
    observed = known.observed[slice(np.searchsorted(known.observed.time, edges[-1] if foresight else now))]
    if one.has_gaps:
        one.fill("observed", driver_values(layout, series, observed, edges))
    if one.has_gaps and known.issues and usable:
        recent = before(MEASURED_SECONDS, "time")
        past = _past_errors(layout, driver, series, known.issues.measurable(now), recent)
        for issued, forecast in usable.items():
            bias, sd = forecast_error((edges[:-1] - issued) / HOUR, *past, _spread(recent[driver]))
            if one.fill(
                "forecast", driver_values(layout, series, _continued(observed, forecast), edges) - bias, sd
            ).any():
                one.issued = one.issued or issued
    if one.has_gaps:
        past_years = before(CLIMATE_SECONDS, "serial_step", "serial_day", "time_of_year", "time_of_day")
        _fill_from_climate(one, layout, driver, steps, past_years)
    one.value[edges[:-1] >= origin] += known.shift
    return one


def _continued(observed: Readings, forecast: Readings) -> Readings:
    """So that a day which is under way is covered whole."""
    earlier = observed[observed.end <= forecast.time[0]]
    return Readings(**stack([vars(earlier), vars(forecast)]))


def _spread(values: Floats) -> float:
    return 0.0 if np.isnan(values).all() else float(np.nanstd(values))


def _past_errors(
    layout: Layout, driver: str, series: Series, issues: Mapping[int, Readings], recent: Columns
) -> tuple[Floats, Floats, Ints]:
    """Hours ahead, error and issue of each past forecast value that the mart has a reading for."""
    parts: list[Columns] = [{"hours": np.zeros(0), "error": np.zeros(0), "issue": np.zeros(0, np.int64)}]
    for issued, forecast in issues.items():
        first, last = np.searchsorted(recent["time"], [issued, forecast.end[-1]])
        edges = recent["time"][first : last + 1]
        if len(edges) > 1:
            error = (
                driver_values(layout, series, forecast, edges)
                - recent[driver][first : first + len(edges) - 1]
            )
            part = {
                "hours": (edges[:-1] - issued) / HOUR,
                "error": error,
                "issue": np.full(len(error), issued),
            }
            parts.append(take(part, ~np.isnan(error)))
    errors = stack(parts)
    return errors["hours"], errors["error"], errors["issue"]


def _fill_from_climate(one: Assumed, layout: Layout, driver: str, steps: range, past: Columns) -> None:
    """Each run of unknown steps fades from the last known day's departure to the usual value."""
    if np.isnan(past[driver]).all():
        return
    past = take(past, ~np.isnan(past[driver]))
    climate = Climate.fit(past["time_of_year"], past["time_of_day"], past["serial_day"], past[driver])
    future = axes.calendar_axes(layout.grid, layout.calendar, np.arange(steps.start, steps.stop)) | {
        driver: one.value
    }
    per_day = DAY // layout.grid.seconds
    known = stack([take(past, slice(-per_day, None)), take(future, ~np.isnan(one.value))])
    departures = known[driver] - climate.usual(known["time_of_year"], known["time_of_day"])
    values, sd = np.full(len(steps), np.nan), np.zeros(len(steps))
    for missing, rows in groups(np.isnan(one.value)):
        if missing:
            end = int(np.searchsorted(known["serial_step"], steps[rows.start]))
            last_day = slice(max(end - per_day, 0), end)
            days_since = (future["serial_step"][rows] - known["serial_step"][last_day].mean()) / per_day
            values[rows], sd[rows] = climate.fade(
                future["time_of_year"][rows],
                future["time_of_day"][rows],
                departures[last_day].mean(),
                days_since,
            )
    one.fill("climate", values, sd)
