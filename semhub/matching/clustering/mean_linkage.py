"""A join is as strong as the mean probability of all the pairs across the two clusters.

Scores are bits, and the merge score is even odds. One strong link cannot chain two clusters whose other
records disagree.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from semhub.matching.blocking import Blocks, Pairs, candidate_pairs
from semhub.matching.clustering.clusters import Clusters, Join
from semhub.matching.links import Links
from semhub.model.arrays import Integers, Mask, Rows, Scores, among, firsts, pack, unpack
from semhub.model.spreading import threaded

CERTAIN = 2**30
"""Probabilities are whole numbers out of this, so that the order of adding them cannot change a sum."""
LEAST_MEAN = 0.3
"""Under a half, because two sparse records of one entity often have too little in common to score well."""
LARGEST_COMPLETED = 200
"""In a group of up to this many records, pairs that are not links are scored too. Elsewhere they count 0."""

Strength = tuple[float, float]
"""The mean, and then the best score, which tells apart joins that are all but certain."""


def completed(groups: Rows, links: Links, score: Callable[[Rows, Rows], Scores]) -> Links:
    """The links within groups, with the other pairs of small groups, which blocking may have missed."""
    sizes = np.bincount(groups, minlength=len(groups))
    linked = np.bincount(groups[links.left], minlength=len(groups))
    lacking = (linked < sizes * (sizes - 1) // 2) & (sizes <= LARGEST_COMPLETED)
    rows = lacking[groups].nonzero()[0]
    known = np.sort(pack(np.minimum(links.left, links.right), np.maximum(links.left, links.right)))

    def scored(pairs: Pairs) -> Links:
        new = ~among(pack(*pairs), known)
        left, right = (side[new] for side in pairs)
        return Links(left, right, score(left, right) if len(left) else np.empty(0))

    chunks = candidate_pairs([Blocks.of(groups[rows], rows)], len(groups))
    return Links.concat([links, *threaded(scored, chunks)])


def loose_groups(groups: Rows, pairs: Links, merge_score: float) -> Mask:
    """By label, the groups that might not end as one cluster.

    A group ends as one if every way to cut it in two is a strong enough join. That is so when its doubt,
    the sum of what its pairs lack of certainty, is small in all or small for each record.
    """
    count = len(groups)
    sizes = np.bincount(groups, minlength=count)
    shares = _probabilities(pairs.scores, merge_score) / CERTAIN
    doubt = (
        sizes[groups] - 1 - np.bincount(pairs.left, shares, count) - np.bincount(pairs.right, shares, count)
    )
    in_all = np.bincount(groups, doubt, count) / 2 > (1 - LEAST_MEAN) * np.maximum(sizes - 1, 0)
    in_one = np.bincount(groups, doubt > (1 - LEAST_MEAN) * ((sizes[groups] + 1) // 2), count) > 0
    loose: Mask = in_all & in_one
    return loose


def join_freely(rows: Rows, pairs: Links, merge_score: float) -> Rows:
    """The place of each one's root, among `rows` in key order that nothing else keeps apart.

    Two clusters that are each other's strongest join would be joined sooner or later, so all such joins are
    made at once, on arrays.
    """
    count = len(rows)
    numbers = np.zeros(rows.max() + 1, np.uint32)
    numbers[rows] = roots = np.arange(count, dtype=np.uint32)
    one, other, best = numbers[pairs.left], numbers[pairs.right], pairs.scores
    sums = _probabilities(best, merge_score)
    while True:
        joins = pack(np.minimum(one, other), np.maximum(one, other))
        order = np.flatnonzero(one != other)
        order = order[np.argsort(joins[order])]
        starts = np.flatnonzero(firsts(joins[order]))
        sums, best = np.add.reduceat(sums[order], starts), np.maximum.reduceat(best[order], starts)
        one, other = unpack(joins[order[starts]])
        sizes = np.bincount(roots, minlength=count)
        means = sums / (CERTAIN * sizes[one] * sizes[other])
        chosen = _mutual_best(one, other, (means, best), np.flatnonzero(means >= LEAST_MEAN), count)
        if not len(chosen):
            break
        renumbered = np.arange(count, dtype=np.uint32)
        renumbered[other[chosen]] = one[chosen]
        roots, one, other = renumbered[roots], renumbered[one], renumbered[other]
    return roots


def _mutual_best(one: Rows, other: Rows, merits: Sequence[Scores], joins: Integers, count: int) -> Integers:
    """Those of some joins that are the best of both their clusters, by each merit in turn and then by key."""
    ends, offers = np.concatenate([one[joins], other[joins]]), np.concatenate([joins, joins])
    for merit in (*merits, -np.arange(len(one), dtype=np.float64)):
        top, offered = np.full(count, -np.inf), merit[offers]
        np.maximum.at(top, ends, offered)
        kept = np.flatnonzero(offered == top[ends])
        ends, offers = ends[kept], offers[kept]
    return np.flatnonzero(np.bincount(offers) == 2)


def join_by_mean(clusters: Clusters, pairs: Links, merge_score: float) -> None:
    between = _Between(clusters, pairs, merge_score)
    # No join makes another stronger, so an entry may overstate its join but never understates it.
    queue: list[tuple[float, float, int, int]] = []
    queued: dict[Join, Strength] = {}

    def offer(join: Join, strength: Strength) -> None:
        if strength[0] >= LEAST_MEAN and queued.get(join) != strength:
            queued[join] = strength
            heapq.heappush(queue, (-strength[0], -strength[1], *join))

    for join in between.joins():
        offer(join, between.strength(*join))
    while queue:
        level, tied = (-queue[0][0], -queue[0][1]), set()
        while queue and (-queue[0][0], -queue[0][1]) == level:
            *_, left, right = heapq.heappop(queue)
            queued.pop((left, right), None)
            one, other = clusters.root(left), clusters.root(right)
            if one != other:
                join = (one, other) if one < other else (other, one)
                if (strength := between.strength(one, other)) >= level:
                    tied.add(join)
                else:
                    offer(join, strength)
        for join in clusters.admit(list(tied)) if tied else ():
            if (strength := between.strength(*join)) >= level:
                between.pool(*clusters.join(*join))
            else:
                offer(join, strength)


class _Between:
    """The summed probability and the best score of the pairs between each two clusters."""

    def __init__(self, clusters: Clusters, pairs: Links, merge_score: float) -> None:
        self._clusters = clusters
        self._sums: defaultdict[int, dict[int, tuple[int, float]]] = defaultdict(dict)
        shares = _probabilities(pairs.scores, merge_score).tolist()
        for (left, right, score), share in zip(pairs.triples(), shares, strict=True):
            self._add(clusters.root(left), clusters.root(right), share, score)

    def joins(self) -> list[Join]:
        return [(one, other) for one, others in self._sums.items() for other in others if one < other]

    def strength(self, one: int, other: int) -> Strength:
        total, best = self._sums[one][other]
        return total / (CERTAIN * self._clusters.size(one) * self._clusters.size(other)), best

    def pool(self, stays: int, goes: int) -> None:
        for other, (total, best) in self._sums.pop(goes).items():
            del self._sums[other][goes]
            self._add(stays, other, total, best)

    def _add(self, one: int, other: int, total: int, best: float) -> None:
        if one != other:
            if known := self._sums[one].get(other):
                total, best = total + known[0], max(best, known[1])
            self._sums[one][other] = self._sums[other][one] = total, best


def _probabilities(scores: Scores, merge_score: float) -> NDArray[np.int64]:
    odds_against = np.exp2(np.minimum(merge_score - scores, 64))
    return np.asarray(CERTAIN / (1 + odds_against), np.int64)
