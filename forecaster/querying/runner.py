"""Running a statement, or parts of one, with the user's parameters and frames and within its limits."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import pandas as pd

from forecaster.errors import ForecasterError, listing
from forecaster.querying import tree
from forecaster.querying.limits import Budget, out_of_memory
from forecaster.querying.tree import Node
from forecaster.storage.store import Store
from forecaster.storage.tables import Connection, Parameters

# Of 2,048 rows each. An interrupt is heeded between fetches.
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
        with self._executed(root, text) as db:
            types = [str(column[1]) for column in db.description]
            chunks = [db.fetch_df_chunk(VECTORS_PER_FETCH)]
            count = len(chunks[0])
            while len(chunks[-1]):
                self.budget.check_rows(count)
                self.budget.check_time()
                chunks.append(db.fetch_df_chunk(VECTORS_PER_FETCH))
                count += len(chunks[-1])
        frame = pd.concat(chunks[:-1], ignore_index=True) if len(chunks) > 2 else chunks[0]
        return frame, dict(zip(frame.columns, types, strict=True))

    @contextmanager
    def _executed(self, root: Node, text: str | None) -> Iterator[Connection]:
        parameters = {name: self._parameters[name] for name in _parameter_names(root)}
        with snapshot(self.store) as db, self.budget.watching(db):
            for name, frame in self.frames.items():
                db.register(name, frame)
            yield db.execute(text or tree.render(db, root), parameters)


def _parameter_names(root: Node) -> set[str]:
    return {node["identifier"].lower() for node in tree.of_type(root, "VALUE_PARAMETER")}


def _as_table(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise ForecasterError(f"frames[{name!r}] is a {type(frame).__name__}. Give a pandas DataFrame.")
    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    return frame.reset_index(levels) if levels else frame
