"""The data folders that ship with the package: `sql/`, `warehouse/` and `jobs/`."""

from functools import cache
from importlib.metadata import version
from pathlib import Path


def data_path(relative: str) -> Path:
    """Inside the package when it came from a wheel; beside it in a checkout."""
    package = Path(__file__).parent
    return (package / "data" if (package / "data").is_dir() else package.parent) / relative


@cache
def sql_text(name: str) -> str:
    """The statement in `sql/<name>.sql`."""
    return data_path(f"sql/{name}.sql").read_text(encoding="utf-8")


@cache
def release() -> str:
    return version("hypercube-forecaster")
