"""One state of the match index. It never changes, so any thread may read it while the next is built.

Rows are only ever added. A changed record gets a new row, and its old row is marked dead, which hides that
row's keys and links.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semhub.matching.index.tiers import Multimap, Table
from semhub.matching.links import Links, within_max_scan
from semhub.model.arrays import NO_ROWS, Hashes, Integers, Mask, Rows, among, distinct, places_in

KEY, PROBE, DIGEST = "__key", "__probe", "__digest"


@dataclass(frozen=True, slots=True)
class Snapshot:
    records: Table
    """The matcher's features, with `KEY`, `PROBE` and a `DIGEST` of what they were made from."""
    rows: Multimap
    """From the hash of a record key to its rows."""
    dead: Multimap
    members: Multimap
    """From a block to its rows."""
    leavers: Multimap
    """A block, once for each dead member, so that a huge block is counted without being read."""
    links: Multimap
    """From a row to another and their score: each link both ways, before max-scan."""

    def __len__(self) -> int:
        return len(self.records) - len(self.dead)

    def alive(self, rows: Rows) -> Mask:
        return ~self.dead.count(rows).astype(np.bool_)

    def find(self, keys: pl.Series) -> tuple[Integers, Rows]:
        """The places of the keys that are indexed, and their rows, which ascend."""
        if not len(keys) or not len(self):
            return NO_ROWS, NO_ROWS
        hashes = keys.hash().to_numpy()
        order = np.argsort(hashes)
        places, rows = self.rows.find(hashes[order])
        live = self.alive(rows).nonzero()[0]
        if not len(live):
            return NO_ROWS, NO_ROWS
        live = live[np.argsort(rows[live])]
        places, rows = order[places[live]], rows[live]
        same = (self.records.column(KEY, rows) == keys[places]).to_numpy()
        return places[same], rows[same]

    def rows_of(self, keys: pl.Series) -> Rows:
        """Distinct and ascending."""
        return distinct(self.find(keys)[1])

    def keys(self, rows: Rows) -> pl.Series:
        if not len(rows):
            return pl.Series("key", [], pl.String)
        if (rows[1:] >= rows[:-1]).all():
            return self.records.column(KEY, rows).alias("key")
        ascending = distinct(rows)
        return self.keys(ascending)[places_in(rows, ascending)]

    def block_sizes(self, blocks: Hashes) -> NDArray[np.int64]:
        return self.members.count(blocks) - self.leavers.count(blocks)

    def block_members(self, blocks: Hashes) -> tuple[Integers, Rows]:
        """The live rows of some blocks, each with its block's place among them."""
        places, rows = self.members.find(blocks)
        live = self.alive(rows)
        return places[live], rows[live]

    def all_links(self, rows: Rows) -> Links:
        """From each of these rows, which is on the left, before max-scan."""
        places, others, scores = self.links.find(rows)
        return Links(rows[places], others, scores).take(self.alive(others))

    def kept_links(self, rows: Rows, max_scan: int | None) -> Links:
        """The links that touch these ascending rows and that max-scan keeps, each once."""
        links = self.all_links(rows)
        if max_scan is None or not len(self.crowded(rows, max_scan)):
            return once(links, rows)
        # Whether the far end keeps a link depends on its other links.
        around = distinct(np.concatenate([rows, links.right]))
        links = once(self.all_links(around), around)
        touching = among(links.left, rows) | among(links.right, rows)
        return links.take(touching & within_max_scan(links, max_scan, self.keys))

    def crowded(self, rows: Rows, max_scan: int) -> Rows:
        """Those rows that may have more links than max-scan keeps."""
        return rows[self.links.count(rows) > max_scan]

    def with_links(self, links: Links) -> Snapshot:
        ends = links.both_ways()
        return replace(self, links=self.links.plus(ends.left, ends.right, ends.scores))

    def compacted(self) -> Snapshot:
        """The same without dead rows."""
        live = np.ones(len(self.records), np.bool_)
        live[self.dead.columns()[0]] = False
        renumbered = (np.cumsum(live) - 1).astype(np.uint32)

        def purged(hashed: Multimap) -> Multimap:
            hashes, rows = hashed.columns()
            return Multimap(hashed.dtypes).plus(hashes[live[rows]], renumbered[rows[live[rows]]])

        links = Links(*self.links.columns())
        links = links.take(live[links.left] & live[links.right] & (links.left < links.right))
        # Gathered strings still point into the old buffers. Arrow's plain layout copies only what is live.
        records = self.records.take(live.nonzero()[0].astype(np.uint32))
        return replace(
            EMPTY,
            records=Table().plus(pl.DataFrame(records.to_arrow(compat_level=pl.CompatLevel.oldest()))),
            rows=purged(self.rows),
            members=purged(self.members),
        ).with_links(links.renumbered(renumbered))


EMPTY = Snapshot(
    records=Table(),
    rows=Multimap((np.uint64, np.uint32)),
    dead=Multimap((np.uint32,)),
    members=Multimap((np.uint64, np.uint32)),
    leavers=Multimap((np.uint64,)),
    links=Multimap((np.uint32, np.uint32, np.float64)),
)


def once(links: Links, rows: Rows) -> Links:
    """Links from some ascending rows, without the second copy of those that join two of them."""
    return links.take((links.left < links.right) | ~among(links.right, rows))
