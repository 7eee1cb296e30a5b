"""Triples that documents carry, and terms as N-Triples text."""

import re
import sys
from datetime import date, datetime, time
from decimal import Decimal
from urllib.parse import quote

import polars as pl

from semhub.model.documents import Documents
from semhub.paths.columns import roots
from semhub.paths.datatypes import DATATYPES
from semhub.paths.nodes import SEM, Iri, Item, JsonNode, Node, XmlNode, text_of
from semhub.paths.parsing import Numeral, dump_json

XSD = "http://www.w3.org/2001/XMLSchema#"

_RELATIVE_HOST = "http://relative.semhub.invalid"
RELATIVE_BASE = f"{_RELATIVE_HOST}/~/"
"""Stores take absolute IRIs only. A query with this base finds a relative IRI as it was written."""

_UNFIT = re.compile(r"%(?![0-9A-Fa-f]{2})|[^\w\-.~:/?#@!$&'()*+,;=%]|[\ufb00-\U0010ffff]")
_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(?://(?:[^/?#@]*@)?[^/?#@:]*(?::[0-9]*)?(?:[/?#]|$)|(?!//))")
_LOOKS_LIKE_AN_IRI = re.compile(r"(?:[A-Za-z][A-Za-z0-9+.-]*:|[/#])\S+")
_LANGUAGE = re.compile(r"[A-Za-z]{2,3}(?:-[A-Za-z]{4})?(?:-(?:[A-Za-z]{2}|[0-9]{3}))?")
_PYTHON_TYPES = (
    (bool, "boolean"),
    (int, "integer"),
    (Decimal, "decimal"),
    (float, "double"),
    (datetime, "dateTime"),
    (date, "date"),
    (time, "time"),
)
_SCHEMA = pl.Schema({"row": pl.UInt32(), "triple": pl.String()})


def absolute(iri: str) -> str:
    """A valid absolute IRI. Characters that no IRI may hold are percent-encoded."""
    before, mark, fragment = _UNFIT.sub(lambda found: quote(found[0]), iri).partition("#")
    iri = before + mark + fragment.replace("#", "%23")
    if _ABSOLUTE.match(iri):
        return iri
    return (_RELATIVE_HOST if iri.startswith("/") else RELATIVE_BASE) + iri


def relative(iri: str) -> str:
    if iri.startswith(RELATIVE_BASE):
        return iri.removeprefix(RELATIVE_BASE)
    return iri.removeprefix(_RELATIVE_HOST) if iri.startswith(f"{_RELATIVE_HOST}/") else iri


def to_term(value: Item) -> str:
    """An rdflib term, an `Iri`, a node's value or an atomic value, as N-Triples writes it."""
    if isinstance(value, Iri):
        return f"<{absolute(value)}>"
    if (rdflib := sys.modules.get("rdflib")) and isinstance(value, rdflib.term.Identifier):
        if isinstance(value, rdflib.Literal):
            return _literal(str(value), str(value.datatype or ""), value.language or "")
        # A blank node could not be found again to be deleted, so it gets a name.
        return to_term(Iri(f"{SEM}/blank/{value}" if isinstance(value, rdflib.BNode) else value))
    if isinstance(value, Node):
        return to_term(value.value if isinstance(value, JsonNode) and value.is_leaf else value.text)
    if isinstance(value, Numeral) and "e" not in value.text.lower():
        return _literal(value.text, f"{XSD}decimal")
    datatype = next((name for kind, name in _PYTHON_TYPES if isinstance(value, kind)), None)
    if datatype is None and getattr(value, "name", None) in DATATYPES:
        datatype = value.name
    text = value.isoformat() if isinstance(value, date | time) else text_of(value)
    return _literal(text, XSD + (datatype or "string"))


def embedded_triples(documents: Documents) -> pl.DataFrame:
    """Each distinct triple of each document, outside its attachments."""
    rows = documents.frame["content"].str.contains("predicate", literal=True).arg_true()
    holders = zip(rows, roots(documents.take(rows)), strict=True) if len(rows) else ()
    found = [(row, triple) for row, document in holders for triple in triples_in(document)]
    return pl.DataFrame(found, _SCHEMA, orient="row")


def triples_in(document: Node) -> list[str]:
    envelope = document.child("envelope")
    parts = [part for part in (envelope or document).children() if not envelope or part.name != "attachments"]
    found = (
        [node.child(name) for name in ("subject", "predicate", "object")]
        for part in parts
        for node in (part, *part.descendants())
        if node.name == "triple" and (isinstance(node, JsonNode) or node.namespace == SEM)
    )
    triples = (f"{_resource(s)} {_resource(p)} {_object(o)}" for s, p, o in found if s and p and o)
    return list(dict.fromkeys(triples))


def _resource(node: Node) -> str:
    return to_term(Iri((node.child("value") or node).text.strip()))


def _object(node: Node) -> str:
    value: Node
    if isinstance(node, XmlNode):
        value, facets = node, {attribute.name: attribute.text for attribute in node.attributes()}
    else:
        value, facets = node.child("value") or node, {child.name: child.text for child in node.children()}
    datatype = facets.get("datatype", "")
    if datatype in ("sem:iri", f"{SEM}#iri"):
        return _resource(value)
    if datatype or "lang" in facets:
        return _literal(value.text, re.sub("^xsd?:", XSD, datatype), facets.get("lang", ""))
    is_iri = value is node and (isinstance(node, XmlNode) or _LOOKS_LIKE_AN_IRI.fullmatch(node.text))
    return _resource(node) if is_iri else to_term(value)


def _literal(text: str, datatype: str, language: str = "") -> str:
    quoted = dump_json(str(text))  # JSON's escapes are all legal in N-Triples.
    if _LANGUAGE.fullmatch(language):
        return f"{quoted}@{language.lower()}"
    plain = datatype in ("", f"{XSD}string") or datatype.endswith("#langString")
    return quoted if plain else f"{quoted}^^<{absolute(datatype)}>"
