"""How large a source may be. Each limit is checked before the memory is spent."""

from forecaster.errors import ForecasterError

MOST_BYTES = 2_000_000_000
MOST_COLUMNS = 20_000
MOST_CELLS = 100_000_000
# Cells that pass through Python one by one take several times the memory.
MOST_SLOW_BYTES = 300_000_000


def check_bytes(source: str, size: int, slow: str = "") -> None:
    """`slow` says what sort of source it is, where that has the lower limit."""
    limit = MOST_SLOW_BYTES if slow else MOST_BYTES
    if size > limit:
        raise ForecasterError(
            f"{source} holds {size / 1e6:,.0f} MB, and the limit for {slow or 'a file'} is "
            f"{limit / 1e6:,.0f} MB. Split it, and load the parts one after another."
        )


def check_shape(source: str, rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise ForecasterError(
            f"{source} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Split it, or write it in long format: time, series, value."
        )
    if rows * columns > MOST_CELLS:
        raise ForecasterError(
            f"{source} has {rows:,} rows of {columns:,} columns, and the limit is {MOST_CELLS:,} cells. "
            "Split it, and load the parts one after another."
        )
