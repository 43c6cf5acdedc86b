"""How a forecast's errors hang together over its steps: a copula, drawn from the past residuals.

An autoregression splits the residuals into surprises, and says how long each one lingers. A path is a
real stretch of past surprises, so calm and wild days stay as they were, with nothing inherited from
before its first step, which a forecast already knows. Only its ranks are used.
"""

import numpy as np

from forecaster.arrays import Floats

# In days: long enough to see that a day is like the same day a week before.
REMEMBERED_DAYS = 8
MOST_LAGS = 800
WEATHER_DAYS = 2.0
# In standard deviations. A faulty reading must not pass for a day's worth of correlation.
CLIPPED_AT = 6.0
MOST_MISSING = 0.1
FEWEST_STRETCHES = 100


def error_probabilities(
    residuals: Floats, steps_per_day: int, weather_share: Floats, count: int, generator: np.random.Generator
) -> Floats:
    """For each step (rows) and path, the probability level of its value. Each row is evenly spread.

    `residuals` are standardised, one per step up to the origin, with NaN in gaps. `weather_share` is the part
    of each step's variance that is due to uncertain drivers, whose errors last for days.
    """
    steps = len(weather_share)
    surprises, response = _autoregression(residuals, steps_per_day, steps)
    stretches = _stretches(surprises, steps_per_day, steps, count, generator)
    errors = _lingering(stretches * generator.choice([-1, 1], (count, 1)), response)
    if weather_share.any():
        fading = np.exp(-np.arange(steps) / (WEATHER_DAYS * steps_per_day))
        weather = _lingering(generator.standard_normal((count, steps)), fading)
        errors = errors * np.sqrt(1 - weather_share) + weather * np.sqrt(weather_share)
    ranks = np.empty((steps, count))
    np.put_along_axis(ranks, np.argsort(errors.T), np.arange(count), axis=1)
    return (ranks + 0.5) / count


def _stretches(
    surprises: Floats, steps_per_day: int, steps: int, count: int, generator: np.random.Generator
) -> Floats:
    """Those that start nearest to the origin's time of day, since some hours surprise more than others."""
    gaps = np.append(0, np.cumsum(np.isnan(surprises)))
    starts = np.flatnonzero(gaps[steps:] - gaps[:-steps] <= MOST_MISSING * steps)
    if len(starts) < max(steps, FEWEST_STRETCHES):
        return generator.standard_normal((count, steps))
    starts = generator.permutation(starts)
    late = (starts - len(surprises)) % steps_per_day
    starts = starts[np.argsort(np.minimum(late, steps_per_day - late), kind="stable")]
    return np.nan_to_num(surprises).take(np.resize(starts, count)[:, None] + np.arange(steps))


def _autoregression(residuals: Floats, steps_per_day: int, steps: int) -> tuple[Floats, Floats]:
    """The past surprises, of unit variance, and the response to one of them over `steps`."""
    from scipy.linalg import solve_toeplitz

    known = np.isfinite(residuals)
    values = np.clip(np.where(known, residuals, 0), -CLIPPED_AT, CLIPPED_AT)
    lags = min(REMEMBERED_DAYS * steps_per_day, MOST_LAGS, int(known.sum()) // 10)
    if not lags or not values.any():
        # With nothing to go on, errors that last give the wider totals.
        return np.zeros(0), np.exp(-np.arange(steps) / steps_per_day)
    covariances = _convolved(values, values[::-1], len(values) + lags)[len(values) - 1 :]
    covariances[0] *= 1 + 1e-6
    weights = solve_toeplitz(covariances[:-1], covariances[1:])
    surprises = np.where(known, _convolved(values, np.append(1, -weights), len(values)), np.nan)
    response = np.append(np.zeros(lags), np.eye(1, steps))
    for step in range(1, steps):
        response[lags + step] = weights[::-1] @ response[step : lags + step]
    return surprises / np.sqrt(np.nanmean(surprises**2)), response[lags:]


def _lingering(surprises: Floats, response: Floats) -> Floats:
    """Each row's errors, scaled to unit variance at every step."""
    return _convolved(surprises, response, len(response)) / np.sqrt(np.cumsum(response**2))


def _convolved(values: Floats, kernel: Floats, keep: int) -> Floats:
    size = 1 << (values.shape[-1] + len(kernel)).bit_length()
    return np.fft.irfft(np.fft.rfft(values, size) * np.fft.rfft(kernel, size), size)[..., :keep]
