"""From one snapshot to the next: the links of the changed records, as a fresh build would find them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from semhub.matching.blocking import SkippedBlock, partitioned_blocks
from semhub.matching.index.entries import Entries
from semhub.matching.index.snapshot import KEY, PROBE, Snapshot
from semhub.matching.links import Links, link_blocks
from semhub.matching.matcher import Matcher
from semhub.model.arrays import NO_ROWS, Hashes, Rows, distinct, places_in
from semhub.model.progress import Progress


@dataclass(frozen=True, slots=True)
class Update:
    snapshot: Snapshot
    ended: Rows
    """The rows that died, ascending."""
    comparisons: int
    skipped: list[SkippedBlock]


def updated(
    before: Snapshot,
    matcher: Matcher,
    records: pl.DataFrame,
    ended: Rows,
    progress: Progress,
) -> Update:
    """Ends some rows, adds records after the last row, and links those."""
    after, joined, left = _replaced(before, matcher, records, ended)
    skipped = joined.skipped(after.block_sizes(joined.blocks))
    usable = _usable(after, joined)
    # A block that crosses its cap starts or stops proposing pairs, so its older records are indexed anew.
    # That changes no block's size, so it cannot spread.
    if len(before) and len(moved := _in_crossed_blocks(before, after, [joined, left])):
        after, joined, _ = _replaced(after, matcher, after.records.take(moved), moved)
        usable = distinct(np.concatenate([usable, _usable(after, joined)]))
        ended = distinct(np.concatenate([ended, moved]))
    del joined, left
    links, comparisons = _link(after, matcher, usable, len(before.records), progress)
    return Update(after.with_links(links), ended, comparisons, skipped)


def affected(before: Snapshot, update: Update, max_scan: int | None) -> Rows:
    """The rows, dead ones included, whose links may differ."""
    after = update.snapshot
    added = np.arange(len(before.records), len(after.records), dtype=np.uint32)
    neighbours = distinct(
        np.concatenate([before.all_links(update.ended).right, after.all_links(added).right])
    )
    parts = [update.ended, added, neighbours]
    if max_scan is not None:
        # A neighbour's best links may now include another, or no longer.
        parts.append(after.all_links(after.crowded(neighbours, max_scan)).right)
    return distinct(np.concatenate(parts))


def _usable(snapshot: Snapshot, entries: Entries) -> Hashes:
    sizes = snapshot.block_sizes(entries.blocks)
    return entries.blocks[(sizes > 1) & (sizes <= entries.caps())]


def _in_crossed_blocks(before: Snapshot, after: Snapshot, changed: list[Entries]) -> Rows:
    blocks = np.concatenate([entries.blocks for entries in changed])
    caps = np.concatenate([entries.caps() for entries in changed])
    crossed = (before.block_sizes(blocks) > caps) != (after.block_sizes(blocks) > caps)
    if not crossed.any():
        return NO_ROWS
    _, rows = after.block_members(blocks[crossed])
    return distinct(rows[rows < len(before.records)])


def _replaced(
    snapshot: Snapshot, matcher: Matcher, records: pl.DataFrame, ended: Rows
) -> tuple[Snapshot, Entries, Entries]:
    """Also gives the blocks that were joined and those that were left."""
    first = np.uint32(len(snapshot.records))
    both = records.vstack(snapshot.records.take(ended)).rechunk() if len(ended) else records
    entries = Entries.of(matcher, both)
    new = entries.rows < records.height
    joining, leaving = entries.take(new), entries.take(~new)
    del entries
    rows = np.arange(records.height, dtype=np.uint32) + first
    changed = replace(
        snapshot,
        records=snapshot.records.plus(records),
        rows=snapshot.rows.plus(records.get_column(KEY).hash().to_numpy(), rows),
        dead=snapshot.dead.plus(ended),
        members=snapshot.members.plus(joining.blocks, joining.rows + first),
        leavers=snapshot.leavers.plus(leaving.blocks),
    )
    return changed, joining.one_per_block(), leaving.one_per_block()


def _link(
    snapshot: Snapshot,
    matcher: Matcher,
    blocks: Hashes,
    since: int,
    progress: Progress,
) -> tuple[Links, int]:
    """The links within some blocks that touch a row from `since` on."""
    if not len(blocks):
        return Links.concat([]), 0
    places, members = snapshot.block_members(blocks)
    rows = distinct(members)
    records = snapshot.records.take(rows)
    local = partitioned_blocks(places, places_in(members, rows), int(rows.searchsorted(since)))
    del places, members
    probes = records.get_column(PROBE).to_numpy()
    links, comparisons = link_blocks(matcher, records, local, probes, progress, mark_failures=True)
    return links.renumbered(rows), comparisons
