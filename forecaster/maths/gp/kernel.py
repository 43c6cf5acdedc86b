"""The covariance of daily use: a curve over the inputs, plus noise, plus drift.

The curve is a trend, linear in the inputs and their hinges, plus a squared-exponential
term. The noise is AR(1) and may grow with the load. The drift is a random walk in time, in
proportion to the load, that is zero on day 0. Before that day it runs straight between fortnights,
so that the sampler can hold it exactly in a few features: EM would magnify any mismatch.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from forecaster.arrays import Floats, Ints

# A full parameter vector holds the log variances of the smooth term and the noise, the logit of
# the noise's lag-1 correlation, the power of the load in its standard deviation, the log variance
# of a year's drift, and then one log length scale for each input.
SMOOTH, NOISE, MEMORY, GROWTH, DRIFT, LENGTHS = range(6)
OFF = -80.0  # as a log or a logit, it switches a term off
YEAR = 365.25
DRIFT_STEP_DAYS = 14
NEGLIGIBLE = -60.0  # exponents stop here, because denormal numbers are very slow


@dataclass(frozen=True)
class Days:
    """Where a process is observed: inputs (n, d), whole day numbers, and a rough relative load."""

    x: Floats
    day: Ints
    load: Floats

    def with_inputs(self, x: Floats) -> Self:
        """The same days under other inputs."""
        return replace(self, x=x)


@dataclass(frozen=True)
class Trend:
    """Features with standard normal weights: a constant, and max(slope * (x - knot), floor)."""

    columns: Ints
    knots: Floats
    slopes: Floats
    floors: Floats  # 0 for a hinge, minus infinity for a straight line

    def __call__(self, x: Floats) -> Floats:
        """The features of each row of x."""
        lines = np.maximum(self.slopes * (x[:, self.columns] - self.knots), self.floors)
        return np.column_stack([np.ones(len(x)), lines])


@dataclass(frozen=True)
class Kernel:
    """One covariance function: a full parameter vector, and a trend unless the mean is zero."""

    parameters: Floats
    trend: Trend | None = None

    @property
    def lengths(self) -> Floats:
        """The length scale of each input."""
        return np.exp(self.parameters[LENGTHS:])

    @property
    def memory(self) -> float:
        """The correlation of the noise from one day to the next."""
        return float(1 / (1 + np.exp(-self.parameters[MEMORY])))

    def correlation(self, apart: Ints) -> Floats:
        """The correlation of the noise on days this far apart."""
        return np.asarray(np.exp(np.maximum(apart * np.log(self.memory), NEGLIGIBLE)))

    def noise_sd(self, days: Days) -> Floats:
        """The standard deviation of each day's noise."""
        return np.asarray(np.exp(self.parameters[NOISE] / 2) * days.load ** self.parameters[GROWTH])

    def features(self, x: Floats) -> Floats:
        """The trend's features, or no columns."""
        return np.empty((len(x), 0)) if self.trend is None else self.trend(x)

    def smooth(self, a: Floats, b: Floats) -> Floats:
        """The squared-exponential term between two sets of inputs."""
        return self.smooth_to(b)(a)

    def smooth_to(self, b: Floats) -> Callable[[Floats], Floats]:
        """The same term as a function of the first set, for a second that is used many times."""
        # Two more columns on each side let one product give the whole exponent.
        lengths = self.lengths
        right = _with_half_square(b / lengths, -1)
        right[:, -1] += self.parameters[SMOOTH]

        def smooth(a: Floats) -> Floats:
            exponent: Floats = _with_half_square(a / lengths, -2) @ right.T
            return np.exp(np.maximum(exponent, NEGLIGIBLE, out=exponent), out=exponent)

        return smooth

    def curve(self, a: Floats, b: Floats) -> Floats:
        """The covariance of the whole curve."""
        return self.smooth(a, b) + self.features(a) @ self.features(b).T

    def noise(self, a: Days, b: Days) -> Floats:
        """The covariance of the noise."""
        apart = days_apart(a, b)
        covariance: Floats = self.correlation(np.arange(apart.max() + 1))[apart]
        covariance *= self.noise_sd(a)[:, None]
        covariance *= self.noise_sd(b)
        return covariance

    def past_drift(self, days: Days) -> Floats:
        """Features of the walk back from day 0, with standard normal weights: a ramp for each step."""
        steps = -days.day / DRIFT_STEP_DAYS
        count = 0 if self.parameters[DRIFT] <= OFF else np.ceil(steps.max())
        ramps = np.clip(steps[:, None] - np.arange(count), 0, 1)
        return np.asarray(ramps * (self._daily_drift(days) * np.sqrt(DRIFT_STEP_DAYS))[:, None])

    def drift(self, a: Days, b: Days) -> Floats:
        """The covariance of the drift, which grows with the way that two walks from day 0 share."""
        past_a, past_b = self.past_drift(a), self.past_drift(b)
        steps = min(past_a.shape[1], past_b.shape[1])
        covariance: Floats = past_a[:, :steps] @ past_b[:, :steps].T
        if min(a.day.max(), b.day.max()) > 0:
            shared = np.maximum(np.minimum.outer(a.day, b.day), 0)
            covariance += shared * np.outer(self._daily_drift(a), self._daily_drift(b))
        return covariance

    def _daily_drift(self, days: Days) -> Floats:
        return np.asarray(days.load * np.sqrt(np.exp(self.parameters[DRIFT]) / YEAR))


@dataclass(frozen=True)
class Family:
    """The kernels that a fit chooses among: `fixed + ties @ p`, with a normal prior on the free p."""

    fixed: Floats
    ties: Floats
    prior_mean: Floats
    prior_sd: Floats
    trend: Trend | None = None

    def kernel(self, p: Floats) -> Kernel:
        """The member with these free parameters."""
        return Kernel(self.fixed + self.ties @ p, self.trend)

    def holding(self, values: dict[int, float]) -> Self:
        """The family with some positions of the full vector fixed."""
        fixed = self.fixed.copy()
        fixed[list(values)] = list(values.values())
        free = ~self.ties[list(values)].any(axis=0)
        return replace(
            self,
            fixed=fixed,
            ties=self.ties[:, free],
            prior_mean=self.prior_mean[free],
            prior_sd=self.prior_sd[free],
        )


def _with_half_square(z: Floats, column: int) -> Floats:
    wider = np.ones((len(z), z.shape[1] + 2))
    wider[:, :-2] = z
    wider[:, column] = -0.5 * np.einsum("ij,ij->i", z, z)
    return wider


def days_apart(a: Days, b: Days) -> Ints:
    """The distance in days between each pair."""
    apart = np.subtract.outer(a.day, b.day)
    return np.asarray(np.abs(apart, out=apart))
