"""Grows changed records to whole groups, through links and same-decisions, and clusters those groups."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from semhub.matching.clustering.constraints import BELOW_MERGE, Refusal
from semhub.matching.clustering.decided import standing
from semhub.matching.clustering.groups import Population, cluster
from semhub.matching.failed_pairs import FAILED, score_or_mark
from semhub.matching.index.index import LINK_SCHEMA, MatchIndex, lower_first
from semhub.matching.links import Links
from semhub.model.arrays import (
    NO_ROWS,
    Integers,
    Rows,
    Scores,
    among,
    distinct,
    firsts,
    pack,
    places_in,
    renumber,
)
from semhub.model.decisions import NotSame, Same
from semhub.model.linking import Action, Linkage, Linking, Threshold
from semhub.model.records import SOURCE_OF_KEY

OPEN_LINK_SCHEMA = pl.Schema(
    {**LINK_SCHEMA, "threshold": pl.String(), "reason": pl.String(), "ambiguous": pl.Boolean()}
)
_OUTSIDE = np.uint32(2**32 - 1)


@dataclass(frozen=True, slots=True)
class Resolution:
    members: pl.DataFrame
    """`key` and `cluster`, cluster by cluster, each in merge order."""
    open_links: pl.DataFrame
    """The links that touch those records and were not followed. The far end may be no member."""


def resolve(
    indexes: Sequence[MatchIndex],
    seeds: pl.Series,
    decisions: Sequence[Same | NotSame],
    exists: Callable[[pl.Series], pl.Series],
) -> Resolution:
    """The clusters of the groups that hold the seeds. Decisions come oldest first."""
    walks = [_Walk(index) for index in indexes]
    keys = _grow(walks, seeds, decisions, exists).sort()
    layers = [_Layer(walk, keys) for walk in walks]
    linking = _common_linking([index.matcher.linking for index in indexes])
    population = Population(
        keys,
        keys.to_frame().select(SOURCE_OF_KEY).to_series() if linking.unique_sources else None,
        lambda rows: _vetoes(layers, rows),
        lambda left, right: np.max([layer.margins(left, right) for layer in layers], axis=0),
    )
    links = Links.concat([layer.inner for layer in layers])
    chosen = _strongest(links) if len(layers) > 1 else np.arange(len(links))
    clustering = cluster(population, links.take(chosen), linking, decisions)
    refusals = dict(zip(chosen[clustering.open].tolist(), clustering.refusals, strict=True))
    return Resolution(_members(keys, clustering.labels, decisions), _open_links(layers, refusals))


class _Walk:
    """The part of one index that has been reached through merge-level links."""

    def __init__(self, index: MatchIndex) -> None:
        self.matcher, self.snapshot = index.matcher, index.snapshot
        self.found: list[Links] = []
        self._seen = np.zeros(len(self.snapshot.records), np.bool_)

    def reach(self, keys: pl.Series) -> pl.Series:
        """The further records that these lead to."""
        linking = self.matcher.linking
        rows = self.snapshot.rows_of(keys)
        rows, reached = rows[~self._seen[rows]], [NO_ROWS]
        while len(rows):
            links = self.snapshot.kept_links(rows, linking.max_scan)
            links = links.take(~(self._seen[links.left] | self._seen[links.right]))
            self.found.append(links)
            self._seen[rows] = True
            merging = links.scores >= linking.merge_score
            ends = np.concatenate([links.left[merging], links.right[merging]])
            rows = distinct(ends[~self._seen[ends]])
            reached.append(rows)
        return self.snapshot.keys(np.sort(np.concatenate(reached)))


class _Layer:
    """One index's view of the members, which are numbered by their place among the sorted keys.

    Matchers score on scales of their own, so clustering is given margins: how far a score is above merging.
    """

    def __init__(self, walk: _Walk, keys: pl.Series) -> None:
        self.matcher, self.snapshot = walk.matcher, walk.snapshot
        self._members, self._rows = self.snapshot.find(keys)
        self._row_of = np.full(len(keys), _OUTSIDE)
        self._row_of[self._members] = self._rows
        links = Links.concat(walk.found)
        inside = among(links.left, self._rows) & among(links.right, self._rows)
        self.within, self.leaving = links.take(inside), links.take(~inside)
        left, right = (
            self._members[places_in(rows, self._rows)].astype(np.uint32) if len(rows) else rows
            for rows in (self.within.left, self.within.right)
        )
        self.inner = Links(left, right, self.within.scores - self.matcher.linking.merge_score)

    def vetoes(self, members: Rows) -> list[pl.Series]:
        rows = self._row_of[members]
        if not self.matcher.vetoes or not len(indexed := distinct(rows[rows != _OUTSIDE])):
            return []
        places = pl.Series(indexed.searchsorted(rows)).scatter((rows == _OUTSIDE).nonzero()[0], None)
        return [
            self.snapshot.records.column(column, indexed).gather(places).alias(name)
            for name, column in self.matcher.vetoes.items()
        ]

    def margins(self, left: Rows, right: Rows) -> Scores:
        left, right = self._row_of[left], self._row_of[right]
        known = (left != _OUTSIDE) & (right != _OUTSIDE)
        margins: Scores = np.full(len(known), -np.inf)
        if known.any():
            rows, left, right = renumber(left[known], right[known])
            margins[known] = score_or_mark(self.matcher, self.snapshot.records.take(rows), left, right)
        return margins - self.matcher.linking.merge_score

    def describe(self, links: Links, refusals: Sequence[Refusal]) -> pl.DataFrame:
        thresholds = [t for t in self.matcher.linking.thresholds if t.action is not Action.NONE]
        levels = np.searchsorted([t.score for t in thresholds], links.scores, "right") - 1
        return pl.DataFrame(
            [
                *lower_first(self.snapshot.keys(links.left), self.snapshot.keys(links.right)),
                pl.Series("score", links.scores),
                pl.Series("threshold", [t.name for t in thresholds], pl.String)[levels],
                pl.Series("reason", [refusal.reason for refusal in refusals], pl.String),
                pl.Series("ambiguous", [refusal.ambiguous for refusal in refusals], pl.Boolean),
            ]
        )


def _grow(
    walks: Sequence[_Walk],
    seeds: pl.Series,
    decisions: Sequence[Same | NotSame],
    exists: Callable[[pl.Series], pl.Series],
) -> pl.Series:
    unvisited = {n: decision.keys for n, decision in enumerate(decisions) if isinstance(decision, Same)}
    sets_of = defaultdict(list)
    for number, named in unvisited.items():
        for key in named:
            sets_of[key].append(number)

    def with_partners(keys: pl.Series) -> pl.Series:
        # Deleted records count here: their partners are the ones that their deletion bears on.
        found = keys.filter(keys.is_in(list(sets_of))).to_list() if unvisited else []
        for key in found:
            for number in sets_of.pop(key, ()):
                found += unvisited.pop(number, ())
        return pl.concat([keys, pl.Series(found, dtype=pl.String)]) if found else keys

    frontier = with_partners(seeds.cast(pl.String)).unique()
    frontier = frontier.filter(exists(frontier))
    members = [frontier]
    while len(frontier):
        reached = [keys for walk in walks if len(keys := walk.reach(frontier))]
        if not reached:
            break
        linked = pl.concat(reached)
        partners = with_partners(linked)[len(linked) :]
        frontier = pl.concat([linked, partners.filter(exists(partners))]) if len(partners) else linked
        members.append(frontier)
    return (pl.concat(members).unique() if len(members) > 1 else members[0]).alias("key")


def _common_linking(linkings: Sequence[Linking]) -> Linking:
    """Several matching steps are clustered as one: on margins, under the constraints of all."""
    mean = {linking.linkage for linking in linkings} == {Linkage.MEAN}
    return Linking(
        (Threshold("merge", 0, Action.MERGE),),
        Linkage.MEAN if mean else Linkage.BEST,
        unique_sources=frozenset().union(*(linking.unique_sources for linking in linkings)),
    )


def _vetoes(layers: Sequence[_Layer], members: Rows) -> pl.DataFrame:
    columns: dict[str, pl.Series] = {}
    for step, layer in enumerate(layers, 1):
        for lists in layer.vetoes(members):
            # Two steps may normalise one property differently, so their values are never compared.
            columns[f"{lists.name} (matching step {step})" if len(layers) > 1 else lists.name] = lists
    return pl.DataFrame(columns)


def _strongest(links: Links) -> Integers:
    """The place of each pair's best link."""
    pairs = pack(np.minimum(links.left, links.right), np.maximum(links.left, links.right))
    order = np.lexsort((-links.scores, pairs))
    return np.sort(order[firsts(pairs[order])])


def _members(keys: pl.Series, labels: Rows, decisions: Sequence[Same | NotSame]) -> pl.DataFrame:
    named = [key for d in reversed(standing(decisions)) if isinstance(d, Same) for key in d.keys]
    ranks = np.zeros(len(keys))
    if named and len(keys):
        ordered = list(dict.fromkeys(named))
        ranks = keys.replace_strict(ordered, range(len(ordered)), default=len(ordered)).to_numpy()
    order = np.lexsort((ranks, labels))
    return pl.DataFrame([keys[order], pl.Series("cluster", labels[order])])


def _open_links(layers: Sequence[_Layer], refusals: dict[int, Refusal]) -> pl.DataFrame:
    """`refusals` is by place among the layers' inner links, end to end."""
    places, start, frames = np.fromiter(refusals, np.int64), 0, []
    for layer in layers:
        own = places[(places >= start) & (places < start + len(layer.within))]
        if len(links := Links.concat([layer.within.take(own - start), layer.leaving])):
            reasons = [refusals[place] for place in own.tolist()] + [BELOW_MERGE] * len(layer.leaving)
            frame = layer.describe(links, reasons)
            if len(layers) > 1:
                frame = frame.with_columns(margin=links.scores - layer.matcher.linking.merge_score)
            frames.append(frame.filter(links.scores != FAILED) if FAILED in links.scores else frame)
        start += len(layer.within)
    if not frames:
        return pl.DataFrame(schema=OPEN_LINK_SCHEMA)
    if len(layers) == 1:
        return frames[0]
    strongest_first = pl.concat(frames).sort("margin", descending=True, maintain_order=True)
    return strongest_first.unique(["left", "right"], keep="first", maintain_order=True).drop("margin")
