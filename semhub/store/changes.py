"""What one commit writes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from semhub.store.shelves import Shelf


@dataclass(frozen=True, slots=True)
class Activity:
    """Who wrote, when and why."""

    time: datetime
    author: str
    action: str
    reason: str = ""
    job: str | None = None


@dataclass(frozen=True, slots=True)
class Part:
    """Rows of one shelf to write and to remove. All quads of their subjects are replaced."""

    shelf: Shelf
    rows: pl.DataFrame
    removed: Sequence[str] = ()
    quads: Sequence[pl.DataFrame] = field(default=())
    """What is derived from the rows."""
    former: "Part | None" = None
    """The stored rows that it replaces, if they are at hand: for many, deriving their quads beats reading them."""

    def __bool__(self) -> bool:
        return bool(self.rows.height or len(self.removed))

    @property
    def keys(self) -> list[str]:
        return [*self.rows["key"], *self.removed] if self.rows.height else list(self.removed)


@dataclass(frozen=True, slots=True)
class Changes:
    parts: Sequence[Part]
    events: pl.DataFrame | None = None
    issued_ids: int = 0
    """The number of the last entity id issued, if these changes issue any."""
    fresh: bool = False
    """A promise that no row exists yet or is in another chunk of the same job, which allows a bulk load."""

    def subjects(self) -> set[str]:
        return {part.shelf.subject(key) for part in self.parts for key in part.keys}
