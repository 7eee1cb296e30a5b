"""Rewrites what MarkLogic's and PostgreSQL's users write, and DuckDB would refuse or read otherwise."""

import re

from sqlglot import exp

from semhub.query.sql.dialect import as_written
from semhub.query.sql.names import WRITTEN
from semhub.query.sql.postgres import translate

_BUILT_INS = {
    "fn_upper_case": "upper",
    "fn_lower_case": "lower",
    "fn_string_length": "length",
    "math_log": "ln",
    "sql_ifnull": "coalesce",
}
"""MarkLogic's `prefix_name` functions whose name is not DuckDB's once the prefix is gone."""


def adapt(tree: exp.Expr) -> None:
    for node in list(tree.walk()):
        match node:
            case exp.Select():
                _name_calls(node)
                _read_series(node)
                if isinstance(node.parent, exp.SetOperation) and node.args.get("order"):
                    node.replace(wrapper := exp.Subquery())
                    wrapper.set("this", node)
            case exp.Ordered(this=exp.Column(this=exp.Identifier(quoted=False) as word)) if (
                word.name.upper() == "ALL"
            ):
                node.set("this", exp.var("ALL"))
            case exp.Exists(this=exp.Select(expressions=[]) as inner):
                inner.select("1", copy=False)
            case exp.Join() if _lacks_condition(node):
                node.set("on", exp.true())
            case exp.Anonymous():
                name = node.name.lower()
                node.set("this", _BUILT_INS.get(name) or re.sub("^(fn|math|sql)_", "", name))
            case exp.Dot() if node.this.name.lower() == "pg_catalog" and isinstance(
                node.expression, exp.Func
            ):
                node.replace(node.expression)
            case exp.DataType(this=exp.DataType.Type.DECIMAL) if not node.expressions:
                # DuckDB would round to three places.
                node.set("expressions", [exp.DataTypeParam(this=exp.Literal.number(n)) for n in (38, 12)])
            case exp.Unnest() | exp.Table(this=exp.Func()) if isinstance(node.parent, exp.From | exp.Join):
                _name_column(node)
    translate(tree)


def _read_series(select: exp.Select) -> None:
    """`SELECT generate_series(...)` would build all its rows at once. In a FROM clause they stream."""
    found = [] if select.args.get("from_") else list(select.find_all(exp.ExplodingGenerateSeries))
    if len(found) == 1 and found[0].parent_select is select:
        found[0].replace(exp.column("generate_series"))
        select.from_(table := exp.Table(this=exp.GenerateSeries(**found[0].args)), copy=False)
        _name_column(table)


def _name_calls(select: exp.Select) -> None:
    """`count(*)` is called `count`, and `x::text` is called `x`."""
    items = []
    for item in select.expressions:
        inner = item
        while isinstance(inner, exp.Cast | exp.Window | exp.Filter | exp.WithinGroup):
            inner = inner.this
        name = ""
        if isinstance(inner, exp.Column) and inner is not item:
            name = inner.name
        elif isinstance(inner, exp.Func) and not isinstance(inner, exp.Binary):
            name = re.split(r"\W", as_written(inner))[0].lower()
            name = "" if name.startswith(("current_", "local")) else name  # DuckDB reads those as columns.
        if not isinstance(item, exp.Alias | exp.Column | exp.Star):
            written = as_written(item)
            item = exp.Alias(this=item, alias=exp.to_identifier(name)) if name else item
            item.meta[WRITTEN] = written
        items.append(item)
    select.set("expressions", items)


def sample_ungrouped(select: exp.Select) -> None:
    """A column that is selected but not grouped gives the value of any one row."""
    group = select.args.get("group")
    if not group or group.args.get("all"):
        return
    keys = list(group.find_all(exp.Column))
    positions = {key.name for key in group.find_all(exp.Literal) if key.is_int}
    order = select.args.get("order")
    for position, item in enumerate(list(select.expressions), 1):
        column = item.unalias()
        if not isinstance(column, exp.Column) or column.is_star or str(position) in positions:
            continue
        if not any(_same(key, column) or _same(key, exp.column(item.alias_or_name)) for key in keys):
            for key in order.expressions if order else ():
                if key.this == column:
                    key.set("this", exp.Literal.number(position))
            value = exp.Anonymous(this="any_value", expressions=[column.copy()])
            item.replace(exp.alias_(value, item.alias_or_name))


def _same(one: exp.Column, other: exp.Column) -> bool:
    tables = {one.table.lower(), other.table.lower()} - {""}
    return one.name.lower() == other.name.lower() and len(tables) < 2


def _lacks_condition(join: exp.Join) -> bool:
    is_conditional = join.side or join.kind == "INNER"
    return bool(is_conditional and not (join.method or join.args.get("on") or join.args.get("using")))


def _name_column(function: exp.Expr) -> None:
    """In `FROM generate_series(1, 3) AS n`, the column is `n` too."""
    if not function.alias_column_names:
        name = function.alias or ("unnest" if isinstance(function, exp.Unnest) else "generate_series")
        function.set("alias", exp.TableAlias(this=exp.to_identifier(name), columns=[exp.to_identifier(name)]))
    if function.args.get("offset") is True:
        function.set("offset", exp.to_identifier("ordinality"))
