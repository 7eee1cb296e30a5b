"""Lets a flow that edits records after merging them run again without a write.

Such a flow stores its records as mapped, so that the later step can select entities, and then as edited. Run
again, it would undo the edits, store that, and redo them. So it notes digests of the records at both points. If
the next run finds both the same, the stored entities already follow from its records, and the first write is left
out.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import TYPE_CHECKING

import polars as pl

from semhub.store.reader import among
from semhub.store.shelves import shelf, shelves_of

if TYPE_CHECKING:
    from semhub.hub.draft import Draft

EDITED_AFTER_MERGING = shelf("edited-after-merging")
"""By flow and step: the digest of the records before the step, and that at the end of the run."""

_STAMP = r'(?:"createdOn":"|<createdOn[^>]*>)[^"<]*'
_FACTS = ("key", "uri", "content", "format", "collections", "metadata", "updated", "probes", "marks")


@dataclass(slots=True)
class Reruns:
    draft: Draft
    _before: dict[str, str] = field(default_factory=dict)
    _undone: dict[str, pl.DataFrame] = field(default_factory=dict)
    """By type, the edited records that this run has mapped again, and has not stored."""
    _selected: list[pl.Series] = field(default_factory=list)

    def is_repeat(self, place: str) -> bool:
        """Whether the step at this place meets the same records as last time, in a store that is as it was left."""
        draft, store = self.draft, self.draft.workspace.store
        self._before[place] = before = self._digest(self._pending())
        noted = store.content(EDITED_AFTER_MERGING, place)
        if not noted or not noted.startswith(before):
            return False
        if noted != before + self._digest(
            store.rows(shelves_of(name).records) for name in draft.entity_types
        ):
            return False
        self._undone = {name: draft.records(name).written.frame for name in draft.entity_types}
        return True

    def selected(self, uris: Iterable[pl.Series]) -> None:
        """Tells of the documents that a step has dealt with."""
        self._selected += uris if self._undone else ()

    def settle(self) -> None:
        """Before a write. An edit can take its record out of the step's selection, and must then stay."""
        selected = pl.concat([pl.Series(dtype=pl.String), *self._selected])
        for name, undone in self._undone.items():
            records = self.draft.records(name)
            passed_over = undone.filter(~among("uri", selected))
            untouched = passed_over.join(records.written.frame, on=["key", "content"], how="semi")
            records.written = records.written.filter(~among("key", untouched["key"]))
        self._undone, self._selected = {}, []

    def note(self) -> None:
        """At the end of the run, before its last write."""
        after = self._digest(self._pending()) if self._before else ""
        for place, before in self._before.items():
            if before != after:
                self.draft.put_row(EDITED_AFTER_MERGING, place, before + after)

    def _pending(self) -> Iterable[pl.DataFrame]:
        return (self.draft.records(name).get().frame for name in self.draft.entity_types)

    def _digest(self, records: Iterable[pl.DataFrame]) -> str:
        """Of the records and their configuration, but not of when they were loaded."""
        draft = self.draft
        digest = blake2b(repr(sorted(draft.project.files.items())).encode(), digest_size=16)
        for name, rows in zip(draft.entity_types, records, strict=True):
            timeless = pl.col("content").str.replace_all(_STAMP, "")
            hashes = rows.select(_FACTS).with_columns(timeless).hash_rows().sort()
            digest.update(draft.project.fingerprint(name).encode() + hashes.to_numpy().tobytes())
        return digest.hexdigest()
