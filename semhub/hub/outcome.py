"""What a write did."""

from __future__ import annotations

from dataclasses import astuple, dataclass, field
from enum import StrEnum

import polars as pl

from semhub.store.shelves import EVENT_SCHEMA


class Change(StrEnum):
    """What happened to an entity id in a commit."""

    CREATED = "created"
    UPDATED = "updated"
    MERGED = "merged"  # Into `other_id`.
    SPLIT = "split"  # From `other_id`.
    RETIRED = "retired"


@dataclass(frozen=True, slots=True)
class Tally:
    """What became of the records or documents of one call. The counts add up to the number given."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    stale: int = 0
    """Older, by source time, than the stored version; or followed in the same batch by a newer one."""
    deleted: int = 0
    unknown: int = 0
    """To be deleted, but not stored."""

    def __add__(self, other: Tally) -> Tally:
        return Tally(*map(sum, zip(astuple(self), astuple(other), strict=True)))


@dataclass(slots=True)
class Outcome:
    commit: int = 0
    events: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=EVENT_SCHEMA))
    reviews_opened: int = 0
    reviews_closed: int = 0
    comparisons: int = 0
    warnings: list[str] = field(default_factory=list)
    """Skipped blocks, truncated scans, empty pools and unresolved foreign keys. They may quote values."""
    failures: list[str] = field(default_factory=list)
    """Hooks that failed, each with the entities concerned."""

    def count(self, kind: Change | str) -> int:
        return int((self.events["kind"] == str(kind)).sum())

    def __str__(self) -> str:
        changed = [f"{count:,} {kind}" for kind in Change if (count := self.count(kind))]
        summary = f"Entities: {', '.join(changed) or 'no change'}."
        if self.reviews_opened or self.reviews_closed:
            summary += f" Reviews: {self.reviews_opened:,} opened, {self.reviews_closed:,} closed."
        if self.comparisons:
            summary += f" Pairs compared: {self.comparisons:,}."
        return "\n".join(
            [summary, *(f"Warning: {w}" for w in self.warnings), *(f"Failed: {f}" for f in self.failures)]
        )
