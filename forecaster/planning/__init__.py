"""A planner's questions: what-ifs, where an answer came from, and the totals and peaks of a forecast."""

from forecaster.planning.dateless import DAY_TYPES
from forecaster.planning.explanations import Explanation, explain
from forecaster.planning.joint import paths, totals
from forecaster.planning.whatifs import checking, neighbours, point_columns, whatif, whatif_sql

__all__ = [
    "DAY_TYPES",
    "Explanation",
    "checking",
    "explain",
    "neighbours",
    "paths",
    "point_columns",
    "totals",
    "whatif",
    "whatif_sql",
]
