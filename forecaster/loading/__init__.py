"""Loading: from frames and files, as operators have them, to stored readings."""

from forecaster.loading.loader import load
from forecaster.loading.report import LoadReport

__all__ = ["LoadReport", "load"]
