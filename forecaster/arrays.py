"""Tables held as columns of NumPy arrays, which is how data moves between the stages."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Columns = dict[str, NDArray[Any]]


def length(columns: Columns) -> int:
    return len(next(iter(columns.values()), ()))


def take(columns: Columns, rows: slice | NDArray[Any]) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def stack(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def in_order(columns: Columns, group: str, position: str) -> Columns:
    """Sorted by two whole numbers.

    Stored rows lie in long sorted runs, which this joins faster than ORDER BY.
    """
    key = (columns[group].astype(np.int64) << 40) + columns[position]
    return columns if (key[1:] >= key[:-1]).all() else take(columns, np.argsort(key, kind="stable"))


def groups(keys: NDArray[Any]) -> Iterator[tuple[Any, slice]]:
    """Each run of equal keys, with the rows that it spans."""
    starts = [0, *(np.flatnonzero(keys[1:] != keys[:-1]) + 1).tolist()] if len(keys) else []
    for start, end in zip(starts, [*starts[1:], len(keys)], strict=False):
        yield keys[start], slice(start, end)
