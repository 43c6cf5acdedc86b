"""`backup` and `restore`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from forecaster.cli.main import main
from forecaster.cli.options import with_warehouse

if TYPE_CHECKING:
    from forecaster import Warehouse

_FOLDER = click.Path(file_okay=False, path_type=Path)


@main.command()
@click.argument("destination", type=_FOLDER)
@with_warehouse
def backup(warehouse: "Warehouse", destination: Path) -> None:
    """Copy the warehouse into a new, dated folder in DESTINATION, and print its path."""
    click.echo(warehouse.backup(destination))


@main.command()
@click.argument("backup", type=_FOLDER)
@click.argument("folder", type=_FOLDER)
def restore(backup: Path, folder: Path) -> None:
    """Make a warehouse in FOLDER, which must be new or empty, from a BACKUP."""
    from forecaster import operations

    click.echo(f"Restored to {operations.restore(backup, folder)}.")
