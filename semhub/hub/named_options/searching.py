"""Finds a document's matches under any options. Nothing is written."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.configuration.options import MATCHING
from semhub.hub.documents.adoption import adoptable
from semhub.hub.mastering.indexes import TypeIndexes
from semhub.hub.named_options.blocks import Blocks
from semhub.hub.named_options.setups import Choice, Setup, Setups, locate_uri
from semhub.hub.session import Session
from semhub.hub.workspace import Workspace
from semhub.model.documents import Database, Document, Documents
from semhub.model.linking import Threshold
from semhub.model.records import RECORD_KEY
from semhub.project.match_options.filters import parse_filter
from semhub.store.lookups import Lookups
from semhub.store.shelves import DOCUMENTS, shelves_of

if TYPE_CHECKING:
    from semhub.matching.index import MatchIndex
    from semhub.matching.rules.explanation import MatchedNode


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
    pool_size: int


@dataclass(frozen=True, slots=True)
class _Pool:
    index: MatchIndex
    plain: Documents
    """The indexed documents that are no records yet."""


def _last_pool(workspace: Workspace) -> dict[tuple[str, str, int], _Pool]:
    """Holds one at most, so that a run of searches with no write between them indexes once."""
    kept: dict[tuple[str, str, int], _Pool] = {}
    workspace.forgetting.append(kept.clear)
    return kept


class Searching(Session):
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
        from semhub.matching.rules.matcher import RuleMatcher

        setups = Setups.of(self)
        document = setups.documents([probe])[0] if isinstance(probe, str) else probe
        setup = setups.setup([document], setups.options(MATCHING, options))
        name = setup.entity_type
        # A guess at a hidden value must not score, or the score would tell whether it was right.
        record = self.visible(Documents.of([replace(document, source="", source_id=document.uri)]), name)
        with self.running_hooks():
            pool = self._pool(setup)
            found = self._candidates(name, pool.index.search(record), pool.plain)
            found = found.filter(parse_filter(filter_query).matches(self.visible(Documents(found), name)))
            found = self._unblocked(found, document.uri).sort(-pl.col("score"), "shown")
            found = found.unique("shown", keep="first", maintain_order=True)
            page, hits = found.slice(offset, limit), []
            matcher, seen = pool.index.matcher, self.visible(Documents(page), name)
            for (uri, score), candidate in zip(page.select("shown", "score").iter_rows(), seen, strict=True):
                nodes = []
                if details and isinstance(matcher, RuleMatcher):
                    nodes = matcher.matched_nodes(next(iter(record)), candidate)
                if threshold := matcher.linking.reached(score):
                    hits.append(DocumentHit(uri, score, threshold, nodes))
        return DocumentMatches(found.height, hits, len(pool.index))

    def _pool(self, setup: Setup) -> _Pool:
        kept = self.workspace.service(_last_pool)
        key = setup.entity_type, setup.project.fingerprint(setup.entity_type), self.commit
        if (pool := kept.get(key)) is None:
            kept.clear()
            pool = kept[key] = self._indexed(setup)
        return pool

    def _indexed(self, setup: Setup) -> _Pool:
        """A copy of the type's own index or, for other options, a new one; with the plain documents added."""
        from semhub.matching.compile import compile_matcher
        from semhub.matching.index import MatchIndex

        workspace, project, name = self.workspace, setup.project, setup.entity_type
        (step, options), shelf = setup.matching, shelves_of(name).records
        stored = Documents(workspace.store.rows(DOCUMENTS[Database.FINAL]))
        plain = adoptable(stored, name, project.models, options).with_columns(key=RECORD_KEY)
        rows = [shelf.rows(plain.frame)]
        if project.fingerprint(name) == workspace.active.fingerprint(name):
            own = workspace.match_indexes(name).steps[step]
            index = MatchIndex(own.matcher, own.snapshot)
        else:
            index = MatchIndex(compile_matcher(options, project.models.get(name), project.resources))
            rows.append(workspace.store.rows(shelf))
        records = Documents(pl.concat(rows).with_columns(probes=pl.lit([], pl.List(pl.String))))
        TypeIndexes(name, "", {step: options}, {step: index}).update(records, [], workspace.decisions)
        return _Pool(index, plain)

    def _candidates(self, name: str, hits: pl.DataFrame, plain: Documents) -> pl.DataFrame:
        """The hits' documents, with their `score` and the URI that each is `shown` under."""
        store, shelves = self.workspace.store, shelves_of(name)
        with store.gate.reading():
            rows = store.rows(shelves.records, hits["key"])
            homes = Lookups(store, name).entity_ids(hits["key"])
            entities = store.rows(shelves.entities, homes["entity_id"].unique())
        homes = homes.join(entities.select(entity_id="key", shown="uri"), on="entity_id")
        rows = pl.concat([rows, shelves.records.rows(plain.frame.join(hits, on="key", how="semi"))])
        found = rows.join(hits, on="key").join(homes, on="key", how="left")
        return found.with_columns(shown=pl.coalesce("shown", "uri"))

    def _unblocked(self, found: pl.DataFrame, uri: str) -> pl.DataFrame:
        """Without the probe itself, and without every entity that holds a record which it is blocked from."""
        located = locate_uri(self.workspace, uri)
        blocked = found.filter(pl.col("uri").is_in(Blocks.of(self).blocks(uri)))["shown"]
        own = pl.col("key").is_in(located.records if located else [])
        return found.filter(~own, pl.col("uri") != uri, ~pl.col("shown").is_in(blocked.implode()))
