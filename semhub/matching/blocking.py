"""Blocking keys to candidate pairs, each pair once, in chunks of bounded size."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from semhub.matching.arrays import NO_ROWS, Integers, distinct, firsts, pack, ranges, runs, unpack
from semhub.matching.matcher import Keys, Rows

CHUNK_PAIRS = 200_000
REPORTED_BLOCKS = 100

Pairs = tuple[Rows, Rows]


@dataclass(frozen=True, slots=True)
class SkippedBlock:
    """A key that too many records share for it to propose pairs."""

    name: str
    value: str
    count: int


@dataclass(frozen=True, slots=True)
class Blocks:
    """Blocks, laid out so that a record's pairs with earlier records can be read off together.

    All the copies of a pair have the same later record. So they fall in one chunk, and are dropped there.
    """

    members: Rows
    """Block after block, each in row order."""
    later: Rows
    """In order: a row for each block in which earlier rows precede it."""
    starts: Rows
    """Where that block begins in `members`."""
    earlier: Rows
    """How many rows precede it there."""

    @classmethod
    def of(cls, blocks: Integers, rows: Integers, since: int = 0) -> "Blocks":
        """From the block number of each row. Two rows that both lie before `since` are not paired."""
        blocks, members = unpack(distinct(pack(blocks, rows)))
        starts, sizes = runs(blocks)
        paired = (~firsts(blocks) & (members >= since)).nonzero()[0]
        later, places = unpack(np.sort(pack(members[paired], paired)))
        own: Rows = np.repeat(starts.astype(np.uint32), sizes)[places]
        return cls(members, later, own, places - own)

    def packed_pairs(self, rows: Rows) -> np.typing.NDArray[np.uint64]:
        """The pairs whose later record lies from the first of two rows up to the second."""
        span = slice(*self.later.searchsorted(rows))
        earlier = self.earlier[span]
        return pack(np.repeat(self.later[span], earlier), self.members[ranges(self.starts[span], earlier)])


def block(keys: Keys, features: pl.DataFrame) -> tuple[Blocks, list[SkippedBlock]]:
    """One family's blocks, and the largest of those that are over its cap."""
    order = np.argsort(keys.hashes)
    starts, sizes = runs(keys.hashes[order])
    usable = (sizes > 1) & (sizes <= keys.cap)
    rows = keys.rows[order[np.repeat(usable, sizes)]]
    blocks = Blocks.of(np.repeat(np.arange(usable.sum(), dtype=np.uint32), sizes[usable]), rows)
    over = sizes > keys.cap
    return blocks, name_blocks(keys, features, keys.rows[order[starts[over]]], sizes[over])


def candidate_pairs(families: Sequence[Blocks], count: int, size: int = CHUNK_PAIRS) -> Iterator[Pairs]:
    """The distinct pairs of rows that share a block, the lower row on the left."""
    total = sum(int(blocks.earlier.sum()) for blocks in families)
    if not total:
        return
    cuts = NO_ROWS
    if total > size:
        load = np.cumsum(sum(np.bincount(b.later, b.earlier, count) for b in families))
        cuts = load.searchsorted(np.arange(size, total, size)).astype(np.uint32)
    for bounds in pairwise(sorted({0, *cuts.tolist(), count})):
        rows = np.array(bounds, np.uint32)
        right, left = unpack(distinct(np.concatenate([blocks.packed_pairs(rows) for blocks in families])))
        yield left, right


def name_blocks(keys: Keys, features: pl.DataFrame, rows: Rows, sizes: Integers) -> list[SkippedBlock]:
    """The largest of some blocks, each named by the values of one of its rows."""
    top = np.argsort(-sizes, kind="stable")[: REPORTED_BLOCKS if keys.reported else 0]
    columns = [features[name].gather(rows[top]).to_list() for name in keys.columns] if len(top) else []
    return [
        SkippedBlock(keys.name, _spell([column[place] for column in columns]), size)
        for place, size in enumerate(sizes[top].tolist())
    ]


def largest(skipped: Iterable[SkippedBlock]) -> list[SkippedBlock]:
    return sorted(skipped, key=lambda each: (-each.count, each.name, each.value))[:REPORTED_BLOCKS]


def _spell(value: object) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return ", ".join(filter(None, map(_spell, value)))
    return "" if value is None else str(value)
