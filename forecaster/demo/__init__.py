"""A simulated steam and gas network to explore."""

from forecaster.demo.simulation import simulate
from forecaster.demo.site import BASELINE, build

__all__ = ["BASELINE", "build", "simulate"]
