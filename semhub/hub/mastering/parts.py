"""Gives rows the quads that belong to them, under one project's models and templates."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from semhub.hub.mastering.personal_keys import key_marks
from semhub.hub.mastering.spellings import spelling_marks
from semhub.model.documents import Database, Documents
from semhub.paths.terms import RELATIVE_BASE, absolute
from semhub.paths.triples import embedded_triples
from semhub.project.project import Project
from semhub.store import statements
from semhub.store import vocabulary as v
from semhub.store.changes import Part
from semhub.store.reader import among
from semhub.store.shelves import DOCUMENTS, GRAPHS, VERSION_KEY, shelves_of
from semhub.store.terms import iris
from semhub.views.extraction import Extractor


def graph_iri(name: str) -> str:
    """The named graph of a collection. No collection can name one of the hub's own graphs."""
    return RELATIVE_BASE + v.escaped(name) if name.startswith(v.BASE) else absolute(name)


class PartMaker:
    def __init__(self, project: Project, extractor: Extractor) -> None:
        self._models, self._extractor = project.models, extractor

    def records(self, name: str, records: Documents, removed: Sequence[str] = ()) -> Part:
        model = self._models.get(name)
        quads = (
            statements.of_records(name, model, records) + key_marks(model, records) if len(records) else []
        )
        return Part(shelves_of(name).records, records.frame, removed, quads)

    def entities(self, name: str, rows: pl.DataFrame, envelopes: Documents) -> Part:
        """`rows["served"]` gives each live entity's row in `envelopes`."""
        shelf, model = shelves_of(name).entities, self._models.get(name)
        if not rows.height:
            return Part(shelf, rows)
        live = rows.drop_nulls("served")
        served = envelopes.take(live["served"])
        graph = v.PII_GRAPH if model and model.has_pii else v.DEFAULT_GRAPH
        quads = statements.of_entities(name, model, rows, served)
        quads += spelling_marks(model, self._models, live) if model else []
        subjects = iris(shelf.prefix, live["key"])
        if (triples := self._triples(served, name if model else None, subjects)).height:
            quads += statements.supplied(subjects, triples.with_columns(graph=pl.lit(graph)))
        return Part(shelf, rows, quads=quads)

    def replacing_entities(self, name: str, part: Part, stored: pl.DataFrame) -> Part:
        """The part, knowing which of these rows it replaces. They must have been stored under the same model."""
        rows = stored.filter(among("key", part.keys))
        served = statements.served(rows.drop_nulls("members"))
        quads = statements.of_entities(name, self._models.get(name), rows, served) if rows.height else []
        return replace(part, former=Part(part.shelf, rows, quads=quads))

    def replacing_reviews(self, name: str, part: Part, stored: pl.DataFrame) -> Part:
        return replace(part, former=self.reviews(name, stored.filter(among("key", part.keys)), []))

    def revisions(self, name: str, superseded: pl.DataFrame) -> Part:
        shelf = shelves_of(name).revisions
        if not superseded.height:
            return Part(shelf, superseded)
        rows = superseded.drop("golden").with_columns(key=VERSION_KEY)
        return Part(shelf, rows, quads=statements.of_revisions(name, self._models.get(name), rows))

    def reviews(self, name: str, rows: pl.DataFrame, closed: Sequence[str]) -> Part:
        return Part(
            shelves_of(name).reviews, rows, closed, statements.of_reviews(name, rows) if rows.height else []
        )

    def documents(self, database: Database, documents: Documents, removed: Sequence[str] = ()) -> Part:
        """The triples of a final document are in the default graph, and in a graph for each of its collections."""
        shelf, rows = DOCUMENTS[database], documents.frame
        if (
            database is Database.STAGING
            or not len(documents)
            or not (triples := self._triples(documents)).height
        ):
            return Part(shelf, rows, removed)
        quads = _in_graphs(iris(shelf.prefix, rows["key"]), triples, rows["collections"])
        return Part(shelf, rows, removed, quads)

    def graphs(self, rows: pl.DataFrame, removed: Sequence[str] = ()) -> Part:
        """Reference triples: `content` has one a line, and `key` is the name of their graph."""
        triples = (
            rows.select(triple=pl.col("content").str.split("\n")).with_row_index("row").explode("triple")
        )
        names = rows.select(pl.concat_list("key")).to_series()
        quads = _in_graphs(iris(GRAPHS.prefix, rows["key"]), triples.filter(pl.col("triple") != ""), names)
        return Part(GRAPHS, rows, removed, quads)

    def _triples(
        self, documents: Documents, entity_type: str | None = None, subjects: pl.Series | None = None
    ) -> pl.DataFrame:
        return pl.concat(
            [embedded_triples(documents), self._extractor.triples(documents, entity_type, subjects)]
        )


def _in_graphs(subjects: pl.Series, triples: pl.DataFrame, collections: pl.Series) -> list[pl.DataFrame]:
    named = (
        triples.with_columns(graph=collections[triples["row"]]).explode("graph").filter(pl.col("graph") != "")
    )
    names = {name: graph_iri(name) for name in named["graph"].unique()}
    default = triples.with_columns(graph=pl.lit(v.DEFAULT_GRAPH))
    return statements.supplied(
        subjects, pl.concat([default, named.with_columns(pl.col("graph").replace(names))])
    )
