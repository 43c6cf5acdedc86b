"""`status` and `scorecard`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from forecaster.cli.main import main
from forecaster.cli.options import with_output, with_warehouse
from forecaster.cli.output import note, show

if TYPE_CHECKING:
    from forecaster import Warehouse


@main.command()
@click.option("--json", "as_json", is_flag=True, help="Print everything, as JSON.")
@click.option("--check", is_flag=True, help="Exit with status 1 if anything needs attention.")
@with_warehouse
def status(warehouse: "Warehouse", as_json: bool, check: bool) -> None:
    """Show freshness, last and next runs, and open findings."""
    found = warehouse.status()
    click.echo(json.dumps(found.to_dict(), ensure_ascii=False) if as_json else found)
    if check and found.problems:
        raise SystemExit(1)


@main.command()
@click.argument("model", required=False)
@click.option("--since", metavar="TIME", help="Count only origins from this time on.")
@click.option("--by-lead/--no-by-lead", default=True, help="A row per lead, or one per model.")
@with_output
@with_warehouse
def scorecard(
    warehouse: "Warehouse",
    model: str | None,
    since: str | None,
    by_lead: bool,
    output_format: str | None,
    output: Path | None,
) -> None:
    """Show how stored forecasts compared with what then happened."""
    scores = warehouse.scorecard(model, since=since, by_lead=by_lead)
    show(scores, output_format, output)
    if scores.empty:
        note("No stored forecast has readings to compare with yet. `forecaster backtest` scores the past.")
