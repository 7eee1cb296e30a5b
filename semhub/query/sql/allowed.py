"""The allow-list. It reads DuckDB's own parse of the final text, so no spelling can slip between two parsers."""

import json
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

from duckdb import DuckDBPyConnection

from semhub.model.errors import LimitError, QueryError, suggest
from semhub.query.errors import QuerySyntaxError, ReadOnlyError, UnknownFunctionError
from semhub.query.limits import too_deep
from semhub.query.sql.functions import FUNCTIONS, TABLE_FUNCTIONS
from semhub.query.sql.names import CTE_PREFIX
from semhub.views.tables import locked_database

MAX_GROWTH = 10_000
"""How many times longer than its input one expression may make a text. DuckDB cannot be stopped inside one."""

_UNKNOWN_GROWTH = 20


def check_allowed(sql: str, tables: Collection[str]) -> None:
    with _parser().cursor() as cursor:
        serialised = cursor.execute("SELECT json_serialize_sql($1::VARCHAR)", [sql]).fetchall()[0][0]
    parsed = json.loads(serialised)
    if parsed.get("error"):
        if "expression depth" in parsed["error_message"]:
            raise too_deep()
        raise QuerySyntaxError(parsed["error_message"].split("\n")[0], "Check the query.")
    pending = [(node, 1) for node in _children(parsed["statements"])]
    while pending:
        node, growth = pending.pop()
        kind = node.get("type")
        if kind == "TABLE_FUNCTION":
            node = node["function"]
            if node["function_name"] not in TABLE_FUNCTIONS:
                raise ReadOnlyError(
                    f"the table function {node['function_name']} is not allowed", "Read a view."
                )
        elif kind == "BASE_TABLE":
            if (name := node["table_name"]) not in tables and not name.startswith(CTE_PREFIX):
                raise ReadOnlyError(f"{name} is not a view", "Read a view.")
        elif kind in ("PIVOT", "SHOW_REF"):
            raise QueryError("PIVOT and DESCRIBE are not offered", "List the columns.")
        elif "function_name" in node:
            _check_function(node["function_name"].lower())
            if (growth := growth * _growth(node)) > MAX_GROWTH:
                problem = f"{node['function_name']} could make a text more than {MAX_GROWTH:,} times longer"
                raise LimitError(problem, "Give it a small constant length.")
        pending.extend((child, growth) for child in _children(list(node.values())))


@cache
def _parser() -> DuckDBPyConnection:
    return locked_database()


def _children(values: list[Any]) -> Iterator[dict[str, Any]]:
    for value in values:
        if isinstance(value, dict):
            yield value
        elif isinstance(value, list):
            yield from _children(value)


def _check_function(name: str) -> None:
    if name not in FUNCTIONS and any(character.isalpha() for character in name):
        close = suggest(name, FUNCTIONS)
        fix = close if close.startswith("Did") else "See the manual for the functions that are."
        raise UnknownFunctionError(f"the function {name} is not offered", fix)


def _growth(call: dict[str, Any]) -> int:
    name = call["function_name"].lower()
    constants = [_constant(argument["expression"]) for argument in call.get("arguments", ())]
    if name in ("repeat", "lpad", "rpad") and len(constants) > 1:
        return max(constants[1], 1) if isinstance(constants[1], int) else MAX_GROWTH + 1
    if name in ("replace", "regexp_replace") and len(constants) > 2:
        _, old, new, *_ = constants
        if not isinstance(new, str):
            return _UNKNOWN_GROWTH
        # Chains of replacements are common, and grow only if one can match what another wrote.
        return max(new.count(old), 1) if name == "replace" and isinstance(old, str) else max(len(new) // 2, 1)
    return 1


def _constant(node: dict[str, Any]) -> object:
    literal = node.get("literal", {})
    return int(literal["text"]) if literal.get("kind") == "INTEGER" else literal.get("text")
