"""Reads of quads. No result iterator leaves the call that made it: on another thread it aborts the process."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

import orjson
import polars as pl
from pyoxigraph import DefaultGraph, Literal, NamedNode, QueryResultsFormat

from semhub.model.spreading import threaded
from semhub.store.handle import Handle
from semhub.store.vocabulary import DOCUMENTS_GRAPH

MANY = 2_000
"""Fewer lookups than this are never worth a scan."""
SCANNED_PER_LOOKUP = 3
"""As measured: a lookup costs what scanning this many quads does."""
_SLICE = 500

Found = TypeVar("Found")
Texts = Collection[str] | pl.Series
Quad = tuple[str, str]
"""A triple as N-Triples text, and its graph."""


class QuadReader:
    def __init__(self, handle: Handle) -> None:
        self.handle = handle

    def find(self, *pattern: Any) -> Iterator[Any]:
        """Quads by pattern. What kind of term each part is follows from the predicate, which types cannot say."""
        with self.handle.borrowed():
            yield from self.handle.oxigraph.quads_for_pattern(*pattern)

    def subjects(
        self, predicate: str, graph: str, objects: Texts, datatype: str | None = None
    ) -> list[tuple[str, str]]:
        """(object, subject IRI) for each quad with one of these objects: IRIs, or literals of `datatype`."""
        pattern = _pattern(predicate, graph)
        if self.scan_is_cheaper(predicate, len(objects), graph):
            wanted = set(objects)
            found = self._solutions(f"SELECT ?o ?s {{ {pattern} }}")
            return [(object_.value, subject.value) for object_, subject in found if object_.value in wanted]
        # Each object goes with its place, since Oxigraph respells typed literals.
        texts, kind = list(objects), NamedNode(datatype) if datatype else None
        terms = (Literal(text, datatype=kind) if kind else NamedNode(text) for text in texts)
        values = [f"({place} {term})" for place, term in enumerate(terms)]
        return [
            (texts[int(solution["place"]["value"])], solution["s"]["value"])
            for solution in self._for_each("(?place ?o)", values, pattern, "?place ?s")
        ]

    def holds(self, predicate: str, graph: str = DOCUMENTS_GRAPH) -> bool:
        return any(True for _ in self.find(None, NamedNode(predicate), None, _graph(graph)))

    def quads_of(self, subject: str) -> list[Quad]:
        """The quads of a row's subject, and of the structured values below it."""
        found = []
        below = f"{subject}#"
        waiting = [NamedNode(subject)]
        while waiting:
            for quad in self.find(waiting.pop(), None, None, None):
                graph, object_ = quad.graph_name, quad.object
                found.append((str(quad.triple), "" if isinstance(graph, DefaultGraph) else graph.value))
                if isinstance(object_, NamedNode) and object_.value.startswith(below):
                    waiting.append(object_)
        return found

    def documents_quads_of(self, subjects: Iterable[str]) -> list[Quad]:
        """Those of their quads that are in the documents graph."""
        values = [str(NamedNode(iri)) for iri in subjects]
        solutions = self._for_each("?s", values, f"GRAPH <{DOCUMENTS_GRAPH}> {{ ?s ?p ?o }}", "?s ?p ?o")
        terms = ([solution[name]["value"] for name in "spo"] for solution in solutions)
        return [(f"<{s}> <{p}> {Literal(o)}", DOCUMENTS_GRAPH) for s, p, o in terms]

    def graphs(self) -> list[str]:
        with self.handle.borrowed():
            return [graph.value for graph in self.handle.oxigraph.named_graphs()]

    def literals(self, subjects: Iterable[str], predicate: str, graph: str = DOCUMENTS_GRAPH) -> list[str]:
        values = [str(NamedNode(iri)) for iri in subjects]
        return [
            solution["o"]["value"]
            for solution in self._for_each("?s", values, _pattern(predicate, graph), "?o")
        ]

    def every_literal(self, predicate: str) -> Iterator[str]:
        """The caller drains or drops it."""
        return (
            found[0].value
            for found in self._solutions(f"SELECT ?o {{ {_pattern(predicate, DOCUMENTS_GRAPH)} }}")
        )

    def scan_is_cheaper(self, predicate: str, lookups: int, graph: str = DOCUMENTS_GRAPH) -> bool:
        """Whether reading all quads of a predicate beats so many lookups. Skipping quads costs next to nothing."""
        if lookups < MANY:
            return False
        beyond = f"SELECT ?s {{ {_pattern(predicate, graph)} }} OFFSET {lookups * SCANNED_PER_LOOKUP} LIMIT 1"
        return not list(self._solutions(beyond))

    def _solutions(self, query: str) -> Iterator[Any]:
        """SPARQL decodes only the terms that it selects, which makes it twice as quick as `find`."""
        with self.handle.borrowed():
            yield from self._answer(query)

    def _answer(self, query: str) -> Any:
        return self.handle.oxigraph.query(query)

    def _for_each(self, variables: str, values: Sequence[str], pattern: str, selected: str) -> Iterator[Any]:
        """The solutions of a pattern for each of some values, in their order, as SPARQL's JSON has them."""

        def solved(some: Sequence[str]) -> Any:
            given = f"VALUES {variables} {{ {' '.join(some)} }}"
            query = f"SELECT {selected} {{ {given} LATERAL {{ {pattern} }} }}"
            with self.handle.borrowed():  # Serialising lets go of the GIL, which iterating does not.
                text = self._answer(query).serialize(format=QueryResultsFormat.JSON)
            return orjson.loads(text)["results"]["bindings"]

        return chain.from_iterable(in_slices(solved, values) if values else ())


def in_slices(read: Callable[[Sequence[str]], Found], texts: Sequence[str]) -> list[Found]:
    """Many are read on threads, in slices small enough to use the same memory again."""
    return list(
        threaded(read, (texts[start : start + _SLICE] for start in range(0, len(texts) or 1, _SLICE)))
    )


def _pattern(predicate: str, graph: str) -> str:
    triple = f"?s {NamedNode(predicate)} ?o"
    return f"GRAPH {NamedNode(graph)} {{ {triple} }}" if graph else triple


def _graph(iri: str) -> NamedNode | DefaultGraph:
    return NamedNode(iri) if iri else DefaultGraph()
