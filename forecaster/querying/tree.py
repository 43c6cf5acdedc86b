"""A statement as DuckDB's own parser sees it, so that the guard and the engine cannot disagree."""

import json
from collections.abc import Sequence
from typing import Any

from forecaster.errors import ForecasterError
from forecaster.storage.tables import Connection

Node = dict[str, Any]
# The CTEs that a node can see: one list per enclosing WITH, outermost first.
Scope = tuple[list[Node], ...]

LONGEST_QUERY = 1_000_000


def parse(db: Connection, query: str) -> Node:
    """The tree of exactly one SELECT."""
    if len(query) > LONGEST_QUERY:
        raise ForecasterError(
            f"The query has {len(query):,} characters; the limit is {LONGEST_QUERY:,}. Pass data as a frame."
        )
    kinds = [statement.type.name for statement in db.extract_statements(query)]
    if len(kinds) != 1:
        raise ForecasterError(f"The query has {len(kinds)} statements. Give exactly one SELECT.")
    if kinds == ["MULTI"]:
        raise ForecasterError("PIVOT must list its columns here, as in PIVOT t ON series IN ('a', 'b').")
    parsed = json.loads(db.execute("SELECT json_serialize_sql(?::VARCHAR)", [query]).fetchall()[0][0])
    if parsed["error"]:
        raise ForecasterError(f"SQL is read-only here, so {kinds[0]} is not allowed. Give a SELECT.")
    root: Node = parsed["statements"][0]["node"]
    return root


def render(db: Connection, root: Node) -> str:
    statement = json.dumps({"error": False, "statements": [{"node": root}]})
    return str(db.execute("SELECT json_deserialize_sql(?::JSON)", [statement]).fetchall()[0][0])


def walk(root: Node) -> list[tuple[Node, Scope]]:
    """Every node with its scope. Parts come before the whole, and CTEs before whatever may use them."""
    found: list[tuple[Node, Scope]] = []

    def visit(node: Node | list[Any], scope: Scope) -> None:
        if isinstance(node, dict) and (ctes := node.get("cte_map", {}).get("map")):
            for position, cte in enumerate(ctes):
                visit(cte, (*scope, ctes[:position]))
            scope = (*scope, ctes)
        for key, part in node.items() if isinstance(node, dict) else enumerate(node):
            if part and type(part) in (dict, list) and key != "cte_map":
                visit(part, scope)
        if isinstance(node, dict):
            found.append((node, scope))

    visit(root, ())
    return found


def of_type(root: Node, node_type: str) -> list[Node]:
    return [node for node, _ in walk(root) if node.get("type") == node_type]


def function_name(table_function: Node) -> str:
    return str(table_function["function"].get("function_name", "")).lower()


def table(path: Sequence[str]) -> Node:
    return {"type": "BASE_TABLE", "table_name": path[-1], "qualified_name": {"path": list(path)}}


def subquery(query: Node) -> Node:
    return {"type": "SUBQUERY", "subquery": {"node": query}}


def select(columns: Sequence[Node] = (), source: Node | None = None, ctes: Sequence[Node] = ()) -> Node:
    """With no columns, `SELECT *`."""
    return {
        "type": "SELECT_NODE",
        "cte_map": {"map": list(ctes)},
        "select_list": list(columns) or [{"class": "STAR", "type": "STAR"}],
        "from_table": source or {"type": "EMPTY"},
        "aggregate_handling": "STANDARD_HANDLING",
    }


def in_scope(query: Node, scope: Scope) -> Node:
    """A part of a statement as a statement of its own, with the CTEs that it could see."""
    for ctes in reversed(scope):
        query = select(source=subquery(query), ctes=ctes)
    return query
