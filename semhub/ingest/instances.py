"""Rows whose columns are an entity's properties, as its records."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from semhub.ingest.frames import text_of
from semhub.ingest.rows import Rows
from semhub.ingest.table import json_string
from semhub.ingest.uris import keyed_uris
from semhub.ingest.values import read_value
from semhub.model.columns import ColumnFormat, DateOrder, find_header
from semhub.model.documents import Documents
from semhub.model.entity_types import EntityType, Property
from semhub.model.errors import InputError, suggest
from semhub.model.flows import Field
from semhub.paths.datatypes import json_value
from semhub.paths.envelopes import envelopes, json_envelope
from semhub.paths.parsing import dump_json, parse_json

_TEXT = "$text"


def fields_of(entity_type: EntityType) -> list[Field]:
    """A column may hold a property, or a part of a structured one, such as `home.city`."""
    chains = {name: (step,) for name, step in entity_type.root.properties.items()} | dict(
        entity_type.leaves()
    )
    return [
        Field(path, path, ColumnFormat("string" if chain[-1].many else chain[-1].datatype or "string"))
        for path, chain in chains.items()
    ]


def records_of(
    rows: Rows, entity_type: EntityType, collections: Sequence[str] = (), date_order: DateOrder | None = None
) -> tuple[Rows, Documents]:
    """The rows that fit the model, and a record for each, in its type's collection and these."""
    last = {header: entity_type.chain(each.name)[-1] for header, each in rows.fields.items()}
    if rows.table.nested.intersection(last) or any(step.many or step.structure for step in last.values()):
        rows, content = _one_by_one(rows, _Values(entity_type, date_order))
        flat = None
    else:
        source = rows.identified.source
        columns = [column.alias(rows.fields[header].name) for header, column in rows.values.items()]
        sole = len(source) == 1 or (len(source) and (source == source[0]).all())
        headers = dump_json(_headers(source[0])) if sole else source_headers(pl.col("#source"))
        content, flat = envelopes(entity_type, pl.DataFrame([*columns, source.alias("#source")]), headers)
    frame = rows.identified.frame(uri=keyed_uris(entity_type.name, rows.identified), content=content)
    names = pl.Series("collections", [[entity_type.name, *collections]]).new_from_index(0, frame.height)
    return rows, Documents.from_columns(frame.hstack([names]), flat)


def source_headers(source: pl.Expr) -> pl.Expr:
    return pl.concat_str(pl.lit('{"sources":[{"name":'), json_string(source), pl.lit("}]}"))


def _headers(source: str) -> dict[str, Any]:
    return {"sources": [{"name": source}]}


def _one_by_one(rows: Rows, values: _Values) -> tuple[Rows, pl.Series]:
    entity_type, identity = values.entity_type, rows.identified
    contents: list[str] = []
    reasons: list[str | None] = []
    chains = [entity_type.chain(each.name) for each in rows.fields.values()]
    nested = [header in rows.table.nested for header in rows.fields]
    for source, deleted, *cells in zip(identity.source, identity.deleted, *rows.values.values(), strict=True):
        try:
            instance: dict[str, Any] = {}
            for chain, is_json, cell in zip(chains, nested, cells, strict=True):
                if cell is not None and not deleted:
                    _place(instance, chain, values.conformed(_decoded(cell, is_json, chain[-1]), chain[-1]))
            contents.append(json_envelope(entity_type, instance, _headers(source)))
            reasons.append(None)
        except InputError as fault:
            reasons.append(str(fault))
    if values.unknown:
        note = f"not loaded, being no property in the model: {', '.join(sorted(values.unknown)[:20])}."
        table = replace(rows.table, notes=(*rows.table.notes, note))
        rows = replace(rows, identified=replace(identity, table=table))
    return rows.set_aside(pl.Series(reasons, dtype=pl.String)), pl.Series(contents, dtype=pl.String)


def _decoded(cell: str, is_json: bool, step: Property) -> Any:
    """A flat file holds a list or a structure as JSON, as `export` writes it."""
    try:
        return parse_json(cell) if is_json or (cell[0] in "[{" and (step.many or step.structure)) else cell
    except InputError:
        return cell


def _place(instance: dict[str, Any], chain: tuple[Property, ...], value: Any) -> None:
    if value is not None:
        for step in chain[:-1]:
            holder = instance.setdefault(step.name, [{}] if step.many else {})
            instance = holder[0] if step.many else holder
        instance[chain[-1].name] = value


@dataclass(frozen=True, slots=True)
class _Values:
    """Fits nested values to a model."""

    entity_type: EntityType
    date_order: DateOrder | None
    unknown: set[str] = field(default_factory=set)
    """The keys that were left out."""

    def conformed(self, value: Any, step: Property) -> Any:
        if step.many and isinstance(value, dict) and len(value) == 1:
            ((key, inner),) = value.items()
            if not step.structure or not find_header(key, self._properties(step.structure)):
                value = inner  # XML wraps a list: <tags><tag>.
        listed = (self._member(each, step) for each in (value if isinstance(value, list) else [value]))
        members = [member for member in listed if member is not None]
        if len(members) > 1 and not step.many:
            raise InputError(f"{step.name}: it has {len(members)} values, and the model allows one")
        return None if not members else members if step.many else members[0]

    def _member(self, value: Any, step: Property) -> Any:
        if (
            not step.structure
            and isinstance(value, dict)
            and all(key[:1] == "@" for key in value.keys() - {_TEXT})
        ):
            value = value.get(_TEXT)  # An XML element with attributes.
        if value is not None and (isinstance(value, list) or isinstance(value, dict) != bool(step.structure)):
            kind = step.structure or step.datatype
            raise InputError(f"{step.name}: {dump_json(value)[:80]} is not a valid {kind}")
        if step.structure:
            return self._structure(value or {}, step.structure) or None
        if (text := text_of(value)) is None:
            return None
        datatype = step.datatype or "string"
        canonical = read_value(text, ColumnFormat(datatype, self.date_order), step.name)
        if canonical is None:
            raise InputError(f"{step.name}: {text[:80]!r} is not a valid {datatype}")
        return json_value(canonical, datatype)

    def _structure(self, value: Mapping[str, Any], name: str) -> dict[str, Any]:
        properties = self._properties(name)
        if value.keys() == {name} and name not in properties and isinstance(value[name], dict):
            value = value[name]  # Wrapped in its type's name, as envelopes have it.
        keys = {known: key for key in value if (known := find_header(key, properties))}
        unknown = [key for key in value if key not in keys.values()]
        if unknown and not keys:
            raise InputError(f"{name} has no property {unknown[0]!r}", suggest(unknown[0], properties))
        self.unknown.update(f"{name}.{key}" for key in unknown)
        found = {
            key: self.conformed(value[keys[key]], step) for key, step in properties.items() if key in keys
        }
        return {key: member for key, member in found.items() if member is not None}

    def _properties(self, structure: str) -> Mapping[str, Property]:
        return self.entity_type.definitions[structure].properties
