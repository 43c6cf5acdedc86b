"""Predict sums of days jointly, with the uncertainty of the curve, the noise, the inputs and the drift."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from scipy.linalg import cho_solve
from scipy.special import ndtri, stdtrit

from forecaster.arrays import Floats, Ints
from forecaster.maths.gp.exact import factor
from forecaster.maths.gp.inputs import Beliefs
from forecaster.maths.gp.kernel import Days, Kernel

INPUT_DRAWS = 480
LATTICE, GENERATOR = 4181, 2584  # consecutive Fibonacci numbers spread points evenly over a square


@dataclass(frozen=True)
class Prediction:
    """The distribution of k sums: one of `centres` (k, draws), plus three independent errors.

    The centres differ as the uncertain inputs do. `curve` and `noise` are the variances of
    normal errors; `drift` is the squared scale of a Student t with `freedom` degrees.
    """

    centres: Floats
    curve: Floats
    noise: Floats
    drift: Floats
    freedom: float

    @property
    def mean(self) -> Floats:
        """The expected value of each sum."""
        return np.asarray(self.centres.mean(axis=1))

    def quantiles(self, levels: list[float]) -> Floats:
        """Quantiles (k, levels), by a fixed lattice over the errors, so that they repeat exactly."""
        normal, heavy, order = _lattice(self.freedom)
        values = self.centres[:, order % self.centres.shape[1]]
        values += np.outer(np.sqrt(self.curve + self.noise), normal) + np.outer(np.sqrt(self.drift), heavy)
        values.sort(axis=1)
        place = np.clip(np.array(levels) * LATTICE - 0.5, 0, LATTICE - 1.001)
        below = place.astype(int)
        return np.asarray(values[:, below] + (place - below) * (values[:, below + 1] - values[:, below]))

    def half_widths(self, level: float) -> dict[str, Floats]:
        """Half the width that each source would give the interval by itself."""
        top = (1 + level) / 2
        low, high = np.quantile(self.centres, [1 - top, top], axis=1)
        return {
            "noise": ndtri(top) * np.sqrt(self.noise),
            "curve": ndtri(top) * np.sqrt(self.curve),
            "inputs": (high - low) / 2,
            "drift": stdtrit(self.freedom, top) * np.sqrt(self.drift),
        }

    def scaled(self, unit: float) -> Self:
        """The same prediction in other units."""
        square = unit**2
        return replace(
            self,
            centres=unit * self.centres,
            curve=square * self.curve,
            noise=square * self.noise,
            drift=square * self.drift,
        )

    def less(self, other: Self) -> Self:
        """The difference from an independent prediction, whose drift counts as a normal error."""
        curve, noise = self.curve + other.curve + other.drift, self.noise + other.noise
        return replace(self.plus(-other.centres), curve=curve, noise=noise)

    def plus(self, offsets: Floats) -> Self:
        """With independent offsets (k, draws) added to the centres."""
        draws = np.arange(max(self.centres.shape[1], offsets.shape[1]))
        return replace(
            self, centres=np.add(*(part.take(draws, axis=1, mode="wrap") for part in (self.centres, offsets)))
        )

    def with_drift(self, factor: float, freedom: float) -> Self:
        """With the drift's scale multiplied, and other tails."""
        return replace(self, drift=factor**2 * self.drift, freedom=freedom)


class Conditioned:
    """The GP given the energy, for one sample of the parameters and the training inputs."""

    def __init__(self, kernel: Kernel, days: Days, y: Floats) -> None:
        """Factorise the covariance."""
        self.kernel, self._days = kernel, days
        self._noise, self._drift = kernel.noise(days, days), kernel.drift(days, days)
        self._lower = factor(kernel.curve(days.x, days.x) + self._noise + self._drift)
        self._alpha = cho_solve((self._lower, True), y, check_finite=False)

    def means(self, new: Days, inputs: list[Floats], *, same_noise: bool) -> Floats:
        """The expected use of each new day (rows) under each set of inputs (columns)."""
        kernel, old = self.kernel, self._days
        in_time = kernel.drift(new, old) @ self._alpha
        if same_noise:
            in_time += kernel.noise(new, old) @ self._alpha
        trend = kernel.features(old.x).T @ self._alpha
        smooth = kernel.smooth_to(old.x)
        return np.column_stack(
            [smooth(x) @ self._alpha + kernel.features(x) @ trend + in_time for x in inputs]
        )

    def variances(self, new: Days, sums: Floats, *, same_noise: bool) -> Floats:
        """The variance of each sum's error that is due to the curve, the noise and the drift.

        The error is sums @ new - gains @ old, and the three terms of both are independent.
        """
        kernel, old = self.kernel, self._days
        own = [kernel.curve(new.x, new.x), kernel.noise(new, new), kernel.drift(new, new)]
        cross = [kernel.curve(new.x, old.x), kernel.noise(new, old) * same_noise, kernel.drift(new, old)]
        gains = sums @ cho_solve((self._lower, True), sum(cross[1:], cross[0]).T, check_finite=False).T
        prior = [_row_dots(sums @ part, sums) for part in own]
        shared = [_row_dots(sums @ part, gains) for part in cross]
        noise = prior[1] - 2 * shared[1] + _row_dots(gains @ self._noise, gains)
        drift = prior[2] - 2 * shared[2] + _row_dots(gains @ self._drift, gains)
        return np.asarray(np.maximum([sum(prior) - sum(shared) - noise - drift, noise, drift], 0))


@dataclass(frozen=True)
class Posterior:
    """All that a fit knows: the energy, and samples of the kernel and of the training days."""

    samples: list[tuple[Kernel, Days]]
    y: Floats
    freedom: float

    def predict(
        self,
        new: Days,
        beliefs: Beliefs,
        sums: Floats,
        seed: int,
        *,
        same_noise: bool = True,
        floor: float = -np.inf,
        input_draws: int = INPUT_DRAWS,
    ) -> Prediction:
        """Predict `sums` (k, m) of the new days, whose inputs follow `beliefs`.

        With `same_noise` the new days continue the training days' noise; without it they are
        imagined ones. No day is expected to use less than `floor`.
        """
        rng = np.random.default_rng(seed)
        pairs = -(-input_draws // (2 * len(self.samples))) if len(beliefs.columns) else 0
        means, variances = [], []
        for index, (kernel, days) in enumerate(self.samples):
            given = Conditioned(kernel, days, self.y)
            draws = [beliefs.draw(rng) for _ in range(pairs)]
            inputs = [beliefs.at(sign * u) for u in draws for sign in (1, -1)] or [beliefs.mean]
            means.append(given.means(new, inputs, same_noise=same_noise))
            if index % 3 == 0:  # variances cost most and differ least
                variances.append(given.variances(new.with_inputs(inputs[0]), sums, same_noise=same_noise))
        daily = np.hstack(means)
        daily += np.maximum(floor - daily.mean(axis=1, keepdims=True), 0)
        curve, noise, drift = np.mean(variances, axis=0)
        return Prediction(sums @ daily, curve, noise, drift, self.freedom)


def _row_dots(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", a, b))


@cache
def _lattice(freedom: float) -> tuple[Floats, Floats, Ints]:
    index = np.arange(LATTICE)
    normal = ndtri((index * GENERATOR % LATTICE + 0.5) / LATTICE)
    return normal, stdtrit(freedom, (index + 0.5) / LATTICE), np.random.default_rng(0).permutation(LATTICE)
