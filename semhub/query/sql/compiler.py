"""Turns the text of one SELECT into a checked query."""

import re
from functools import lru_cache

from sqlglot import exp

from semhub.model.errors import QueryError
from semhub.query.catalog import Catalog
from semhub.query.errors import QuerySyntaxError
from semhub.query.sql.allowed import check_allowed
from semhub.query.sql.compiled import Compiled
from semhub.query.sql.dialect import not_a_query, parse, to_duckdb
from semhub.query.sql.habits import adapt, sample_ungrouped
from semhub.query.sql.names import Names
from semhub.views.tables import relation_name

_EXPLAIN = re.compile(
    r"(?:\s|--[^\n]*\n)*explain\b(?:\s*\((?!\s*(?:select|with|values)\b)[\w\s,]*\)|\s+(?:analy[sz]e|verbose)\b)*",
    re.IGNORECASE,
)
_WORTH_KEEPING = 10_000
"""A longer text carries its own data, and seldom comes again."""


def compile_sql(text: str, catalog: Catalog) -> Compiled:
    return (_compile_kept if len(text) < _WORTH_KEEPING else _compile)(text, catalog)


def compile_condition(text: str) -> exp.Expr:
    """One checked expression that reads no view. Its caller resolves the columns and the parameters."""
    tree = parse(f"SELECT 1 WHERE {text}")
    clauses = {name for name, clause in tree.args.items() if clause}
    if clauses != {"expressions", "where"} or tree.find(exp.Table):
        raise QuerySyntaxError(f"{text!r} is not one condition on the rows' own columns", "Write it as one.")
    adapt(tree)
    check_allowed(to_duckdb(tree), tables=())
    condition: exp.Expr = tree.args["where"].this.pop()
    return condition


def _compile(text: str, catalog: Catalog) -> Compiled:
    explain = ""
    if prefix := _EXPLAIN.match(text):
        explain = (
            "EXPLAIN ANALYZE"
            if re.search(r"analy[sz]e\b(?!\s+(off|false))", prefix[0], re.IGNORECASE)
            else "EXPLAIN"
        )
        text = re.sub(r"\S", " ", prefix[0]) + text[prefix.end() :]  # Errors keep their places.
    tree = _query(parse(text))
    adapt(tree)
    names = Names(tree, catalog)
    columns = names.columns(tree)
    for select in list(tree.find_all(exp.Select)):
        sample_ungrouped(select)
    compiled = Compiled(tree, names.views, columns, parameters=_parameters(tree), explain=explain)
    check_allowed(compiled.sql, {relation_name(view) for view in names.views})
    return compiled


_compile_kept = lru_cache(maxsize=512)(_compile)


def _query(tree: exp.Expr) -> exp.Query:
    if writing := tree.find(exp.DML, exp.DDL, exp.Command, exp.Into, exp.Lock):
        raise not_a_query("FOR UPDATE" if isinstance(writing, exp.Lock) else writing.key.upper())
    if isinstance(tree, exp.Values):
        return exp.select("*").from_(tree)
    if not isinstance(tree, exp.Query):
        raise QuerySyntaxError("the text is not a query", "Begin it with SELECT or WITH.")
    return tree


def _parameters(tree: exp.Expr) -> tuple[str, ...]:
    """Gives `$1`, `:name` and `@name` one spelling, and lists their names."""
    nodes = list(tree.find_all(exp.Parameter, exp.Placeholder))
    names = list(dict.fromkeys(node.name for node in nodes))
    if len({name.isdecimal() for name in names}) > 1:
        raise QueryError("the query has both named and numbered parameters", "Use one kind.")
    positions = {name: position for position, name in enumerate(names)}
    for node in nodes:
        node.replace(exp.Placeholder(this=f"p{positions[node.name]}"))
    return tuple(names)
