"""Writes XML envelopes: one from a dict, or many from columns, to the same bytes.

Their own elements carry a prefix, so that content with no namespace can be put in or taken out as it is.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import polars as pl

from semhub.model.documents import Flat, Format
from semhub.model.entity_types import Definition, EntityType, Property
from semhub.paths.conversion import NOT_IN_XML, xml_name
from semhub.paths.envelopes import info_of
from semhub.paths.nesting import joined_items
from semhub.paths.nodes import ES, members, text_of
from semhub.paths.parsing import Element, dump_xml
from semhub.paths.writing import Piece, escaped, flat_of, joined, property_columns, where

_Text = TypeVar("_Text", bound=Piece)

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_ESCAPE_TABLE = str.maketrans(_ESCAPES)


def xml_envelope(
    headers: Iterable[Element], triples: Iterable[Element], instance: str, attachments: str | None = None
) -> str:
    before, after = xml_surround(xml_text(headers), xml_text(triples), attachments)
    return "".join([*before, instance, *after])


def xml_surround(
    headers: _Text, triples: _Text, attachments: _Text | None = None
) -> tuple[list[_Text | str], list[_Text | str]]:
    """What comes before the content of an envelope's instance, and what comes after it."""
    start = f'<es:envelope xmlns:es="{ES}"><es:headers>'
    attached: list[_Text | str] = []
    if attachments is not None:
        attached = ["<es:attachments>", attachments, "</es:attachments>"]
    return (
        [start, headers, "</es:headers><es:triples>", triples, "</es:triples><es:instance>"],
        ["</es:instance>", *attached, "</es:envelope>"],
    )


def xml_text(elements: Iterable[Element]) -> str:
    return "".join(map(dump_xml, elements))


def xml_info(entity_type: EntityType) -> str:
    info = info_of(entity_type)
    names = [name for name in ("baseUri", "title", "version") if name in info]
    return f"<es:info>{''.join(f'<es:{name}>{_text(info[name])}</es:{name}>' for name in names)}</es:info>"


def xml_instance(entity_type: EntityType, instance: Mapping[str, Any]) -> str:
    """`info` and the entity, from an instance with no wrappers. ValueError if XML cannot hold its text."""
    return xml_info(entity_type) + _element(Tags.of(entity_type), instance)


def xml_envelopes(
    entity_type: EntityType, columns: pl.DataFrame, before: Iterable[Piece], after: Iterable[Piece]
) -> tuple[pl.Series, Flat | None]:
    """The entity of each row, between these pieces. The columns are as for JSON, with text that XML can hold."""
    values, tags = property_columns(entity_type, columns), Tags.of(entity_type)
    content = joined([*before, tags.opening, *_children(tags, values), tags.closing, *after], columns)
    names = (name for each in entity_type.definitions.values() for name in (each.name, *each.properties))
    is_respelt = any(xml_name(name) != name for name in names)
    return content, None if is_respelt else flat_of(entity_type, values, Format.XML)


def escaped_xml(column: pl.Series) -> pl.Series:
    return escaped(column, r"[&<>\r]", _ESCAPES)


def xml_unescaped(column: pl.Series) -> pl.Series:
    return escaped(column, "&", {entity: char for char, entity in _ESCAPES.items()})


@dataclass(frozen=True, slots=True)
class Tags:
    """Those of one definition, in one place."""

    entity_type: EntityType
    definition: Definition
    prefix: str
    declaration: str
    default: str
    """The default namespace that is in force inside."""

    @classmethod
    def of(cls, entity_type: EntityType, structure: str | None = None, default: str = "") -> "Tags":
        definition = entity_type.definitions[structure or entity_type.name]
        namespace = definition.namespace or ""
        if namespace and definition.namespace_prefix:
            prefix = xml_name(definition.namespace_prefix)
            return cls(
                entity_type, definition, f"{prefix}:", f" xmlns:{prefix}={_attribute(namespace)}", default
            )
        declaration = "" if namespace == default else f" xmlns={_attribute(namespace)}"
        return cls(entity_type, definition, "", declaration, namespace)

    @property
    def opening(self) -> str:
        return f"<{self.prefix}{xml_name(self.definition.name)}{self.declaration}>"

    @property
    def closing(self) -> str:
        return f"</{self.prefix}{xml_name(self.definition.name)}>"

    def around(self, step: Property) -> tuple[str, str]:
        tag, marker = self.prefix + xml_name(step.name), ' datatype="array"' if step.many else ""
        return f"<{tag}{marker}>", f"</{tag}>"

    def inside(self, step: Property) -> "Tags":
        return self.of(self.entity_type, step.structure, self.default)


def _element(tags: Tags, instance: Mapping[str, Any]) -> str:
    children = []
    for name, value in instance.items():
        opening, closing = tags.around(step := tags.definition.properties[name])
        for member in members(value):
            children += [
                opening,
                _element(tags.inside(step), member) if step.structure else _text(member),
                closing,
            ]
    return tags.opening + "".join(children) + tags.closing


def _children(tags: Tags, values: Mapping[str, pl.Series]) -> list[Piece]:
    steps = (step for name, step in tags.definition.properties.items() if name in values)
    return [piece for step in steps for piece in _property(tags, step, values[step.name])]


def _property(tags: Tags, step: Property, column: pl.Series) -> list[Piece]:
    if not (present := column.is_not_null()).any():
        return []
    if column.dtype == pl.List:
        return [pl.lit(joined_items(column, partial(_items, tags, step), ""))]
    opening, closing = tags.around(step)
    if not step.structure:
        return [*where(present, opening), pl.lit(escaped_xml(column)), *where(present, closing)]
    inner = tags.inside(step)
    children = _children(inner, column.struct.unnest().to_dict())
    return [*where(present, opening + inner.opening), *children, *where(present, inner.closing + closing)]


def _items(tags: Tags, step: Property, items: pl.Series) -> pl.Series:
    return joined(_property(tags, step, items), items.to_frame())


def _attribute(value: str) -> str:
    return '"' + _text(value).replace('"', "&quot;") + '"'


def _text(value: Any) -> str:
    text = text_of(value)
    if found := NOT_IN_XML.search(text):
        raise ValueError(f"XML cannot hold the character U+{ord(found[0]):04X}")
    return text.translate(_ESCAPE_TABLE)
