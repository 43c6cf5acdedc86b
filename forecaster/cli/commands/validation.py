"""Validating, and deciding on what it finds."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from forecaster.cli.main import main
from forecaster.cli.options import with_output, with_warehouse
from forecaster.cli.output import show
from forecaster.cli.plotting import plot_option

if TYPE_CHECKING:
    from forecaster import Warehouse

NEEDS_ATTENTION = 3
_AT_LEAST = {None: [], "fault": ["fault"], "warning": ["fault", "warning"]}

note_option = click.option("--note", default="", help="Why, for the log.")


@main.command()
@click.option("--series", help="Only this series.")
@click.option("--model", help="Only this model, and the series that it reads.")
@click.option("--fail-on", type=click.Choice(["fault", "warning"]), help="Also exit with 3 if one is open.")
@click.option("--workers", type=int, help="Processes for a model of many series.  [default: one per core]")
@click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler to use in their place.")
@plot_option
@with_output
@with_warehouse
def validate(
    warehouse: "Warehouse",
    fail_on: str | None,
    plot: Path | None,
    output_format: str | None,
    output: Path | None,
    **options: Any,
) -> None:
    """Check all readings, and say whether each model is fit to forecast.

    Prints a summary; --format and --output give every finding. Exits with 3 if a model is not fit.
    """
    from forecaster import charts, validation
    from forecaster.validation.summary import summary

    found = validation.validate(warehouse.store, **options)
    scope = options["series"], options["model"]
    health = validation.series_health(warehouse.store, *scope)
    fitness = validation.model_fitness(warehouse.store, *scope)
    if output or output_format:
        show(found, output_format, output)
    click.echo(summary(health, found, fitness), nl=False, err=bool(output_format and not output))
    if plot:
        charts.save(charts.validation(warehouse, options["series"]), plot)
    undecided = found.loc[found["status"] == "open", "severity"]
    if not fitness["fit"].all() or undecided.isin(_AT_LEAST[fail_on]).any():
        raise SystemExit(NEEDS_ATTENTION)


@main.command()
@click.option("--series", help="Only this series.")
@click.option("--start", help="Only those that end after this time.")
@click.option("--end", help="Only those that start before this time.")
@with_output
@with_warehouse
def findings(warehouse: "Warehouse", output_format: str | None, output: Path | None, **options: Any) -> None:
    """List the findings, with no new check."""
    show(warehouse.findings(**options), output_format, output)


@main.command()
@with_output
@with_warehouse
def decisions(warehouse: "Warehouse", output_format: str | None, output: Path | None) -> None:
    """List the operators' decisions."""
    show(warehouse.decisions(), output_format, output)


@main.command()
@click.argument("finding", type=int)
@note_option
@with_warehouse
def accept(warehouse: "Warehouse", finding: int, note: str) -> None:
    """Agree that a finding is a fault, and withhold its readings."""
    _confirm(f"Accepted finding {finding} as a fault.", warehouse.accept(finding, note))


@main.command()
@click.argument("finding", type=int)
@note_option
@with_warehouse
def reject(warehouse: "Warehouse", finding: int, note: str) -> None:
    """Say that a finding's readings are real, and keep them."""
    _confirm(f"Rejected finding {finding}: it withholds nothing.", warehouse.reject(finding, note))


@main.command()
@click.argument("series")
@click.option("--start", required=True, help="As '2027-01-11 06:00', in the warehouse's zone.")
@click.option("--end", required=True, help="Not included.")
@click.option("--note", required=True, help="Why, for the log.")
@with_warehouse
def exclude(warehouse: "Warehouse", series: str, start: str, end: str, note: str) -> None:
    """Withhold a span of a series."""
    _confirm(f"Excluded {series} from {start} until {end}.", warehouse.exclude(series, start, end, note))


@main.command()
@click.argument("series")
@click.option("--time", required=True, help="When the reading starts, as '2027-01-11 06:00'.")
@click.option("--value", type=float, required=True, help="The right value, in the series' unit.")
@note_option
@with_warehouse
def correct(warehouse: "Warehouse", series: str, time: str, value: float, note: str) -> None:
    """Supersede one reading. The old one is kept."""
    _confirm(f"Corrected {series} at {time} to {value:.15g}.", warehouse.correct(series, time, value, note))


@main.command()
@click.argument("decision", type=int)
@with_warehouse
def undo(warehouse: "Warehouse", decision: int) -> None:
    """Take a decision back."""
    warehouse.undo(decision)
    click.echo(f"Undid decision {decision}.")


def _confirm(done: str, decision: int) -> None:
    click.echo(f"{done} To take this back: forecaster undo {decision}")
