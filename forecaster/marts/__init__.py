"""Marts: each model's hypercube, with a row per target series and step."""

from forecaster.marts.layout import Layout, Member
from forecaster.marts.refresh import Mart, fresh, refresh
from forecaster.marts.registry import define

__all__ = ["Layout", "Mart", "Member", "define", "fresh", "refresh"]
