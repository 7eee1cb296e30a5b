"""Steps that combine two relations. Columns that have the same identity on both sides are one column."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from sqlglot import exp

from semhub.query.optic.columns import Field, Name, find, matching
from semhub.query.optic.expressions import Scope
from semhub.query.optic.functions.logic import coalesce, equal
from semhub.query.optic.plan import Argument, Call, members, unexpected
from semhub.query.optic.relations import Relation, SortKey, named, select
from semhub.query.optic.values import comparable, constant, sql, unified


def _shared(left: Relation, right: Relation) -> dict[Field, Field]:
    by_name = {field.name: field for field in right.fields}
    return {field: by_name[field.name] for field in left.fields if field.name in by_name}


def _all_fields(left: Relation, right: Relation) -> tuple[Field, ...]:
    names = {field.name for field in left.fields}
    return (*left.fields, *(field for field in right.fields if field.name not in names))


def _key(left: Relation, right: Relation, key: Argument) -> exp.Expr:
    if not isinstance(key, Call) or key.name != "on":
        raise unexpected(key, "on(left column, right column)")
    one, other = map(Name.of, key.padded(2))
    if not matching(left.fields, one) and matching(left.fields, other):
        one, other = other, one
    return equal(find(left.fields, one).value, find(right.fields, other).value).sql


def _joined(how: str, left: Relation, right: Relation, tests: Sequence[exp.Expr]) -> exp.Select:
    on = exp.and_(*tests, copy=False) if tests else exp.true()
    return left.select().join(exp.table_(right.table), on=on, join_type=how, copy=False)


def _tests(left: Relation, right: Relation, keys: Argument, condition: Argument) -> list[exp.Expr]:
    scope = Scope(replace(left, fields=_all_fields(left, right)), joining=True)
    return [
        *(equal(mine.value, theirs.value).sql for mine, theirs in _shared(left, right).items()),
        *(_key(left, right, key) for key in members(keys)),
        *(scope.condition(each) for each in members(condition)),
    ]


def join(
    how: str, left: Relation, right: Relation, keys: Argument = None, condition: Argument = None
) -> Relation:
    query = _joined(how, left, right, _tests(left, right, keys, condition))
    merged = {}
    if how == "full":
        for mine, theirs in _shared(left, right).items():
            either = coalesce(mine.value, theirs.value)
            merged[mine] = left.compilation.field(mine.name, either.type)
            query.append("expressions", named(either, merged[mine].slot))
    keeps_order = bool(left.order) and (left.order[0].asked or bool(right.order))
    return Relation(
        left.compilation,
        left.compilation.step(query),
        tuple(merged.get(field, field) for field in _all_fields(left, right)),
        left.order + right.order if keeps_order else (),
        left.fragments + right.fragments,
    )


def cross_product(left: Relation, right: Relation, condition: Argument = None) -> Relation:
    return join("inner", left, right, None, condition)


def filtering_join(
    how: str, left: Relation, right: Relation, keys: Argument = None, condition: Argument = None
) -> Relation:
    return left.then(_joined(how, left, right, _tests(left, right, keys, condition)))


def set_filter(how: str, left: Relation, right: Relation) -> Relation:
    """Rows are equal if the columns that both sides have are, and here null equals null."""
    pairs = [comparable([mine.value, theirs.value]) for mine, theirs in _shared(left, right).items()]
    tests = [sql("_0 IS NOT DISTINCT FROM _1", *pair) for pair in pairs]
    return left.then(_joined(how, left, right, tests or [exp.false()]))


def union(left: Relation, right: Relation) -> Relation:
    compilation, sides = left.compilation, (left, right)
    by_name = [{field.name: field.value for field in side.fields} for side in sides]
    fields, columns = [], (list[exp.Expr | str](), list[exp.Expr | str]())
    for name in (field.name for field in _all_fields(left, right)):
        values = unified([side.get(name) or constant(None) for side in by_name])
        fields.append(compilation.field(name, values[0].type))
        for listed, value in zip(columns, values, strict=True):
            listed.append(named(value, fields[-1].slot))
    order = left.order + right.order
    if order:
        # All the left rows come first. Each side's sort keys are null on the other side.
        order = (SortKey(compilation.slot(), asked=any(key.asked for key in order)), *order)
        for position, (listed, side) in enumerate(zip(columns, sides, strict=True)):
            listed.extend(
                [named(constant(position), order[0].slot), *dict.fromkeys(k.slot for k in side.order)]
            )
    first, second = (select(listed, side.table) for listed, side in zip(columns, sides, strict=True))
    query = exp.Union(this=first, expression=second, distinct=False, by_name=True)
    return Relation(compilation, compilation.step(query), tuple(fields), order)


COMPOSERS: Mapping[str, Callable[..., Relation]] = {
    "join-inner": partial(join, "inner"),
    "join-left-outer": partial(join, "left"),
    "join-full-outer": partial(join, "full"),
    "join-cross-product": cross_product,
    "exists-join": partial(filtering_join, "semi"),
    "not-exists-join": partial(filtering_join, "anti"),
    "union": union,
    "intersect": partial(set_filter, "semi"),
    "except": partial(set_filter, "anti"),
}
