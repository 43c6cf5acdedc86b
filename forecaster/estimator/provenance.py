"""The rows behind one of stage 1's values."""

from dataclasses import dataclass

import numpy as np

from forecaster.arrays import Columns, Floats, length, take
from forecaster.estimator.conditions import design_for, weigh
from forecaster.estimator.cube import select
from forecaster.estimator.memory import Memory
from forecaster.estimator.neighbourhoods import REACHES, Neighbourhoods
from forecaster.estimator.recent import extent_before
from forecaster.estimator.threads import one_thread


@dataclass(frozen=True)
class Neighbours:
    """Mart rows, heaviest first. Their weights and `prior_share` add up to 1; `sql` fetches their cube."""

    rows: Columns
    weights: Floats
    prior_share: float
    sql: str


@one_thread()
def neighbours(memory: Memory, origin: int, point: Columns) -> Neighbours:
    extent = extent_before(memory, origin)
    design = design_for(memory, extent, extent.last_day)
    point, only = {name: point[name] for name in design.columns}, np.array([0])
    around = Neighbourhoods(memory, design, extent, point, np.array([extent.last_day + 1]))
    evidence = weigh(around)
    used = [(reach, share) for reach, share in zip(REACHES, evidence.shares[0], strict=True) if share > 0]

    cube = around.cube(used[-1][0], only)
    rows = memory.recall(cube, memory.columns)
    weights = np.zeros(length(rows))
    for reach, share in used:
        sample = around.sample(reach, only)
        for _, span, found in around.weights(reach, only, sample):
            weights[np.searchsorted(rows["serial_step"], sample.rows["serial_step"][span])] += (
                share * found[0]
            )
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    total = evidence.moments[0, 0, 0]
    sql = select(memory.mart, memory.series, memory.columns, cube, pretty=True)
    return Neighbours(take(rows, order), weights[order] / total, float(evidence.imagined[0] / total), sql)
