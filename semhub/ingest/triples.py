"""Files of RDF, as reference triples."""

from hashlib import blake2b
from pathlib import Path

from semhub.ingest.text import read_whole, suffix_of
from semhub.model.errors import InputError

RDF_SUFFIXES = (".ttl", ".nt")


def is_rdf(path: Path) -> bool:
    return suffix_of(path) in RDF_SUFFIXES


def read_triples(path: Path, file: str) -> list[str]:
    """As N-Triples with no final dots. Blank nodes get IRIs, the same at each reading, so that they can be replaced."""
    from pyoxigraph import BlankNode, RdfFormat, parse

    from semhub.paths.nodes import SEM
    from semhub.paths.terms import RELATIVE_BASE

    data = read_whole(path, file).removeprefix(b"\xef\xbb\xbf")
    salt = blake2b(data, digest_size=8).hexdigest()
    labels: dict[object, str] = {}

    def spelt(term: object) -> str:
        return (
            labels.setdefault(term, f"<{SEM}/blank/{salt}n{len(labels)}>")
            if isinstance(term, BlankNode)
            else str(term)
        )

    try:
        quads = parse(data, RdfFormat.TURTLE, base_iri=RELATIVE_BASE)
        return [f"{spelt(quad.subject)} {quad.predicate} {spelt(quad.object)}" for quad in quads]
    except SyntaxError as error:
        problem = f"this is not valid Turtle: {error.msg}"
        raise InputError(problem, "Correct it there.", file, f"line {error.lineno}") from None
