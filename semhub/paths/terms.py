"""IRIs and literals, as N-Triples text."""

import re
import sys
from datetime import date, datetime, time
from decimal import Decimal
from urllib.parse import quote

from semhub.paths.datatypes import DATATYPES
from semhub.paths.nodes import SEM, Iri, Item, JsonNode, Node, text_of
from semhub.paths.parsing import Numeral, dump_json

XSD = "http://www.w3.org/2001/XMLSchema#"

_RELATIVE_HOST = "http://relative.semhub.invalid"
RELATIVE_BASE = f"{_RELATIVE_HOST}/~/"
"""Stores take absolute IRIs only. A query with this base finds a relative IRI as it was written."""

_UNFIT = re.compile(r"%(?![0-9A-Fa-f]{2})|[^\w\-.~:/?#@!$&'()*+,;=%]|[\ufb00-\U0010ffff]")
_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(?://(?:[^/?#@]*@)?[^/?#@:]*(?::[0-9]*)?(?:[/?#]|$)|(?!//))")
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
            return literal_term(str(value), str(value.datatype or ""), value.language or "")
        # A blank node could not be found again to be deleted, so it gets a name.
        return to_term(Iri(f"{SEM}/blank/{value}" if isinstance(value, rdflib.BNode) else value))
    if isinstance(value, Node):
        return to_term(value.value if isinstance(value, JsonNode) and value.is_leaf else value.text)
    text = value.isoformat() if isinstance(value, date | time) else text_of(value)
    return literal_term(text, datatype_of(value))


def datatype_of(value: Item) -> str:
    """The IRI of an atomic value's datatype."""
    if isinstance(value, Numeral) and "e" not in value.text.lower():
        return f"{XSD}decimal"
    datatype = next((name for kind, name in _PYTHON_TYPES if isinstance(value, kind)), None)
    if datatype is None and getattr(value, "name", None) in DATATYPES:
        datatype = value.name
    return XSD + (datatype or "string")


def literal_term(text: str, datatype: str, language: str = "") -> str:
    quoted = dump_json(str(text))  # JSON's escapes are all legal in N-Triples.
    if _LANGUAGE.fullmatch(language):
        return f"{quoted}@{language.lower()}"
    plain = datatype in ("", f"{XSD}string") or datatype.endswith("#langString")
    return quoted if plain else f"{quoted}^^<{absolute(datatype)}>"
