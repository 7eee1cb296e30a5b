"""The IRIs that the hub writes. They are part of the stored format."""

import re
from urllib.parse import quote

from semhub.model.entity_types import EntityType

FORMAT_VERSION = 2

BASE = "urn:semhub:"
HUB = f"{BASE}vocabulary:"
PROV = "http://www.w3.org/ns/prov#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
XSD = "http://www.w3.org/2001/XMLSchema#"

ENTITY = f"{BASE}entity:"
RECORD = f"{BASE}record:"
REVISION = f"{BASE}revision:"
STAGED = f"{BASE}staging:"
COMMIT = f"{BASE}commit:"
AGENT = f"{BASE}agent:"
GRAPH = f"{BASE}graph:"

DEFAULT_GRAPH = ""
RECORDS_GRAPH = f"{GRAPH}records"
PROVENANCE_GRAPH = f"{GRAPH}provenance"
DOCUMENTS_GRAPH = f"{GRAPH}documents"
PII_GRAPH = f"{GRAPH}pii"
PII_RECORDS_GRAPH = f"{GRAPH}pii-records"
PROTECTED_GRAPHS = frozenset({DOCUMENTS_GRAPH, PII_GRAPH, PII_RECORDS_GRAPH})

TYPE = f"{RDF}type"
DERIVED_FROM = f"{PROV}wasDerivedFrom"
GENERATED_BY = f"{PROV}wasGeneratedBy"
PRIMARY_SOURCE = f"{PROV}hadPrimarySource"
ANCHOR = f"{HUB}anchor"
CANDIDATE = f"{HUB}candidate"
FORMAT = f"{HUB}format"
REDIRECTS_TO = f"{HUB}redirectsTo"
STALE = f"{HUB}stale"
SUPPLIES = f"{HUB}supplies"
URI = f"{HUB}uri"

PREFIXES = {"hub": HUB, "entity": ENTITY, "graph": GRAPH, "prov": PROV, "rdf": RDF, "rdfs": RDFS, "xsd": XSD}

_is_plain = re.compile(r"[A-Za-z0-9._~/-]*").fullmatch


def escaped(key: str) -> str:
    """A key as the end of an IRI."""
    return key if _is_plain(key) else quote(key, safe="/")


def property_iri(entity_type: EntityType | None, path: str) -> str:
    """The predicate of a dotted path: the IRI of the definition that holds it, then its name."""
    if entity_type is None:
        return f"{BASE}property:{escaped(path)}"
    *parents, last = entity_type.chain(path)
    holder = parents[-1].structure if parents else entity_type.name
    return f"{entity_type.model_iri}/{holder}/{escaped(last.name)}"
