"""Triples as envelopes spell them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from lxml import etree

from semhub.merging.entries import Entry, from_xml
from semhub.paths.conversion import XML_LANG
from semhub.paths.nodes import SEM
from semhub.paths.triples import XSD


class Triple(NamedTuple):
    subject: str
    predicate: str
    object: str
    datatype: str = ""
    """Empty for an IRI, and for text in a language."""
    language: str = ""

    def as_json(self) -> dict[str, Any]:
        facet = {"lang": self.language} if self.language else {"datatype": self.datatype}
        literal = {**facet, "value": self.object} if self.language or self.datatype else None
        return {"subject": self.subject, "predicate": self.predicate, "object": literal or self.object}


def triples_under(entries: Iterable[Entry]) -> Iterator[Triple]:
    for entry in entries:
        if entry.children is None:
            continue
        if entry.name in ("triple", "triples"):
            subject, predicate, object_ = map(entry.child, ("subject", "predicate", "object"))
            if subject and predicate and object_:
                yield Triple(_iri(subject), _iri(predicate), *_object(object_))
        yield from triples_under(entry.children)


def triples_entries(triples: Iterable[Triple]) -> tuple[Entry, ...]:
    return tuple(from_xml(_element(triple)) for triple in triples)


def _iri(entry: Entry) -> str:
    return (entry.child("value") or entry).text.strip()


def _object(entry: Entry) -> tuple[str, str, str]:
    if entry.element is not None:
        return entry.text, entry.element.get("datatype", ""), entry.element.get(XML_LANG, "")
    if isinstance(entry.value, str):
        return entry.value, "", ""
    value, datatype, language = entry.child("value") or entry, entry.child("datatype"), entry.child("lang")
    if language:
        return value.text, "", language.text
    if datatype is None:
        implied = {bool: "boolean", int: "integer", str: "string"}.get(type(value.value), "decimal")
        return value.text, XSD + implied, ""
    prefix, _, local = datatype.text.partition(":")
    return value.text, XSD + local if prefix in ("xs", "xsd") else datatype.text, ""


def _element(triple: Triple) -> etree._Element:
    element = etree.Element(etree.QName(SEM, "triple"), nsmap={"sem": SEM})
    for name, text in zip(("subject", "predicate", "object"), triple, strict=False):
        etree.SubElement(element, etree.QName(SEM, name)).text = text
    if triple.language:
        element[-1].set(XML_LANG, triple.language)
    elif triple.datatype:
        element[-1].set("datatype", triple.datatype)
    return element
