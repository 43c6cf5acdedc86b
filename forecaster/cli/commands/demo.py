"""`demo`."""

import os
import shutil
import sys
from itertools import count
from pathlib import Path
from shlex import quote

import click

from forecaster.cli.main import main
from forecaster.cli.output import note

_NEXT_STEPS = """
Try next:

  {enter}
  forecaster status
  forecaster explain {run}
  forecaster sql "FROM whatif('steam_1h', temperature := -15, time_of_day := 6, day_type := 'monday')"
  forecaster validate
  forecaster backtest steam_1h --horizon 24h
  forecaster savings {baseline} --report savings.html

Or look at it all in the web console:

  forecaster serve
"""


@main.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
def demo(folder: Path | None) -> None:
    """Build a warehouse of simulated data in FOLDER (./demo), and make its three forecasts."""
    from forecaster import charts
    from forecaster.demo import BASELINE, build

    unused = (Path(f"demo-{number}" if number > 1 else "demo") for number in count(1))
    folder = folder or next(path for path in unused if not path.exists())
    note(f"Simulating three years of a steam and gas network in {folder}/. None of this data is real.\n")
    with build(folder) as warehouse:
        forecasts = [warehouse.forecast(model) for model in warehouse.store.definitions.models]
        for forecast in forecasts:
            click.echo(charts.terminal_forecast(warehouse, forecast) + "\n")
    enter = f"cd {quote(str(folder))}"
    if not shutil.which("forecaster"):
        enter = f"export PATH={quote(str(Path(sys.executable).parent))}{os.pathsep}$PATH; {enter}"
    click.echo(_NEXT_STEPS.format(enter=enter, run=forecasts[0].attrs["run"], baseline=BASELINE).strip())
