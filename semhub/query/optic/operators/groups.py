"""Steps that group rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from sqlglot import exp

from semhub.model.errors import QueryError
from semhub.query.optic import limits
from semhub.query.optic.columns import Field, Name
from semhub.query.optic.expressions import Scope
from semhub.query.optic.functions.aggregates import AGGREGATES, Aggregation, ordered_list
from semhub.query.optic.operators.modifiers import projected
from semhub.query.optic.plan import Argument, Call, members, options_of, text_of, unexpected
from semhub.query.optic.relations import Relation, SortKey, named, select
from semhub.query.optic.types import INTEGER, OBJECT
from semhub.query.optic.values import Value, constant, sql

Keys = tuple[Argument, ...]


def _aggregate(scope: Scope, call: Argument, keys: Sequence[Field]) -> tuple[Name, Value]:
    if not isinstance(call, Call) or (call.name not in AGGREGATES and call.name != "has-group-key"):
        field = scope.rows.find(call)
        return field.name, Value(sql("any_value(_0)", field.value), field.type)
    name, column, given = call.padded(3)
    if call.name == "has-group-key":
        field = scope.rows.adding(*keys).find(column)
        return Name.of(name), Value(
            sql("grouping(_0)", exp.column(field.slot)), INTEGER
        ) if field in keys else constant(1)
    if column is None and call.name != "count":
        raise unexpected(column, f"a column for {call.name}")
    options = {"values": given} if isinstance(given, str) else options_of(given)
    if (values := options.get("values") or "duplicate") not in ("distinct", "duplicate"):
        raise unexpected(values, "distinct or duplicate")
    over = Aggregation(
        constant(1) if column is None else scope.column(column),
        distinct=values == "distinct",
        separator=text_of(options.get("separator", " "), "a separator"),
        order=scope.rows.ordering(),
    )
    return Name.of(name), AGGREGATES[call.name](over)


def _grouped(rows: Relation, groups: Sequence[Keys], aggregates: Argument) -> Relation:
    """The rows of every group together. A key that a group lacks is null in its rows."""
    limits.GROUPS.check(len(groups))
    field_of: dict[str, Field] = {}
    for spelling, key in {repr(key): key for group in groups for key in group}.items():
        rows, (field_of[spelling],) = projected(rows, [key])
    keys = list(dict.fromkeys(field_of.values()))
    scope = Scope(rows)
    results = [_aggregate(scope, call, keys) for call in members(aggregates)]
    results = [(name, value) for name, value in results if all(name != key.name for key in keys)]
    fields = [rows.compilation.field(name, value.type) for name, value in results]
    if not keys and not fields:
        raise QueryError("there is neither a key nor an aggregate", "Give at least one.")
    columns = [named(value, field.slot) for (_, value), field in zip(results, fields, strict=True)]
    query = select([*(key.slot for key in keys), *columns], scope.rows.table)
    sets = [[exp.column(field_of[repr(key)].slot) for key in group] for group in groups]
    if len(sets) > 1:
        tuples = [exp.Tuple(expressions=listed) for listed in sets]
        query.set("group", exp.Group(expressions=[exp.GroupingSets(expressions=tuples)]))
    elif keys:
        query.set("group", exp.Group(expressions=sets[0]))
    return Relation(rows.compilation, rows.compilation.step(query), (*keys, *fields))


def _groups(group: Argument) -> list[Keys]:
    if not isinstance(group, Call) or group.name not in ("group", "rollup", "cube"):
        return [members(group)]
    keys = members(*group.padded(1))
    sizes = range(len(keys), -1, -1)
    if group.name == "rollup":
        return [keys[:size] for size in sizes]
    if group.name == "cube":
        limits.GROUPS.check(2 ** len(keys))
        return [subset for size in sizes for subset in combinations(keys, size)]
    return [keys]


def group_by(rows: Relation, keys: Argument = None, aggregates: Argument = None) -> Relation:
    return _grouped(rows, [members(keys)], aggregates)


def group_by_union(rows: Relation, keys: Argument, aggregates: Argument = None) -> Relation:
    return _grouped(rows, [each for group in members(keys) for each in _groups(group)] or [()], aggregates)


def _named_groups(groups: Argument) -> list[tuple[str, Keys]]:
    found: list[tuple[str, Keys]] = []
    for group in members(groups):
        if isinstance(group, Call) and group.name == "named-group":
            name, keys = group.padded(2)
            found.append((Name.of(name).column, members(keys)))
        elif isinstance(group, Call) and group.name == "bucket-group":
            name, key, boundaries, _ = group.padded(4)
            bucket = Call("sql:bucket", (members(boundaries), Call("col", (key,))))
            found.append((Name.of(name).column, (Call("as", (f"{Name.of(key).column}_bucket", bucket)),)))
        else:
            found.extend(
                (f"group{position}", keys) for position, keys in enumerate(_groups(group), len(found))
            )
    limits.GROUPS.check(len(found))
    return found or [("group0", ())]


def group_to_arrays(rows: Relation, keys: Argument, aggregates: Argument = None) -> Relation:
    """One row, in which each group is an array of objects in the order of its keys."""
    fields, arrays = [], []
    for name, group in _named_groups(keys):
        grouped = _grouped(rows, [group], aggregates)
        in_order = replace(grouped, order=tuple(SortKey(f.slot) for f in grouped.fields[: len(group)]))
        pairs = [
            exp.PropertyEQ(this=constant(_key(f, grouped)).sql, expression=f.value.sql)
            for f in grouped.fields
        ]
        array = sql("coalesce(_0, [])", ordered_list(exp.Struct(expressions=pairs), in_order.ordering()))
        fields.append(rows.compilation.field(Name(name), OBJECT.array))
        arrays.append(named(select([array], grouped.table).subquery(copy=False), fields[-1].slot))
    return Relation(rows.compilation, rows.compilation.step(exp.Select(expressions=arrays)), tuple(fields))


def _key(field: Field, rows: Relation) -> str:
    """The plain name, unless another column has it too."""
    is_alone = sum(other.name.column == field.name.column for other in rows.fields) == 1
    return field.name.column if is_alone else str(field.name)


def facet_by(rows: Relation, keys: Argument, count_col: Argument = None) -> Relation:
    return group_to_arrays(rows, keys, Call("count", ("count", count_col)))


GROUPINGS: Mapping[str, Callable[..., Relation]] = {
    "group-by": group_by,
    "group-by-union": group_by_union,
    "group-to-arrays": group_to_arrays,
    "facet-by": facet_by,
}
