"""Memory-based forecasts of heat, steam, gas and power demand. Start with `create` or `open`."""

from typing import TYPE_CHECKING

from forecaster.errors import ForecasterError

if TYPE_CHECKING:
    from forecaster.warehouse import Warehouse, create, open, restore

__all__ = ["ForecasterError", "Warehouse", "create", "open", "restore"]


def __getattr__(name: str) -> object:
    # On first use, so that `forecaster --help` does not wait for pandas and DuckDB.
    if name not in __all__:
        raise AttributeError(f"module 'forecaster' has no attribute {name!r}")
    from forecaster import warehouse

    return getattr(warehouse, name)
