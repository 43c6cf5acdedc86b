"""`forecaster totals` and `paths`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from forecaster.cli.main import main
from forecaster.cli.options import (
    Command,
    quantiles_option,
    with_forecast_options,
    with_output,
    with_warehouse,
)
from forecaster.cli.output import for_people, note, show

if TYPE_CHECKING:
    from forecaster import Warehouse


def _with_forecast(command: Command) -> Command:
    command = click.option("--run", type=int, help="A stored forecast, in place of MODEL.")(command)
    return click.argument("model", required=False)(with_forecast_options(command))


@main.command()
@_with_forecast
@click.option("--capacity", type=float, help="Also give the chance of exceeding this, in the model's unit.")
@quantiles_option
@with_output
@with_warehouse
def totals(warehouse: "Warehouse", output_format: str | None, output: Path | None, **options: Any) -> None:
    """Each day's total and peak, with their quantiles.

    \b
    forecaster totals heat_1h --horizon 7d --capacity 300
    forecaster totals --run 12
    """
    frame = warehouse.totals(**options)
    show(frame, output_format, output)
    if frame.attrs["unit"] and for_people(output_format, output):
        totals_in = f", totals in {frame.attrs['total_unit']}" if "total_mean" in frame else ""
        note(f"Peaks in {frame.attrs['unit']}{totals_in}.")
    for reason in frame.attrs["reasons"]:
        note(f"Degraded: {reason}")


@main.command()
@_with_forecast
@click.option("--count", type=int, default=100, show_default=True, help="How many paths.")
@click.option("--seed", type=int, default=0, show_default=True, help="Another seed gives other paths.")
@with_output
@with_warehouse
def paths(warehouse: "Warehouse", output_format: str | None, output: Path | None, **options: Any) -> None:
    """Equally likely courses of demand, for your own simulations.

    \b
    forecaster paths heat_1h --horizon 7d --count 500 --output paths.parquet
    """
    show(warehouse.paths(**options), output_format, output)
