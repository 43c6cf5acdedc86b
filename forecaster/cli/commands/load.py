"""`forecaster load`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from forecaster.cli.main import main
from forecaster.cli.options import pairs_option, with_spelling_options, with_warehouse
from forecaster.cli.output import show

if TYPE_CHECKING:
    from forecaster.warehouse import Warehouse


def _columns(
    _context: click.Context, _parameter: click.Parameter, texts: tuple[str, ...]
) -> dict[str, str | None]:
    parts = (text.rpartition("=") for text in texts)
    return {column if sign else name: name if sign else None for column, sign, name in parts}


def _several(
    _context: click.Context, _parameter: click.Parameter, texts: tuple[str, ...]
) -> tuple[str, ...] | None:
    return texts or None


def _registers(_context: click.Context, _parameter: click.Parameter, texts: tuple[str, ...]) -> Any:
    return {(): None, ("all",): True, ("none",): False}.get(texts, texts)


@main.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(dir_okay=False, allow_dash=True))
@click.option(
    "--columns",
    multiple=True,
    callback=_columns,
    metavar="COLUMN[=SERIES]",
    help="Load only this column, under this name.",
)
@pairs_option("--units", metavar="SERIES=UNIT", help="The unit of the values, such as heat=MW.")
@pairs_option("--kinds", metavar="SERIES=KIND", help="rate, amount or state, where the unit does not say.")
@click.option(
    "--time-column", multiple=True, callback=_several, metavar="COLUMN", help="Twice for date and clock."
)
@click.option(
    "--series-column", multiple=True, callback=_several, metavar="COLUMN", help="It names each row's series."
)
@click.option("--labels", type=click.Choice(["start", "end"]), help="Which end of its interval a time is.")
@click.option(
    "--cumulative",
    multiple=True,
    callback=_registers,
    metavar="SERIES",
    help="A meter's register; or all, or none.",
)
@with_spelling_options
@click.option("--interval", metavar="DURATION", help="The length of every reading, such as 15min.")
@click.option(
    "--sheet", multiple=True, callback=_several, metavar="NAME", help="[default: all that hold readings]"
)
@click.option("--encoding", metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252.")
@click.option("--dry-run", is_flag=True, help="Print what would happen, and store nothing.")
@click.option(
    "--rejected",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write all rejected rows to this CSV file.",
)
@with_warehouse
def load(warehouse: "Warehouse", files: tuple[str, ...], rejected: Path | None, **options: Any) -> None:
    """Load CSV, TSV, xlsx or Parquet files, and check their readings.

    The layout is worked out from each file; - is standard input. Options that name a column or series can
    be repeated. Those from --columns to --decimal are remembered for each series.
    """
    if (
        rejected
        and rejected.exists()
        and any(Path(file).exists() and rejected.samefile(file) for file in files)
    ):
        raise click.BadParameter(
            f"{rejected} is being loaded, and would be overwritten", param_hint="--rejected"
        )
    sources = [sys.stdin.buffer if file == "-" else file for file in files]
    report = warehouse.load(sources, **options)
    click.echo(report)
    if rejected:
        show(report.rejected, "csv", rejected)
