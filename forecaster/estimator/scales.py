"""The units in which a model's axes are measured, taken from its own history at fixed checkpoints."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from forecaster.arrays import Columns, Floats, stack
from forecaster.estimator.cube import Side, cut
from forecaster.estimator.memory import Memory

CHECKPOINT_DAYS = 32
DAYS_MEASURED = 365


@dataclass(frozen=True)
class Scale:
    centre: float
    sd: float

    def standard(self, values: Floats) -> Floats:
        return (values - self.centre) * (1 / self.sd)


@dataclass(frozen=True)
class Scales:
    """`drivers` has those that varied. The one that explains most leads, as the axis of weather."""

    target: Scale
    drivers: Mapping[str, Scale]

    @property
    def leader(self) -> str | None:
        return next(iter(self.drivers), None)


def checkpoint(day: int, first_day: int) -> int:
    """The last checkpoint on or before a day. They lie closer together while the history is young."""
    spacing = min(CHECKPOINT_DAYS, 1 << max((day - first_day).bit_length() - 3, 0))
    return day - day % spacing


def scales_at(memory: Memory, day: int, at_hand: Columns | None = None) -> Scales:
    """From the year before that day, so that later rows never change an earlier day's values.

    Rows `at_hand` that span that year save a query.
    """
    return memory.remembered("scales", day, lambda: _measure(memory, day, at_hand))


def _measure(memory: Memory, day: int, at_hand: Columns | None) -> Scales:
    cube = [Side("serial_day", day - DAYS_MEASURED, day - 1), Side("target")]
    columns = ["serial_day", "target", *memory.drivers]
    rows = cut(at_hand, cube, columns) if at_hand else memory.recall(cube, columns)
    if memory.prior:
        rows = stack([{name: part[name] for name in columns} for part in (rows, memory.prior.rows)])
    target = _scale(rows["target"])
    scales = {name: _scale(rows[name]) for name in memory.drivers}
    names = [name for name, scale in scales.items() if scale.sd > 1e-9 * abs(scale.centre)]
    if len(names) > 1:
        names.sort(key=lambda name: -_explained(rows, name, scales[name]))
    floor = 1e-3 * abs(target.centre) or 1e-9
    return Scales(Scale(target.centre, max(target.sd, floor)), {name: scales[name] for name in names})


def _scale(values: Floats) -> Scale:
    values = values[np.isfinite(values)]
    return Scale(float(values.mean()), float(values.std())) if len(values) else Scale(0, 0)


def _explained(rows: Columns, driver: str, scale: Scale) -> float:
    """The sum of squares of the target's daily means that a parabola in the driver's accounts for."""
    known = np.isfinite(rows[driver])
    _, day, steps = np.unique(rows["serial_day"][known], return_inverse=True, return_counts=True)
    x, y = (np.bincount(day, v[known]) / steps for v in (scale.standard(rows[driver]), rows["target"]))
    powers = np.vander(x, 3)
    return float(((powers @ np.linalg.lstsq(powers, y - y.mean())[0]) ** 2).sum())
