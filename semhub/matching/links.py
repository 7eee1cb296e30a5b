"""Scores candidate pairs as they stream by, so that memory follows records and links, not pairs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from semhub.matching.blocking import (
    BATCH_RECORDS,
    Blocks,
    SkippedBlock,
    Span,
    block,
    blocking_keys,
    largest,
    name_blocks,
    pairs_in,
    partitioned_keys,
    spans,
)
from semhub.matching.failed_pairs import score_or_mark
from semhub.matching.matcher import Matcher
from semhub.model.arrays import NO_ROWS, Integers, Mask, Rows, Scores, distinct, ranges, runs
from semhub.model.documents import Documents
from semhub.model.progress import Progress, silent
from semhub.model.spreading import has_cluster, portions, spread, threaded


@dataclass(frozen=True, slots=True)
class Links:
    """Scored pairs of rows, each pair once."""

    left: Rows
    right: Rows
    scores: Scores

    @classmethod
    def concat(cls, parts: Sequence[Links]) -> Links:
        if len(parts) < 2:
            return parts[0] if parts else cls(NO_ROWS, NO_ROWS, np.empty(0))
        return cls(
            np.concatenate([part.left for part in parts]),
            np.concatenate([part.right for part in parts]),
            np.concatenate([part.scores for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, chosen: Mask | Integers) -> Links:
        return Links(self.left[chosen], self.right[chosen], self.scores[chosen])

    def renumbered(self, rows: Rows) -> Links:
        return Links(rows[self.left], rows[self.right], self.scores)

    def both_ways(self) -> Links:
        return Links.concat([self, Links(self.right, self.left, self.scores)])

    def triples(self) -> Iterator[tuple[int, int, float]]:
        return zip(self.left.tolist(), self.right.tolist(), self.scores.tolist(), strict=True)


@dataclass(frozen=True, slots=True)
class FoundLinks:
    links: Links
    comparisons: int
    skipped: list[SkippedBlock]
    truncated: int
    """How many links max-scan dropped."""


def normalise(matcher: Matcher, records: Documents) -> pl.DataFrame:
    """On one machine a single batch is quickest, since each distinct value is then normalised once."""
    if not has_cluster() or not len(records):
        return matcher.features(records)
    batches = map(records.take, portions(len(records), BATCH_RECORDS))
    return pl.concat(spread(matcher.features, batches), rechunk=True)


def find_links(
    matcher: Matcher,
    features: pl.DataFrame,
    *,
    keys: pl.Series | None = None,
    progress: Progress = silent,
) -> FoundLinks:
    """The links among some records. Max-scan's ties break on `keys`, or else on the row number."""
    partitions = chain.from_iterable(map(partitioned_keys, blocking_keys(matcher, features)))
    blocked = list(spread(block, partitions, threaded))
    links, comparisons = link_blocks(matcher, features, [each[0] for each in blocked], None, progress)
    kept = within_max_scan(links, matcher.linking.max_scan, pl.Series if keys is None else keys.gather)
    skipped = largest(
        each for _, over, sizes in blocked for each in name_blocks(over, features, over.rows, sizes)
    )
    return FoundLinks(links.take(kept), comparisons, skipped, len(links) - int(kept.sum()))


def link_blocks(
    matcher: Matcher,
    features: pl.DataFrame,
    partitions: Sequence[Blocks],
    probes: Mask | None,
    progress: Progress = silent,
    mark_failures: bool = False,
) -> tuple[Links, int]:
    """The links within blocks, before max-scan, and the number of pairs compared."""
    probes = None if probes is None or probes.all() else probes
    work = partial(_score_span, matcher, features, partitions, probes, mark_failures)
    parts, comparisons = [], 0
    for links, compared in spread(work, spans(partitions, features.height), threaded):
        parts.append(links)
        comparisons += compared
        progress("comparing", comparisons, None)
    return Links.concat(parts), comparisons


def within_max_scan(links: Links, max_scan: int | None, keys_of: Callable[[Rows], pl.Series]) -> Mask:
    """Which links are among the best of either record, by score and then by the other record's key."""
    if max_scan is None or len(links) <= max_scan:
        return np.ones(len(links), np.bool_)
    ends = links.both_ways()
    crowded = (np.bincount(ends.left)[ends.left] > max_scan).nonzero()[0]
    kept = np.ones(len(ends), np.bool_)
    if len(crowded):
        others = distinct(ends.right[crowded])
        ranks = keys_of(others).rank("ordinal").to_numpy()[others.searchsorted(ends.right[crowded])]
        ranked = crowded[np.lexsort((ranks, -ends.scores[crowded], ends.left[crowded]))]
        starts, sizes = runs(ends.left[ranked])
        kept[ranked[ranges(starts + max_scan, sizes - max_scan)]] = False
    return kept[: len(links)] | kept[len(links) :]


def _score_span(
    matcher: Matcher,
    features: pl.DataFrame,
    partitions: Sequence[Blocks],
    probes: Mask | None,
    mark_failures: bool,
    span: Span,
) -> tuple[Links, int]:
    """The unit of work: the links in one chunk of pairs, and the size of the chunk."""
    left, right = pairs_in(partitions, span)
    if probes is not None:
        wanted = probes[left] | probes[right]
        left, right = left[wanted], right[wanted]
    score = partial(score_or_mark, matcher) if mark_failures else matcher.score
    scores = score(features, left, right) if len(left) else np.empty(0)
    return Links(left, right, scores).take(scores >= matcher.linking.link_score), len(left)
