"""Steps that filter, reshape, sort and cut one relation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from semhub.model.errors import QueryError
from semhub.query.errors import UnknownColumnError
from semhub.query.optic import limits
from semhub.query.optic.columns import Field, Name
from semhub.query.optic.expressions import Scope
from semhub.query.optic.operators.search import is_search, searched
from semhub.query.optic.plan import Argument, Call, literal, members, optional_text, unexpected
from semhub.query.optic.relations import Relation, SortKey, named, row_number, select
from semhub.query.optic.types import INTEGER, NODE, STRING
from semhub.query.optic.values import Value, as_sequence, convert, numeral, sql


def where(rows: Relation, condition: Argument) -> Relation:
    if is_search(condition):
        return searched(rows, condition)
    scope = Scope(rows)
    test = scope.condition(condition)
    return scope.rows.then(scope.rows.select().where(test, copy=False))


def where_distinct(rows: Relation) -> Relation:
    slots = [field.slot for field in rows.fields]
    if not rows.order:
        return replace(rows.then(select(slots, rows.table).distinct()), fragments=())
    # Each row stays where it first came.
    rank, first = rows.compilation.slot(), rows.compilation.slot()
    ranked = rows.then(rows.select(named(row_number(rows.ordering()), rank)))
    query = select([*slots, named(sql("min(_0)", exp.column(rank)), first)], ranked.table).group_by(*slots)
    return replace(rows.then(query), order=(SortKey(first, asked=rows.order[0].asked),), fragments=())


def projected(rows: Relation, columns: Sequence[Argument]) -> tuple[Relation, list[Field]]:
    """The field for each column or `as`, and rows that hold them all, though their own fields are unchanged.

    A name means a column of the input if it can, and otherwise an earlier `as` of the same list.
    """
    limits.COLUMNS.check(len(columns))
    scope, fields, pending = Scope(rows), list[Field](), list[exp.Expr]()
    for column in columns:
        if not (isinstance(column, Call) and column.name == "as"):
            fields.append(rows.find(column))
            continue
        name, expression = column.padded(2)
        try:
            value = scope.value(expression)
        except UnknownColumnError:
            new = [field for field in fields if all(field.name != old.name for old in rows.fields)]
            scope, pending = Scope(scope.rows.then(scope.rows.select(*pending)).adding(*new)), []
            value = scope.value(expression)
        fields.append(rows.compilation.field(Name.of(name), value.type))
        pending.append(named(value, fields[-1].slot))
    held = scope.rows.then(scope.rows.select(*pending)) if pending else scope.rows
    return replace(held, fields=rows.fields), list(dict.fromkeys(fields))


def select_columns(rows: Relation, columns: Argument = None, qualifier_name: Argument = None) -> Relation:
    rows, fields = projected(rows, members(columns))
    qualifier = optional_text(qualifier_name, "a qualifier")
    return replace(rows, fields=tuple(fields) or rows.fields).qualified(qualifier)


def bind(rows: Relation, columns: Argument, *more: Argument) -> Relation:
    rows, fields = projected(rows, (*members(columns), *more))
    return rows.adding(*fields)


def bind_as(rows: Relation, column: Argument, expression: Argument = None) -> Relation:
    return bind(rows, Call("as", (column, expression)))


def order_by(rows: Relation, keys: Argument) -> Relation:
    scope, order = Scope(rows), []
    for key in members(keys) or (None,):
        directed = key if isinstance(key, Call) and key.name in ("asc", "desc") else Call("asc", (key,))
        (column,) = directed.padded(1)
        if column is None:
            raise unexpected(column, "a column to sort by")
        value = scope.column(column)
        slot = value.sql.name if isinstance(value.sql, exp.Column) else scope.held([value])[0].slot
        order.append(SortKey(slot, descending=directed.name == "desc"))
    # The earlier order breaks ties.
    return replace(scope.rows, order=(*order, *rows.order))


def offset_limit(rows: Relation, start: Argument, length: Argument = None) -> Relation:
    query = rows.select().offset(_count(start, "offset"), copy=False)
    query.set("order", rows.ordering())
    return rows.then(query if length is None else query.limit(_count(length, "limit"), copy=False))


def limit(rows: Relation, length: Argument) -> Relation:
    return offset_limit(rows, 0, _count(length, "limit"))


def offset(rows: Relation, start: Argument) -> Relation:
    return offset_limit(rows, start)


def _count(argument: Argument, what: str) -> int:
    given = literal(argument)
    number = numeral(given) if isinstance(given, str) else given
    if isinstance(number, bool) or not isinstance(number, int | float) or number % 1:
        raise unexpected(given, f"a whole number for the {what}")
    if number < 0:
        raise QueryError(f"{what} must be a non-negative number: {number}")
    return min(int(number), 2**61)


def _unnest(rows: Relation, columns: Sequence[Argument], *, keep_empty: bool) -> Relation:
    source, value_column, ordinal_column = columns
    scope = Scope(rows)
    (items,) = scope.held([as_sequence(scope.column(source))])
    if items.type.item == NODE:
        (items,) = scope.held([convert(items.value, STRING.sequence)])
    item = rows.compilation.field(Name.of(value_column), items.type.item)
    ordinal = rows.compilation.field(Name.of(ordinal_column or "ordinal"), INTEGER)
    spread = "unnest(CASE WHEN len(_0) > 0 THEN _0 ELSE [NULL] END)" if keep_empty else "unnest(_0)"
    positions = Value(sql("range(1, len(_0) + 1)", items.value), INTEGER.sequence)
    query = scope.rows.select(
        named(sql(spread, items.value), item.slot), named(sql("unnest(_0)", positions), ordinal.slot)
    )
    order = (*rows.order, SortKey(ordinal.slot)) if rows.order else ()
    return replace(scope.rows.then(query).adding(item, *([ordinal] if ordinal_column else [])), order=order)


def unnest_inner(
    rows: Relation, input_column: Argument, value_column: Argument, ordinal_column: Argument = None
) -> Relation:
    return _unnest(rows, (input_column, value_column, ordinal_column), keep_empty=False)


def unnest_left_outer(
    rows: Relation, input_column: Argument, value_column: Argument, ordinal_column: Argument = None
) -> Relation:
    return _unnest(rows, (input_column, value_column, ordinal_column), keep_empty=True)


def prepare(rows: Relation, optimize: Argument = None) -> Relation:
    """A hint that DuckDB does not need."""
    return rows


MODIFIERS: Mapping[str, Callable[..., Relation]] = {
    "where": where,
    "where-distinct": where_distinct,
    "select": select_columns,
    "bind": bind,
    "bind-as": bind_as,
    "order-by": order_by,
    "limit": limit,
    "offset": offset,
    "offset-limit": offset_limit,
    "unnest-inner": unnest_inner,
    "unnest-left-outer": unnest_left_outer,
    "prepare": prepare,
}
