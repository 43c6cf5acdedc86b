"""From an extract's days to the model's inputs, and what is believed of each."""

from collections.abc import Mapping

import numpy as np

from forecaster.arrays import Bools, Floats
from forecaster.baselines.doubts import Doubt, correlation_matrix
from forecaster.baselines.extracts import Extract
from forecaster.baselines.recipe import Recipe
from forecaster.errors import ForecasterError
from forecaster.marts import axes
from forecaster.maths.gp.changepoint import fit_regression
from forecaster.maths.gp.inputs import Beliefs, shrink
from forecaster.maths.gp.model import Problem
from forecaster.storage.calendar import day_of_week
from forecaster.times import DAY

SEASON_COLUMNS = 2
DAYS_FOR_A_SEASON = 300
MARGIN = 0.05  # of a driver's range, before a day is outside the baseline's conditions
ODD_WEEKDAY = 0.75  # of the daily scatter


class Design:
    """The inputs: drivers, unmeasured ones, past temperature, day types, odd weekdays, and the season."""

    def __init__(self, recipe: Recipe, extract: Extract, used: Bools) -> None:
        """Learn what is usual from the baseline's `used` days."""
        self._recipe = recipe
        self._temperature = recipe.drivers.index(name) if (name := extract.meter.temperature) else None
        self._seasonal = used.sum() >= DAYS_FOR_A_SEASON
        self._drivers = {
            name: _Driver(name, values[used], self._patterns(extract)[used], recipe.doubts.get(name, Doubt()))
            for name, values in extract.drivers.items()
        }
        self._weekdays: list[int] = []
        self._weekdays = _odd_weekdays(self.problem(extract, used), ~extract.day_types[used, 0])

    def problem(self, extract: Extract, used: Bools) -> Problem:
        beliefs = self.beliefs(extract, self._recipe.doubts, used)
        lines = [
            column for column in range(beliefs.mean.shape[1] - SEASON_COLUMNS) if column != self._temperature
        ]
        return Problem(extract.target[used], extract.day[used], beliefs, lines, self._temperature)

    def beliefs(self, extract: Extract, doubts: Mapping[str, Doubt], chosen: Bools) -> Beliefs:
        """About the chosen days. A driver with no value and no range takes its usual value and spread."""
        names, patterns = self._recipe.inputs, self._patterns(extract)
        mean, sd = np.zeros((2, len(chosen), len(names)))
        flat = np.zeros(mean.shape, bool)
        for column, name in enumerate(names):
            doubt = doubts.get(name, Doubt())
            if name in self._drivers:
                believed = self._drivers[name].believe(extract.drivers[name], patterns, doubt, chosen)
                mean[:, column], sd[:, column], flat[:, column] = believed
            else:
                mean[:, column], sd[:, column] = doubt.mean, doubt.sd
        past = [] if self._temperature is None else [_past_average(mean[:, self._temperature], extract)]
        weekdays = [day_of_week(extract.day) == weekday for weekday in self._weekdays]
        x = np.column_stack([mean, *past, extract.day_types, *weekdays, *_season(extract)])
        known = ((0, 0), (0, x.shape[1] - len(names)))
        correlation = correlation_matrix(self._recipe.correlations, names, x.shape[1])
        return Beliefs.of(x[chosen], np.pad(sd[chosen], known), np.pad(flat[chosen], known), correlation)

    def outside(self, extract: Extract) -> Bools:
        """The days on which a driver lies beyond the baseline's range."""
        beyond = [self._drivers[name].beyond(values) for name, values in extract.drivers.items()]
        return np.asarray(np.any([np.zeros(len(extract.day), bool), *beyond], axis=0))

    def _patterns(self, extract: Extract) -> Floats:
        day_off = extract.day_types[:, 0]
        return np.column_stack(
            [np.ones(len(day_off)), day_off, *(_season(extract) if self._seasonal else [])]
        )


class _Driver:
    """A driver's usual value by day type and season, its true scatter about that, and its range."""

    def __init__(self, name: str, values: Floats, patterns: Floats, doubt: Doubt) -> None:
        read = ~np.isnan(values)
        values, patterns = values[read], patterns[read]
        if len(values) <= patterns.shape[1] or np.ptp(values) <= 1e-9 * np.abs(values).max():
            raise ForecasterError(
                f"The driver {name!r} does not vary over the {len(values)} days on which it was read, "
                "so its effect cannot be learned. Take it out of drivers."
            )
        if doubt.sd >= values.std():
            raise ForecasterError(
                f"{name!r} is said to err by sd = {doubt.sd:g}, but its daily readings vary by only "
                f"{values.std():.3g} in all. Give the error of a whole day's value."
            )
        self._usual = np.linalg.lstsq(patterns, values)[0]
        scatter = max(float(np.var(values - patterns @ self._usual)), 1e-6 * float(values.var()))
        self._true_sd = float(np.sqrt(max(scatter - doubt.sd**2, 0.1 * scatter)))
        margin = MARGIN * np.ptp(values)
        self._range = values.min() - margin, values.max() + margin

    def beyond(self, values: Floats) -> Bools:
        return np.asarray((values < self._range[0]) | (values > self._range[1]))

    def believe(
        self, values: Floats, patterns: Floats, doubt: Doubt, chosen: Bools
    ) -> tuple[Floats, Floats, Bools]:
        """The mean and standard deviation on each day, and where the belief is uniform."""
        usual, missing, sd = patterns @ self._usual, np.isnan(values), 0.0
        if doubt.sd:
            # A lasting change is no error of the sensor, so each period is shrunk to its own level.
            read, day_types = chosen & ~missing, patterns[:, :2]
            usual += day_types @ np.linalg.lstsq(day_types[read], (values - usual)[read])[0]
            values, sd = shrink(values, usual, self._true_sd, doubt.sd)
        if doubt.low is None or doubt.high is None:
            return (
                np.where(missing, usual, values),
                np.where(missing, self._true_sd, sd),
                np.zeros_like(missing),
            )
        middle, spread = (doubt.low + doubt.high) / 2, (doubt.high - doubt.low) / np.sqrt(12)
        return np.where(missing, middle, values), np.where(missing, spread, sd), missing


def _season(extract: Extract) -> list[Floats]:
    angle = 2 * np.pi * extract.time_of_year
    return [np.sin(angle), np.cos(angle)]


def _past_average(temperature: Floats, extract: Extract) -> Floats:
    """The average up to the day before, so that it shares no error with the day's own value.

    A day that does not follow the one before it is taken as steady weather.
    """
    past, slowest = temperature.copy(), axes.driver_columns("past")[-1]
    for run in np.split(np.arange(len(past)), np.flatnonzero(np.diff(extract.day) != 1) + 1):
        if len(run) > 1:
            past[run[1:]] = axes.driver_axes("past", temperature[run[:-1]], DAY)[slowest]
    return past


def _odd_weekdays(problem: Problem, working: Bools) -> list[int]:
    """Working days that differ from the rest, such as the Monday on which a museum is closed."""
    regression = fit_regression(problem.beliefs.mean, problem.y, problem.lines, problem.temperature)
    errors, weekday = (
        (problem.y - regression(problem.beliefs.mean))[working],
        day_of_week(problem.day[working]),
    )
    levels = {int(day): np.median(errors[weekday == day]) for day in np.unique(weekday)}
    usual = np.median(list(levels.values()) or [0.0])
    return [day for day, level in levels.items() if abs(level - usual) > ODD_WEEKDAY * regression.rmse]
