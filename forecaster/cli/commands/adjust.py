"""`published`, and the commands that change it: `adjust`, `withdraw` and `adjustments`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from forecaster.cli.main import main
from forecaster.cli.options import with_output, with_warehouse
from forecaster.cli.output import note, show

if TYPE_CHECKING:
    from forecaster import Warehouse


@main.command()
@click.argument("model", required=False)
@click.option("--series", help="One series of a pattern model.")
@click.option("--run", type=int, help="This run instead of the newest.")
@with_output
@with_warehouse
def published(warehouse: "Warehouse", output_format: str | None, output: Path | None, **options: Any) -> None:
    """Show the newest forecast, with outages and adjustments."""
    frame = warehouse.published(**options)
    show(frame, output_format, output)
    if frame.empty:
        note("There is no such forecast yet. `forecaster run JOB` or `forecaster forecast MODEL` makes one.")


@main.command()
@click.option(
    "--series", help="Adjust every model of this series; or, with --model, one series of a pattern."
)
@click.option("--model", help="Adjust this model alone.")
@click.option("--start", required=True, metavar="TIME")
@click.option("--end", required=True, metavar="TIME", help="The first time that is not adjusted.")
@click.option("--outage", is_flag=True, help="Publish zero.")
@click.option("--factor", type=float, help="Multiply the forecast by this.")
@click.option("--add", type=float, help="Add this to each step, in the unit of the model's forecast.")
@click.option("--value", type=float, help="Publish this for each step, in that unit.")
@click.option("--note", required=True, help="Why. It is published beside the values.")
@with_warehouse
def adjust(warehouse: "Warehouse", **options: Any) -> None:
    """Enter a planned outage, or adjust a span of the published forecast by hand."""
    number = warehouse.adjust(**options)
    click.echo(f"Adjustment {number} is in force. `forecaster withdraw {number}` takes it back.")


@main.command()
@click.argument("adjustment", type=int)
@with_warehouse
def withdraw(warehouse: "Warehouse", adjustment: int) -> None:
    """Take an ADJUSTMENT, by its id, out of the published forecast."""
    warehouse.withdraw(adjustment)
    click.echo(f"Adjustment {adjustment} is withdrawn.")


@main.command()
@with_output
@with_warehouse
def adjustments(warehouse: "Warehouse", output_format: str | None, output: Path | None) -> None:
    """List outages and adjustments."""
    show(warehouse.adjustments(), output_format, output)
