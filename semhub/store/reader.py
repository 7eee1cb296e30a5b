"""Reads of the store. No result iterator leaves the call that made it: on another thread it aborts the process."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import orjson
import polars as pl
from pyoxigraph import DefaultGraph, Literal, NamedNode, Store

from semhub.store.shelves import Shelf
from semhub.store.vocabulary import BASE, COMMIT, DOCUMENTS_GRAPH

_DOCUMENTS = NamedNode(DOCUMENTS_GRAPH)
_SCAN_ROWS = 20_000
_MANY = 2_000

Texts = Collection[str] | pl.Series


def among(column: str, values: Texts) -> pl.Expr:
    return pl.col(column).is_in(pl.Series(values, dtype=pl.String).implode())


def changed_predicate(shelf: Shelf) -> str:
    return f"{BASE}changed:{shelf.name}"


class Reader:
    def __init__(self, oxigraph: Store) -> None:
        self.oxigraph = oxigraph
        self.issued_ids = 0

    @property
    def find(self) -> Callable[..., Iterator[Any]]:
        """Quads by pattern. What kind of term each part is follows from the predicate, which types cannot say."""
        return self.oxigraph.quads_for_pattern

    def rows(self, shelf: Shelf, keys: Texts | None = None) -> pl.DataFrame:
        """The rows with these keys, or all of them, in no particular order."""
        if keys is None:
            return self._scan(shelf)
        if self._few_stored(shelf.predicate, DOCUMENTS_GRAPH, len(keys)):
            return self._scan(shelf).filter(among("key", keys))
        return shelf.decode(
            pl.Series(self.literals(map(shelf.subject, keys), shelf.predicate), dtype=pl.String)
        )

    def rows_in_order(self, shelf: Shelf, keys: Sequence[str]) -> pl.DataFrame:
        """The rows with these keys, in the order asked."""
        return pl.DataFrame({"key": keys}).join(self.rows(shelf, keys), on="key", maintain_order="left")

    def some_rows(self, shelf: Shelf, wanted: pl.Expr, count: int) -> pl.DataFrame:
        """At least `count` of the wanted rows, if there are so many. It reads no further than it must."""
        found = self.find(None, NamedNode(shelf.predicate), None, _DOCUMENTS)
        rows = shelf.rows()
        while rows.height < count and (literals := [quad.object.value for quad in islice(found, _MANY)]):
            rows = pl.concat([rows, shelf.decode(pl.Series(literals, dtype=pl.String)).filter(wanted)])
        del found
        return rows

    def content(self, shelf: Shelf, key: str) -> str | None:
        found = self.literals([shelf.subject(key)], shelf.predicate)
        return found[0].partition("\n")[2] if found else None

    def changed(self, shelf: Shelf, since: int, until: int) -> list[str]:
        """The keys written or removed by the commits after `since`, up to and with `until`."""
        commits = (f"{COMMIT}{number}" for number in range(since + 1, until + 1))
        lists = self.literals(commits, changed_predicate(shelf))
        return list(dict.fromkeys(key for text in lists for key in orjson.loads(text)))

    def subjects(
        self, predicate: str, graph: str, objects: Texts, datatype: str | None = None
    ) -> list[tuple[str, str]]:
        """(object, subject IRI) for each quad with one of these objects: IRIs, or literals of `datatype`."""
        match, link, place = self.find, NamedNode(predicate), _graph(graph)
        if self._few_stored(predicate, graph, len(objects)):
            found = [(quad.object.value, quad.subject.value) for quad in match(None, link, None, place)]
            wanted = set(objects) if found else set()
            return [pair for pair in found if pair[0] in wanted]
        kind = NamedNode(datatype) if datatype else None
        return [
            (text, quad.subject.value)
            for text in objects
            for quad in match(None, link, Literal(text, datatype=kind) if kind else NamedNode(text), place)
        ]

    def holds(self, predicate: str, graph: str = DOCUMENTS_GRAPH) -> bool:
        return any(True for _ in self.find(None, NamedNode(predicate), None, _graph(graph)))

    def quads_of(self, subject: str) -> list[tuple[str, str]]:
        """The (triple, graph) quads of a row's subject, and of the structured values below it."""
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

    def graphs(self) -> list[str]:
        return [graph.value for graph in self.oxigraph.named_graphs()]

    def literals(self, subjects: Iterable[str], predicate: str, graph: str = DOCUMENTS_GRAPH) -> list[str]:
        match, link, place = self.find, NamedNode(predicate), _graph(graph)
        return [quad.object.value for iri in subjects for quad in match(NamedNode(iri), link, None, place)]

    def _scan(self, shelf: Shelf) -> pl.DataFrame:
        found = self.find(None, NamedNode(shelf.predicate), None, _DOCUMENTS)
        frames = [shelf.rows()]
        while literals := [quad.object.value for quad in islice(found, _SCAN_ROWS)]:
            frames.append(shelf.decode(pl.Series(literals, dtype=pl.String)))
        del found
        return pl.concat(frames)

    def _few_stored(self, predicate: str, graph: str, wanted: int) -> bool:
        """Whether a scan beats `wanted` lookups, as it does when they are most of what is stored."""
        if wanted < _MANY:
            return False
        pattern = (None, NamedNode(predicate), None, _graph(graph))
        # Counting costs half as much as the lookups, so it is cut short in a hub that is known to be far larger.
        limit = wanted // 10 if self.issued_ids > 4 * wanted else wanted * 5 // 4
        return not any(True for _ in islice(self.find(*pattern), limit, None))


def _graph(iri: str) -> NamedNode | DefaultGraph:
    return NamedNode(iri) if iri else DefaultGraph()
