"""Finds a document's matches under any options. Nothing is written."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from semhub.hub.adoption import adoptable
from semhub.hub.configuration.options import MATCHING
from semhub.hub.mastering.indexes import TypeIndexes
from semhub.hub.named_options.blocks import Blocks, records_of
from semhub.hub.named_options.setups import Choice, Setup
from semhub.matching.compile import compile_matcher
from semhub.matching.index import MatchIndex
from semhub.matching.rules.explanation import MatchedNode
from semhub.matching.rules.matcher import RuleMatcher
from semhub.model.documents import Database, Document, Documents
from semhub.model.linking import Threshold
from semhub.model.records import RECORD_KEY
from semhub.project.match_options.filters import parse_filter
from semhub.store.lookups import Lookups
from semhub.store.shelves import DOCUMENTS, shelves_of


@dataclass(frozen=True, slots=True)
class DocumentHit:
    uri: str
    """A merged document stands for its members, with the best of their scores."""
    score: float
    threshold: Threshold
    nodes: Sequence[MatchedNode] = ()


@dataclass(frozen=True, slots=True)
class DocumentMatches:
    total: int
    hits: Sequence[DocumentHit]
    """One page, best first."""


class Searching(Blocks):
    def match_document(
        self,
        probe: str | Document,
        options: Choice = None,
        *,
        offset: int = 0,
        limit: int = 20,
        details: bool = False,
        filter_query: str = "",
    ) -> DocumentMatches:
        """`probe` is a URI, or a document that is not stored. With `details`, hits list their matching nodes."""
        document = self._documents([probe])[0] if isinstance(probe, str) else probe
        setup = self._setup([document], self._options(MATCHING, options))
        name, model = setup.entity_type, setup.project.models.get(setup.entity_type)
        stored = Documents(self.workspace.store.rows(DOCUMENTS[Database.FINAL]))
        plain = adoptable(stored, name, setup.project.models, setup.matching[1]).with_columns(key=RECORD_KEY)
        # A guess at a hidden value must not score, or the score would tell whether it was right.
        record = self.visible(Documents.of([replace(document, source="", source_id=document.uri)]), model)
        with self.running_hooks():
            index = self._index(setup, plain)
            found = self._candidates(name, index.search(record), plain)
            found = found.filter(parse_filter(filter_query).matches(self.visible(Documents(found), model)))
            found = self._unblocked(found, document.uri).sort(-pl.col("score"), "shown")
            found = found.unique("shown", keep="first", maintain_order=True)
            page, hits = found.slice(offset, limit), []
            matcher, seen = index.matcher, self.visible(Documents(page), model)
            for (uri, score), candidate in zip(page.select("shown", "score").iter_rows(), seen, strict=True):
                explains = details and isinstance(matcher, RuleMatcher)
                nodes = matcher.matched_nodes(next(iter(record)), candidate) if explains else ()  # type: ignore[attr-defined]
                if threshold := matcher.linking.reached(score):
                    hits.append(DocumentHit(uri, score, threshold, nodes))
        return DocumentMatches(found.height, hits)

    def _index(self, setup: Setup, plain: Documents) -> MatchIndex:
        """A copy of the type's own index or, for other options, a new one; with the plain documents added."""
        workspace, project, name = self.workspace, setup.project, setup.entity_type
        step, options = setup.matching
        shelf = shelves_of(name).records
        rows = [shelf.rows(plain.frame)]
        if project.fingerprint(name) == workspace.active.fingerprint(name):
            own = workspace.match_indexes(name).steps[step]
            index = MatchIndex(own.matcher, own.snapshot)
        else:
            index = MatchIndex(compile_matcher(options, project.models.get(name), project.resources))
            rows.append(workspace.store.rows(shelf))
        records = pl.concat(rows).with_columns(probes=pl.lit([], pl.List(pl.String)))
        TypeIndexes(name, "", {step: options}, {step: index}).update(
            Documents(records), [], workspace.decisions
        )
        return index

    def _candidates(self, name: str, hits: pl.DataFrame, plain: Documents) -> pl.DataFrame:
        """The hits' documents, with their `score` and the URI that each is `shown` under."""
        store, shelves = self.workspace.store, shelves_of(name)
        with store.gate.reading():
            rows = pl.concat([store.rows(shelves.records, hits["key"]), shelves.records.rows(plain.frame)])
            homes = Lookups(store, name).entity_ids(hits["key"])
            entities = store.rows(shelves.entities, homes["entity_id"].unique())
        homes = homes.join(entities.select(entity_id="key", shown="uri"), on="entity_id")
        found = rows.join(hits, on="key").join(homes, on="key", how="left")
        return found.with_columns(shown=pl.coalesce("shown", "uri"))

    def _unblocked(self, found: pl.DataFrame, uri: str) -> pl.DataFrame:
        """Without the probe itself, and without every entity that holds a record which it is blocked from."""
        located = self._located(uri)
        blocked = found.filter(pl.col("uri").is_in(self.blocks(uri)))["shown"]
        own = pl.col("key").is_in(records_of(located) if located else [])
        return found.filter(~own, pl.col("uri") != uri, ~pl.col("shown").is_in(blocked.implode()))
