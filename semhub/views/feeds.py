"""What fills the view tables."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

import polars as pl

from semhub.model.templates import ViewName


@dataclass(frozen=True, slots=True)
class Batch:
    owners: pl.Series
    """Whose rows are replaced, in every view of the feed. An owner appears in one batch only."""
    rows: Mapping[ViewName, pl.DataFrame]
    """The view's columns and `OWNER`. A view that gains no rows may be left out."""


class HasViews(Protocol):
    @property
    def views(self) -> Mapping[ViewName, pl.Schema]:
        """The visible columns of each view that it fills."""


class Feed(HasViews, Protocol):
    """A group of tables that follow the store's commits together."""

    @property
    def name(self) -> str: ...

    @property
    def fingerprint(self) -> str:
        """Changes when the rows would differ for any reason but a commit."""

    def changes(self, since: int | None) -> Iterable[Batch]:
        """What the commits after `since` changed, or everything."""
