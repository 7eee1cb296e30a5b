"""Rows that the plan itself lists."""

from collections.abc import Mapping, Sequence

import pyarrow as pa

from semhub.model.errors import QueryError
from semhub.paths.nodes import text_of
from semhub.paths.parsing import dump_json
from semhub.query.optic import limits
from semhub.query.optic.columns import Name
from semhub.query.optic.functions.logic import SCHEMA_TYPES
from semhub.query.optic.plan import Argument, Call, json_value, literal, members, optional_text, unexpected
from semhub.query.optic.relations import Compilation, Relation, SortKey, named, select
from semhub.query.optic.types import NODE, STRING, Type, common_type, scalar_type
from semhub.query.optic.values import convert


def from_literals(compilation: Compilation, rows: Argument, qualifier_name: Argument = None) -> Relation:
    """The cells reach DuckDB as a table of text and are cast there, so a long list is no long query."""
    objects = _objects(rows)
    names = list(dict.fromkeys(name for row in objects for name in row))
    if not names:
        raise QueryError("fromLiterals has no columns", "Give it at least one row that has a value.")
    limits.COLUMNS.check(len(names))
    limits.VALUES.check(len(names) * len(objects))
    position = compilation.slot()
    table: dict[str, object] = {position: pa.array(range(len(objects)), pa.int64())}
    fields, columns = [], []
    for name in names:
        cells = [row.get(name) for row in objects]
        type_ = common_type(map(_type, cells))
        fields.append(field := compilation.field(Name(name), type_.array if type_.many else type_))
        text = compilation.field(field.name, STRING.sequence if field.type.many else STRING)
        held = pa.list_(pa.string()) if field.type.many else pa.string()
        table[text.slot] = pa.array([_text(cell, field.type) for cell in cells], held)
        as_text = field.type.item.is_text or field.type.item.storage == "NULL"
        columns.append(named(text.value if as_text else convert(text.value, field.type), field.slot))
    step = compilation.step(select([position, *columns], compilation.register(table)))
    listed = Relation(compilation, step, tuple(fields), (SortKey(position, asked=False),))
    return listed.qualified(optional_text(qualifier_name, "a qualifier"))


def _objects(rows: Argument) -> Sequence[Mapping[str, Argument]]:
    match rows:
        case {"columnNames": tuple(names), "rowValues": tuple(values)}:
            return [dict(zip(map(str, names), members(row), strict=False)) for row in values]
    objects = []
    for row in members(rows):
        if not isinstance(row, Mapping):
            raise unexpected(row, "an object for each row")
        objects.append(row)
    return objects


def _type(cell: Argument) -> Type:
    match cell:
        case tuple():
            return common_type(NODE if isinstance(item, tuple) else _type(item) for item in cell).sequence
        case Mapping():
            return NODE
        case Call(name) if name in SCHEMA_TYPES and isinstance(literal(cell), str | int | float):
            return SCHEMA_TYPES[name]
        case None | bool() | int() | float() | str():
            return scalar_type(cell)
    raise unexpected(cell, "a constant in a literal row")


def _text(cell: Argument, type_: Type) -> object:
    if cell is None:
        return None
    if type_.many:
        return [_text(item, type_.item) for item in members(cell)]
    return dump_json(json_value(cell)) if type_ == NODE else text_of(literal(cell))
