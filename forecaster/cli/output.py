"""Printing a result: a table for people, CSV for pipes, or a file."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from forecaster.errors import ForecasterError

if TYPE_CHECKING:
    import pandas as pd


def for_people(output_format: str | None = None, output: Path | None = None) -> bool:
    """Whether nothing else was asked for, and a terminal is listening."""
    return output_format is None and output is None and sys.stdout.isatty()


def show(frame: "pd.DataFrame", output_format: str | None = None, output: Path | None = None) -> None:
    from forecaster import exports

    if output:
        exports.write(frame, output, output_format)
    elif output_format == "parquet":
        raise ForecasterError("Parquet is not text. Name a file for it with --output.")
    else:
        click.echo(exports.to_text(frame, output_format or ("table" if for_people() else "csv")), nl=False)


def note(message: str) -> None:
    """A remark for the person, kept out of piped data."""
    click.echo(message, err=True)
