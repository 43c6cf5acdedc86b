"""Recent history and the steps ahead, laid out by the local clock as (days, times of day)."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from forecaster.arrays import Bools, Columns, Floats, Ints
from forecaster.estimator.scales import Scales
from forecaster.times import HOUR

# No step's spread counts as less than this share of the usual one, so that quiet times do not dominate.
LEAST_SPREAD = 0.1
SPREAD_POWER = 0.5
# In spreads.
LARGEST_RESIDUAL = 8.0


@dataclass(frozen=True)
class Days:
    """Each row is 24 hours. The first `known` rows end with the newest usable value; the rest lie ahead.

    `serial_day` is that of a row's middle, and `drivers` are standardised.
    `residual` is the target less `expected`, and 0 where it was not `seen`.
    """

    known: int
    seen: Bools
    residual: Floats
    expected: Floats
    spread: Floats
    day_off: Floats
    public_holiday: Floats
    serial_day: Ints
    drivers: Mapping[str, Floats]
    usual_spread: float
    floor: float

    @property
    def slots(self) -> int:
        return len(self.seen[0])

    @cached_property
    def standard(self) -> Floats:
        return self.residual / self.spread

    @cached_property
    def bounded(self) -> Floats:
        """The standardised residuals with the wildest cut back."""
        return np.clip(self.standard, -LARGEST_RESIDUAL, LARGEST_RESIDUAL)


def ahead(grid: NDArray[Any], origins: int) -> NDArray[Any]:
    """A view of (days, times of day) as (days ahead, origins, times of day)."""
    return sliding_window_view(grid[1:], origins, axis=0).transpose(0, 2, 1)


def clock_steps(rows: Columns, like: Columns, step_seconds: int) -> Ints:
    """Serial steps, shifted by the clock changes since the row `like`, so that a day always has as many."""
    hours = [one["time_of_day"] - one["serial_step"] * (step_seconds / HOUR) for one in (rows, like)]
    change = hours[0] - hours[1]
    change -= 24 * np.rint(change / 24)
    return rows["serial_step"] + np.rint(change * (HOUR / step_seconds)).astype(np.int64)


def lay_out(rows: Columns, cells: Ints, slots: int, scales: Scales, floor: float) -> Days:
    """`cells` places each row, with 0 for the first step ahead. Missing conditions repeat the day before."""
    known = -(int(cells.min()) // slots)
    count = known + max(int(cells.max()) // slots + 1, 0)
    cells = cells + known * slots

    def grid(values: Floats) -> Floats:
        laid = np.full(count * slots, np.nan)
        laid[cells] = values
        return laid.reshape(count, slots)

    rows = rows | {"expected": np.maximum(rows["expected"], floor)}
    residual, spread = grid(rows["target"] - rows["expected"]), grid(rows["spread"])
    seen = np.isfinite(residual)
    usual = float(spread[seen].mean() if seen.any() else np.nanmean(spread))
    return Days(
        known=known,
        serial_day=rows["serial_day"][0] + np.arange(count) + (slots // 2 - cells[0]) // slots,
        seen=seen,
        residual=np.where(seen, residual, 0),
        spread=tempered(_filled(spread), usual),
        drivers={
            name: _filled(grid(scale.standard(rows[name])))
            for name, scale in scales.drivers.items()
            if name not in scales.idle
        },
        usual_spread=usual,
        floor=floor,
        **{name: _filled(grid(rows[name])) for name in ("expected", "day_off", "public_holiday")},
    )


def tempered(spread: Floats, usual: float) -> Floats:
    """Stage 1's local spread is itself noisy, and is drawn towards the usual one."""
    return usual * (spread / usual + LEAST_SPREAD) ** SPREAD_POWER


def _filled(grid: Floats) -> Floats:
    missing = np.isnan(grid)
    for day in np.flatnonzero(missing.any(axis=1)):
        if day:
            np.copyto(grid[day], grid[day - 1], where=missing[day])
        else:
            first_known = grid[missing.argmin(axis=0), np.arange(grid.shape[1])]
            grid[0] = np.nan_to_num(first_known, nan=0 if missing.all() else grid.flat[missing.argmin()])
    return grid


def fading_mean(values: Floats, weights: Floats | Bools, half_life: float) -> Floats:
    """For each day, the weighted mean of the days up to it. It fades to 0 through a long gap.

    There may be at most 1,000 half-lives of days, beyond which the growth overflows.
    """
    growth = 2.0 ** (np.arange(len(values)) / half_life).reshape(-1, *[1] * (values.ndim - 1))
    grown = weights * growth
    return np.cumsum(values * grown, axis=0) / (np.cumsum(grown, axis=0) + 0.03 * half_life * growth)
