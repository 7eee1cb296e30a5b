"""SQL of our own, with places for a query's expressions. Users' text is never a formula."""

from functools import cache

import sqlglot
from sqlglot import exp


@cache
def _parsed(formula: str) -> exp.Expr:
    return sqlglot.parse_one(formula, dialect="duckdb")


def filled(formula: str, *arguments: exp.Expr) -> exp.Expr:
    """DuckDB's SQL, with copies of the arguments in place of `_0`, `_1` and so on."""
    holder = exp.Paren(this=_parsed(formula).copy())
    for slot in list(holder.find_all(exp.Column)):
        if slot.name.startswith("_"):
            slot.replace(enclosed(arguments[int(slot.name[1:])].copy()))
    result: exp.Expr = holder.this.pop()
    return result


def enclosed(node: exp.Expr) -> exp.Expr:
    """In parentheses, unless it binds tightly as it is."""
    loose = isinstance(node, exp.Binary | exp.Predicate | exp.Not | exp.Neg | exp.AtTimeZone)
    return exp.Paren(this=node) if loose else node
