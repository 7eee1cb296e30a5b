"""The triples that documents carry: found in JSON and XML, and written as either or as N-Triples."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl
from lxml import etree

from semhub.model.documents import Documents
from semhub.paths.columns import roots
from semhub.paths.conversion import XML_LANG
from semhub.paths.nodes import SEM, Iri, JsonNode, Node, XmlNode, envelope_part
from semhub.paths.parsing import Element
from semhub.paths.terms import XSD, datatype_of, literal_term, to_term

_PARTS = ("subject", "predicate", "object")
_LOOKS_LIKE_AN_IRI = re.compile(r"(?:[A-Za-z][A-Za-z0-9+.-]*:|[/#])\S+")
_SCHEMA = pl.Schema({"row": pl.UInt32(), "triple": pl.String()})


class Triple(NamedTuple):
    subject: str
    predicate: str
    object: str
    datatype: str = ""
    """Empty for an IRI, and for text that is bare or in a language."""
    language: str = ""
    is_bare_text: bool = False
    """JSON may give text with no datatype, if it does not look like an IRI."""

    @classmethod
    def at(cls, node: Node) -> Triple | None:
        """The one whose parts are this node's children."""
        subject, predicate, object_ = map(node.child, _PARTS)
        if not (subject and predicate and object_):
            return None
        resources = (each.child("value") or each for each in (subject, predicate))
        subject_iri, predicate_iri = (each.text.strip() for each in resources)
        return cls(subject_iri, predicate_iri, *_object(object_))

    @classmethod
    def from_json(cls, written: Any) -> Triple:
        """With or without its `triple` wrapper. Raises ValueError if it is none."""
        node = JsonNode("", written, None)
        if triple := cls.at(node.child("triple") or node):
            return triple
        raise ValueError("a triple lacks its subject, predicate or object")

    def as_json(self) -> dict[str, Any]:
        facet = {"lang": self.language} if self.language else {"datatype": self.datatype}
        object_ = {**facet, "value": self.object} if self.language or self.datatype else self.object
        return {"triple": {"subject": self.subject, "predicate": self.predicate, "object": object_}}

    def as_element(self) -> Element:
        element = etree.Element(etree.QName(SEM, "triple"), nsmap={"sem": SEM})
        for name, text in zip(_PARTS, self, strict=False):
            etree.SubElement(element, etree.QName(SEM, name)).text = str(text)
        if self.language:
            element[-1].set(XML_LANG, self.language)
        elif self.datatype or self.is_bare_text:
            element[-1].set("datatype", self.datatype or f"{XSD}string")
        return element

    def as_text(self) -> str:
        """N-Triples, with no final dot."""
        is_literal = self.datatype or self.language or self.is_bare_text
        if is_literal and self.datatype not in ("sem:iri", f"{SEM}#iri"):
            object_ = literal_term(self.object, _expanded(self.datatype), self.language)
        else:
            object_ = to_term(Iri(self.object.strip()))
        return f"{to_term(Iri(self.subject))} {to_term(Iri(self.predicate))} {object_}"


def embedded_triples(documents: Documents) -> pl.DataFrame:
    """Each distinct triple of each document, as N-Triples."""
    rows = documents.frame["content"].str.contains("predicate", literal=True).arg_true()
    holders = zip(rows, roots(documents.take(rows)), strict=True) if len(rows) else ()
    found = ((row, triple.as_text()) for row, document in holders for triple in triples_in(document))
    return pl.DataFrame(list(dict.fromkeys(found)), _SCHEMA, orient="row")


def triples_in(document: Node) -> Iterator[Triple]:
    """Outside its attachments. Beyond an envelope's `triples`, one in XML must have MarkLogic's namespace."""
    envelope = document.child("envelope")
    for part in (envelope or document).children():
        if envelope and part.name == "attachments":
            continue
        is_list = bool(envelope) and part.name == "triples"
        for node in (part, *part.descendants()):
            is_named = node.name == "triple" and (isinstance(node, JsonNode) or node.namespace == SEM)
            if (is_named or is_list) and (triple := Triple.at(node)):
                yield triple


def triple_elements(document: Node) -> list[Node]:
    """Those in an XML envelope's `triples`."""
    part = envelope_part(document, "triples")
    return [node for node in part.descendants() if node.name == "triple"] if part else []


def _object(node: Node) -> tuple[str, str, str, bool]:
    value = node.child("value") or node
    facets = {facet.name: facet.text for facet in (*node.children(), *node.attributes())}
    datatype, language = facets.get("datatype", ""), facets.get("lang", "")
    if language:
        return value.text, "", language, False
    if datatype:
        return value.text, datatype if isinstance(node, XmlNode) else _expanded(datatype), "", False
    if value is node and (isinstance(node, XmlNode) or isinstance(node.value, str)):
        is_text = isinstance(node, JsonNode) and not _LOOKS_LIKE_AN_IRI.fullmatch(node.text)
        return node.text, "", "", is_text
    return value.text, datatype_of(value.value if isinstance(value, JsonNode) else ""), "", False


def _expanded(datatype: str) -> str:
    return re.sub("^xsd?:", XSD, datatype)
