"""Loading: from frames and files, as operators have them, to stored readings."""

from forecaster.loading.intervals.conversion import convert
from forecaster.loading.loader import load
from forecaster.loading.report import LoadReport
from forecaster.loading.unstored import read_table

__all__ = ["LoadReport", "convert", "load", "read_table"]
