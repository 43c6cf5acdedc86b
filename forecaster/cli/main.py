"""The `forecaster` command."""

import atexit
import gc
import pkgutil
from importlib import import_module
from typing import Any

import click

from forecaster.cli import commands
from forecaster.cli.options import warehouse_option
from forecaster.errors import ForecasterError

# The order of `--help`.
SECTIONS = {
    "Start": "demo init load load-weather define status",
    "Forecast": "forecast backtest explain totals paths stored-run replay",
    "Ask": "sql whatif neighbours set-prior",
    "Check the data": "validate findings accept reject exclude correct undo decisions",
    "Run unattended": "schedule serve run published scorecard adjust withdraw adjustments backup restore",
    "Verify savings": "fit-baseline savings baselines list-savings stored-savings",
}


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, names in SECTIONS.items():
            listed = [self.commands[name] for name in names.split() if name in self.commands]
            rows = [(f"{command.name:{width}}", command.get_short_help_str(100)) for command in listed]
            with formatter.section(title):
                formatter.write_dl(rows)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        # Collecting garbage among the libraries' objects, as they load and again at exit, takes 0.15 s.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        for module in pkgutil.iter_modules(commands.__path__):
            import_module(f"{commands.__name__}.{module.name}")
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ForecasterError as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="hypercube-forecaster")
@warehouse_option
def main() -> None:
    """Forecast heat, steam, gas and power demand from the most similar hours of history.

    New here? Run `forecaster demo`. With your own data: init, load, define, forecast.
    """
