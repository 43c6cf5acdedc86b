"""Memory-based forecasts of heat, steam, gas and power demand. Start with `create` or `open`."""

from importlib import import_module
from typing import TYPE_CHECKING

from forecaster.errors import ForecasterError

__all__ = ["ForecasterError", "Warehouse", "create", "open", "restore"]

_HOMES = {"Warehouse": "warehouse", "create": "warehouse", "open": "warehouse", "restore": "operations"}
_PACKAGES = (
    "baselines",
    "charts",
    "forecasting",
    "loading",
    "marts",
    "operations",
    "planning",
    "priors",
    "querying",
    "validation",
)

if TYPE_CHECKING:
    from forecaster.operations import restore
    from forecaster.warehouse import Warehouse, create, open
else:

    def __getattr__(name: str) -> object:
        # On first use, so that a command waits only for what it needs, and `--help` for nothing.
        if name in _HOMES:
            return getattr(import_module(f"forecaster.{_HOMES[name]}"), name)
        if name in _PACKAGES:
            return import_module(f"forecaster.{name}")
        raise AttributeError(f"module 'forecaster' has no attribute {name!r}")
