"""All rule checks on one series, with one verdict for each thing that went wrong."""

from collections.abc import Iterable

import numpy as np

from forecaster.arrays import Floats, Ints
from forecaster.maths.faults.fault import FAULT, Fault
from forecaster.maths.faults.flat import find_stuck
from forecaster.maths.faults.gaps import find_gaps
from forecaster.maths.faults.shifts import find_clock_shifts, find_level_changes
from forecaster.maths.faults.slips import find_slips
from forecaster.maths.faults.spikes import find_spikes
from forecaster.maths.faults.surges import find_surges
from forecaster.maths.faults.trace import Trace, Traits
from forecaster.maths.faults.values import find_bad_values, find_negatives, is_code, is_impossible
from forecaster.maths.faults.zeros import find_dropouts

# Where two checks name one span, the earlier here explains it better.
CHECKS = (
    find_slips,
    find_dropouts,
    find_stuck,
    find_spikes,
    find_surges,
    find_negatives,
    find_level_changes,
    find_clock_shifts,
)
BEGINNING = -(2**60)


def find_faults(
    time: Ints, seconds: Ints, value: Floats, traits: Traits, since: int = BEGINNING
) -> list[Fault]:
    """The faults that start at or after `since`, in order of time.

    Give the readings from `REACH_BACK` before `since` to the last. No fault may span `since`.
    """
    if not len(time):
        return []
    code, impossible = is_code(value), is_impossible(value, traits)
    found: list[Fault] = []
    gaps = [gap for gap in find_gaps(time, seconds) if gap.start >= since]
    if (odd := code | impossible).any():
        found += find_bad_values(Trace(time, seconds, value, traits, since), code, impossible)
        time, seconds, value = time[~odd], seconds[~odd], value[~odd]
    if len(time) > 1:
        trace = Trace(time, seconds, value, traits, since)
        with np.errstate(divide="ignore", invalid="ignore"):
            found += [fault for check in CHECKS for fault in check(trace)]
    return sorted(
        gaps + _distinct(fault for fault in found if fault.start >= since), key=lambda one: one.start
    )


def _distinct(faults: Iterable[Fault]) -> list[Fault]:
    """Without faults that lie inside another, and warnings that begin inside or just after any finding."""
    kept = []
    withheld_until = noted_until = BEGINNING
    for fault in sorted(faults, key=lambda one: (one.start, one.severity != FAULT, -one.end)):
        if fault.end > withheld_until if fault.severity == FAULT else fault.start > noted_until:
            kept.append(fault)
            noted_until = max(noted_until, fault.end)
            withheld_until = fault.end if fault.severity == FAULT else withheld_until
    return kept
