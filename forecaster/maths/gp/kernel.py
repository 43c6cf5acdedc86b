"""The covariance of daily use: a curve over the inputs, plus noise, plus drift.

The curve is a trend, linear in the inputs and their hinges, plus a squared-exponential
term. The noise is AR(1) and may grow with the load. The drift is a random walk in time, in
proportion to the load, that is zero on day 0.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

# A full parameter vector holds the log variances of the smooth term and the noise, the logit of
# the noise's lag-1 correlation, the power of the load in its standard deviation, the log variance
# of a year's drift, and then one log length scale for each input.
SMOOTH, NOISE, MEMORY, GROWTH, DRIFT, LENGTHS = range(6)
OFF = -80.0  # as a log or a logit, it switches a term off
YEAR = 365.25
NEGLIGIBLE = -60.0  # exponents stop here, because denormal numbers are very slow


@dataclass(frozen=True)
class Days:
    """Where a process is observed: inputs (n, d), whole day numbers, and a rough relative load."""

    x: Array
    day: Indices
    load: Array

    def with_inputs(self, x: Array) -> Self:
        """The same days under other inputs."""
        return replace(self, x=x)


@dataclass(frozen=True)
class Trend:
    """Features with standard normal weights: a constant, and max(slope * (x - knot), floor)."""

    columns: Indices
    knots: Array
    slopes: Array
    floors: Array  # 0 for a hinge, minus infinity for a straight line

    def __call__(self, x: Array) -> Array:
        """The features of each row of x."""
        lines = np.maximum(self.slopes * (x[:, self.columns] - self.knots), self.floors)
        return np.column_stack([np.ones(len(x)), lines])


@dataclass(frozen=True)
class Kernel:
    """One covariance function: a full parameter vector, and a trend unless the mean is zero."""

    parameters: Array
    trend: Trend | None = None

    @property
    def lengths(self) -> Array:
        """The length scale of each input."""
        return np.exp(self.parameters[LENGTHS:])

    @property
    def memory(self) -> float:
        """The correlation of the noise from one day to the next."""
        return float(1 / (1 + np.exp(-self.parameters[MEMORY])))

    def correlation(self, apart: Indices) -> Array:
        """The correlation of the noise on days this far apart."""
        return np.asarray(np.exp(np.maximum(apart * np.log(self.memory), NEGLIGIBLE)))

    def noise_sd(self, days: Days) -> Array:
        """The standard deviation of each day's noise."""
        return np.asarray(np.exp(self.parameters[NOISE] / 2) * days.load ** self.parameters[GROWTH])

    def features(self, x: Array) -> Array:
        """The trend's features, or no columns."""
        return np.empty((len(x), 0)) if self.trend is None else self.trend(x)

    def smooth(self, a: Array, b: Array) -> Array:
        """The squared-exponential term between two sets of inputs."""
        return self.smooth_to(b)(a)

    def smooth_to(self, b: Array) -> Callable[[Array], Array]:
        """The same term as a function of the first set, for a second that is used many times."""
        # Two more columns on each side let one product give the whole exponent.
        lengths = self.lengths
        right = _with_half_square(b / lengths, -1)
        right[:, -1] += self.parameters[SMOOTH]

        def smooth(a: Array) -> Array:
            exponent: Array = _with_half_square(a / lengths, -2) @ right.T
            return np.exp(np.maximum(exponent, NEGLIGIBLE, out=exponent), out=exponent)

        return smooth

    def curve(self, a: Array, b: Array) -> Array:
        """The covariance of the whole curve."""
        return self.smooth(a, b) + self.features(a) @ self.features(b).T

    def noise(self, a: Days, b: Days) -> Array:
        """The covariance of the noise."""
        apart = days_apart(a, b)
        covariance: Array = self.correlation(np.arange(apart.max() + 1))[apart]
        covariance *= self.noise_sd(a)[:, None]
        covariance *= self.noise_sd(b)
        return covariance

    def drift(self, a: Days, b: Days) -> Array:
        """The covariance of the drift: it grows with the days that two walks from day 0 share."""
        shared: Array = np.add.outer(np.abs(a.day), np.abs(b.day).astype(float))
        shared -= days_apart(a, b)
        shared *= a.load[:, None]
        shared *= b.load * np.exp(self.parameters[DRIFT]) / (2 * YEAR)
        return shared


@dataclass(frozen=True)
class Family:
    """The kernels that a fit chooses among: `fixed + ties @ p`, with a normal prior on the free p."""

    fixed: Array
    ties: Array
    prior_mean: Array
    prior_sd: Array
    trend: Trend | None = None

    def kernel(self, p: Array) -> Kernel:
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


def _with_half_square(z: Array, column: int) -> Array:
    wider = np.ones((len(z), z.shape[1] + 2))
    wider[:, :-2] = z
    wider[:, column] = -0.5 * np.einsum("ij,ij->i", z, z)
    return wider


def days_apart(a: Days, b: Days) -> Indices:
    """The distance in days between each pair."""
    apart = np.subtract.outer(a.day, b.day)
    return np.asarray(np.abs(apart, out=apart))
