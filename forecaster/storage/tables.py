"""Moving columns of arrays into and out of DuckDB."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np
from duckdb import DuckDBPyConnection

from forecaster.arrays import Columns, length

Connection = DuckDBPyConnection
Parameters = Sequence[Any] | Mapping[str, Any] | None

# Up to this many rows are quicker to bind one by one than to register as arrays.
FEW_ROWS = 2

_numbers = count()


def quoted(name: str) -> str:
    """Any text as an SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """Any text as an SQL string."""
    return "'" + text.replace("'", "''") + "'"


def fetch(db: Connection, query: str, parameters: Parameters = None) -> Columns:
    """A result as plain arrays: timestamps become instants, and NULL numbers NaN."""
    columns: Columns = {}
    for name, fetched in db.execute(query, parameters).fetchnumpy().items():
        values = np.asanyarray(fetched)
        if values.dtype.kind == "M":
            values = values.astype("datetime64[s]").astype(np.int64)
        if isinstance(values, np.ma.MaskedArray):
            text = values.dtype == object
            values = np.where(values.mask, None if text else np.nan, values.data)  # type: ignore[arg-type]
        columns[name] = values
    return columns


@contextmanager
def registered(db: Connection, table: Columns) -> Iterator[str]:
    """The name under which SQL sees `table` for a while. NaN reads as NULL."""
    name = f"_arrays_{next(_numbers)}"
    arrays = {column: np.ascontiguousarray(values) for column, values in table.items()}
    db.register(name, arrays)
    # Not undone after an error: the transaction is then aborted, and its cursor takes the name with it.
    yield name
    db.unregister(name)
    arrays.clear()  # DuckDB keeps the dict until the transaction ends, and a fleet's refresh has many


def insert(
    db: Connection,
    table: str,
    columns: Columns,
    instants: Collection[str] = ("time",),
    constants: Mapping[str, Any] | None = None,
) -> None:
    """Append rows by column name. `instants` names the columns that go into a TIMESTAMPTZ."""
    if not length(columns):
        return
    constants = constants or {}
    names = [*columns, *constants]
    into = f"INSERT INTO {table} ({', '.join(map(quoted, names))})"

    def listed(sources: Sequence[str]) -> str:
        pairs = zip(names, sources, strict=True)
        return ", ".join(f"to_timestamp({sql})" if name in instants else sql for name, sql in pairs)

    if length(columns) <= FEW_ROWS:
        rows = zip(*(values.tolist() for values in columns.values()), strict=True)
        cells = [None if cell != cell else cell for row in rows for cell in (*row, *constants.values())]
        db.execute(f"{into} VALUES " + ", ".join([f"({listed('?' * len(names))})"] * length(columns)), cells)
        return
    with registered(db, columns) as arrays:
        sources = [*map(quoted, columns), *"?" * len(constants)]
        db.execute(f"{into} SELECT {listed(sources)} FROM {arrays}", list(constants.values()))


def among(column: str, numbers: Collection[int]) -> str:
    """A filter on whole numbers, as literals, so that DuckDB skips the row groups outside them."""
    return f"{column} IN ({', '.join(str(int(number)) for number in numbers) or 'NULL'})"


def among_texts(column: str, texts: Collection[str]) -> str:
    """The same filter on text."""
    return f"{column} IN ({', '.join(map(literal, texts)) or 'NULL'})"
