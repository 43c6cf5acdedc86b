"""`forecaster sql`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from forecaster.cli.main import main
from forecaster.cli.options import pairs_option, with_output, with_warehouse
from forecaster.cli.output import show

if TYPE_CHECKING:
    from forecaster import Warehouse


@main.command()
@click.argument("query", required=False)
@click.option(
    "--file", "-f", type=click.File(encoding="utf-8-sig"), help="Read the statement from this file."
)
@pairs_option("--parameter", "parameters", help="The text for $NAME in the statement.")
@pairs_option(
    "--frame", "frames", metavar="NAME=FILE", help="A CSV, Excel or Parquet file, as the table NAME."
)
@click.option("--seconds", type=click.FloatRange(min=0, min_open=True), help="The time limit.  [default: 30]")
@with_output
@with_warehouse
def sql(
    warehouse: "Warehouse",
    query: str | None,
    file: TextIO | None,
    parameters: dict[str, str],
    frames: dict[str, str],
    seconds: float | None,
    output_format: str | None,
    output: Path | None,
) -> None:
    """Run a read-only SELECT, or with none start a shell.

    \b
    forecaster sql "SELECT * FROM series"
    forecaster sql "FROM whatif('heat_1h', temperature := -15, time := '2027-01-11 06:00')"
    """
    from forecaster.querying import Limits
    from forecaster.reading import read_table

    if query is not None and file:
        raise click.UsageError("Give a statement or --file, not both.")
    tables = {name: read_table(path, warehouse.store.zone, times=None) for name, path in frames.items()}
    limits = Limits(seconds) if seconds else None
    if query is None and not file and sys.stdin.isatty():
        from forecaster.querying.shell import shell

        if parameters or output_format or output:
            raise click.UsageError("--parameter, --format and --output need a statement or --file.")
        shell(warehouse.store, lambda text: warehouse.sql(text, None, tables, limits=limits), click.echo)
        return
    try:
        text = query if query is not None else (file or sys.stdin).read()
    except UnicodeDecodeError as error:
        raise click.ClickException(f"The statement is not UTF-8 text ({error}). Save it as UTF-8.") from None
    show(warehouse.sql(text, parameters, tables, limits=limits), output_format, output)
