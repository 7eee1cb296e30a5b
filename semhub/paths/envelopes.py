"""Writes JSON envelopes of instances: one from a dict, or many from columns, to the same bytes."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import orjson
import polars as pl

from semhub.model.documents import Flat, Format
from semhub.model.entity_types import Definition, EntityType, Property
from semhub.paths.datatypes import UNQUOTED, is_text
from semhub.paths.nesting import joined_items
from semhub.paths.nodes import members
from semhub.paths.parsing import dump_json
from semhub.paths.scanning import FEW
from semhub.paths.writing import Piece, escaped, flat_of, joined, joined_literals, property_columns, where

_ESCAPES = {char: dump_json(char)[1:-1] for char in ('"', "\\", *map(chr, range(0x20)))}
_NEEDS_ESCAPE = r'["\\\x00-\x1f]'


def info_of(entity_type: EntityType) -> dict[str, Any]:
    written = entity_type.info or {"version": entity_type.version, "baseUri": entity_type.base_uri}
    return {"title": entity_type.name, **written}


def json_envelope(
    entity_type: EntityType,
    instance: Mapping[str, Any],
    headers: Any,
    triples: Any = (),
    attachments: Any = None,
) -> str:
    """`instance` has no type wrappers, as `instance_of` gives it."""
    wrapped = {"info": info_of(entity_type), **_wrapped(instance, entity_type.root, entity_type)}
    envelope = {"headers": headers, "triples": triples, "instance": wrapped}
    if attachments is not None:
        envelope["attachments"] = attachments
    return dump_json({"envelope": envelope})


def envelopes(
    entity_type: EntityType,
    columns: pl.DataFrame,
    headers: Piece,
    triples: Piece = "[]",
    attachments: Piece | None = None,
) -> tuple[pl.Series, Flat | None]:
    """An envelope for each row of canonical text, whose columns are named by properties or dotted paths.

    Empty text is left out. Other columns are ignored, so the other parts, all JSON text, may be made of them.
    """
    before = ['{"envelope":{"headers":', headers, ',"triples":', triples, ',"instance":']
    after: list[Piece] = ["}}"] if attachments is None else [',"attachments":', attachments, "}}"]
    return json_instances(entity_type, columns, before, after)


def json_instances(
    entity_type: EntityType, columns: pl.DataFrame, before: Sequence[Piece] = (), after: Sequence[Piece] = ()
) -> tuple[pl.Series, Flat | None]:
    """The instance of each row, between these pieces."""
    values = property_columns(entity_type, columns)
    before, after = [*before, json_opening(entity_type)], ["}}", *after]
    if columns.height <= FEW:
        parts = [_row_texts(piece, columns) for piece in joined_literals(before)]
        parts += [_row_members(entity_type, values, columns.height)]
        parts += [_row_texts(piece, columns) for piece in joined_literals(after)]
        content = pl.Series("content", ["".join(row) for row in zip(*parts, strict=True)], pl.String)
    else:
        content = joined([*before, *_members(entity_type, entity_type.root, values), *after], columns)
    return content, flat_of(entity_type, values, Format.JSON)


def json_opening(entity_type: EntityType) -> str:
    """What an instance has before its entity's properties."""
    return f'{{"info":{dump_json(info_of(entity_type))},{dump_json(entity_type.name)}:{{'


def json_escaped(column: pl.Series) -> pl.Series:
    """Text as it stands between the quotes of a JSON string."""
    return escaped(column, _NEEDS_ESCAPE, _ESCAPES)


def _wrapped(instance: Mapping[str, Any], definition: Definition, entity_type: EntityType) -> dict[str, Any]:
    content = dict(instance)
    for name, value in instance.items():
        if type(value) in (dict, list) and (structure := definition.properties[name].structure):
            inner = entity_type.definitions[structure]
            if isinstance(value, list):
                content[name] = [_wrapped(member, inner, entity_type) for member in value]
            else:
                content[name] = _wrapped(value, inner, entity_type)
    return {definition.name: content}


def _row_texts(piece: Piece, columns: pl.DataFrame) -> list[str]:
    if isinstance(piece, str):
        return [piece] * columns.height
    return columns.with_columns(piece.alias("#piece"))["#piece"].to_list()


def _row_members(entity_type: EntityType, values: Mapping[str, pl.Series], height: int) -> list[str]:
    columns = {name: column.to_list() for name, column in values.items()}
    rows = ({name: cells[row] for name, cells in columns.items()} for row in range(height))
    return [dump_json(_typed(entity_type, entity_type.root, row))[1:-1] for row in rows]


def _typed(entity_type: EntityType, definition: Definition, cells: Mapping[str, Any]) -> dict[str, Any]:
    instance = {}
    for name, step in definition.properties.items():
        items = members(cells.get(name))
        if step.structure:
            inner = entity_type.definitions[step.structure]
            items = [{inner.name: _typed(entity_type, inner, item)} for item in items]
        elif step.datatype in UNQUOTED:
            items = [orjson.Fragment(item) for item in items]
        if items:
            instance[name] = items if step.many or len(items) > 1 else items[0]
    return instance


def _members(entity_type: EntityType, definition: Definition, values: Mapping[str, pl.Series]) -> list[Piece]:
    """Joining costs by the piece, so all that stands between two values is one: closing, comma and key."""
    pieces: list[Piece] = []
    closings: list[str] = []
    last: pl.Series | None = None  # For each row, the place in `closings` of its latest member's, from 1.
    for name, step in definition.properties.items():
        if name not in values or not (present := values[name].is_not_null()).any():
            continue
        opening, content, closing = _value(entity_type, step, values[name])
        last = pl.zeros(len(present), pl.UInt32, eager=True) if last is None else last
        key = f"{dump_json(name)}:{opening}"
        pieces += [
            _chosen([key, *(f"{each},{key}" for each in closings)], last.set(~present, None)),
            *content,
        ]
        closings += [] if closing in closings else [closing]
        last = last.set(present, closings.index(closing) + 1)
    if last is not None:
        pieces.append(_chosen(["", *closings], last))
    return pieces


def _chosen(texts: list[str], places: pl.Series) -> Piece:
    is_one = not places.has_nulls() and places.min() == places.max()
    return texts[places[0]] if is_one else pl.lit(pl.Series(texts).gather(places))


def _value(entity_type: EntityType, step: Property, column: pl.Series) -> tuple[str, Iterable[Piece], str]:
    """What opens the value, its text, and what closes it."""
    if column.dtype == pl.List:
        text = pl.lit(joined_items(column, partial(_items, entity_type, step), ","))
        if step.many:
            return "[", [text], "]"
        several = column.list.len() > 1
        return "", [*where(several, "["), text, *where(several, "]")], ""
    if step.structure:
        inside = _members(
            entity_type, entity_type.definitions[step.structure], column.struct.unnest().to_dict()
        )
        return f"{{{dump_json(step.structure)}:{{", inside, "}}"
    quote = "" if step.datatype in UNQUOTED else '"'
    may_need_escapes = is_text(step.datatype) or step.datatype == "base64Binary"
    return quote, [pl.lit(json_escaped(column) if may_need_escapes else column)], quote


def _items(entity_type: EntityType, step: Property, items: pl.Series) -> pl.Series:
    opening, content, closing = _value(entity_type, step, items)
    return joined([opening, *content, closing], items.to_frame())
