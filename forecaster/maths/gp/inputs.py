"""What is believed of each day's inputs, written as x = g(u) with u standard normal."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import erf

from forecaster.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Beliefs:
    """The mean and standard deviation, (n, d), of each input on each day; 0 where it is known.

    An input is normal, or uniform where `flat`. `correlation`, (d, d), joins the errors of
    one day through a Gaussian copula. Days are independent. u has a column for each input
    in `columns`: those that are uncertain on some day.
    """

    mean: Floats
    sd: Floats
    flat: Bools
    correlation: Floats
    columns: Ints

    @classmethod
    def of(
        cls,
        mean: Floats,
        sd: Floats | float = 0.0,
        flat: Bools | bool = False,
        correlation: Floats | None = None,
    ) -> Self:
        """By default inputs are known exactly; those that are not are normal and independent."""
        sd, flat = np.broadcast_to(sd, mean.shape), np.broadcast_to(flat, mean.shape)
        correlation = np.eye(mean.shape[1]) if correlation is None else correlation
        return cls(mean, sd, flat, correlation, np.flatnonzero(sd.any(axis=0)))

    @cached_property
    def _mixing(self) -> Floats:
        return np.asarray(np.linalg.cholesky(self.correlation[np.ix_(self.columns, self.columns)]).T, float)

    def at(self, u: Floats) -> Floats:
        """The inputs that u stands for."""
        z, flat = u @ self._mixing, self.flat[:, self.columns]
        z[flat] = np.sqrt(3) * erf(z[flat] / np.sqrt(2))
        x = self.mean.copy()
        x[:, self.columns] += self.sd[:, self.columns] * z
        return x

    def draw(self, rng: np.random.Generator) -> Floats:
        """A draw of u."""
        return rng.standard_normal((len(self.mean), len(self.columns)))

    def rows(self, chosen: Ints | Bools | slice) -> Self:
        """The beliefs about some of the days."""
        return replace(self, mean=self.mean[chosen], sd=self.sd[chosen], flat=self.flat[chosen])

    def standardised(self, centre: Floats, unit: Floats) -> Self:
        """The same beliefs about (x - centre) / unit."""
        return replace(self, mean=(self.mean - centre) / unit, sd=self.sd / unit)


def shrink(readings: Floats, usual: Floats, true_sd: float, sensor_sd: float) -> tuple[Floats, float]:
    """The mean and standard deviation of the truth behind a noisy sensor's readings.

    The truth varies by `true_sd` about `usual`. Centring it on the reading instead would
    leave the input's effect attenuated.
    """
    trust = true_sd**2 / (true_sd**2 + sensor_sd**2)
    return usual + trust * (readings - usual), float(np.sqrt(trust) * sensor_sd)
