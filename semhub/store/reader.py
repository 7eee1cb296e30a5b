"""Reads of the store. No result iterator leaves the call that made it: on another thread it aborts the process."""

from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import Any, TypeVar

import orjson
import polars as pl
from pyoxigraph import DefaultGraph, Literal, NamedNode, QueryResultsFormat

from semhub.model.spreading import threaded
from semhub.store.copies import Copies, packed
from semhub.store.handle import Handle
from semhub.store.shelves import Shelf
from semhub.store.vocabulary import BASE, COMMIT, DOCUMENTS_GRAPH

_SCAN_ROWS = 5_000
_MANY = 2_000
_SLICE = 500
# As measured: a lookup costs what scanning this many quads does, or reading this many rows of a copy.
_SCANNED_PER_LOOKUP = 3
_COPIED_PER_LOOKUP = 60

Found = TypeVar("Found")
Texts = Collection[str] | pl.Series


def among(column: str, values: Texts) -> pl.Expr:
    return pl.col(column).is_in(pl.Series(values, dtype=pl.String).implode())


def changed_predicate(shelf: Shelf) -> str:
    return f"{BASE}changed:{shelf.name}"


class Reader:
    def __init__(self, handle: Handle) -> None:
        self.handle, self.copies = handle, Copies(handle)
        self.head = 0
        """The number of the last commit."""

    def find(self, *pattern: Any) -> Iterator[Any]:
        """Quads by pattern. What kind of term each part is follows from the predicate, which types cannot say."""
        with self.handle.borrowed():
            yield from self.handle.oxigraph.quads_for_pattern(*pattern)

    def rows(self, shelf: Shelf, keys: Texts | None = None) -> pl.DataFrame:
        """The rows with these keys, or all of them, in no particular order."""
        if keys is None:
            return self.rows_where(shelf, pl.lit(True))
        found = self.rows_if_cheaper(shelf, among("key", keys), len(keys)) if len(keys) >= _MANY else None
        return self._looked_up(shelf, keys) if found is None else found

    def rows_in_order(self, shelf: Shelf, keys: Sequence[str]) -> pl.DataFrame:
        """The rows with these keys, in the order asked."""
        return pl.DataFrame({"key": keys}).join(self.rows(shelf, keys), on="key", maintain_order="left")

    def rows_where(self, shelf: Shelf, wanted: pl.Expr) -> pl.DataFrame:
        found = self._copied(shelf, wanted)
        return self._scanned(shelf, wanted) if found is None else found

    def rows_if_cheaper(self, shelf: Shelf, wanted: pl.Expr, lookups: int) -> pl.DataFrame | None:
        """The wanted rows, unless finding them would take longer than so many lookups."""
        found = self._copied(shelf, wanted, lookups) if lookups >= _MANY else None
        if found is None and self._scan_is_cheaper(shelf.predicate, lookups):
            return self._scanned(shelf, wanted)
        return found

    def some_rows(self, shelf: Shelf, wanted: pl.Expr, count: int) -> pl.DataFrame:
        """At least `count` of the wanted rows, if there are so many. It reads no further than it must."""
        found = shelf.rows()
        with closing(self._scan(shelf, _MANY)) as batches:
            while found.height < count and (rows := next(batches, None)) is not None:
                found = pl.concat([found, rows.filter(wanted)])
        return found

    def content(self, shelf: Shelf, key: str) -> str | None:
        found = self.literals([shelf.subject(key)], shelf.predicate)
        return found[0].partition("\n")[2] if found else None

    def changed(self, shelf: Shelf, since: int, until: int) -> list[str]:
        """The keys written or removed by the commits after `since`, up to and with `until`."""
        return self._changed_by(shelf, range(since + 1, until + 1))

    def subjects(
        self, predicate: str, graph: str, objects: Texts, datatype: str | None = None
    ) -> list[tuple[str, str]]:
        """(object, subject IRI) for each quad with one of these objects: IRIs, or literals of `datatype`."""
        pattern = _pattern(predicate, graph)
        if self._scan_is_cheaper(predicate, len(objects), graph):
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

    def own_quads_of(self, subjects: Iterable[str]) -> list[tuple[str, str]]:
        """Those of their quads that are in the documents graph."""
        values, pattern = (
            [str(NamedNode(iri)) for iri in subjects],
            f"GRAPH <{DOCUMENTS_GRAPH}> {{ ?s ?p ?o }}",
        )
        return [
            (
                f"<{found['s']['value']}> <{found['p']['value']}> {Literal(found['o']['value'])}",
                DOCUMENTS_GRAPH,
            )
            for found in self._for_each("?s", values, pattern, "?s ?p ?o")
        ]

    def graphs(self) -> list[str]:
        with self.handle.borrowed():
            return [graph.value for graph in self.handle.oxigraph.named_graphs()]

    def literals(self, subjects: Iterable[str], predicate: str, graph: str = DOCUMENTS_GRAPH) -> list[str]:
        values = [str(NamedNode(iri)) for iri in subjects]
        return [
            solution["o"]["value"]
            for solution in self._for_each("?s", values, _pattern(predicate, graph), "?o")
        ]

    def _changed_by(self, shelf: Shelf, commits: Iterable[int]) -> list[str]:
        lists = self.literals((f"{COMMIT}{number}" for number in commits), changed_predicate(shelf))
        return list(dict.fromkeys(key for text in lists for key in orjson.loads(text)))

    def _looked_up(self, shelf: Shelf, keys: Texts) -> pl.DataFrame:
        def read(some: Sequence[str]) -> pl.DataFrame:
            return shelf.decode(
                pl.Series(self.literals(map(shelf.subject, some), shelf.predicate), dtype=pl.String)
            )

        found = _in_slices(read, list(keys))
        return pl.concat(found, rechunk=True) if len(found) > 1 else found[0]

    def _copied(self, shelf: Shelf, wanted: pl.Expr, lookups: int | None = None) -> pl.DataFrame | None:
        """None unless the shelf's copy gives them sooner than a scan would, and than so many lookups."""
        if not shelf.copied or not (copy := self.copies.of(shelf, self.head)):
            return None
        spare = min(lookups or copy.rows, copy.rows // _SCANNED_PER_LOOKUP)
        spare -= copy.rows // _COPIED_PER_LOOKUP + copy.gaps
        if spare <= 0:
            return None
        outdated = pl.DataFrame({"key": self._changed_by(shelf, copy.lacking())}, {"key": pl.String})
        outdated = outdated.filter(wanted) if wanted.meta.root_names() == ["key"] else outdated
        if outdated.height > spare or (found := copy.rows_where(wanted)) is None:
            return None
        kept = pl.concat([shelf.rows(), *found]).filter(~among("key", outdated["key"]))
        return pl.concat([kept, self._looked_up(shelf, outdated["key"]).filter(wanted)], rechunk=True)

    def _scanned(self, shelf: Shelf, wanted: pl.Expr) -> pl.DataFrame:
        """It leaves a new copy of a large shelf behind."""
        found, batches, count, head = [], [], 0, self.head
        with self.handle.borrowed():  # Or an erasure could replace the store before the copy is written.
            for rows in self._scan(shelf, _SCAN_ROWS):
                found.append(rows.filter(wanted))
                if shelf.copied and (count := count + rows.height) >= _MANY:
                    batches.append(packed(rows.filter(pl.col("commit") <= head)))
            if batches:
                self.copies.set_base(shelf, head, count, batches)
        return pl.concat(found)

    def _scan_is_cheaper(self, predicate: str, lookups: int, graph: str = DOCUMENTS_GRAPH) -> bool:
        """Whether reading all quads of a predicate beats so many lookups. Skipping quads costs next to nothing."""
        if lookups < _MANY:
            return False
        beyond = (
            f"SELECT ?s {{ {_pattern(predicate, graph)} }} OFFSET {lookups * _SCANNED_PER_LOOKUP} LIMIT 1"
        )
        return not list(self._solutions(beyond))

    def _scan(self, shelf: Shelf, batch: int) -> Generator[pl.DataFrame, None, None]:
        """The caller drains or closes it."""
        yield shelf.rows()
        found = self._solutions(f"SELECT ?o {{ {_pattern(shelf.predicate, DOCUMENTS_GRAPH)} }}")
        try:
            while literals := [solution[0].value for solution in islice(found, batch)]:
                yield shelf.decode(pl.Series(literals, dtype=pl.String))
        finally:
            del found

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

        return chain.from_iterable(_in_slices(solved, values) if values else ())


def _in_slices(read: Callable[[Sequence[str]], Found], texts: Sequence[str]) -> list[Found]:
    """Many are read on threads, in slices small enough to use the same memory again."""
    return list(
        threaded(read, (texts[start : start + _SLICE] for start in range(0, len(texts) or 1, _SLICE)))
    )


def _pattern(predicate: str, graph: str) -> str:
    triple = f"?s {NamedNode(predicate)} ?o"
    return f"GRAPH {NamedNode(graph)} {{ {triple} }}" if graph else triple


def _graph(iri: str) -> NamedNode | DefaultGraph:
    return NamedNode(iri) if iri else DefaultGraph()
