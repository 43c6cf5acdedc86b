"""The memory-based estimator, for one series of one mart. `docs/method.md` explains it."""

from forecaster.estimator.answer import Answer
from forecaster.estimator.forecasts import Outlook, expected
from forecaster.estimator.history import past
from forecaster.estimator.memory import Memory, Prior
from forecaster.estimator.provenance import Neighbours, neighbours
from forecaster.estimator.recollection import Recollection

__all__ = [
    "Answer",
    "Memory",
    "Neighbours",
    "Outlook",
    "Prior",
    "Recollection",
    "expected",
    "neighbours",
    "past",
]
