"""What hand-written rules and learned models both offer to blocking, the match index and clustering."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import polars as pl

from semhub.model.arrays import Hashes, Rows, Scores
from semhub.model.documents import Documents
from semhub.model.linking import Evidence, Linking


@dataclass(frozen=True, slots=True)
class Keys:
    """One family of blocking keys. Records that share a hash are a block, and its pairs are scored."""

    name: str
    rows: Rows
    """A record may have no key of the family, or several different ones."""
    hashes: Hashes
    cap: int
    """A block of more records than this proposes no pairs."""
    columns: Sequence[str] = ()
    """The features that the key is made of, to name a skipped block by its values."""
    reported: bool = True
    """Whether a skipped block is news. That a word is too common to block on is not."""


class Matcher(Protocol):
    """Each method is a pure function of a record or of a pair, so batching cannot change a result."""

    @property
    def linking(self) -> Linking: ...

    @property
    def vetoes(self) -> Mapping[str, str]:
        """Each veto's feature, which holds lists of text. Filled lists that share nothing conflict."""

    def features(self, records: Documents) -> pl.DataFrame:
        """Normalised columns, a row per record. The schema is the same for every batch."""

    def keys(self, features: pl.DataFrame) -> Iterator[Keys]:
        """The same families, in the same order, for every batch."""

    def score(self, features: pl.DataFrame, left: Rows, right: Rows) -> Scores:
        """Each pair's score, at the higher of its two directions."""

    def explain(self, features: pl.DataFrame, left: int, right: int) -> list[Evidence]:
        """What each rule added; the points sum to the score."""
