"""What keeps two clusters apart: vetoes, unique sources, not-same decisions and ties that await review."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise


@dataclass(frozen=True, slots=True)
class Refusal:
    reason: str
    """Never a record's value: a reader may not be cleared for those."""
    ambiguous: bool = False


NOT_SAME = Refusal("a steward decided that two of the records are not the same")
AMBIGUOUS = Refusal("ambiguous: equally strong candidates exclude each other", ambiguous=True)
WEAK = Refusal("the other records of the two entities agree too little")
BELOW_MERGE = Refusal("the score is below the merge threshold")


@dataclass(slots=True)
class VetoValues:
    """The distinct lists of values that a cluster's records have for one veto."""

    lists: set[frozenset[str]]
    common: frozenset[str]
    """What all the lists hold. It spares comparing them two by two."""

    def conflicts(self, other: VetoValues) -> bool:
        return self.common.isdisjoint(other.common) and any(
            mine.isdisjoint(theirs) for mine in self.lists for theirs in other.lists
        )


@dataclass(slots=True)
class Constraints:
    """All that a cluster's records forbid, pooled, so that a join is checked without visiting them."""

    vetoes: dict[str, VetoValues] = field(default_factory=dict)
    sources: set[str] = field(default_factory=set)
    """Only those that hold no duplicates."""
    sides: set[int] = field(default_factory=set)
    """Sides of not-same decisions. Side `n` opposes side `n ^ 1`."""
    candidates: Constraints | None = None
    """Those of the clusters that this one is tied between. No weaker join may rule one of them out."""

    def refusal(self, other: Constraints) -> Refusal | None:
        if refusal := self._conflict(other):
            return refusal
        for one, another in ((self, other), (other, self)):
            if one.candidates and one.candidates._conflict(another):
                return AMBIGUOUS
        return None

    def absorb(self, other: Constraints) -> None:
        self._pool(other)
        if other.candidates:
            self.add_candidate(other.candidates)

    def add_candidate(self, other: Constraints) -> None:
        self.candidates = self.candidates or Constraints()
        self.candidates._pool(other)

    def _conflict(self, other: Constraints) -> Refusal | None:
        if self.sides and other.sides:
            few, many = sorted((self.sides, other.sides), key=len)
            if any(side ^ 1 in many for side in few):
                return NOT_SAME
        for name in sorted(self.vetoes.keys() & other.vetoes.keys()):
            if self.vetoes[name].conflicts(other.vetoes[name]):
                return Refusal(f"conflicting values of {name} veto the merge")
        if shared := self.sources & other.sources:
            return Refusal(f"both have a record from {min(shared)}, which holds no duplicates")
        return None

    def _pool(self, other: Constraints) -> None:
        self.sources |= other.sources
        self.sides |= other.sides
        for name, theirs in other.vetoes.items():
            mine = self.vetoes.setdefault(name, VetoValues(set(), theirs.common))
            mine.lists |= theirs.lists
            mine.common &= theirs.common


def refused_by_earlier(ordered: Sequence[tuple[int, Constraints]]) -> Iterator[int]:
    """The clusters that cannot be with all those before them."""
    pooled = Constraints()
    for (_, previous), (cluster, constraints) in pairwise(ordered):
        pooled.absorb(previous)
        if pooled.refusal(constraints):
            yield cluster
