"""Clusters each group of linked records. Plain groups are settled on arrays, contested ones join by join."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from semhub.matching.clustering.best_linkage import join_by_best
from semhub.matching.clustering.clusters import Clusters
from semhub.matching.clustering.constraints import BELOW_MERGE, WEAK, Constraints, Refusal, VetoValues
from semhub.matching.clustering.decided import apply_decisions, standing
from semhub.matching.clustering.mean_linkage import completed, join_by_mean, join_freely, loose_groups
from semhub.matching.links import Links
from semhub.matching.matcher import Matcher
from semhub.model.arrays import Integers, Mask, Rows, Scores, pack, unpack
from semhub.model.components import components
from semhub.model.decisions import NotSame, Same, named_keys
from semhub.model.linking import Linkage, Linking


@dataclass(frozen=True, slots=True)
class Population:
    """The records to cluster, by row. Vetoes and scores are asked for only where they can matter."""

    keys: pl.Series
    """Distinct. Ties break on their order, and decisions name them."""
    sources: pl.Series | None
    vetoes: Callable[[Rows], pl.DataFrame]
    score: Callable[[Rows, Rows], Scores]

    @classmethod
    def of(
        cls, matcher: Matcher, features: pl.DataFrame, keys: pl.Series, sources: pl.Series | None = None
    ) -> "Population":
        return cls(
            keys,
            sources,
            lambda rows: pl.DataFrame(
                {name: features[column][rows] for name, column in matcher.vetoes.items()}
            ),
            lambda left, right: matcher.score(features, left, right),
        )

    def key_order(self, rows: Rows) -> Integers:
        return self.keys[rows].arg_sort().to_numpy()


@dataclass(frozen=True, slots=True)
class Clustering:
    labels: Rows
    """For each row, the lowest row of its cluster."""
    open: Integers
    """The places, among the links given, of those whose ends are in different clusters."""
    refusals: list[Refusal]
    """Why each of those was not followed."""


def cluster(
    population: Population, links: Links, linking: Linking, decisions: Sequence[Same | NotSame] = ()
) -> Clustering:
    """Decisions first (given oldest first), then joins, strongest first, checked across both clusters."""
    decisions = standing(decisions)
    named = _named_rows(population.keys, decisions)
    merging = links.scores >= linking.merge_score
    groups = _groups(len(population.keys), links.take(merging), decisions, named)
    grouped = (np.bincount(groups)[groups] > 1).nonzero()[0].astype(np.uint32)
    if not len(grouped):
        return Clustering(groups, np.arange(len(links)), [BELOW_MERGE] * len(links))

    limits = _Limits.of(population, grouped, linking)
    contested = limits.contested(groups[grouped], len(groups))
    apart = [named[key] for d in decisions if isinstance(d, NotSame) for key in d.keys if key in named]
    contested[groups[apart]] = True
    pairs = links.take(groups[links.left] == groups[links.right])
    labels = groups.copy()
    if linking.linkage is Linkage.MEAN and len(pairs):
        pairs = completed(groups, pairs, population.score)
        loose, decided = loose_groups(groups, pairs, linking.merge_score), groups[list(named.values())]
        contested[decided] |= loose[decided]
        free = (loose & ~contested)[groups]
        if len(rows := free.nonzero()[0].astype(np.uint32)):
            rows = rows[population.key_order(rows)]
            roots = join_freely(rows, pairs.take(free[pairs.left]), linking.merge_score)
            labels[rows] = _lowest(rows, roots)

    # Contested records are numbered in key order. The others get a number that no constraint is on.
    clusters, numbers = Clusters(), np.full(len(groups), len(groups), np.uint32)
    if len(places := contested[groups[grouped]].nonzero()[0]):
        places = places[population.key_order(grouped[places])]
        rows = grouped[places]
        numbers[rows] = np.arange(len(rows))
        within = {key: int(numbers[row]) for key, row in named.items() if numbers[row] < len(rows)}
        apply_decisions(clusters, decisions, within)
        limits.constrain(clusters, places)
        _join(clusters, pairs.take(contested[groups[pairs.left]]).renumbered(numbers), linking)
        numbers[rows] = roots = np.fromiter(map(clusters.root, range(len(rows))), np.uint32, len(rows))
        labels[rows] = _lowest(rows, roots)

    open_ = (labels[links.left] != labels[links.right]).nonzero()[0]
    refusals = _refusals(clusters, links.take(open_).renumbered(numbers), merging[open_])
    return Clustering(labels, open_, refusals)


@dataclass(frozen=True, slots=True)
class _Limits:
    """The veto values and unique sources of the records that are in groups."""

    vetoes: pl.DataFrame
    sources: pl.Series | None
    """Null where a source may hold duplicates."""

    @classmethod
    def of(cls, population: Population, rows: Rows, linking: Linking) -> "_Limits":
        sources = None
        if population.sources is not None and linking.unique_sources:
            sources = population.sources.gather(rows).cast(pl.String)
            if "*" not in linking.unique_sources:
                sources = sources.set(~sources.is_in(list(linking.unique_sources)).fill_null(False), None)
        return cls(population.vetoes(rows), sources)

    def contested(self, groups: Rows, count: int) -> Mask:
        """By label, the groups in which two records may conflict."""
        contested = np.zeros(count, np.bool_)
        for lists in self.vetoes:
            values = lists.list.first()
            filled = values.is_not_null().to_numpy()
            hashes, owners = values.hash().to_numpy()[filled], groups[filled]
            sample = np.empty(count, np.uint64)
            sample[owners] = hashes
            contested[owners[sample[owners] != hashes]] = True
        if self.sources is not None:
            filled = self.sources.is_not_null().to_numpy()
            held = np.sort(pack(groups[filled], self.sources.drop_nulls().rank("dense").to_numpy()))
            contested[unpack(held[1:][held[1:] == held[:-1]])[0]] = True
        return contested

    def constrain(self, clusters: Clusters, places: Integers) -> None:
        """Gives the clusters the limits at `places`, whose records they number from 0."""
        for lists in self.vetoes:
            for number, values in enumerate(lists.gather(places).to_list()):
                if values:
                    held = frozenset(values)
                    own = Constraints({lists.name: VetoValues({held}, held)})
                    clusters.constraints(clusters.root(number)).absorb(own)
        if self.sources is not None:
            for number, source in enumerate(self.sources.gather(places).to_list()):
                if source is not None:
                    clusters.constraints(clusters.root(number)).sources.add(source)


def _join(clusters: Clusters, pairs: Links, linking: Linking) -> None:
    ordered = Links(np.minimum(pairs.left, pairs.right), np.maximum(pairs.left, pairs.right), pairs.scores)
    (join_by_mean if linking.linkage is Linkage.MEAN else join_by_best)(
        clusters, ordered, linking.merge_score
    )


def _lowest(rows: Rows, roots: Rows) -> Rows:
    """For each row, the lowest that has its root. Roots are places among the rows."""
    lowest = np.full(len(rows), rows.max())
    np.minimum.at(lowest, roots, rows)
    return lowest[roots]


def _named_rows(keys: pl.Series, decisions: Sequence[Same | NotSame]) -> dict[str, int]:
    if not decisions:
        return {}
    rows = keys.is_in([key for decision in decisions for key in named_keys(decision)]).arg_true()
    return dict(zip(keys.gather(rows).to_list(), rows.to_list(), strict=True))


def _groups(count: int, links: Links, decisions: Sequence[Same | NotSame], named: dict[str, int]) -> Rows:
    same = [
        pair
        for decision in decisions
        if isinstance(decision, Same)
        for pair in pairwise(named[key] for key in decision.keys if key in named)
    ]
    left, right = np.array(same, np.uint32).reshape(-1, 2).T
    return components(count, np.concatenate([links.left, left]), np.concatenate([links.right, right]))


def _refusals(clusters: Clusters, between: Links, merging: Mask) -> list[Refusal]:
    refusals = [BELOW_MERGE] * len(between)
    known: dict[tuple[int, int], Refusal] = {}
    places = merging.nonzero()[0]
    for place, (one, other, _) in zip(places.tolist(), between.take(places).triples(), strict=True):
        if (one, other) not in known:
            known[one, other] = clusters.refusal(one, other) or WEAK
        refusals[place] = known[one, other]
    return refusals
