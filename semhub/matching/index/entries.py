"""A batch's blocking keys, with all the families in one space of block hashes."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from semhub.matching.blocking import SkippedBlock, blocking_keys, key_order, largest, name_blocks
from semhub.matching.matcher import Keys, Matcher
from semhub.model.arrays import NO_ROWS, Hashes, Integers, Mask, Rows, runs

# Odd, so multiplying by it keeps a family's hashes distinct. It spreads them before the family is added.
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, slots=True)
class Entries:
    """Which rows of `features` are in which blocks, in the order of the blocks."""

    features: pl.DataFrame
    families: list[Keys]
    """Without their rows and hashes."""
    blocks: Hashes
    rows: Rows
    family: Integers

    @classmethod
    def of(cls, matcher: Matcher, features: pl.DataFrame) -> "Entries":
        none = np.empty(0, np.uint64)
        found = list(blocking_keys(matcher, features))
        family = np.arange(len(found), dtype=np.uint16).repeat([len(keys.rows) for keys in found])
        blocks = np.concatenate([none, *(keys.hashes for keys in found)])
        rows = np.concatenate([NO_ROWS, *(keys.rows for keys in found)])
        found = [replace(keys, rows=NO_ROWS, hashes=none) for keys in found]
        blocks *= _SPREAD
        blocks += family
        order = key_order(blocks)
        return cls(features, found, blocks[order], rows[order], family[order])

    def take(self, chosen: Mask | Integers) -> "Entries":
        return Entries(
            self.features, self.families, self.blocks[chosen], self.rows[chosen], self.family[chosen]
        )

    def one_per_block(self) -> "Entries":
        return self.take(runs(self.blocks)[0])

    def caps(self) -> Integers:
        return np.array([keys.cap for keys in self.families], np.int64)[self.family]

    def skipped(self, sizes: Integers) -> list[SkippedBlock]:
        """Those blocks that, at these sizes, are over their caps."""
        over = sizes > self.caps()
        named = []
        for family in set(self.family[over].tolist()):
            chosen = over & (self.family == family)
            named += name_blocks(self.families[family], self.features, self.rows[chosen], sizes[chosen])
        return largest(named)
