"""Running a statement, or parts of one, with the user's parameters and frames and within its limits."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from forecaster.errors import ForecasterError, listing
from forecaster.querying import tree
from forecaster.querying.limits import Budget, out_of_memory
from forecaster.querying.tree import Node
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection, Parameters

# Of 2,048 rows each.
VECTORS_PER_FETCH = 32


@contextmanager
def snapshot(store: Store) -> Iterator[Connection]:
    """A read-only transaction, in which the engine's errors are faults of the query."""
    with store.reading() as db:
        try:
            yield db
        except (duckdb.OutOfMemoryException, MemoryError):
            raise out_of_memory() from None
        except RecursionError:
            raise ForecasterError("The query is nested too deeply. Split it into CTEs.") from None
        except duckdb.FatalException:
            raise
        except duckdb.Error as error:
            raise ForecasterError(str(error)) from None


def bound(root: Node, parameters: Parameters) -> dict[str, Any]:
    """The parameters by the names that the tree gives them: '1', '2' and so on for `?`."""
    if isinstance(parameters, Mapping):
        given = {str(name).lower(): value for name, value in parameters.items()}
    elif isinstance(parameters, Sequence | None) and not isinstance(parameters, str):
        given = {str(number): value for number, value in enumerate(parameters or (), 1)}
    else:
        raise ForecasterError(f"parameters = {parameters!r} must be a list for ?, or a dict for $name.")
    if (wanted := _parameter_names(root)) != given.keys():
        raise ForecasterError(
            f"The query has the parameters {listing(sorted(wanted)) or '(none)'}, "
            f"but was given {listing(given) or 'none'}. Give a list for ?, or a dict for $name."
        )
    return given


class Runner:
    def __init__(
        self, store: Store, parameters: Mapping[str, Any], frames: Mapping[str, pd.DataFrame], budget: Budget
    ) -> None:
        self.store, self.budget = store, budget
        self.frames = {name: _as_table(name, frame) for name, frame in frames.items()}
        self._parameters = parameters

    def frame(self, root: Node, text: str | None = None) -> pd.DataFrame:
        """The result of a tree. Given its `text`, errors point into what the user wrote."""
        return self.typed_frame(root, text)[0]

    def typed_frame(self, root: Node, text: str | None = None) -> tuple[pd.DataFrame, dict[str, str]]:
        """With the SQL type of each column."""
        used = _parameter_names(root) if self._parameters else ()
        parameters = {name: self._parameters[name] for name in used}
        with snapshot(self.store) as db:
            for name, frame in self.frames.items():
                db.register(name, frame)
            query = text or tree.render(db, root)
            return self.budget.run(db, lambda: self._fetch(db.execute(query, parameters)))

    def _fetch(self, result: Connection) -> tuple[pd.DataFrame, dict[str, str]]:
        types = [str(column[1]) for column in result.description]
        chunks = [result.fetch_df_chunk(VECTORS_PER_FETCH)]
        while len(chunks[-1]):
            self.budget.check_rows(sum(map(len, chunks)))
            chunks.append(result.fetch_df_chunk(VECTORS_PER_FETCH))
        frame = pd.concat(chunks[:-1], ignore_index=True) if len(chunks) > 2 else chunks[0]
        for name, dtype in frame.dtypes.items():
            if dtype.kind == "M":
                _check_years(str(name), frame[name])
        return frame, dict(zip(frame.columns, types, strict=True))


def _parameter_names(root: Node) -> set[str]:
    return {node["identifier"].lower() for node in tree.of_type(root, "VALUE_PARAMETER")}


def _check_years(name: str, column: "pd.Series") -> None:
    """DuckDB has times, such as 'infinity', that pandas holds but cannot show."""
    days = np.asarray(column.array, "datetime64[us]").astype("datetime64[D]")
    if ((days < np.datetime64(date.min)) | (days > np.datetime64(date.max))).any():
        raise ForecasterError(
            f"The column {name!r} has a time beyond the years 1 to 9999. Cast it to VARCHAR."
        )


def _as_table(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise ForecasterError(f"frames[{name!r}] is a {type(frame).__name__}. Give a pandas DataFrame.")
    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    return frame.reset_index(levels) if levels else frame
