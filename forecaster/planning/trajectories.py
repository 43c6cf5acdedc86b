"""Which points follow one another, and the drivers' averages along them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecaster.arrays import Bools, Columns, Floats, Ints
from forecaster.marts import axes
from forecaster.marts.resampling import LONGEST_GAP
from forecaster.times import HOUR

ROUNDING = 1e-6


@dataclass(frozen=True)
class Trajectories:
    """In `order`, each trajectory's points stand together; `follows` marks all but the first of each."""

    order: Ints
    follows: Bools

    @classmethod
    def steady(cls, count: int) -> "Trajectories":
        return cls(np.arange(count), np.zeros(count, bool))

    @classmethod
    def find(cls, steps: Ints, labels: Iterable["pd.Series"], step_seconds: int) -> "Trajectories":
        """Consecutive steps, in whatever order the rows come. Where steps repeat, labels tell them apart."""
        scenarios = _scenarios(steps, labels)
        if scenarios is None:
            return cls.steady(len(steps))
        order = np.lexsort((steps, scenarios))
        apart = np.where(np.diff(scenarios[order]) == 0, np.diff(steps[order]), np.inf)
        adjacent = np.concatenate([[False], apart == 1, [False]])
        # As in a mart, the averages hold through a few missing readings.
        bridged = adjacent[:-2] & adjacent[2:] & (apart * step_seconds <= LONGEST_GAP)
        return cls(order, np.concatenate([[False], adjacent[1:-1] | bridged]))

    @property
    def on_one(self) -> Bools:
        """For each point as given, whether it is part of a trajectory."""
        marks = np.empty_like(self.follows)
        marks[self.order] = self.follows | np.roll(self.follows, -1)
        return marks

    def driver_axes(self, driver: str, values: Floats, step_seconds: int, real: Columns) -> Columns:
        """Each trajectory starts from weather that has been steady at its first value.

        One that replays the `real` rows, give or take a constant, goes on from their averages instead.
        """
        columns = {name: values.copy() for name in axes.driver_columns(driver)}
        known = ~np.isnan(values[self.order])
        if not (self.follows & known).any():
            return columns
        rows, trajectory = self.order[known], np.cumsum(~self.follows)[known]
        first = np.searchsorted(trajectory, trajectory)
        age, offset = np.arange(len(rows)) - first, (values - real[driver])[rows]
        replayed = _is_constant(offset, first)
        # Averages are linear: take them through all trajectories at once, then correct where each starts.
        through = axes.driver_axes(driver, values[rows], step_seconds)
        for half_life in axes.HALF_LIVES:
            name = axes.smoothed_name(driver, half_life)
            start = np.where(replayed, real[name][rows] + offset, values[rows])
            fading = 0.5 ** (age * step_seconds / (half_life * HOUR))
            columns[name][rows] = through[name] + (start - through[name])[first] * fading
        return columns


def _is_constant(offset: Floats, first: Ints) -> Bools:
    """Over each point's trajectory, as far as it is known: at least at its first point and one other."""
    change = np.abs(offset - offset[first])
    same, other = (np.bincount(first, marks)[first] for marks in (change <= ROUNDING, change > ROUNDING))
    constant: Bools = (same > 1) & (other == 0)
    return constant


def _scenarios(steps: Ints, labels: Iterable["pd.Series"]) -> Ints | None:
    """Groups in which no step repeats, by the labels with the fewest values; None if there are no such."""

    def repeats(groups: Ints) -> int:
        return len(steps) - len(pd.unique(groups * (np.ptp(steps) + 1) + steps))

    groups = np.zeros(len(steps), np.int64)
    if not (left := repeats(groups)):
        return groups
    for codes in sorted((_codes(label) for label in labels), key=np.max):
        finer = pd.factorize(groups * len(steps) + codes)[0]
        if (fewer := repeats(finer)) < left:
            groups, left = finer, fewer
    return None if left else groups


def _codes(label: "pd.Series") -> Ints:
    hashable = label.astype(str) if label.dtype == object else label
    return pd.factorize(hashable, use_na_sentinel=False)[0]
