"""What can be said of a driver ahead of time: the site's climate, and how wrong forecasts have been."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from forecaster.arrays import Floats, Ints

SEASONS = 366
SEASON_DAYS = 12.0
# Weather lasts for about this many days, so that many make one independent sample.
SPELL_DAYS = 5.0
LEAD_HOURS = np.array([6, 12, 24, 48, 72, 120, 168, 240])
# A forecast whose error has not been measured is taken to lose its skill over this many hours.
SKILL_HOURS = 192.0
PRIOR_ISSUES = 2.0


@dataclass(frozen=True)
class Climate:
    """A driver's usual value by day of the year and hour, and how departures from it die away."""

    means: Floats
    variances: Floats
    persistence: float
    lasting_share: float

    @classmethod
    def fit(cls, time_of_year: Floats, time_of_day: Floats, day: Ints, values: Floats) -> "Climate":
        """From a history with no NaN in it."""
        season, hour = _cells(time_of_year, time_of_day)
        sums, counts = (
            _kernel() @ np.bincount(season * 24 + hour, weights, SEASONS * 24).reshape(SEASONS, 24)
            for weights in (values, None)
        )
        whole_day = sums.sum(axis=1, keepdims=True) / counts.sum(axis=1, keepdims=True)
        means = np.divide(sums, counts, out=whole_day.repeat(24, axis=1), where=counts > 0)
        departures = values - means[season, hour]

        day = day - day.min()
        per_day = np.bincount(day)
        daily = np.bincount(day, departures) / np.maximum(per_day, 1)
        lasting = float(per_day @ daily**2)
        persistence = float(np.clip(daily[1:] @ daily[:-1] / max(float(daily @ daily), 1e-300), 0, 0.95))

        seen = counts.sum(axis=1)
        spells = seen / per_day.max() / SPELL_DAYS
        variances = _kernel() @ np.bincount(season, departures**2, SEASONS) / seen
        # The usual value is itself uncertain where few spells were seen, most of all in a season never seen.
        variances *= 1 + 2 / (spells + 0.5)
        return cls(means, variances, persistence, lasting / max(float(departures @ departures), 1e-300))

    def usual(self, time_of_year: Floats, time_of_day: Floats) -> Floats:
        return self.means[_cells(time_of_year, time_of_day)]

    def fade(
        self, time_of_year: Floats, time_of_day: Floats, departure: float, days_since: Floats
    ) -> tuple[Floats, Floats]:
        """Mean and standard deviation, some days after a day that departed from the usual."""
        left = self.persistence**days_since
        variances = self.variances[_cells(time_of_year, time_of_day)[0]] * (1 - self.lasting_share * left**2)
        return self.usual(time_of_year, time_of_day) + departure * left, np.sqrt(variances)


def forecast_error(
    hours_ahead: Floats, past_hours_ahead: Floats, past_errors: Floats, past_issues: Ints, spread: float
) -> tuple[float, Floats]:
    """The bias of past forecasts against the site's sensor, and the standard deviation at each lead.

    `spread` is the driver's own variability, from which leads with few measured errors borrow.
    """
    issues = len(np.unique(past_issues))
    bias = float(past_errors.mean()) * issues / (issues + PRIOR_ISSUES) if issues else 0.0
    bands, past_bands = (
        np.searchsorted(LEAD_HOURS, hours, "right") for hours in (hours_ahead, past_hours_ahead)
    )
    variances = spread**2 * -np.expm1(-(np.maximum(hours_ahead, 0) + 12) / SKILL_HOURS)
    for band in np.intersect1d(bands, past_bands):
        past, ahead = past_bands == band, bands == band
        count = len(np.unique(past_issues[past]))
        measured = np.mean((past_errors[past] - bias) ** 2)
        variances[ahead] = (count * measured + PRIOR_ISSUES * variances[ahead]) / (count + PRIOR_ISSUES)
    return bias, np.sqrt(variances)


def _cells(time_of_year: Floats, time_of_day: Floats) -> tuple[Ints, Ints]:
    return (time_of_year * SEASONS).astype(np.int64), time_of_day.astype(np.int64)


@cache
def _kernel() -> Floats:
    """Its faint, wide skirt lets a season that was never seen borrow from the nearest that was."""
    apart = np.abs(np.subtract.outer(np.arange(SEASONS), np.arange(SEASONS)))
    apart = np.minimum(apart, SEASONS - apart) / SEASON_DAYS
    kernel: Floats = np.exp(-0.5 * apart**2) + 1e-3 * np.exp(-apart)
    return kernel
