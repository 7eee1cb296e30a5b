"""Writes JSON envelopes of instances: one from a dict, or many from columns, to the same bytes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import polars as pl

from semhub.model.documents import Flat
from semhub.model.entity_types import Definition, EntityType, Property
from semhub.paths.datatypes import UNQUOTED, is_text, json_value
from semhub.paths.parsing import dump_json
from semhub.paths.path import INSTANCE
from semhub.paths.scanning import FEW

_Piece: TypeAlias = str | pl.Expr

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
    headers: _Piece,
    triples: _Piece = "[]",
    attachments: pl.Expr | None = None,
) -> tuple[pl.Series, Flat | None]:
    """An envelope for each row of canonical text, whose columns are named by dotted property paths.

    Empty text is left out. Other columns are ignored, so the other parts, all JSON text, may be made of them.
    """
    chains = {path: chain for path, chain in entity_type.leaves().items() if path in columns}
    values = {path: _filled(columns[path]) for path in chains}
    info = dump_json(info_of(entity_type))
    before: list[_Piece] = [
        '{"envelope":{"headers":',
        headers,
        ',"triples":',
        triples,
        f',"instance":{{"info":{info},',
    ]
    after: list[_Piece] = ["}}}"] if attachments is None else ['},"attachments":', attachments, "}}"]
    if columns.height <= FEW:
        instances = _row_instances(entity_type, chains, values, columns.height)
        parts = [_row_texts(piece, columns) for piece in _joined_literals(before)]
        parts += [instances, *(_row_texts(piece, columns) for piece in after)]
        content = pl.Series("content", ["".join(row) for row in zip(*parts, strict=True)], pl.String)
    else:
        members = _ColumnWriter(entity_type, values).members(entity_type.root, "")
        pieces = _joined_literals([*before, f"{dump_json(entity_type.name)}:{{", *members, "}", *after])
        joined = pl.concat_str([pl.lit(p) if isinstance(p, str) else p for p in pieces], ignore_nulls=True)
        content = columns.with_columns(joined.alias("#content"))["#content"].alias("content")
    if not values or any(len(c) > 1 or c[0].many or values[p].dtype != pl.String for p, c in chains.items()):
        return content, None
    unquoted = frozenset(name for name, p in entity_type.root.properties.items() if p.datatype in UNQUOTED)
    return content, Flat((*INSTANCE, entity_type.name), pl.DataFrame(list(values.values())), unquoted)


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


def _filled(column: pl.Series) -> pl.Series:
    """With null for what is empty."""
    if column.dtype == pl.Null:
        return column.cast(pl.String)
    if column.dtype == pl.String:
        empty = "" in column.to_list() if len(column) <= FEW else (column == "").any()
        return column.replace("", None) if empty else column
    kept = pl.first().list.filter(pl.element() != "")
    return column.to_frame().select(pl.when(kept.list.len() > 0).then(kept)).to_series()


def _row_texts(piece: _Piece, columns: pl.DataFrame) -> list[str]:
    if isinstance(piece, str):
        return [piece] * columns.height
    return columns.with_columns(piece.alias("#piece"))["#piece"].to_list()


def _row_instances(
    entity_type: EntityType,
    chains: Mapping[str, tuple[Property, ...]],
    values: Mapping[str, pl.Series],
    count: int,
) -> list[str]:
    instances: list[dict[str, Any]] = [{} for _ in range(count)]
    for path, (*above, last) in chains.items():
        for holder, cell in zip(instances, values[path].to_list(), strict=True):
            if cell is None:
                continue
            for step in above:
                holder = (
                    holder.setdefault(step.name, [{}])[0] if step.many else holder.setdefault(step.name, {})
                )
            typed = [json_value(text, last.datatype) for text in ([cell] if isinstance(cell, str) else cell)]
            holder[last.name] = typed if last.many or len(typed) > 1 else typed[0]
    return [dump_json(_wrapped(instance, entity_type.root, entity_type))[1:-1] for instance in instances]


@dataclass(frozen=True, slots=True)
class _ColumnWriter:
    """Gives the pieces of JSON text, to be joined in one pass that skips nulls."""

    entity_type: EntityType
    values: Mapping[str, pl.Series]

    def members(self, definition: Definition, above: str) -> list[_Piece]:
        pieces: list[_Piece] = []
        earlier: pl.Series | None = None  # The rows that already have a member, and so need a comma.
        for name, step in definition.properties.items():
            path = above + name
            if step.structure and (below := [v for p, v in self.values.items() if p.startswith(f"{path}.")]):
                present = pl.select(pl.any_horizontal(pl.lit(v).is_not_null() for v in below)).to_series()
                opening, closing = f"{{{dump_json(step.structure)}:{{", "}}"
                content = self.members(self.entity_type.definitions[step.structure], f"{path}.")
            elif path in self.values:
                present = self.values[path].is_not_null()
                opening, content, closing = _scalars(self.values[path], step)
            else:
                continue
            if step.many:
                opening, closing = f"[{opening}", f"{closing}]"
            key = f"{dump_json(name)}:{opening}"
            if earlier is None:
                pieces += _where(present, key)
            elif earlier.all():
                pieces += _where(present, f",{key}")
            else:
                pieces += [*_where(present & earlier, ","), *_where(present, key)]
            pieces += [*content, *_where(present, closing)]
            earlier = present if earlier is None else earlier | present
        return pieces


def _scalars(column: pl.Series, step: Property) -> tuple[str, list[_Piece], str]:
    """What opens the value, its text, and what closes it."""
    quote = "" if step.datatype in UNQUOTED else '"'
    if column.dtype == pl.String:
        may_need_escapes = is_text(step.datatype) or step.datatype == "base64Binary"
        return quote, [pl.lit(json_escaped(column) if may_need_escapes else column)], quote
    text = pl.lit(column.list.eval(pl.element().str.replace_many(_ESCAPES)).list.join(f"{quote},{quote}"))
    if step.many:
        return quote, [text], quote
    several, quotes = column.list.len() > 1, _where(column.is_not_null(), quote)
    return "", [*_where(several, "["), *quotes, text, *quotes, *_where(several, "]")], ""


def json_escaped(column: pl.Series) -> pl.Series:
    """Text as it stands between the quotes of a JSON string."""
    rows = column.str.contains(_NEEDS_ESCAPE).arg_true()
    return (
        column.clone().scatter(rows, column.gather(rows).str.replace_many(_ESCAPES)) if len(rows) else column
    )


def _where(rows: pl.Series, text: str) -> list[_Piece]:
    if not text or not rows.any():
        return []
    return [text if rows.all(ignore_nulls=False) else pl.when(pl.lit(rows)).then(pl.lit(text))]


def _joined_literals(pieces: list[_Piece]) -> list[_Piece]:
    joined: list[_Piece] = []
    for piece in pieces:
        if isinstance(piece, str) and joined and isinstance(last := joined[-1], str):
            joined[-1] = last + piece
        else:
            joined.append(piece)
    return joined
