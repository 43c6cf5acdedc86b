"""Baselines, and the savings measured against them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from forecaster.cli.main import main
from forecaster.cli.options import EXISTING_FILE, series_option, with_fleet, with_output, with_warehouse
from forecaster.cli.output import for_people, note, show

if TYPE_CHECKING:
    from forecaster.baselines import Savings
    from forecaster.warehouse import Warehouse


def _uncertain(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, dict[str, str]]:
    declared: dict[str, dict[str, str]] = {}
    for text in texts:
        name, _colon, settings = text.rpartition(":")
        pairs = [setting.partition("=") for setting in settings.split(",")]
        if not name or not all(sign for _key, sign, _value in pairs):
            raise click.BadParameter(
                f"{text!r} is not of the form occupancy:sd=50 or occupancy:mean=500,sd=50"
            )
        declared.setdefault(name, {}).update({key.strip(): value for key, _sign, value in pairs})
    return declared


def _correlations(
    _: click.Context, __: click.Parameter, texts: tuple[str, ...]
) -> dict[tuple[str, ...], str]:
    parts = [(text, *text.rpartition("=")) for text in texts]
    for text, names, _sign, _value in parts:
        if names.count(",") != 1:
            raise click.BadParameter(f"{text!r} is not of the form occupancy,plugs=0.6")
    return {tuple(names.split(",")): value for _text, names, _sign, value in parts}


def _entries(fields: int) -> Any:
    """Split at commas, but leave those of the last field, which is a note."""
    return lambda _context, _parameter, texts: [text.split(",", fields - 1) for text in texts]


_exclude_option = click.option(
    "--exclude", multiple=True, callback=_entries(3), metavar="START,END[,NOTE]", help="Days to leave out."
)
_report_option = click.option(
    "--report", type=click.Path(dir_okay=False, path_type=Path), help="Write an HTML report here."
)
_uncertain_option = click.option(
    "--uncertain",
    multiple=True,
    callback=_uncertain,
    metavar="NAME:KEY=VALUE,...",
    help="sd: a sensor's error. low, high: its range when it failed. mean, sd: an input never measured.",
)


@main.command("fit-baseline")
@click.argument("name")
@click.option("--target", required=True, multiple=True, help="A series or a pattern; repeat it for a sum.")
@click.option("--drivers", "--driver", multiple=True, help="A series that explains the use; may be repeated.")
@click.option("--start", required=True, help="The baseline's first day.")
@click.option("--end", required=True, help="The first day after it.")
@click.option("--since", help="The first day of earlier years, which show how much the meter drifts.")
@_uncertain_option
@click.option(
    "--correlations", multiple=True, callback=_correlations, metavar="A,B=R", help="Of uncertain inputs."
)
@_exclude_option
@click.option("--fuel", type=click.Choice(["electricity", "gas"]), help="Zeros are missing for electricity.")
@click.option("--day-start", default="0", help="The hour at which a day starts.")
@click.option("--sufficiency/--no-sufficiency", default=True, help="Refuse what breaks CalTRACK's rules.")
@click.option("--seed", type=int, default=0, help="Of the sampler.")
@click.option("--replace", is_flag=True, help="Replace a baseline of this name.")
@with_fleet
@with_warehouse
def fit_baseline(warehouse: "Warehouse", name: str, **options: Any) -> None:
    """Freeze a model of daily use before a change, for measuring savings."""
    click.echo(warehouse.fit_baseline(name, **options))


@main.command()
@click.argument("name")
@click.option("--start", help="[default: the end of the baseline]")
@click.option("--end", help="The first day left out.  [default: after the newest whole day]")
@click.option("--level", type=float, default=0.9, show_default=True, help="Of the intervals.")
@series_option
@_uncertain_option
@_exclude_option
@click.option(
    "--adjustments",
    multiple=True,
    callback=_entries(5),
    metavar="START,END,PER_DAY[,SD[,NOTE]]",
    help="Daily use that was added, or removed, by something other than the retrofit.",
)
@click.option("--typical", type=EXISTING_FILE, help="A typical weather year to normalise to.")
@click.option("--comparison", multiple=True, help="An untouched building, or a pattern; may be repeated.")
@_report_option
@with_fleet
@with_output
@with_warehouse
def savings(
    warehouse: "Warehouse", name: str, output_format: str | None, output: Path | None, **options: Any
) -> None:
    """Measure the energy avoided since a baseline. As data, the output has a row for each day."""
    _show_savings(warehouse.savings(name, **options), output_format, output)


@main.command("stored-savings")
@click.argument("savings_id", type=int)
@click.option("--series", help="The series of a pattern that the report details.")
@_report_option
@with_output
@with_warehouse
def stored_savings(
    warehouse: "Warehouse", savings_id: int, output_format: str | None, output: Path | None, **options: Any
) -> None:
    """Show savings as they were measured."""
    _show_savings(warehouse.stored_savings(savings_id, **options), output_format, output)


@main.command()
@with_output
@with_warehouse
def baselines(warehouse: "Warehouse", output_format: str | None, output: Path | None) -> None:
    """List the baselines."""
    columns = ["baseline", "series", "unit", "start", "end", "days", "method", "converged", "cvrmse", "nmbe"]
    show(warehouse.baselines()[columns], output_format, output)


@main.command("list-savings")
@with_output
@with_warehouse
def list_savings(warehouse: "Warehouse", output_format: str | None, output: Path | None) -> None:
    """List the stored savings, newest first."""
    columns = ["savings", "baseline", "series", "unit", "start", "end", "level", "avoided", "low", "high"]
    show(warehouse.list_savings()[columns], output_format, output)


def _show_savings(result: "Savings", output_format: str | None, output: Path | None) -> None:
    if for_people(output_format, output):
        click.echo(result)
    else:
        show(result.days, output_format, output)
        note(result.summary)
