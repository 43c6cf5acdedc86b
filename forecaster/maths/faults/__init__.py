"""Finding faults in readings: by rules on one series, and against what a model expected."""

from forecaster.maths.faults.fault import FAULT, NOTICE, WARNING, Fault
from forecaster.maths.faults.rules import find_faults
from forecaster.maths.faults.tails import Tail, suspect_tail
from forecaster.maths.faults.trace import REACH_AHEAD, REACH_BACK, Traits

__all__ = [
    "FAULT",
    "NOTICE",
    "REACH_AHEAD",
    "REACH_BACK",
    "WARNING",
    "Fault",
    "Tail",
    "Traits",
    "find_faults",
    "suspect_tail",
]
