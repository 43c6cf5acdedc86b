"""Frames and files as people save them, read into times, numbers and text. It needs no warehouse."""

from forecaster.reading.conversion import convert
from forecaster.reading.unstored import read_table

__all__ = ["convert", "read_table"]
