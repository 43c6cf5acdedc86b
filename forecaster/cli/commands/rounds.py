"""`serve`, `run` and `schedule`."""

import logging
from typing import TYPE_CHECKING

import click

from forecaster.cli.main import main
from forecaster.cli.options import with_warehouse

if TYPE_CHECKING:
    from forecaster import Warehouse


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other address needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8050, show_default=True)
@with_warehouse
def serve(warehouse: "Warehouse", host: str, port: int) -> None:
    """Run the jobs on their schedules, and serve the console."""
    from forecaster import web
    from forecaster.scheduling import Scheduler

    web.check_address(host)
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log = logging.getLogger("forecaster")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    with Scheduler(warehouse.store) as scheduler:
        web.serve(warehouse, host=host, port=port, busy=scheduler.working)


@main.command()
@click.argument("job")
@click.option("--slot", metavar="TIME", help="Run the last slot at or before this time.  [default: now]")
@with_warehouse
def run(warehouse: "Warehouse", job: str, slot: str | None) -> None:
    """Do one round of JOB: fetch, forecast, publish, validate and score.

    A slot that is done is not done again. The exit status is 1 if the round failed.
    """
    outcome = warehouse.run(job, slot=slot)
    click.echo(outcome, err=outcome.status == "failed")
    if outcome.status == "failed":
        raise SystemExit(1)


@main.command()
@with_warehouse
def schedule(warehouse: "Warehouse") -> None:
    """Add the stock 15-minute, hourly and daily jobs to forecaster.toml."""
    added = warehouse.schedule()
    click.echo(f"Added the jobs {', '.join(added)}." if added else "The stock jobs are there already.")
    click.echo("`forecaster serve` runs them; `forecaster run JOB` does one round.")
