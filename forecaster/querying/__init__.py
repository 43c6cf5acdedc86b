"""Users' SQL: read-only, limited, and with the estimator as table functions."""

from forecaster.querying.limits import Limits
from forecaster.querying.statement import sql

__all__ = ["Limits", "sql"]
