"""Named graphs of reference triples. Like those of documents, their triples are in the default graph too."""

from collections.abc import Iterator

import pyoxigraph as ox

from semhub.hub.session import Session
from semhub.model.access import Role
from semhub.model.errors import InputError, LimitError
from semhub.paths.nodes import SEM
from semhub.paths.parsing import dump_xml, parse_xml
from semhub.paths.terms import RELATIVE_BASE
from semhub.store.shelves import GRAPHS

UNNAMED = f"{SEM}#default-graph"
"""Where triples go that are given no graph."""

RDF_FORMATS = {
    "text/turtle": ox.RdfFormat.TURTLE,
    "application/n-triples": ox.RdfFormat.TURTLE,  # Which, unlike N-Triples, allows relative IRIs.
    "application/rdf+xml": ox.RdfFormat.RDF_XML,
}

_MAX_QUOTATIONS = 500  # The parser would crash on triples quoted thousands deep.


class Graphs(Session):
    def write_graph(
        self, name: str, rdf: bytes, media_type: str = "text/turtle", *, merge: bool = False
    ) -> bool:
        """Replaces the graph's triples or, with `merge`, adds to them. Tells whether the graph is new."""
        with self.drafting("write graph", Role.STEWARD) as draft:
            triples = list(_triples(rdf, media_type, name))
            stored = self.workspace.store.content(GRAPHS, name)
            draft.put_graph(name, triples + (stored.split("\n") if merge and stored else []))
            draft.commit(atomic=True)
        return stored is None

    def delete_graph(self, name: str) -> None:
        with self.drafting("delete graph", Role.STEWARD) as draft:
            draft.put_graph(name, None)
            draft.commit(atomic=True)


def _triples(rdf: bytes, media_type: str, graph: str) -> Iterator[str]:
    if media_type not in RDF_FORMATS:
        raise InputError(f"triples cannot be read from {media_type!r}", f"Send {' or '.join(RDF_FORMATS)}.")
    if RDF_FORMATS[media_type] == ox.RdfFormat.RDF_XML:
        rdf = dump_xml(parse_xml(rdf, graph)).encode()
    elif rdf.count(b"<<") > _MAX_QUOTATIONS:
        raise LimitError(f"it has '<<' more than {_MAX_QUOTATIONS} times", "Leave out quoted triples.", graph)
    text = rdf.removeprefix(b"\xef\xbb\xbf")
    try:
        quads = list(ox.parse(text, RDF_FORMATS[media_type], base_iri=RELATIVE_BASE, rename_blank_nodes=True))
    except SyntaxError as error:
        raise InputError(f"this is not valid RDF: {error.msg}", "Correct it there.", graph) from None
    for quad in quads:
        if isinstance(quad.object, ox.Triple):
            raise InputError(
                "quoted triples are not supported", "Give the statement an IRI of its own.", graph
            )
        # A blank node could not be found again to be deleted, so it gets a name.
        yield " ".join(
            f"<{SEM}/blank/{term.value}>" if isinstance(term, ox.BlankNode) else str(term)
            for term in (quad.subject, quad.predicate, quad.object)
        )
