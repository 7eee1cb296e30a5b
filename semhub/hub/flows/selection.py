"""The documents that a step's query selects."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.documents.event_collections import event_collections
from semhub.model.documents import DOCUMENT_SCHEMA, Database, Documents
from semhub.model.flows import Step
from semhub.project.source_queries import EVERYTHING, InCollections, SourceQuery
from semhub.store.quad_reader import Texts
from semhub.store.reader import among
from semhub.store.shelves import shelves_of

if TYPE_CHECKING:
    from semhub.hub.draft import Draft

MERGED = "semhub:merged"
"""Stands as the source of a merged document, which has no one source."""


def plain_documents(draft: Draft, database: Database, query: SourceQuery, uris: Texts | None) -> Documents:
    """Among `uris`, if they are given."""
    found = draft.documents(database).get(query.uris if uris is None else uris)
    return _matching(found, query)


def records(draft: Draft, entity_type: str, query: SourceQuery, uris: Texts | None) -> Documents:
    """A record is in its own collections and in those that mastering gave it, so a rerun selects it again."""
    found = draft.records(entity_type).get()
    found = found if uris is None else found.filter(among("uri", uris))
    if query is EVERYTHING:
        return found
    if isinstance(query, InCollections) and query.names <= set(found.frame["collections"].explode().unique()):
        return _matching(found, query)  # The usual case, which needs no look at the entities.
    given = event_collections(draft.workspace, entity_type, found)
    return found.filter(query.matches(found.with_columns(collections=pl.concat_list("collections", given))))


def entities(draft: Draft, entity_type: str, query: SourceQuery) -> tuple[Documents, pl.Series]:
    """Of the stored entities that match: the merged documents, and the keys of the records that stand alone."""
    rows = draft.workspace.store.rows(shelves_of(entity_type).entities)
    rows = rows.filter(pl.col("members").list.len() > 0)
    rows = rows.with_columns(content=pl.coalesce("golden", "content"), source=pl.lit(MERGED), source_id="uri")
    rows = rows.filter(query.matches(Documents.from_columns(rows)))
    alone = pl.col("members").list.len() == 1
    return Documents.from_columns(rows.filter(~alone)), rows.filter(alone)["members"].list.first()


def select(draft: Draft, step: Step, query: SourceQuery, uris: Texts | None) -> Documents:
    """In the order of their files. Final holds plain documents, records, and what merging made of them."""
    found = [plain_documents(draft, step.source_database, query, uris)]
    for name in draft.entity_types if step.source_database is Database.FINAL else ():
        chosen = [records(draft, name, query, uris)]
        if uris is None and query.uris is None:
            merged, alone = entities(draft, name, query)
            found.append(merged)
            others = alone.filter(~alone.is_in(chosen[0].frame["key"].implode()))
            chosen.append(draft.records(name).get(others))
        # A hook that took the records it made would make more of them in every run.
        found += [each.filter(pl.col("step").ne_missing(step.name)) if step.main else each for each in chosen]
    documents = Documents.concat(
        Documents(each.frame.select(DOCUMENT_SCHEMA.names()), each.flat) for each in found
    )
    return documents.take(documents.frame.select(pl.arg_sort_by("file", "line", "uri")).to_series())


def _matching(documents: Documents, query: SourceQuery) -> Documents:
    matches = query.matches(documents)
    return documents if matches.all() else documents.filter(matches)
