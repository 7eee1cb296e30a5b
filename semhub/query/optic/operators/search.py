"""`where` with a `cts` query, which keeps the rows whose documents match. It reads them: there is no text index."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl
import pyarrow as pa

from semhub.model.documents import Documents
from semhub.model.errors import QueryError
from semhub.paths.columns import roots
from semhub.paths.nodes import Node, text_of
from semhub.project.source_queries import QUERY_FUNCTIONS, SourceQuery, texts_of
from semhub.query.optic.columns import Field, Name
from semhub.query.optic.operators.documents import documents_named
from semhub.query.optic.plan import Argument, Call, literal, unexpected
from semhub.query.optic.relations import Relation
from semhub.query.optic.types import STRING


@dataclass(frozen=True, slots=True)
class _HasPhrase(SourceQuery):
    """Punctuation is ignored, and so is letter case, unless the phrase has a capital."""

    phrases: tuple[str, ...]
    names: frozenset[str] | None
    """The properties or elements to look in, or None for all."""
    case_counts: bool

    def matches(self, documents: Documents) -> pl.Series:
        return pl.Series(map(self._holds, roots(documents)), dtype=pl.Boolean)

    def _holds(self, document: Node) -> bool:
        nodes = (document, *document.descendants())
        if self.names is not None:
            nodes = tuple(n for top in nodes if top.name in self.names for n in (top, *top.descendants()))
        values = [_words(node.text) for node in nodes if node.is_leaf]
        values += [] if self.case_counts else [value.lower() for value in values]
        return any(phrase in value for value in values for phrase in self.phrases)


def _words(text: str) -> str:
    return " {} ".format(" ".join(re.findall(r"\w+", text)))


def _word_query(names: Any, text: Any, options: Any = None, weight: Any = None) -> SourceQuery:
    chosen = texts_of(options)
    if unknown := {
        option for option in chosen if re.fullmatch("wildcarded|stemmed|punctuation-sensitive|exact", option)
    }:
        raise QueryError(f"a word query cannot be {min(unknown)}", "Use fn.matches on a column.")
    phrases = (phrase.lower() if "case-insensitive" in chosen else phrase for phrase in texts_of(text))
    return _HasPhrase(
        tuple(map(_words, phrases)), None if names is None else texts_of(names), "case-sensitive" in chosen
    )


SEARCHES: Mapping[str, Callable[..., Any]] = {
    "cts:word-query": partial(_word_query, None),
    "cts:element-word-query": _word_query,
    "cts:json-property-word-query": _word_query,
    **{
        re.sub("(?=[A-Z])", "-", name).lower().replace(".", ":"): build
        for name, build in QUERY_FUNCTIONS.items()
        if name.endswith("Query")
    },
}
"""The queries that select a step's documents, and those for words."""


def is_search(condition: Argument) -> bool:
    return isinstance(condition, Call) and condition.name in SEARCHES


def searched(rows: Relation, query: Argument) -> Relation:
    if not rows.fragments:
        raise QueryError("these rows do not come from documents", "Put a cts query straight after fromView.")
    built: SourceQuery = _built(query)
    for slot in rows.fragments:
        found = documents_named(rows, Field(Name(""), slot, STRING))
        kept = pl.Series(list(found), dtype=pl.String).filter(built.matches(Documents.of(found.values())))
        rows = rows.looked_up({slot: pa.array(kept, pa.string())}, {}, "semi")
    return rows


def _built(argument: Argument) -> Any:
    match given := literal(argument):
        case None:
            return None
        case tuple():
            return [_built(member) for member in given]
        case bool() | int() | float() | str():
            is_name = isinstance(argument, Call) and argument.name == "xs:QName"
            return text_of(given).rpartition(":")[2] if is_name else text_of(given)
        case Call(name, args) if name in SEARCHES:
            try:
                return SEARCHES[name](*map(_built, args))
            except TypeError:
                raise QueryError(
                    f"{name} cannot take these arguments", "Put several values in one list."
                ) from None
    raise unexpected(argument, "a constant or a cts query")
