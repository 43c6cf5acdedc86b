"""What a forecast and a what-if return: a predictive density for each point, and what it rests on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from forecaster.arrays import Bools, Floats
from forecaster.maths.local import shape as shapes


@dataclass(frozen=True)
class Density:
    """At each point, `centre + scale·z`, where z has the quantiles `shape`. No value lies below `floor`."""

    centre: Floats
    scale: Floats
    shape: Floats
    floor: float


@dataclass(frozen=True)
class Answer:
    """`conditions` is stage 1's value, and `days` the weight of similar history behind it."""

    density: Density
    conditions: Floats
    support: Floats
    days: Floats
    extrapolated: Bools
    sensitivity: Mapping[str, Floats]
    sensitivity_sd: Mapping[str, Floats]
    extra_sd: Floats

    @cached_property
    def mean(self) -> Floats:
        density = self.density
        return np.maximum(
            density.centre + density.scale * float(shapes.MASSES @ density.shape), density.floor
        )

    @property
    def anchor(self) -> Floats:
        """What recent demand adds to `conditions` to make the mean."""
        return self.mean - self.conditions

    @property
    def sd(self) -> Floats:
        shape = self.density.shape
        variance = shapes.MASSES @ (shape - shapes.MASSES @ shape) ** 2
        return np.asarray(np.hypot(self.density.scale * np.sqrt(variance), self.extra_sd))

    def widened(self, extra_sd: ArrayLike) -> "Answer":
        """With an independent normal error added at each point."""
        return replace(self, extra_sd=np.hypot(self.extra_sd, np.asarray(extra_sd, float)))

    def quantiles(self, levels: ArrayLike) -> Floats:
        """(points, levels)"""
        return self.quantiles_at(np.asarray(levels, float)[None])

    def quantiles_at(self, levels: Floats) -> Floats:
        """The same for levels of each point's own: (points, draws)."""
        density = self.density
        median, scale = density.shape[shapes.MEDIAN], density.scale[:, None]
        away = scale * (shapes.at_levels(density.shape, levels) - median)
        extra = self.extra_sd[:, None] * shapes.at_levels(shapes.NORMAL, levels)
        away = np.sign(levels - 0.5) * np.hypot(away, extra)
        return np.asarray(np.maximum(density.centre[:, None] + scale * median + away, density.floor))
