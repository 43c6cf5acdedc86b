"""Time that no reading covers."""

from collections.abc import Iterator

import numpy as np

from forecaster.arrays import Ints
from forecaster.maths.faults.fault import DAY, NOTICE, Fault, duration


def find_gaps(time: Ints, seconds: Ints) -> Iterator[Fault]:
    """One notice for all the gaps that open on a day, so that a patchy series stays readable."""
    missing = time[1:] - time[:-1] - seconds[:-1]
    rows = (2 * missing > seconds[:-1]).nonzero()[0]
    if not len(rows):
        return
    starts, ends = time[rows] + seconds[rows], time[rows + 1]
    _, firsts, counts = np.unique(starts // DAY, return_index=True, return_counts=True)
    totals = np.add.reduceat(missing[rows], firsts)
    spans = (starts[firsts], ends[firsts + counts - 1], counts, totals)
    for start, end, count, total in zip(*(column.tolist() for column in spans), strict=True):
        message = f"no readings for {duration(total)}" + (f", in {count} gaps" if count > 1 else "")
        yield Fault("gap", NOTICE, start, end, False, message)
