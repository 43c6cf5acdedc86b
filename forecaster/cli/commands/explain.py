"""`forecaster explain`."""

import json
from typing import TYPE_CHECKING

import click

from forecaster.cli.main import main
from forecaster.cli.options import with_warehouse

if TYPE_CHECKING:
    from forecaster import Warehouse


@main.command()
@click.argument("run", type=int)
@click.option("--time", help="Which value.  [default: the run's peak]")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", "sql"]),
    default="text",
    help="'sql' prints the cube's query alone, to pipe into `forecaster sql`.",
)
@with_warehouse
def explain(warehouse: "Warehouse", run: int, time: str | None, output_format: str) -> None:
    """Show where a value of a stored forecast came from.

    \b
    forecaster explain 12 --time '2027-01-11 06:00'
    """
    explanation = warehouse.explain(run, time)
    if output_format == "json":
        click.echo(json.dumps(explanation.to_dict(), ensure_ascii=False))
    else:
        click.echo(explanation.sql if output_format == "sql" else str(explanation))
