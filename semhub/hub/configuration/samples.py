"""Staged documents to try mappings on."""

from dataclasses import dataclass

import polars as pl

from semhub.hub.workspace import Workspace
from semhub.model.documents import Database
from semhub.store.shelves import DOCUMENTS

_STAGING = DOCUMENTS[Database.STAGING]


@dataclass(frozen=True, slots=True)
class _Found:
    commit: int
    uris: list[str]


class Samples:
    """No index leads from a collection to its documents, so what a search has found is kept up to date."""

    def __init__(self, workspace: Workspace) -> None:
        self._store = workspace.store
        self._found: dict[tuple[str | None, int], _Found] = {}
        workspace.forgetting.append(self._found.clear)

    def uris(self, collection: str | None, limit: int) -> list[str]:
        wanted = pl.col("collections").list.contains(collection) if collection else pl.lit(True)
        head, known = self._store.head, self._found.get((collection, limit))
        uris = self._still(known, wanted, limit, head) if known else None
        if uris is None:
            uris = self._store.some_rows(_STAGING, wanted, limit)["uri"].sort().head(limit).to_list()
        self._found[collection, limit] = _Found(head, uris)
        return list(uris)

    def _still(self, known: _Found, wanted: pl.Expr, limit: int, head: int) -> list[str] | None:
        """None if a search would now find others."""
        if len(known.uris) < limit:
            return None if self._store.changed(_STAGING, known.commit, head) else known.uris
        return known.uris if self._store.rows(_STAGING, known.uris).filter(wanted).height == limit else None
