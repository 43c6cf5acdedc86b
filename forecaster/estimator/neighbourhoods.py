"""The history around query points: cubes fetched, rows weighted, and the reach widened where rows are few."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import asin, inf, pi

import numpy as np

from forecaster.arrays import Columns, Floats, Ints, groups, length, take
from forecaster.estimator.cube import Side, around
from forecaster.estimator.memory import Extent, Memory
from forecaster.estimator.regressors import Design
from forecaster.maths.local import kernel, regression
from forecaster.times import HOUR

# Bandwidths: in the leading driver's standard deviations, of the holiday function, and of the season
# as a chord of the year's unit circle.
WEATHER_BANDWIDTH, HOLIDAY_BANDWIDTH, SEASON_BANDWIDTH = 0.9, 0.55, 0.7
AGE_HALF_LIFE_DAYS, OLDEST_WEIGHT = 1000, 0.25
WANTED_DAYS = 8.0
# The first cube reaches back over about this many rows, within these numbers of days.
RECENT_ROWS, RECENT_DAYS = 36_000, (740, 2200)
# Where a row whose weather is unknown lies, in standard deviations: only the widest reach finds it.
FAR_AWAY = 1e3
MOST_WEIGHTS = 500_000


@dataclass(frozen=True)
class Reach:
    """One of the nested neighbourhoods. It is tried for the points that have less than `wanted` so far."""

    width: float
    all_years: bool = True
    any_time: bool = False
    wanted: float = WANTED_DAYS


REACHES = (
    Reach(1, all_years=False),
    Reach(1),
    Reach(2),
    Reach(5),
    Reach(inf),
    Reach(inf, any_time=True, wanted=0.2),
)


@dataclass(frozen=True)
class Evidence:
    """For each point: the moment matrix, the prior's weight in it, and the share of each reach.

    `days` is the weight of real history within the unwidened bandwidths.
    """

    moments: Floats
    imagined: Floats
    shares: Floats
    days: Floats


class Sample:
    """Rows ready to be weighted, grouped by their time of day. Imagined ones have a `worth` and no age."""

    def __init__(self, rows: Columns, design: Design, slots: Ints, worth: float | None = None) -> None:
        order = np.argsort(slots, kind="stable")
        self.rows, self.worth = take(rows, order), worth
        self.spans = dict(groups(slots[order]))
        positions, self.table = design.encode(self.rows)
        unknown = np.isnan(self.table)
        self.never_known = unknown.all(axis=1)
        if unknown.any():
            self.table[unknown] = 0
            # A row of no season lies in the middle of the year's circle, equally near to every date.
            positions = np.where(np.isnan(positions), np.array([[FAR_AWAY], [0], [0], [0]]), positions)
        elif not design.weather_axis:
            positions[0] = 0
        self.lifted = kernel.lift_rows(positions)


class Neighbourhoods:
    """Of points that each see the days before their own `as_of`, and nothing beyond `extent`."""

    def __init__(self, memory: Memory, design: Design, extent: Extent, points: Columns, as_of: Ints) -> None:
        self.memory, self.design, self.extent, self.points, self.as_of = memory, design, extent, points, as_of
        self.positions, self.table = design.encode(points)
        # Once set, rows count less the further they lie from a first fit, in its own scale.
        self.misfit: Floats | None = None
        self.recent_days = int(np.clip(RECENT_ROWS // memory.steps_per_day, *RECENT_DAYS))

    def gather(self) -> Evidence:
        count, size = len(self.as_of), len(self.table)
        moments, imagined = np.zeros((count, size, size)), np.zeros(count)
        shares, days = np.zeros((count, len(REACHES))), np.zeros(count)
        thin = np.arange(count)
        for number, reach in enumerate(REACHES):
            thin = thin[moments[thin, 0, 0] < reach.wanted * (1 - 1e-9)]
            if not len(thin):
                break
            if number == 1 and self.as_of[thin].max() - self.recent_days <= self.extent.first_day:
                continue  # there are no older years
            wider, prior_weight = self._moments(reach, thin)
            if number == 0:
                moments, imagined, shares[:, 0] = wider, prior_weight, 1
            else:
                share = kernel.widening(moments[thin, 0, 0], wider[:, 0, 0], reach.wanted)
                moments[thin] += share[:, None, None] * (wider - moments[thin])
                imagined[thin] += share * (prior_weight - imagined[thin])
                shares[thin] *= 1 - share[:, None]
                shares[thin, number] = share
            if reach.width == 1:
                days = np.maximum(moments[:, 0, 0] - imagined, 0)
        return Evidence(moments, imagined, shares, days)

    def cube(self, reach: Reach, which: Ints) -> list[Side]:
        """The smallest cube that holds the kernels of all these points."""
        points, as_of, radius = take(self.points, which), self.as_of[which], kernel.RADIUS * reach.width
        first = -inf if reach.all_years else int(as_of.min()) - self.recent_days
        cube = [Side("serial_day", first, int(as_of.max()) - 1)]
        cube += [Side("serial_step", high=self.extent.last_step), Side("target")]
        if not reach.any_time:
            cube += around("time_of_day", points["time_of_day"], 0.49 * self.memory.step_seconds / HOUR, 24)
        cube += around("holiday_function", points["holiday_function"], radius * HOLIDAY_BANDWIDTH)
        if (half_chord := radius * SEASON_BANDWIDTH / 2) < 1:
            cube += around("time_of_year", points["time_of_year"], asin(half_chord) / pi, 1)
        scales, axis = self.design.scales, self.design.weather_axis
        if scales.leader and axis and np.isfinite(self.positions[0, which]).all():
            cube += around(axis, points[axis], radius * WEATHER_BANDWIDTH * scales.drivers[scales.leader].sd)
        return cube

    def sample(self, reach: Reach, which: Ints) -> Sample:
        rows = self.memory.recall(self.cube(reach, which), ["serial_day", "target", *self.design.columns])
        return Sample(rows, self.design, self._slots(rows["time_of_day"], reach))

    def weights(self, reach: Reach, which: Ints, sample: Sample) -> Iterator[tuple[Ints, slice, Floats]]:
        """In batches: some places in `which`, the sample's rows at their time of day, and the weights."""
        bandwidths = np.array([WEATHER_BANDWIDTH, HOLIDAY_BANDWIDTH, SEASON_BANDWIDTH, SEASON_BANDWIDTH])
        lifted = kernel.lift_points(self.positions[:, which].T, bandwidths * reach.width)
        slots = self._slots(self.points["time_of_day"][which], reach)
        order = np.argsort(slots, kind="stable")
        as_of, by_age = self.as_of[which, None], self._weight_by_age(reach)
        for slot, span in groups(slots[order]):
            if (rows := sample.spans.get(slot)) is None:
                continue
            batch = max(MOST_WEIGHTS // (rows.stop - rows.start), 1)
            for start in range(span.start, span.stop, batch):
                places = order[start : min(start + batch, span.stop)]
                weights = kernel.closeness(lifted[places], sample.lifted[:, rows])
                if sample.worth is None:
                    seen_from = as_of[:1] if self._one_day else as_of[places]
                    weights *= by_age.take(seen_from - sample.rows["serial_day"][rows], mode="clip")
                    if self.misfit is not None:
                        weights /= 1 + (self.misfit[which[places]] @ sample.table[:, rows]) ** 2
                else:
                    weights *= sample.worth
                yield places, rows, weights

    def _moments(self, reach: Reach, which: Ints) -> tuple[Floats, Floats]:
        """The moment matrices of real and imagined rows together, and the weight of the imagined ones."""

        def of(sample: Sample) -> Floats:
            found = np.zeros((len(which), len(self.table), len(self.table)))
            for places, rows, weights in self.weights(reach, which, sample):
                found[places] = regression.moments(weights, sample.table[:, rows])
            return found

        real = of(self.sample(reach, which))
        if not (prior := self.memory.prior):
            return real, np.zeros(len(which))
        slots = self._slots(prior.rows["time_of_day"], reach)
        worth = prior.days * self.memory.steps_per_day / length(prior.rows)
        wanted = np.isin(slots, self._slots(self.points["time_of_day"][which], reach))
        wanted &= np.isfinite(prior.rows["target"])
        sample = Sample(take(prior.rows, wanted), self.design, slots[wanted], worth)
        # What the prior leaves open, such as the season, is taken to be as at the point.
        imagined = regression.with_constants(
            of(sample), np.nan_to_num(self.table.T[which]) * sample.never_known
        )
        return real + imagined, imagined[:, 0, 0]

    @cached_property
    def _one_day(self) -> bool:
        return bool((self.as_of == self.as_of[0]).all())

    def _slots(self, time_of_day: Floats, reach: Reach) -> Ints:
        steps_per_hour = 0 if reach.any_time else HOUR / self.memory.step_seconds
        return (time_of_day * steps_per_hour + 1e-6).astype(np.int32 if steps_per_hour > 1000 else np.int16)

    def _weight_by_age(self, reach: Reach) -> Floats:
        """By age in days. The first entry, for the point's own day, is 0; the last is for all older days."""
        ages = np.arange(RECENT_DAYS[1] + 2)
        counted = (ages > 0) & (reach.all_years | (ages <= self.recent_days))
        return np.maximum(0.5 ** (ages / AGE_HALF_LIFE_DAYS), OLDEST_WEIGHT) * counted
