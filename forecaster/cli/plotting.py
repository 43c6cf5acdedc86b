"""The --plot option."""

from pathlib import Path

import click


def _html_file(_context: click.Context, _parameter: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(f"{path.name!r} does not end in .html. A chart is written as a web page.")
    return path


plot_option = click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_html_file,
    metavar="FILE.html",
    help="Also write an interactive chart, which opens offline.",
)
