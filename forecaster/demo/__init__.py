"""A simulated steam and gas network to explore."""

from forecaster.demo.simulation import simulate
from forecaster.demo.site import build

__all__ = ["build", "simulate"]
