"""Table functions, as a rewrite: evaluate a call's arguments, compute its frame, and put that in the tree."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd

from forecaster.errors import ForecasterError
from forecaster.querying import functions, tree
from forecaster.querying.runner import Runner, snapshot
from forecaster.querying.tree import Node, Scope
from forecaster.storage.tables import quoted

_LITERALS = {"STRING": str, "INTEGER": int, "NUMERIC": float}
_TABLE_OPTIONS = ("points", "scenario")
_NO_CLAUSE = {"class", "type", "query_location", "query_location_length", "aggregate_handling", "cte_map"}


def find(root: Node) -> list[tuple[Node, Scope]]:
    """Our calls, each after those that it depends on. A table's name as an argument becomes a subquery."""
    calls = [
        (node, scope)
        for node, scope in tree.walk(root)
        if node.get("type") == "TABLE_FUNCTION" and tree.function_name(node) in functions.OPTIONS
    ]
    for call, _ in calls:
        for name, argument in _named(call).items():
            if name in _TABLE_OPTIONS and (path := argument["expression"].get("column_names")):
                argument["expression"] = tree.subquery(tree.select(source=tree.table(path)))
    return calls


def answer(runner: Runner, root: Node, calls: list[tuple[Node, Scope]]) -> pd.DataFrame:
    for call, scope in calls:
        arguments, types = _evaluate(runner, call, scope)
        runner.budget.check_time()
        frame = functions.run(tree.function_name(call), runner.store, arguments, runner.budget)
        runner.budget.check_rows(len(frame))
        if _is_whole(call, root):
            return frame
        _replace(runner, call, frame, types)
    return runner.frame(root)


def _named(call: Node) -> dict[str, Node]:
    function = tree.function_name(call)
    positions, named = iter(functions.POSITIONAL[function]), {}
    for argument in call["function"]["arguments"]:
        name = argument["name"].lower() or next(positions, None)
        if name is None:
            raise ForecasterError(f"{function}() has an argument too many. Write options as name := value.")
        if name in named:
            raise ForecasterError(f"{function}() is given {name!r} twice. Keep one.")
        named[name] = argument
    if call["with_ordinality"] == "WITH_ORDINALITY":
        raise ForecasterError(f"{function}() has no WITH ORDINALITY. Use row_number() OVER ().")
    return named


def _evaluate(runner: Runner, call: Node, scope: Scope) -> tuple[dict[str, Any], dict[str, str]]:
    """The arguments' values, and the SQL types of the columns of its points."""
    arguments: dict[str, Any] = {}
    types: dict[str, str] = {}
    for name, argument in _named(call).items():
        expression = argument["expression"]
        literal = expression.get("literal", {})
        if name in _TABLE_OPTIONS:
            arguments[name], columns = runner.typed_frame(tree.in_scope(_table(name, expression), scope))
            types = columns if name == "points" else types
        elif literal.get("kind") in _LITERALS:
            arguments[name] = _LITERALS[literal["kind"]](literal["text"])
        else:
            arguments[name] = _scalar(runner, name, expression, scope)
    return arguments, types


def _table(name: str, expression: Node) -> Node:
    if "subquery" not in expression:
        raise ForecasterError(
            f"{name} must be a table's name or a (SELECT ...). Write single values as temperature := -15."
        )
    query: Node = expression["subquery"]["node"]
    return query


def _scalar(runner: Runner, name: str, expression: Node, scope: Scope) -> Any:
    try:
        return _plain(runner.frame(tree.in_scope(tree.select([expression]), scope)).iat[0, 0])
    except ForecasterError as error:
        if not tree.of_type(expression, "COLUMN_REF"):
            raise
        raise ForecasterError(
            f"The argument {name!r} cannot be worked out by itself. Put text in 'single quotes', and pass "
            f"another table's columns as points, as in whatif('model', (SELECT ... FROM t)).\n{error}"
        ) from None


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list | np.ndarray):
        return [_plain(part) for part in value]
    if value is np.ma.masked or pd.isna(value):
        return None
    if isinstance(value, np.number | np.bool_):
        return value.item()
    return float(value) if isinstance(value, Decimal) else value


def _is_whole(call: Node, root: Node) -> bool:
    """Whether the statement is `SELECT * FROM call` and no more, so that the engine has nothing to add."""

    def clauses(node: Node) -> set[str]:
        return {key for key, value in node.items() if value} - _NO_CLAUSE

    return (
        root.get("from_table") is call
        and clauses(root) == {"select_list", "from_table"}
        and root["aggregate_handling"] == "STANDARD_HANDLING"
        and [(column["type"], clauses(column)) for column in root["select_list"]] == [("STAR", set())]
        and not (call["sample"] or call["column_name_alias"])
    )


def _replace(runner: Runner, call: Node, frame: pd.DataFrame, types: Mapping[str, str]) -> None:
    """Columns that passed through get back the types that pandas does not have, such as DATE."""
    name = f"answer_{uuid4().hex}"
    runner.frames[name] = frame
    lost = {
        column: kind
        for column, kind in types.items()
        if column != "time" and column in frame and f"{column}_sensitivity" not in frame
    }
    columns = (
        f"{quoted(column)}::{lost[column]} AS {quoted(column)}" if column in lost else quoted(column)
        for column in frame.columns
    )
    with snapshot(runner.store) as db:
        query = tree.parse(db, f"SELECT {', '.join(columns)} FROM {name}")
    kept = {key: call[key] for key in ("sample", "column_name_alias")}
    alias = call["alias"] or tree.function_name(call)
    call.clear()
    call.update(tree.subquery(query), alias=alias, **kept)
