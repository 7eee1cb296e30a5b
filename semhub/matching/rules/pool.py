"""Which documents match options apply to."""

from collections.abc import Sequence

import polars as pl

from semhub.model.documents import Documents
from semhub.model.match_options import MatchOptions
from semhub.project.match_options.filters import parse_filter
from semhub.project.source_queries import AllOf, InCollections

MASTERED_CONTENT = ("mdm-content",)
"""The pool of Smart Mastering options that name none, when they are used outside a step."""


def in_pool(options: MatchOptions, documents: Documents, default: Sequence[str] = ()) -> pl.Series:
    """Whether each document is in every content collection, or else `default`, and passes the filter."""
    names = () if options.content_collections is None else options.content_collections or default
    collections = (InCollections(frozenset([name])) for name in names)
    return AllOf((*collections, parse_filter(options.filter_query))).matches(documents)
