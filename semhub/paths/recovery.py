"""Gives stored nested records their columns back, without parsing them, so that they are read like new ones.

The hub spells an instance in one way, with properties in the model's order, so patterns can peel them off one
after another. The columns are then written again, and count only for the records that have that very text.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from semhub.model.documents import Documents, Flat, Format
from semhub.model.entity_types import EntityType, Property
from semhub.paths.datatypes import UNQUOTED
from semhub.paths.envelopes import json_instances, json_opening
from semhub.paths.nesting import listed, scattered, structs, unlisted
from semhub.paths.parsing import dump_json
from semhub.paths.scanning import Objects, from_instance_on, json_unescaped
from semhub.paths.writing import filled
from semhub.paths.xml_envelopes import Tags, xml_envelopes, xml_info, xml_unescaped

QUICKER_PARSED = 500
"""Up to this many records cost less to parse than the patterns do to compile."""

_ENDINGS = {
    Format.JSON: ("}}", ',"attachments":'),
    Format.XML: ("</es:instance></es:envelope>", "</es:instance><es:attachments>"),
}
_AT_ONCE = 50_000
_MAX_LEAVES = 1_000
"""The patterns of a larger model would take too long to compile."""


@dataclass(frozen=True, slots=True)
class _Spelling:
    """How one property is written."""

    step: Property
    lead: str
    """What comes before its first value, after any comma."""
    opening: str
    closing: str
    """These two stand around each value."""
    item: str
    """The pattern of one value."""
    whole: str
    """The pattern of the property."""
    inside: tuple[_Spelling, ...]


def with_columns(documents: Documents, entity_type: EntityType) -> Documents:
    """The same documents. They stay as they are if nearly all can be read by column already."""
    flat = documents.flat
    if len(documents) <= QUICKER_PARSED or (
        flat and (flat.known is None or flat.shape.entity_type != entity_type)
    ):
        return documents
    format_ = flat.shape.format if flat else Format(documents.frame["format"][0])
    steps = entity_type.root.properties.values()
    is_flat_json = format_ is Format.JSON and not any(step.many or step.structure for step in steps)
    if is_flat_json or format_ not in _ENDINGS or not 0 < len(entity_type.leaves()) <= _MAX_LEAVES:
        return documents
    if (unread := len(Objects(documents).unread)) <= QUICKER_PARSED:
        return documents
    parts = (Documents(part) for part in documents.frame.iter_slices(_AT_ONCE))
    found = Documents.concat(
        Documents(part.frame, _recovered(part, entity_type, format_)) for part in parts
    ).flat
    return Documents(documents.frame, found) if found and found.knows().not_().sum() < unread else documents


def _recovered(documents: Documents, entity_type: EntityType, format_: Format) -> Flat | None:
    text, tags = from_instance_on(documents, format_), Tags.of(entity_type)
    opening = json_opening(entity_type) if format_ is Format.JSON else xml_info(entity_type) + tags.opening
    spellings = _spellings(tags, format_, ())
    columns = pl.DataFrame(list(_peeled(text.str.strip_prefix(opening), spellings, format_)))
    if format_ is Format.JSON:
        written, flat = json_instances(entity_type, columns)
    else:
        written, flat = xml_envelopes(entity_type, columns, [xml_info(entity_type)], [])
    rest = text.str.strip_prefix(written)
    is_same = pl.any_horizontal(pl.lit(rest).str.starts_with(ending) for ending in _ENDINGS[format_])
    known = pl.select(is_same.fill_null(False)).to_series() & (rest.str.len_bytes() < text.str.len_bytes())
    if flat is None or known.all():
        return flat
    rows = known.arg_true()
    blanked = [scattered(rows.to_numpy(), column.gather(rows), len(known)) for column in flat.columns]
    return Flat(flat.shape, pl.DataFrame(blanked), known)


def _peeled(rest: pl.Series, spellings: tuple[_Spelling, ...], format_: Format) -> Iterator[pl.Series]:
    """A column for each property, from text that begins with an object's first."""
    for spelt in spellings:
        whole = rest.str.extract(f"^{spelt.whole}", 0)
        rest = rest.str.strip_prefix(whole.fill_null(""))
        items = whole.str.strip_prefix(",").str.strip_prefix(spelt.lead)
        owners, items = unlisted(items.str.extract_all(spelt.item) if spelt.step.many else items)
        items = items.str.strip_prefix(spelt.opening).str.strip_suffix(spelt.closing)
        if spelt.inside:
            values = structs("", list(_peeled(items, spelt.inside, format_)))
        else:
            values = filled(json_unescaped(items) if format_ is Format.JSON else xml_unescaped(items))
        kept, values = unlisted(values)
        yield (listed if spelt.step.many else scattered)(owners[kept], values, len(rest)).alias(
            spelt.step.name
        )


def _spellings(tags: Tags, format_: Format, entered: tuple[str, ...]) -> tuple[_Spelling, ...]:
    """Of the properties of the definition that `tags` is for. A recursive type is entered once."""
    found = []
    for step in tags.definition.properties.values():
        inside: tuple[_Spelling, ...] = ()
        if step.structure and step.structure not in entered:
            inside = _spellings(tags.inside(step), format_, (*entered, step.structure))
        if inside or not step.structure:
            found.append(_in_json(step, inside) if format_ is Format.JSON else _in_xml(step, inside, tags))
    return tuple(found)


def _in_json(step: Property, inside: tuple[_Spelling, ...]) -> _Spelling:
    if step.structure:
        opening, content, closing = f"{{{dump_json(step.structure)}:{{", _any_of(inside), "}}"
    elif step.datatype in UNQUOTED:
        opening, content, closing = "", "(?:true|false|-?[0-9][-+.0-9eE]*)", ""
    else:
        opening, content, closing = '"', r'(?:[^"\\]|\\.)*', '"'
    lead, item = dump_json(step.name) + (":[" if step.many else ":"), _between(opening, content, closing)
    values = rf"(?:,?{item})+\]" if step.many else item
    return _Spelling(step, lead, opening, closing, item, f",?{pl.escape_regex(lead)}{values}", inside)


def _in_xml(step: Property, inside: tuple[_Spelling, ...], tags: Tags) -> _Spelling:
    opening, closing = tags.around(step)
    if step.structure:
        opening, closing = opening + tags.inside(step).opening, tags.inside(step).closing + closing
    item = _between(opening, _any_of(inside) if step.structure else "[^<]*", closing)
    return _Spelling(step, "", opening, closing, item, f"(?:{item})+" if step.many else item, inside)


def _any_of(spellings: tuple[_Spelling, ...]) -> str:
    return "".join(f"(?:{spelt.whole})?" for spelt in spellings)


def _between(opening: str, content: str, closing: str) -> str:
    return pl.escape_regex(opening) + content + pl.escape_regex(closing)
