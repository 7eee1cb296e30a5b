"""Turns plain documents into records, once mastering takes an interest in them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from semhub.model.documents import Database, Document, Documents, Format
from semhub.model.entity_types import UNTYPED, Models
from semhub.model.match_options import MatchOptions
from semhub.paths.instances import entity_type_of
from semhub.paths.nodes import envelope_part, root
from semhub.store.quad_reader import Texts

if TYPE_CHECKING:
    from semhub.hub.draft import Draft

DEFAULT_SOURCE = "documents"
"""The source of a record whose headers name none."""


def claimed_source(record: Document) -> str:
    headers = envelope_part(root(record), "headers")
    listed = headers.children("sources") if headers else ()
    names = (node.text.strip() for source in listed for node in source.descendants() if node.name == "name")
    return next(filter(None, names), record.source or DEFAULT_SOURCE)


def adoptable(
    plain: Documents, name: str, models: Models, options: MatchOptions | None, named: Texts = ()
) -> Documents:
    """As records of this type: the documents at the `named` URIs, and those in the pool of the options.

    The pool of a modelled type is the documents that claim it. Without a model, it is Smart Mastering's.
    """
    from semhub.matching.rules.pool import MASTERED_CONTENT, in_pool

    plain = Documents.from_columns(plain.frame).filter(pl.col("format").is_in([Format.JSON, Format.XML]))
    if not len(plain):
        return plain
    claims = entity_type_of(plain, models)
    wanted = plain.frame["uri"].is_in(list(named))
    if options and (name == UNTYPED or options.content_collections is not None):
        wanted |= in_pool(options, plain, MASTERED_CONTENT if name == UNTYPED else (name,))
    if name == UNTYPED:  # Records with no model are never redacted.
        fits = ~claims.is_in([other for other, model in models.items() if model.has_pii]).fill_null(False)
    else:
        fits = claims.is_null() | claims.eq_missing(name)
        wanted |= claims.eq_missing(name) & (options is not None)
    found = plain.filter(wanted & fits)
    unsourced = found.frame["source"].is_null()
    claimed = pl.Series([claimed_source(document) for document in found.filter(unsourced)], dtype=pl.String)
    sources = found.frame["source"].clone().scatter(unsourced.arg_true(), claimed)
    return found.with_columns(source=sources, source_id=pl.coalesce("source_id", "uri"))


def adopt(
    draft: Draft,
    name: str,
    options: MatchOptions | None,
    named: Texts = (),
    database: Database = Database.FINAL,
) -> None:
    """A staged document stays where it is. One in final becomes its record."""
    plain = draft.documents(database).get(None if options else named)
    if len(found := adoptable(plain, name, draft.project.models, options, named)):
        draft.put_records(name, found, probe=False)
        if database is Database.FINAL:
            draft.documents(database).remove(found.frame["uri"])
