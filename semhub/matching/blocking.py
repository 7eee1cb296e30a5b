"""Blocking keys to candidate pairs, each pair once, in chunks of bounded size.

Blocks are made for a partition of the keys at a time, which threads or a cluster can share. Even on one core that
halves the time of many millions, since a partition stays in the cache.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semhub.matching.matcher import Keys, Matcher
from semhub.model.arrays import NO_ROWS, Hashes, Integers, Rows, distinct, firsts, pack, ranges, runs, unpack
from semhub.model.spreading import has_cluster, portions, spread, threaded

BATCH_RECORDS = 50_000
PARTITION_KEYS = 1_000_000
CHUNK_PAIRS = 200_000
REPORTED_BLOCKS = 100

Pairs = tuple[Rows, Rows]
Span = tuple[int, int]
"""The pairs whose later record lies from one row up to another."""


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

    def packed_pairs(self, span: Span) -> NDArray[np.uint64]:
        within = slice(*self.later.searchsorted(np.array(span, np.uint32)))
        earlier = self.earlier[within]
        partners = self.members[ranges(self.starts[within], earlier)]
        return pack(np.repeat(self.later[within], earlier), partners)


def blocking_keys(matcher: Matcher, features: pl.DataFrame) -> Iterator[Keys]:
    """Each family's keys, for all the records."""
    if not has_cluster():
        return matcher.keys(features)
    batches = ((rows.start, features[rows]) for rows in portions(features.height, BATCH_RECORDS))
    return map(_joined, zip(*spread(partial(_batch_keys, matcher), batches), strict=True))


def key_order(hashes: Hashes) -> Integers:
    """The order that brings equal keys together, ascending."""
    if len(hashes) <= PARTITION_KEYS:
        return hashes.argsort()
    partitions = _by_hash(hashes)
    orders = spread(np.argsort, (hashes[places] for places in partitions), threaded)
    return np.concatenate([places[order] for places, order in zip(partitions, orders, strict=True)])


def partitioned_keys(keys: Keys) -> Iterator[Keys]:
    """One family's keys, with each block whole in one partition."""
    if len(keys.hashes) <= PARTITION_KEYS:
        return iter([keys])
    return (replace(keys, rows=keys.rows[own], hashes=keys.hashes[own]) for own in _by_hash(keys.hashes))


def block(keys: Keys) -> tuple[Blocks, Keys, Integers]:
    """One family's blocks. Also gives one key of each block that is over the cap, and its size."""
    order = np.argsort(keys.hashes)
    starts, sizes = runs(keys.hashes[order])
    usable = (sizes > 1) & (sizes <= keys.cap)
    rows = keys.rows[order[np.repeat(usable, sizes)]]
    blocks = Blocks.of(np.repeat(np.arange(usable.sum(), dtype=np.uint32), sizes[usable]), rows)
    over = sizes > keys.cap
    shown = order[starts[over]]
    return blocks, replace(keys, rows=keys.rows[shown], hashes=keys.hashes[shown]), sizes[over]


def partitioned_blocks(blocks: Integers, rows: Integers, since: int) -> list[Blocks]:
    """As `Blocks.of`, with each block whole in one partition."""
    if len(blocks) <= PARTITION_KEYS:
        return [Blocks.of(blocks, rows, since)]
    partitions = _places_by(blocks % (len(blocks) // PARTITION_KEYS + 1))
    return list(spread(partial(_lay_out, since), ((blocks[own], rows[own]) for own in partitions), threaded))


def spans(partitions: Sequence[Blocks], count: int, size: int = CHUNK_PAIRS) -> list[Span]:
    """Cuts the pairs of `count` rows into chunks of about `size`."""
    total = sum(int(blocks.earlier.sum()) for blocks in partitions)
    if not total:
        return []
    cuts = NO_ROWS
    if total > size:
        load = np.cumsum(sum(np.bincount(b.later, b.earlier, count) for b in partitions))
        cuts = load.searchsorted(np.arange(size, total, size)).astype(np.uint32)
    return list(pairwise(sorted({0, *cuts.tolist(), count})))


def pairs_in(partitions: Sequence[Blocks], span: Span) -> Pairs:
    """The distinct pairs of rows that share a block, the lower row on the left."""
    right, left = unpack(distinct(np.concatenate([blocks.packed_pairs(span) for blocks in partitions])))
    return left, right


def candidate_pairs(partitions: Sequence[Blocks], count: int, size: int = CHUNK_PAIRS) -> Iterator[Pairs]:
    return (pairs_in(partitions, span) for span in spans(partitions, count, size))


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


def _batch_keys(matcher: Matcher, batch: tuple[int, pl.DataFrame]) -> list[Keys]:
    first, features = batch
    return [replace(keys, rows=keys.rows + np.uint32(first)) for keys in matcher.keys(features)]


def _by_hash(hashes: Hashes) -> list[Integers]:
    """Partitions of rising hashes."""
    top = np.right_shift(hashes, 48, out=np.empty(len(hashes), np.uint16), casting="unsafe")
    return _places_by(top // np.uint16(2**16 * PARTITION_KEYS // len(hashes) or 1))


def _places_by(partition: Integers) -> list[Integers]:
    """The places of each partition's members. On 16 bits, NumPy's stable sort takes linear time."""
    narrow = partition.astype(np.uint16, copy=False)
    order = narrow.argsort(kind="stable")
    return np.split(order, runs(narrow[order])[0][1:])


def _lay_out(since: int, partition: tuple[Integers, Integers]) -> Blocks:
    return Blocks.of(*partition, since)


def _joined(batches: Sequence[Keys]) -> Keys:
    return replace(
        batches[0],
        rows=np.concatenate([keys.rows for keys in batches]),
        hashes=np.concatenate([keys.hashes for keys in batches]),
    )


def _spell(value: object) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return ", ".join(filter(None, map(_spell, value)))
    return "" if value is None else str(value)
