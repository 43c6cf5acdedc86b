"""What stage 1 sees of a mart's row: its place among its neighbours, and its regressors."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from forecaster.arrays import Columns, Floats, length
from forecaster.estimator.scales import Scales
from forecaster.marts import axes
from forecaster.times import DAY

# The average of the leading driver that is an axis of the neighbourhood, by its half-life in hours.
AXIS_HALF_LIFE = 10
CURVED_HALF_LIVES = (0, 36)
# Squares go on as straight lines from this many standard deviations, so that they extrapolate soberly.
CURVE_ENDS = 2.5
# Each ridge is the precision of a coefficient's prior, in days of history.
LEADER_RIDGE, OTHER_RIDGE, CURVE_RIDGE, CALENDAR_RIDGE, SEASON_RIDGE = 0.2, 3.0, 0.5, 0.2, 1.5
IDLE_RIDGE = 300.0
MONDAY, FRIDAY, SATURDAY = 0, 4, 5


def year_end(time_of_year: Floats) -> Floats:
    """1 from about 24 December to 1 January, when many sites close whatever their calendar says."""
    days_from_middle = np.abs(np.where(time_of_year < 0.5, time_of_year, time_of_year - 1) * axes.YEAR + 3.5)
    return np.asarray(np.clip(5 - days_from_middle, 0, 1))


def curve(standard: Floats) -> Floats:
    inner = np.clip(standard, -CURVE_ENDS, CURVE_ENDS)
    return inner * (2 * standard - inner)


@dataclass(frozen=True)
class Term:
    """A regressor made of a driver's column."""

    driver: str
    column: str
    ridge: float
    curved: bool = False


class Design:
    def __init__(self, scales: Scales, step_seconds: int) -> None:
        self.scales = scales
        self.terms = list(_terms(scales, step_seconds))
        self.weather_axis = scales.leader and axes.smoothed_name(scales.leader, AXIS_HALF_LIFE)
        calendar = [SEASON_RIDGE] * 2 + [CALENDAR_RIDGE / 10] + [CALENDAR_RIDGE] * 6
        self.ridge = np.array(calendar + [term.ridge for term in self.terms])
        self.of_drivers = np.arange(len(self.ridge)) >= len(calendar)
        self.columns = [
            *("time_of_day", "time_of_year", "day_of_week", "day_off", "public_holiday", "holiday_function"),
            *dict.fromkeys(term.column for term in self.terms),
        ]

    def encode(self, rows: Columns) -> tuple[Floats, Floats]:
        """The rows' positions (axes, rows) and their table for the regression. What is unknown is NaN."""
        table = np.empty((len(self.ridge) + 2, length(rows)))
        off, weekday = rows["day_off"].astype(bool), rows["day_of_week"]
        angle = (2 * np.pi * rows["time_of_year"]).astype(np.float32)
        table[0] = 1
        table[1], table[2] = np.cos(angle), np.sin(angle)
        table[3], table[4], table[5] = off, rows["public_holiday"], rows["holiday_function"]
        table[6], table[7], table[8] = (
            (weekday == MONDAY) & ~off,
            (weekday == FRIDAY) & ~off,
            weekday == SATURDAY,
        )
        table[9] = np.nan_to_num(year_end(rows["time_of_year"])) * (1 - 0.5 * off)
        for line, term in zip(table[10:-1], self.terms, strict=True):
            values = self._standard(rows, term.driver, term.column)
            line[:] = curve(values) if term.curved else values
        table[-1] = self.scales.target.standard(rows["target"]) if "target" in rows else 0
        leader, axis = self.scales.leader, self.weather_axis
        weather = self._standard(rows, leader, axis) if leader and axis else np.full(length(rows), np.nan)
        return np.stack([weather, table[5], table[1], table[2]]), table

    def directions(self, points: Columns) -> Floats:
        """How the regressors move with a lasting unit rise of each driver: (points, drivers, regressors)."""
        drivers = list(self.scales.drivers)
        moves = np.zeros((length(points), len(drivers), len(self.ridge)))
        for place, term in zip(np.flatnonzero(self.of_drivers), self.terms, strict=True):
            values = np.nan_to_num(self._standard(points, term.driver, term.column))
            slope = 2 * np.clip(values, -CURVE_ENDS, CURVE_ENDS) if term.curved else 1
            moves[:, drivers.index(term.driver), place] = slope / self.scales.drivers[term.driver].sd
        return moves

    def _standard(self, rows: Columns, driver: str, column: str) -> Floats:
        """Averages hold through a gap in their driver, where they say nothing of the weather."""
        values = self.scales.drivers[driver].standard(rows[column])
        values[np.isnan(rows[driver])] = np.nan
        return values


def _terms(scales: Scales, step_seconds: int) -> Iterator[Term]:
    def column(driver: str, half_life: int) -> str:
        return axes.smoothed_name(driver, half_life) if half_life else driver

    # At a daily step, the shortest average is the driver itself.
    half_lives = (0, *axes.HALF_LIVES[step_seconds == DAY :])
    for driver in scales.drivers:
        if driver in scales.idle:
            yield Term(driver, driver, IDLE_RIDGE)
            continue
        leads = driver == scales.leader
        for half_life in half_lives if leads else half_lives[:-1]:
            yield Term(driver, column(driver, half_life), LEADER_RIDGE if leads else OTHER_RIDGE)
        for half_life in CURVED_HALF_LIVES if leads else ():
            yield Term(driver, column(driver, half_life), CURVE_RIDGE, curved=True)
