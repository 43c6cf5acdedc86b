"""The units in which a model's axes are measured, taken from its own history at fixed checkpoints."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from forecaster.arrays import Columns, Floats, stack
from forecaster.estimator.cube import Side, cut
from forecaster.estimator.memory import Memory

CHECKPOINT_DAYS = 32
DAYS_MEASURED = 365
# The t statistic below which a driver other than the leading one is idle.
LEAST_EVIDENCE = 2.5


@dataclass(frozen=True)
class Scale:
    centre: float
    sd: float

    def standard(self, values: Floats) -> Floats:
        return (values - self.centre) * (1 / self.sd)


@dataclass(frozen=True)
class Scales:
    """`drivers` has those that varied. The one that explains most leads, as the axis of weather.

    Those that are `idle` have shown no effect of their own.
    """

    target: Scale
    drivers: Mapping[str, Scale]
    idle: frozenset[str] = frozenset()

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
    columns = ["serial_step", "serial_day", "day_off", "target", *memory.drivers]
    rows = real = cut(at_hand, cube, columns) if at_hand else memory.recall(cube, columns)
    if prior := memory.prior:
        rows = stack(
            [
                {name: part[name] for name in ("serial_day", "target", *memory.drivers)}
                for part in (real, prior.rows)
            ]
        )
    target = _scale(rows["target"])
    scales = {name: _scale(rows[name]) for name in memory.drivers}
    names = [name for name, scale in scales.items() if scale.sd > 1e-9 * abs(scale.centre)]
    if len(names) > 1:
        names.sort(key=lambda name: -_explained(rows, name, scales[name]))
    drivers = {name: scales[name] for name in names}
    imagined = {name for name in names if prior and _scale(prior.rows[name]).sd}
    idle = _idle(real, drivers, memory.steps_per_day) - imagined
    return Scales(Scale(target.centre, max(target.sd, 1e-3 * abs(target.centre) or 1e-9)), drivers, idle)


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


def _idle(rows: Columns, drivers: Mapping[str, Scale], steps_per_day: int) -> frozenset[str]:
    """Judged on changes from one day to the next, since any two slow series look related."""
    if len(drivers) < 2:
        return frozenset()
    leader, *others = (scale.standard(rows[name]) for name, scale in drivers.items())
    table, steps = (
        np.stack([leader, leader**2, rows["day_off"], rows["target"], *others]),
        rows["serial_step"],
    )
    before = np.searchsorted(steps, steps - steps_per_day)
    changes = (table - table[:, before])[:, steps[before] == steps - steps_per_day]
    changes = np.nan_to_num(changes[:, np.isfinite(changes[0])])
    # What is left of the products once the leader and the type of day are accounted for.
    products = changes @ changes.T
    left = products[3:, 3:] - products[3:, :3] @ np.linalg.pinv(products[:3, :3], 1e-9) @ products[:3, 3:]
    days = changes.shape[1] / steps_per_day
    evident = days * left[0, 1:] ** 2 > LEAST_EVIDENCE**2 * left[0, 0] * left.diagonal()[1:]
    return frozenset(name for name, shown in zip(list(drivers)[1:], evident, strict=True) if not shown)
