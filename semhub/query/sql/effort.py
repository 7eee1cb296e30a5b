"""Bounds the work of compiling, which no time limit can interrupt.

Parsers backtrack, and translations repeat their arguments, so a few nested calls can cost exponential time.
"""

from typing import Any

from sqlglot import ErrorLevel, exp
from sqlglot.generators.duckdb import DuckDBGenerator
from sqlglot.parsers.postgres import PostgresParser

from semhub.model.errors import LimitError
from semhub.query.limits import MAX_CHARACTERS

_FREE_STEPS = 20_000
_STEPS_PER_ITEM = 30
_MAX_COPIES = 300
_MAX_ADDED_NODES = 30_000
_COPIED_BY_DUCKDB = (exp.Nullif, exp.SplitPart, exp.ArrayToString)


class BoundedParser(PostgresParser):
    steps_back = 0

    def _retreat(self, index: int) -> None:
        self.steps_back += self._index - index
        if self.steps_back > _FREE_STEPS + _STEPS_PER_ITEM * len(self._tokens):
            raise _too_intricate()
        super()._retreat(index)


class BoundedGenerator(DuckDBGenerator):
    def __init__(self, tree: exp.Expr) -> None:
        super().__init__(dialect="duckdb", identify=True, comments=False, unsupported_level=ErrorLevel.RAISE)
        self._steps_left = _FREE_STEPS + _STEPS_PER_ITEM * _checked_size(tree)

    def sql(self, expression: Any, key: str | None = None, comment: bool = True) -> str:
        text = super().sql(expression, key, comment)
        self._steps_left -= bool(text)
        if self._steps_left < 0 or len(text) > 4 * MAX_CHARACTERS:
            raise _too_intricate()
        return text


class Growth:
    """Counts what rewriting adds to one query."""

    def __init__(self) -> None:
        self._nodes = 0

    def counted(self, added: exp.Expr) -> exp.Expr:
        self._nodes += sum(1 for _ in added.walk())
        if self._nodes > _MAX_ADDED_NODES:
            raise _too_intricate()
        return added


def _checked_size(tree: exp.Expr) -> int:
    """Counts the nodes, and refuses a tree of which DuckDB would make too many copies."""
    size, pending = 0, [(tree, 1)]
    while pending:
        node, copies = pending.pop()
        size += 1
        operand = node.this if isinstance(node, exp.Case) else None  # It is compared once for each WHEN.
        factor = 3 if isinstance(node, _COPIED_BY_DUCKDB) else 1
        if copies > _MAX_COPIES and (operand or factor > 1):
            raise _too_intricate()
        for child in node.iter_expressions():
            pending.append((child, copies * (len(node.args["ifs"]) if child is operand else factor)))
    return size


def _too_intricate() -> LimitError:
    return LimitError(
        "the query nests its functions too deeply to be compiled", "Name the inner values in a CTE."
    )
