"""What a user's SELECT may hold.

No one measure is enough. The instance has no external access and a locked configuration, and the
transaction is read-only; this adds what those let through, such as reading the database's own file.
"""

from collections.abc import Collection

from forecaster.errors import ForecasterError, UnknownNameError
from forecaster.querying import functions, tree
from forecaster.querying.tree import Node, Scope

TABLE_FUNCTIONS = (*functions.OPTIONS, "range", "generate_series", "unnest", "json_each", "json_tree")
SCHEMAS = ("main", "marts", "store", "cache", "information_schema")
LARGEST_SIZE = 1000

_READING_NODES = ("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE")
_ENGINE_PREFIXES = ("duckdb_", "pg_", "pragma_", "sqlite_")
_ENGINE_FUNCTIONS = (
    *("current_setting", "getenv", "getvariable", "get_block_size", "json_serialize_plan"),
    *("nextval", "setval", "setseed", "sleep_ms", "write_log"),
)
# These build a value of any size in one step, which the engine neither counts nor interrupts.
# Each has the arguments that give the size.
_SIZED = {
    **dict.fromkeys(("range", "generate_series"), slice(0, 2)),
    **dict.fromkeys(("repeat", "lpad", "rpad", "list_resize", "array_resize", "bitstring"), slice(1, 2)),
    "bar": slice(3, 4),
}


def check(root: Node, frames: Collection[str]) -> None:
    nodes = tree.walk(root)
    in_from = {id(node["function"]) for node, _ in nodes if node.get("type") == "TABLE_FUNCTION"}
    for node, scope in nodes:
        kind = node.get("type")
        if "cte_map" in node and kind not in _READING_NODES:
            raise ForecasterError(
                f"SQL is read-only here, so {str(kind).partition('_')[0]} is not allowed, even in a WITH."
            )
        if kind == "TABLE_FUNCTION" and tree.function_name(node) not in TABLE_FUNCTIONS:
            raise UnknownNameError("permitted table function", tree.function_name(node), TABLE_FUNCTIONS)
        if kind == "BASE_TABLE":
            _check_table(node["qualified_name"]["path"], scope, frames)
        elif kind == "SHOW_REF":
            _check_show(node)
        elif "function_name" in node and id(node) not in in_from:
            _check_function(node)


def _check_table(path: list[str], scope: Scope, frames: Collection[str]) -> None:
    *schemas, name = (part.lower() for part in path)
    own = {one.lower() for one in (*frames, *(cte["key"] for ctes in scope for cte in ctes))}
    if schemas == ["marts"] or (not schemas and name in own):
        return
    # The engine takes an unknown name with a dot in it for a file.
    if "." in name or name.startswith(_ENGINE_PREFIXES):
        raise ForecasterError(
            f"SQL cannot reach files or settings, such as {'.'.join(path)!r}. "
            "Pass a file as a frame: `frames` in Python, or --frame NAME=FILE."
        )
    if len(schemas) > 1 or (schemas and schemas[0] not in SCHEMAS):
        raise UnknownNameError("schema", ".".join(path[:-1]), SCHEMAS)


def _check_show(node: Node) -> None:
    if not node.get("query") and node["show_type"] not in ("SHOW_SPECIAL", "SHOW_FROM"):
        raise ForecasterError("SQL cannot reach files or settings. Use SHOW TABLES, or DESCRIBE a view.")


def _check_function(node: Node) -> None:
    name = node["function_name"].lower()
    if name in _ENGINE_FUNCTIONS or name.startswith(_ENGINE_PREFIXES):
        raise ForecasterError(f"SQL cannot reach files or settings, so {name}() is not allowed.")
    if name in functions.OPTIONS:
        raise ForecasterError(f"{name}() gives a table. Write SELECT * FROM {name}(...).")
    if name in _SIZED and not _has_small_size(node, _SIZED[name]):
        instead = f" In FROM, {name}() takes any bounds." if name in TABLE_FUNCTIONS else ""
        raise ForecasterError(
            f"To limit memory, sizes in {name}() must be plain numbers up to {LARGEST_SIZE}.{instead}"
        )


def _has_small_size(function: Node, sizes: slice) -> bool:
    # In `x.repeat(n)`, the first argument stands in the name's path.
    if len(function["qualified_name"]["path"]) > 1:
        return False
    literals = [argument["expression"].get("literal", {}) for argument in function["arguments"][sizes]]
    return all(one.get("kind") == "INTEGER" and abs(float(one["text"])) <= LARGEST_SIZE for one in literals)
