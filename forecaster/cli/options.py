"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

import forecaster

Command = Callable[..., Any]

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _remember_folder(context: click.Context, _: click.Parameter, folder: Path | None) -> None:
    if folder:
        context.meta["warehouse"] = folder


warehouse_option = click.option(
    "--warehouse",
    "-w",
    type=click.Path(file_okay=False, path_type=Path),
    callback=_remember_folder,
    expose_value=False,
    help="The warehouse's folder.  [default: the current one]",
)


def warehouse_folder() -> Path:
    """The folder named by --warehouse, before or after the verb."""
    return Path(click.get_current_context().meta.get("warehouse", "."))


def with_warehouse(command: Command) -> Command:
    """Add --warehouse, and pass the open `Warehouse` as the first argument. Put it last, next to `def`."""

    @warehouse_option
    @wraps(command)
    def opened(*args: Any, **options: Any) -> Any:
        with forecaster.open(warehouse_folder()) as warehouse:
            return command(warehouse, *args, **options)

    return opened


def with_output(command: Command) -> Command:
    """Add --format and --output, as `output_format` and `output`, which `cli.output.show` takes."""
    formats = click.Choice(["table", "csv", "json", "parquet"])
    format_help = "[default: a table on a terminal, CSV in a pipe, or by the ending of --output]"
    path = click.Path(dir_okay=False, path_type=Path)
    command = click.option("--output", "-o", type=path, help="Write to this file.")(command)
    return click.option("--format", "output_format", type=formats, help=format_help)(command)


def _levels(_context: click.Context, _parameter: click.Parameter, text: str | None) -> list[float] | None:
    try:
        return [float(level) for level in text.split(",")] if text else None
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a list of numbers, such as 0.1,0.5,0.9") from None


quantiles_option = click.option(
    "--quantiles", callback=_levels, metavar="LEVELS", help="[default: 0.025,0.1,0.5,0.9,0.975]"
)


def _pairs(_context: click.Context, _parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise click.BadParameter(f"{text!r} is not of the form NAME=VALUE")
    return {name: value for name, _, value in (text.rpartition("=") for text in texts)}


def pairs_option(*flags: str, metavar: str = "NAME=VALUE", help: str) -> Callable[[Command], Command]:
    """A repeatable NAME=VALUE option, passed as a dict."""
    return click.option(*flags, multiple=True, callback=_pairs, metavar=metavar, help=help)


def with_spelling_options(command: Command) -> Command:
    """Add --timezone, --date-order and --decimal."""
    orders, marks = click.Choice(["dmy", "mdy", "ymd"]), click.Choice([".", ","])
    command = click.option("--decimal", type=marks, help="For numbers such as 1.234.")(command)
    command = click.option("--date-order", type=orders, help="For dates such as 01/02/2027.")(command)
    zone_help = "Of times with no offset.  [default: the warehouse's]"
    return click.option("--timezone", metavar="ZONE", help=zone_help)(command)


def with_fleet(command: Command) -> Command:
    """Add --workers and --cluster."""
    workers_help = "Processes for a model with many series.  [default: one per core]"
    command = click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler to use instead.")(command)
    return click.option("--workers", type=click.IntRange(min=1), help=workers_help)(command)


horizon_option = click.option(
    "--horizon", help="[default: 24h for steps under an hour, 31d for days, else 7d]"
)
series_option = click.option("--series", help="Only this series of a model with a pattern.")
weather_option = click.option(
    "--weather",
    type=click.Choice(["auto", "forecast", "observed", "climate"]),
    default="auto",
    help="Where future drivers come from.  [default: the first of these that there is]",
)


def _shifts(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, float]:
    return {name: click.FLOAT(text, parameter) for name, text in _pairs(context, parameter, texts).items()}


def with_forecast_options(command: Command) -> Command:
    """Add --horizon, --origin, --scenario, --shift, --weather and --series."""
    options = [
        horizon_option,
        click.option(
            "--origin", metavar="TIME", help="The first row's start.  [default: the end of the data]"
        ),
        click.option(
            "--scenario", type=EXISTING_FILE, help="A file with `time` and the drivers' future values."
        ),
        click.option(
            "--shift",
            multiple=True,
            callback=_shifts,
            metavar="DRIVER=CHANGE",
            help="Add to a driver, as in temperature=-5.",
        ),
        weather_option,
        series_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command
