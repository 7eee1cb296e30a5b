"""Writes the JSON envelopes of a model's instances: one from a dict, or many from columns, to the same bytes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from semhub.model.documents import Flat
from semhub.model.entity_types import Definition, EntityType
from semhub.paths.datatypes import UNQUOTED, is_text
from semhub.paths.parsing import dump_json
from semhub.paths.path import INSTANCE
from semhub.paths.scanning import FEW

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
    return dump_json(
        {"envelope": envelope if attachments is None else envelope | {"attachments": attachments}}
    )


def envelopes(
    entity_type: EntityType, columns: pl.DataFrame, headers: pl.Expr | str
) -> tuple[pl.Series, Flat | None]:
    """An envelope for each row of canonical text, whose columns are named by dotted property paths.

    Empty text is left out. Other columns are ignored, so `headers` may be made from them.
    """
    chains = {path: chain for path, chain in entity_type.leaves().items() if path in columns}
    values = {path: _filled(columns[path]) for path in chains}
    info = dump_json(info_of(entity_type))
    start, end = '{"envelope":{"headers":', "}}}}"
    middle = f',"triples":[],"instance":{{"info":{info},{dump_json(entity_type.name)}:{{'
    if columns.height <= FEW:
        rows = [{path: column[row] for path, column in values.items()} for row in range(columns.height)]
        heads = [headers] * len(rows) if isinstance(headers, str) else columns.with_columns(_=headers)["_"]
        bodies = (_row_members(row, entity_type.root, entity_type, "") for row in rows)
        texts = [start + head + middle + body + end for head, body in zip(heads, bodies, strict=True)]
        content = pl.Series("content", texts, pl.String)
    else:
        head = [start + headers + middle] if isinstance(headers, str) else [start, headers, middle]
        pieces = [*head, *_ColumnWriter(entity_type, values).members(entity_type.root, ""), end]
        joined = pl.concat_str([pl.lit(p) if isinstance(p, str) else p for p in pieces], ignore_nulls=True)
        content = columns.with_row_index("#").with_columns(joined.alias("#"))["#"].alias("content")
    if not values or any(
        len(chain) > 1 or chain[0].many or values[p].dtype != pl.String for p, chain in chains.items()
    ):
        return content, None
    unquoted = frozenset(name for name, p in entity_type.root.properties.items() if p.datatype in UNQUOTED)
    return content, Flat((*INSTANCE, entity_type.name), pl.DataFrame(list(values.values())), unquoted)


def _wrapped(instance: Mapping[str, Any], definition: Definition, entity_type: EntityType) -> dict[str, Any]:
    content = dict(instance)
    for name, value in instance.items():
        if isinstance(value, dict | list) and (structure := definition.properties[name].structure):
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


def _row_members(row: Mapping[str, Any], definition: Definition, entity_type: EntityType, above: str) -> str:
    members = []
    for name, step in definition.properties.items():
        path, several = above + name, step.many
        if step.structure and any(other.startswith(f"{path}.") for other in row):
            inner = _row_members(row, entity_type.definitions[step.structure], entity_type, f"{path}.")
            value = inner and f"{{{dump_json(step.structure)}:{{{inner}}}}}"
        elif (cell := row.get(path)) is not None:
            texts = [cell] if isinstance(cell, str) else list(cell)
            several = several or len(texts) > 1
            value = ",".join(texts if step.datatype in UNQUOTED else map(dump_json, texts))
        else:
            continue
        if value:
            members.append(f"{dump_json(name)}:{f'[{value}]' if several else value}")
    return ",".join(members)


@dataclass(frozen=True, slots=True)
class _ColumnWriter:
    """Gives the pieces of JSON text, to be joined in one pass that skips nulls."""

    entity_type: EntityType
    values: Mapping[str, pl.Series]

    def members(self, definition: Definition, above: str) -> list[str | pl.Expr]:
        pieces: list[str | pl.Expr] = []
        earlier: pl.Series | None = None  # The rows that already have a member, and so need a comma.
        for name, step in definition.properties.items():
            path = above + name
            if step.structure and (below := [v for p, v in self.values.items() if p.startswith(f"{path}.")]):
                present = pl.select(pl.any_horizontal(pl.lit(v).is_not_null() for v in below)).to_series()
                opening, closing = f"{{{dump_json(step.structure)}:{{", "}}"
                content = self.members(self.entity_type.definitions[step.structure], f"{path}.")
            elif path in self.values:
                present = self.values[path].is_not_null()
                opening = closing = "" if step.datatype in UNQUOTED else '"'
                content = [pl.lit(self._text(self.values[path], step.datatype, opening))]
                if not step.many and self.values[path].dtype != pl.String:
                    several = self.values[path].list.len() > 1
                    content = [*_where(several, "["), *_where(present, opening), *content]
                    content += [*_where(present, closing), *_where(several, "]")]
                    opening = closing = ""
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
        return _joined_literals(pieces)

    @staticmethod
    def _text(column: pl.Series, datatype: str | None, quote: str) -> pl.Series:
        if column.dtype != pl.String:
            return column.list.eval(pl.element().str.replace_many(_ESCAPES)).list.join(f"{quote},{quote}")
        if is_text(datatype) or datatype == "base64Binary":
            rows = column.str.contains(_NEEDS_ESCAPE).arg_true()
            if len(rows):
                return column.clone().scatter(rows, column.gather(rows).str.replace_many(_ESCAPES))
        return column


def _where(rows: pl.Series, text: str) -> list[str | pl.Expr]:
    if not text or not rows.any():
        return []
    return [text if rows.all(ignore_nulls=False) else pl.when(pl.lit(rows)).then(pl.lit(text))]


def _joined_literals(pieces: list[str | pl.Expr]) -> list[str | pl.Expr]:
    joined: list[str | pl.Expr] = []
    for piece in pieces:
        if isinstance(piece, str) and joined and isinstance(last := joined[-1], str):
            joined[-1] = last + piece
        else:
            joined.append(piece)
    return joined
