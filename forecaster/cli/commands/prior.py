"""`forecaster set-prior`."""

from typing import TYPE_CHECKING, Any

import click

from forecaster.cli.main import main
from forecaster.cli.options import EXISTING_FILE, pairs_option, with_warehouse

if TYPE_CHECKING:
    from forecaster import Warehouse


@main.command()
@click.argument("model")
@click.option("--curve", type=EXISTING_FILE, help="A file: a driver, and the target.")
@click.option("--sister", metavar="SERIES", help="Another site's series in this warehouse.")
@pairs_option("--drivers", metavar="DRIVER=SERIES", help="The sister's own series for a driver.")
@click.option("--days", type=float, help="How many days of history it is worth.  [default: 30]")
@click.option("--scale", type=float, help="A factor.  [default: 1; for a sister, as measured]")
@click.option("--clear", is_flag=True, help="Remove the model's prior.")
@with_warehouse
def set_prior(warehouse: "Warehouse", model: str, **options: Any) -> None:
    """Give MODEL a design curve or a sister site to start from.

    \b
    forecaster set-prior heat_1h --curve design.csv --days 30
    forecaster set-prior heat_1h --sister north_heat --drivers temperature=north_air
    """
    prior = warehouse.set_prior(
        model, **{name: value for name, value in options.items() if value is not None}
    )
    if not prior:
        click.echo(f"{model!r} has no prior now.")
        return
    source = f"{prior['sister']!r} until {prior['until']}" if "sister" in prior else "the curve"
    scaled = f", times {prior['scale']:g}" if "scale" in prior else ""
    click.echo(f"The prior of {model!r} is {source}{scaled}, worth {prior['days']:g} days.")
