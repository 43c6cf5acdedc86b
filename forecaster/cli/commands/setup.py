"""`init` and `define`."""

from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Any

import click

import forecaster
from forecaster.cli.main import main
from forecaster.cli.options import warehouse_folder, warehouse_option, with_warehouse

if TYPE_CHECKING:
    from forecaster import Warehouse


@main.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--timezone", required=True, help="The site's zone, such as Europe/Berlin.")
@click.option("--holidays", help="A country, or a country and region such as DE-SH.")
@click.option(
    "--days-off", multiple=True, help="2027-05-07, 2027-07-19..2027-08-06, or 12-24 for every year."
)
@warehouse_option
def init(folder: Path | None, **options: Any) -> None:
    """Start a warehouse in FOLDER, or in the current one."""
    folder = folder or warehouse_folder()
    forecaster.create(folder, **options).close()
    enter = "" if folder == Path() else f"cd {quote(str(folder))} && "
    click.echo(f"Made a warehouse in {folder.resolve()}.\nNext: {enter}forecaster load FILE")


@main.command()
@click.argument("name")
@click.option(
    "--target",
    required=True,
    multiple=True,
    help="A series or a pattern (building_*). Repeat it to add series up.",
)
@click.option(
    "--drivers", "--driver", multiple=True, help="A series that explains the target. Repeat it for more."
)
@click.option("--step", required=True, help="Such as 15min, 1h or 1d.")
@click.option(
    "--statistic",
    type=click.Choice(["mean", "max", "min", "sum"]),
    help="[default: sum for amounts, else mean]",
)
@click.option("--since", metavar="DATE", help="The first day of history to use.")
@click.option("--day-start", default="0", metavar="HOUR", help="When a day starts: 6 for a gas day.")
@with_warehouse
def define(warehouse: "Warehouse", name: str, **options: Any) -> None:
    """Add a model to forecaster.toml, or replace it."""
    warehouse.define(name, **options)
    click.echo(f"Defined {name}.\nNext: forecaster forecast {quote(name)}")
