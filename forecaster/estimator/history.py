"""Stage 1's honest past values, each from earlier days only: read from the cache, or computed on demand."""

from itertools import groupby
from math import inf

import numpy as np

from forecaster.arrays import Columns, length, stack, take
from forecaster.estimator import cache
from forecaster.estimator.conditions import design_for, expect
from forecaster.estimator.cube import Side
from forecaster.estimator.memory import Extent, Memory
from forecaster.estimator.scales import CHECKPOINT_DAYS, checkpoint
from forecaster.estimator.threads import one_thread

# Past values are rounded to 2⁻¹² of their spread. The last bits of a matrix product depend on its shape,
# and a value must not depend on which days were computed with it.
BITS = 12


@one_thread()
def past(memory: Memory, start: int | None = None, end: int | None = None) -> Columns:
    """The steps that start in [start, end), with `expected` and the `spread` of the target around it."""
    span = Side("time", -inf if start is None else int(start), inf if end is None else int(end) - 1)
    rows = memory.recall([span], ["time", "serial_day", "time_of_day", "target"])
    values = {name: np.full(length(rows), np.nan) for name in ("expected", "spread")}
    if length(rows) and (extent := memory.extent()):
        days = range(int(rows["serial_day"][0]), int(rows["serial_day"][-1]) + 1)
        known = whole_days(memory, extent, range(days.start, min(days.stop, extent.last_day)))
        if days.stop > extent.last_day:
            known = stack([known, _compute(memory, extent, extent.last_day, extent.last_day)])
        _, here, there = np.intersect1d(rows["serial_step"], known["serial_step"], True, return_indices=True)
        for name, column in values.items():
            column[here] = known[name][there]
    return rows | values


def whole_days(memory: Memory, extent: Extent, days: range) -> Columns:
    """The values of days before the extent's last, oldest first."""
    days = range(max(days.start, extent.first_day), days.stop)
    if memory.loaded and (whole := memory.remembered("extent", None, memory.extent)):
        # A backtest will want the next days too, and they cost far less together than one by one.
        _fill(memory, whole, range(days.start, min(days.stop - days.stop % -CHECKPOINT_DAYS, whole.last_day)))
    else:
        _fill(memory, extent, days)
    return memory.past_values(days)


def _fill(memory: Memory, extent: Extent, days: range) -> None:
    missing = np.ones(len(days), bool)
    missing[memory.past_values(days)["serial_day"] - days.start] = False
    runs = groupby(
        (days.start + missing.nonzero()[0]).tolist(), lambda day: checkpoint(day, extent.first_day)
    )
    parts = []
    for _, run in runs:
        wanted = list(run)
        part = _compute(memory, extent, wanted[0], wanted[-1])
        parts.append(take(part, np.isin(part["serial_day"], wanted)))
    if parts:
        memory.keep(parts)


def _compute(memory: Memory, extent: Extent, first: int, last: int) -> Columns:
    """For days that share a checkpoint."""
    design = design_for(memory, extent, first)
    rows = memory.recall([Side("serial_day", first, last)], ["serial_day", *design.columns])
    if not length(rows):
        return cache.empty()
    values = _rounded(expect(memory, design, extent, rows, rows["serial_day"]))
    values["part"] = np.zeros(length(rows), np.int64)
    return {name: (rows | values)[name] for name in cache.TYPES}


def _rounded(values: Columns) -> Columns:
    unit = 2.0 ** (np.frexp(values["spread"])[1] - BITS)
    return {name: np.round(values[name] / unit) * unit for name in ("expected", "spread")}
