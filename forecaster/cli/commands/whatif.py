"""`forecaster whatif` and `neighbours`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from forecaster.cli.main import main
from forecaster.cli.options import (
    EXISTING_FILE,
    Command,
    quantiles_option,
    series_option,
    with_output,
    with_warehouse,
)
from forecaster.cli.output import for_people, note, show

if TYPE_CHECKING:
    import pandas as pd

    from forecaster import Warehouse

ROWS_SHOWN = 25


def _with_point(command: Command) -> Command:
    for decorate in (
        series_option,
        click.option("--origin", help="Use the history before this time.  [default: all of it]"),
        click.option("--month", help="With no date: 1 to 12.  [default: any season]"),
        click.option("--day-type", help="With no date: workday, monday to sunday, or holiday."),
        click.option("--time-of-day", help="With no date: such as 06:00."),
        click.option("--time", help="Such as '2027-01-11 06:00'."),
        click.argument("drivers", nargs=-1, metavar="[DRIVER=VALUE]..."),
        click.argument("model"),
    ):
        command = decorate(command)
    return command


def _values(
    warehouse: "Warehouse", model: str, drivers: tuple[str, ...], when: dict[str, Any]
) -> dict[str, Any]:
    from forecaster.errors import UnknownNameError
    from forecaster.planning import point_columns

    values = {name: value for name, value in when.items() if value is not None}
    columns = point_columns(warehouse.store, model)
    for text in drivers:
        name, equals, value = text.rpartition("=")
        if not equals:
            raise click.UsageError(f"{text!r} is not of the form DRIVER=VALUE, such as temperature=-15.")
        if name not in columns:
            raise UnknownNameError("driver", name, columns)
        values[name] = value
    return values


def _show_down_the_page(row: "pd.DataFrame") -> None:
    """One answer has too many columns for a line."""
    from forecaster.exports import printable, to_table

    width = max(map(len, row.columns))
    for name in row.dropna(axis="columns").columns:
        click.echo(f"{printable(name):{width}}  {to_table(row[[name]]).splitlines()[-1].strip()}")


@main.command()
@_with_point
@click.option("--points", type=EXISTING_FILE, help="A file with a point in each row.")
@click.option("--steady", is_flag=True, help="Take the weather as steady even at consecutive times.")
@quantiles_option
@with_output
@with_warehouse
def whatif(
    warehouse: "Warehouse",
    model: str,
    drivers: tuple[str, ...],
    points: Path | None,
    origin: str | None,
    series: str | None,
    steady: bool,
    quantiles: list[float] | None,
    output_format: str | None,
    output: Path | None,
    **when: Any,
) -> None:
    """Demand under conditions that you choose.

    \b
    forecaster whatif heat_1h temperature=-15 --day-type monday --time-of-day 06:00
    forecaster whatif heat_1h --points cold_week.csv
    """
    values = _values(warehouse, model, drivers, when)
    frame = warehouse.whatif(
        model, points, origin=origin, quantiles=quantiles, series=series, steady=steady, **values
    )
    if len(frame) == 1 and for_people(output_format, output):
        _show_down_the_page(frame)
    else:
        show(frame, output_format, output)
    if frame.attrs.get("unit") and for_people(output_format, output):
        note(f"In {frame.attrs['unit']}.")


@main.command()
@_with_point
@with_output
@with_warehouse
def neighbours(
    warehouse: "Warehouse",
    model: str,
    drivers: tuple[str, ...],
    origin: str | None,
    series: str | None,
    output_format: str | None,
    output: Path | None,
    **when: Any,
) -> None:
    """The rows of history behind a what-if, with their weights.

    \b
    forecaster neighbours heat_1h temperature=-15 --time '2027-01-11 06:00'
    """
    values = _values(warehouse, model, drivers, when)
    frame = warehouse.neighbours(model, origin=origin, series=series, **values)
    if for_people(output_format, output):
        show(frame.head(ROWS_SHOWN))
        note(f"{min(ROWS_SHOWN, len(frame))} of {len(frame):,} rows; --format csv gives all.")
    else:
        show(frame, output_format, output)
