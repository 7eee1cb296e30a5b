"""Where no source holds duplicates of its own, a record's candidates in one source compete for it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semhub.learning.pairs import PairSample
from semhub.model.arrays import Mask, Rows, Scores

_ROUNDS = 8
_LEAST_UNMATCHED = 0.1
"""At least this share of each source is taken to have no match, or leftovers would be paired off regardless."""


@dataclass(frozen=True, slots=True)
class Rivals:
    possible: Mask
    """Whether each pair spans two sources."""
    slots: tuple[NDArray[np.intp], ...]
    """For each end of each pair: a number for the record together with the other end's source."""
    overlaps: NDArray[np.intp]
    """For each pair, a number for its two sources."""
    sizes: NDArray[np.intp]
    """Of each source."""

    @classmethod
    def of(cls, sample: PairSample, sources: Rows) -> Rivals:
        left, right = sample.ends
        ours, theirs = sources[left].astype(np.intp), sources[right].astype(np.intp)
        sizes = np.bincount(sources)
        slots = np.unique([left * len(sizes) + theirs, right * len(sizes) + ours], return_inverse=True)[1]
        overlaps = np.minimum(ours, theirs) * len(sizes) + np.maximum(ours, theirs)
        return cls(ours != theirs, tuple(slots.reshape(2, -1)), overlaps, sizes)

    def share_out(self, odds: Scores) -> Scores:
        """Each pair's probability, given its odds were it alone: belief propagation for a matching."""
        odds = odds * self.possible
        free = [np.ones(len(odds)), np.ones(len(odds))]
        count = max(int(slots.max(initial=0)) for slots in self.slots) + 1
        for _ in range(_ROUNDS):
            claims = [odds * free[1], odds * free[0]]
            totals = np.bincount(self.slots[0], claims[0], count) + np.bincount(
                self.slots[1], claims[1], count
            )
            free = [
                1 / np.maximum(1 + totals[s] - claim, 1) for s, claim in zip(self.slots, claims, strict=True)
            ]
        odds = odds * free[0] * free[1]
        return odds / (1 + odds)

    def unmatched_pairs(self, matches: Scores) -> float:
        """How many pairs can be made of records that have no match in each other's source."""
        count = len(self.sizes)
        overlaps = np.bincount(self.overlaps, matches, count * count).reshape(count, count)
        ours, theirs = (
            np.maximum(size - overlaps, _LEAST_UNMATCHED * size) for size in (self.sizes[:, None], self.sizes)
        )
        return float(np.triu(ours * theirs, 1).sum())
