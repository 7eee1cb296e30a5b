"""Takes the system tables that have no rows out of a query.

Tools ask about constraints, indexes, policies and much else that views never have, in SQL that only
PostgreSQL could run. Knowing that a table is empty answers them without running it.
"""

from collections.abc import Callable

from sqlglot import exp

_EMPTY = "empty"


def prune(tree: exp.Expr, is_empty: Callable[[exp.Table], bool]) -> None:
    for select in reversed(list(tree.find_all(exp.Select))):  # The innermost first.
        if not select.args.get("from_"):
            continue
        joins = list(select.args.get("joins") or [])
        required = [select.args["from_"].this, *(join.this for join in joins if join.side in ("", "RIGHT"))]
        if any(_has_no_rows(source, is_empty) for source in required):
            _empty(select)
            continue
        for join in joins:
            if _has_no_rows(join.this, is_empty):
                _drop(select, join)


def _has_no_rows(source: exp.Expr, is_empty: Callable[[exp.Table], bool]) -> bool:
    inner = source.unnest()
    if isinstance(inner, exp.Table):
        joined = [join.this for join in inner.args.get("joins") or [] if not join.side]
        return is_empty(inner) or any(_has_no_rows(each, is_empty) for each in joined)
    return bool(inner.meta.get(_EMPTY))


def _empty(select: exp.Select) -> None:
    """An aggregate over no rows still gives one."""
    totals = not select.args.get("group") and any(
        isinstance(item.unalias(), exp.AggFunc) for item in select.expressions
    )
    items = [
        exp.alias_(
            exp.Literal.number(0) if isinstance(item.unalias(), exp.Count) else exp.null(),
            item.output_name if item.output_name not in ("", "*") else item.key,
            quoted=True,
        )
        for item in select.expressions
    ]
    for clause in list(select.args):
        select.set(clause, None)
    select.set("expressions", items)
    if not totals:
        select.set("where", exp.Where(this=exp.false()))
        select.meta[_EMPTY] = True


def _drop(select: exp.Select, join: exp.Join) -> None:
    """An outer join to nothing gives nulls."""
    alias = join.pop().this.alias_or_name.lower()
    for column in list(select.find_all(exp.Column)):
        if column.table.lower() == alias:
            # A bare NULL would be read as a position in ORDER BY and GROUP BY.
            null = (
                exp.Subquery(this=exp.select(exp.null()))
                if column.find_ancestor(exp.Order, exp.Group)
                else exp.null()
            )
            column.replace(exp.alias_(null, column.name, quoted=True) if column.parent is select else null)
