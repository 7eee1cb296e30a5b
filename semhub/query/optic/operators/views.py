"""Rows from views, by name or through SQL."""

from dataclasses import replace

from sqlglot import exp

from semhub.model.errors import QueryError
from semhub.model.templates import OWNER
from semhub.query.optic.columns import Field, Name
from semhub.query.optic.expressions import bind_parameters
from semhub.query.optic.plan import Argument, Call, members, optional_text, text_of, unexpected
from semhub.query.optic.relations import Compilation, Relation, SortKey, named, row_number, select
from semhub.query.optic.types import STRING, type_named, types_of
from semhub.query.results import Column
from semhub.query.sql import compile_sql


def from_view(
    compilation: Compilation,
    schema: Argument,
    view: Argument,
    qualifier_name: Argument = None,
    sys_cols: Argument = None,
) -> Relation:
    found = compilation.catalog.find(optional_text(schema, "a schema's name"), text_of(view, "a view's name"))
    compilation.views.add(found.name)
    stored = [(column.name, column.name, type_named(column.type)) for column in found.columns]
    for column in members(sys_cols):
        if not isinstance(column, Call) or column.name != "fragment-id-col":
            raise unexpected(column, "fragmentIdCol(name)")
        stored.append((OWNER, Name.of(column).column, STRING))
    fields = [
        compilation.field(Name(name, found.name.view, found.name.schema), type_) for _, name, type_ in stored
    ]
    fragment = compilation.slot()
    columns = [
        named(exp.column(source), field.slot) for (source, *_), field in zip(stored, fields, strict=True)
    ]
    query = select([*columns, named(exp.column(OWNER), fragment)], found.table(with_owner=True))
    rows = Relation(compilation, compilation.step(query), tuple(fields), fragments=(fragment,))
    return rows.qualified(optional_text(qualifier_name, "a qualifier"))


def from_sql(compilation: Compilation, select_: Argument, qualifier_name: Argument = None) -> Relation:
    compiled = compile_sql(text_of(select_, "the SQL query"), compilation.catalog)
    if compiled.explain:
        raise QueryError("fromSQL takes a SELECT", "Leave out EXPLAIN.")
    compilation.views.update(compiled.views)
    slots = [compilation.slot() for _ in compiled.columns]
    alias = exp.TableAlias(this=exp.to_identifier("selected"), columns=list(map(exp.to_identifier, slots)))
    subquery = exp.Subquery(this=compiled.tree.copy(), alias=alias)
    bind_parameters(subquery, compilation, {f"p{n}": name for n, name in enumerate(compiled.parameters)})
    order = (SortKey(compilation.slot()),) if compiled.tree.args.get("order") else ()
    step = compilation.step(select([*slots, *(named(row_number(), key.slot) for key in order)], subquery))

    types = [type_named(column.type) for column in compiled.columns]
    if any(column.type is None for column in compiled.columns):
        # Only DuckDB knows the type of an expression, and an empty result is its cheapest way to tell.
        empty = replace(compilation.compiled(select(slots, step).limit(0), []), columns=compiled.columns)
        types = types_of(compilation.read().rows(empty))
    fields = tuple(
        Field(_name(column), slot, type_)
        for column, slot, type_ in zip(compiled.columns, slots, types, strict=True)
    )
    return Relation(compilation, step, fields, order).qualified(optional_text(qualifier_name, "a qualifier"))


def _name(column: Column) -> Name:
    """As `/v1/rows` gives it for the same SQL, so `sum(a)` and `sum(b)` differ."""
    return (
        Name(column.name, *reversed(column.qualifiers)) if column.qualifiers else Name(column.qualified_name)
    )
