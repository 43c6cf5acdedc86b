"""Running the jobs unattended."""

from forecaster.scheduling.scheduler import Scheduler

__all__ = ["Scheduler"]
