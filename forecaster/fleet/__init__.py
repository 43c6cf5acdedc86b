"""Running one function over many series: in this process, on local processes, or on a Dask cluster."""

from forecaster.fleet.executors import fan_out

__all__ = ["fan_out"]
