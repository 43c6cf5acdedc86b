"""`forecast`, `replay`, `stored-run`, `backtest` and `load-weather`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import forecaster
from forecaster.cli.main import main
from forecaster.cli.options import (
    EXISTING_FILE,
    horizon_option,
    pairs_option,
    quantiles_option,
    series_option,
    weather_option,
    with_fleet,
    with_forecast_options,
    with_output,
    with_spelling_options,
    with_warehouse,
)
from forecaster.cli.output import for_people, note, show
from forecaster.cli.plotting import plot_option

if TYPE_CHECKING:
    import pandas as pd

    import forecaster.charts
    from forecaster import Warehouse


@main.command()
@click.argument("model")
@with_forecast_options
@quantiles_option
@click.option("--keep/--no-keep", default=True, help="Whether to store the run.  [default: keep]")
@with_fleet
@with_output
@plot_option
@with_warehouse
def forecast(
    warehouse: "Warehouse",
    model: str,
    output_format: str | None,
    output: Path | None,
    plot: Path | None,
    **options: Any,
) -> None:
    """Forecast with MODEL, and store the run."""
    _present(warehouse, warehouse.forecast(model, **options), output_format, output, plot)


@main.command()
@click.argument("run", type=int)
@with_output
@plot_option
@with_warehouse
def replay(warehouse: "Warehouse", run: int, **presentation: Any) -> None:
    """Compute a stored RUN again, from the data that it saw."""
    _present(warehouse, warehouse.replay(run), **presentation)


@main.command("stored-run")
@click.argument("run", type=int)
@with_output
@plot_option
@with_warehouse
def stored_run(warehouse: "Warehouse", run: int, **presentation: Any) -> None:
    """Show a stored RUN as it was made."""
    _present(warehouse, warehouse.stored_run(run), **presentation)


@main.command()
@click.argument("model")
@horizon_option
@click.option("--start", metavar="TIME", help="The first origin.  [default: a year before the end]")
@click.option(
    "--end", metavar="TIME", help="Origins lie before this.  [default: a horizon before the data ends]"
)
@click.option("--every", default="1d", show_default=True, help="The time between origins.")
@weather_option
@quantiles_option
@series_option
@click.option(
    "--table",
    type=click.Choice(["summary", "by_lead", "forecasts"]),
    help="Give this table alone.  [default: a report, or the summary with --format or --output]",
)
@with_fleet
@with_output
@plot_option
@with_warehouse
def backtest(
    warehouse: "Warehouse",
    model: str,
    table: str | None,
    output_format: str | None,
    output: Path | None,
    plot: Path | None,
    **options: Any,
) -> None:
    """Score MODEL on its own history, from rolling origins."""
    result = warehouse.backtest(model, **options)
    if table or output_format or output:
        show(getattr(result, table or "summary"), output_format, output)
        for remark in result.notes:
            note(remark)
    else:
        click.echo(result)
    if plot:
        from forecaster import charts

        charts.save(charts.backtest(warehouse, result), plot)


@main.command("load-weather")
@click.argument("file", type=EXISTING_FILE)
@click.option("--issued", metavar="TIME", help="When the forecast was issued, if the file has only one.")
@click.option(
    "--issued-column", default="issued", show_default=True, help="The column with the time of issue."
)
@pairs_option("--columns", metavar="COLUMN=SERIES", help="[default: every column named like a series]")
@with_spelling_options
@with_warehouse
def load_weather(warehouse: "Warehouse", file: Path, **options: Any) -> None:
    """Store weather forecasts from FILE, with their time of issue."""
    click.echo(warehouse.load_weather(file, **options))


def _present(
    warehouse: "Warehouse",
    frame: "pd.DataFrame",
    output_format: str | None,
    output: Path | None,
    plot: Path | None,
) -> None:
    if for_people(output_format, output):
        click.echo(forecaster.charts.terminal_forecast(warehouse, frame))
    else:
        show(frame, output_format, output)
        for reason in frame.attrs["reasons"]:
            note(f"Degraded: {reason}")
    for series, error in frame.attrs["failed"].items():
        note(f"No forecast of {series!r}: {error}")
    if plot:
        forecaster.charts.save(forecaster.charts.forecast(warehouse, frame), plot)
