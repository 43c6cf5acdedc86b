"""Loading: from frames and files, as operators have them, to stored readings."""

from forecaster.loading.loader import load
from forecaster.loading.report import LoadReport
from forecaster.reading import convert, read_table

__all__ = ["LoadReport", "convert", "load", "read_table"]
