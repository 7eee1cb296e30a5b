"""The match index as the hub sees it: record keys in, record keys out."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from semhub.matching.blocking import SkippedBlock
from semhub.matching.failed_pairs import FAILED, failure_of
from semhub.matching.index import files
from semhub.matching.index.entries import Entries
from semhub.matching.index.snapshot import DIGEST, EMPTY, KEY, PROBE, Snapshot, once
from semhub.matching.index.tiers import SMALL
from semhub.matching.index.updating import Update, affected, updated
from semhub.matching.links import Links, normalise
from semhub.matching.matcher import Matcher
from semhub.model.arrays import Rows, among, distinct, pack, runs
from semhub.model.documents import Documents
from semhub.model.errors import HookError
from semhub.model.progress import Progress, silent
from semhub.model.records import record_keys

LINK_SCHEMA = pl.Schema({"left": pl.String(), "right": pl.String(), "score": pl.Float64()})
HIT_SCHEMA = pl.Schema({"key": pl.String(), "score": pl.Float64()})

_DIGEST = (pl.col("content").hash(1) ^ pl.col("uri").hash(2) ^ pl.col("format").hash(3)).alias(DIGEST)


@dataclass(frozen=True, slots=True)
class IndexChange:
    touched: pl.Series
    """The keys given, and every record whose links may have changed. Resolving these equals a rebuild."""
    comparisons: int
    skipped: list[SkippedBlock]
    truncated: int
    """How many links of the changed records max-scan dropped."""
    new_links: pl.DataFrame
    """The changed records' links that did not reach the same threshold before, in `LINK_SCHEMA`."""


class MatchIndex:
    """Any thread may read at any time. An update that fails leaves the index as it was."""

    def __init__(self, matcher: Matcher, snapshot: Snapshot = EMPTY) -> None:
        self.matcher = matcher
        self.snapshot = snapshot
        """Passing it to the constructor gives an independent index, at no cost."""
        self._writing = threading.Lock()

    def __len__(self) -> int:
        return len(self.snapshot)

    @classmethod
    def load(cls, matcher: Matcher, folder: Path) -> tuple[MatchIndex, int] | None:
        """The index and the commit that it was saved at, or None if it must be rebuilt."""
        loaded = files.load(folder)
        return loaded and (cls(matcher, loaded[0]), loaded[1])

    def save(self, folder: Path, commit: int) -> None:
        with self._writing:
            files.save(self.snapshot, folder, commit)

    def update(
        self,
        records: Documents,
        probes: pl.Series,
        removed: Sequence[str] | pl.Series = (),
        progress: Progress = silent,
    ) -> IndexChange:
        """Removes some records, and adds or replaces others. Of two with one key, the last counts."""
        keys = record_keys(records)
        frame = _row_for_each(normalise(self.matcher, records), keys, probes, _digests(records))
        if len(keys) > 1 and keys.n_unique() < len(keys):
            frame = frame.filter(keys.is_last_distinct())
        given = pl.concat([keys, pl.Series("key", removed, pl.String)]) if len(removed) else keys
        with self._writing:
            before = self.snapshot
            update = updated(before, self.matcher, frame, before.rows_of(given), progress)
            after = update.snapshot
            added = np.arange(len(before.records), len(after.records), dtype=np.uint32)
            kept = self._kept(after, added)
            touched = after.keys(affected(before, update, self.matcher.linking.max_scan))
            change = IndexChange(
                touched.append(given).unique(maintain_order=True),
                update.comparisons,
                update.skipped,
                len(once(after.all_links(added), added)) - len(kept),
                _by_key(after, self._unseen(before, update, kept.take(kept.scores != FAILED))),
            )
            self.snapshot = after.compacted() if len(after.dead) > SMALL + len(after) // 4 else after
        return change

    def links(self, keys: pl.Series) -> pl.DataFrame:
        """The links that touch these records, each once, in `LINK_SCHEMA`."""
        snapshot = self.snapshot
        links = self._kept(snapshot, snapshot.rows_of(keys))
        return _by_key(snapshot, links.take(links.scores != FAILED))

    def failed_pairs(self, keys: pl.Series) -> dict[str, HookError]:
        """The error of each of these records that is in a pair on which a hook fails."""
        snapshot = self.snapshot
        links = self._kept(snapshot, snapshot.rows_of(keys))
        failures: dict[str, HookError] = {}
        for left, right, _ in links.take(links.scores == FAILED).triples():
            rows = np.array(sorted((left, right)), np.uint32)
            if not failures.keys() >= set(named := snapshot.keys(rows)):
                failures |= dict.fromkeys(named, failure_of(self.matcher, snapshot.records.take(rows)))
        return failures

    def search(self, record: Documents) -> pl.DataFrame:
        """The other records that one record would reach any threshold with if it were added, best first."""
        snapshot, key, digest = self.snapshot, record_keys(record), _digests(record)
        own = snapshot.rows_of(key)
        # Normalising is most of a search, and an indexed record has had it, unless it is changed or redacted.
        if len(own) and snapshot.records.column(DIGEST, own).equals(digest):
            features = snapshot.records.take(own)
        else:
            features = _row_for_each(self.matcher.features(record), key, pl.Series([True]), digest)
        entries = Entries.of(self.matcher, features).one_per_block()
        entries = entries.take(snapshot.block_sizes(entries.blocks) <= entries.caps())
        places, members = snapshot.block_members(entries.blocks)
        other = ~among(members, own)
        has_room = np.bincount(places[other], minlength=len(entries.blocks)) < entries.caps()
        rows = distinct(members[other & has_room[places]])
        if not len(rows):
            return pl.DataFrame(schema=HIT_SCHEMA)
        pool = snapshot.records.take(rows).vstack(features).rechunk()
        candidates = np.arange(len(rows), dtype=np.uint32)
        scores = self.matcher.score(pool, candidates, np.full_like(candidates, len(rows)))
        reached = scores >= min((t.score for t in self.matcher.linking.thresholds), default=np.inf)
        keys = pool.get_column(KEY)[candidates[reached]].alias("key")
        hits = pl.DataFrame([keys, pl.Series("score", scores[reached])])
        return hits.sort("score", "key", descending=[True, False]) if hits.height > 1 else hits

    def was_candidate(self, key: str, other: str) -> bool:
        """Whether blocking proposes this pair."""
        snapshot = self.snapshot
        rows = snapshot.rows_of(pl.Series([key, other]))
        if len(rows) < 2 or not snapshot.records.column(PROBE, rows).any():
            return False
        entries = Entries.of(self.matcher, snapshot.records.take(rows))
        starts, sizes = runs(entries.blocks)
        shared = entries.take(starts[sizes > 1])
        return bool((snapshot.block_sizes(shared.blocks) <= shared.caps()).any())

    def _kept(self, snapshot: Snapshot, rows: Rows) -> Links:
        return snapshot.kept_links(rows, self.matcher.linking.max_scan)

    def _unseen(self, before: Snapshot, update: Update, links: Links) -> Links:
        """Those links that the records' earlier rows did not have at the same threshold."""
        earlier = self._kept(before, update.ended)
        if not len(links) or not len(earlier):
            return links
        places, successors = update.snapshot.find(before.keys(update.ended))
        # Ended rows ascend, but their successors came in the order of the batch.
        order = np.argsort(places)
        ended, successors = update.ended[places[order]], successors[order]
        ends = np.concatenate([earlier.left, earlier.right])
        succeeded = among(ends, ended)
        ends[succeeded] = successors[ended.searchsorted(ends[succeeded])]
        earlier = Links(ends[: len(earlier)], ends[len(earlier) :], earlier.scores).both_ways()
        bounds = np.array([threshold.score for threshold in self.matcher.linking.thresholds])
        levels, earlier_levels = (bounds.searchsorted(each.scores, "right") for each in (links, earlier))
        seen = np.zeros(len(links), np.bool_)
        for level in set(levels.tolist()):
            known = earlier.take(earlier_levels == level)
            known_pairs = np.sort(pack(known.left, known.right))
            seen |= (levels == level) & among(pack(links.left, links.right), known_pairs)
        return links.take(~seen)


def _row_for_each(
    features: pl.DataFrame, keys: pl.Series, probes: pl.Series, digests: pl.Series
) -> pl.DataFrame:
    return features.hstack([keys.alias(KEY), probes.cast(pl.Boolean).alias(PROBE), digests])


def _digests(records: Documents) -> pl.Series:
    return records.frame.select_seq(_DIGEST).to_series()


def _by_key(snapshot: Snapshot, links: Links) -> pl.DataFrame:
    if not len(links):
        return pl.DataFrame(schema=LINK_SCHEMA)
    keys = snapshot.keys(np.concatenate([links.left, links.right]))
    return pl.DataFrame(
        [*lower_first(keys[: len(links)], keys[len(links) :]), pl.Series("score", links.scores)]
    )


def lower_first(one: pl.Series, other: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The ends of some links as `left` and `right`, so that a pair is spelt one way."""
    ordered = one < other
    return one.zip_with(ordered, other).alias("left"), other.zip_with(ordered, one).alias("right")
