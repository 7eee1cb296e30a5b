"""Clusters as they grow, and the rule for joins of equal strength."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from semhub.matching.clustering.constraints import Constraints, Refusal, refused_by_earlier

Join = tuple[int, int]


class DisjointSets:
    """Disjoint sets of numbers. A set is known by its root."""

    def __init__(self) -> None:
        self._parents: dict[int, int] = {}
        self._sizes: dict[int, int] = {}

    def root(self, member: int) -> int:
        # The smaller tree goes under the larger, so no path is long.
        while member in self._parents:
            member = self._parents[member]
        return member

    def size(self, root: int) -> int:
        return self._sizes.get(root, 1)

    def join(self, one: int, other: int) -> Join:
        """Joins the sets of two roots. Gives the root that stays and the root that goes."""
        if self.size(one) < self.size(other):
            one, other = other, one
        self._parents[other] = one
        self._sizes[one] = self.size(one) + self._sizes.pop(other, 1)
        return one, other


class Clusters(DisjointSets):
    """Records are numbered in key order, so a tie that breaks on numbers breaks on keys."""

    def __init__(self) -> None:
        super().__init__()
        self._constraints: dict[int, Constraints] = {}
        self._spare_sides = count(-2, -2)

    def constraints(self, root: int) -> Constraints:
        if root not in self._constraints:
            self._constraints[root] = Constraints()
        return self._constraints[root]

    def refusal(self, one: int, other: int) -> Refusal | None:
        if one in self._constraints and other in self._constraints:
            return self._constraints[one].refusal(self._constraints[other])
        return None

    def join(self, one: int, other: int) -> Join:
        stays, goes = super().join(one, other)
        if goes in self._constraints:
            self.constraints(stays).absorb(self._constraints.pop(goes))
        return stays, goes

    def admit(self, tied: Sequence[Join]) -> Iterator[Join]:
        """Those of some equally strong joins that may be made, as roots. Make each before taking the next.

        Joins that exclude each other are all left out, and stay refused as ambiguous.
        """
        if len(tied) == 1:
            yield from self._allowed(tied)
            return
        rest = []
        for one, other in self._allowed(sorted(tied)):
            # Joining clusters that forbid the same things rules nothing out.
            if self._constraints.get(one) == self._constraints.get(other):
                yield one, other
            else:
                rest.append((one, other))
        if rest:
            self._hold_rivals(set(self._allowed(rest)))
            self._hold_chains(set(self._allowed(rest)))
            yield from self._allowed(rest)

    def _allowed(self, joins: Iterable[Join]) -> Iterator[Join]:
        for left, right in joins:
            one, other = self.root(left), self.root(right)
            if one != other and not self.refusal(one, other):
                yield one, other

    def _hold_rivals(self, joins: set[Join]) -> None:
        """Holds the joins that offer one cluster two others that cannot be together."""
        offers = defaultdict(set)
        for one, other in joins:
            offers[one].add(other)
            offers[other].add(one)
        held = []
        for cluster, offered in offers.items():
            ordered = self._smallest_first(offered)
            if rivals := set(refused_by_earlier(ordered)):
                held += [(cluster, rival) for rival in rivals.union(refused_by_earlier(ordered[::-1]))]
        for cluster, rival in held:
            self.constraints(cluster).add_candidate(self.constraints(rival))
            self.constraints(rival).add_candidate(self.constraints(cluster))
        for cluster, rival in held:
            self._hold(cluster, rival)

    def _hold_chains(self, joins: set[Join]) -> None:
        """Holds the joins that would bring clusters that cannot be together into one, through others."""
        sets = DisjointSets()
        for one, other in joins:
            if sets.root(one) != sets.root(other):
                sets.join(sets.root(one), sets.root(other))
        chains = defaultdict(list)
        for join in joins:
            chains[sets.root(join[0])].append(join)
        for chain in chains.values():
            ordered = self._smallest_first({cluster for join in chain for cluster in join})
            if next(refused_by_earlier(ordered), None) is not None:
                for one, other in chain:
                    self._hold(one, other)

    def _hold(self, one: int, other: int) -> None:
        if not self.refusal(one, other):
            side = next(self._spare_sides)
            self.constraints(one).sides.add(side)
            self.constraints(other).add_candidate(Constraints(sides={side ^ 1}))

    def _smallest_first(self, roots: set[int]) -> list[tuple[int, Constraints]]:
        """In this order the largest is only read, never copied."""
        constrained = sorted((root for root in roots if root in self._constraints), key=self.size)
        return [(root, self._constraints[root]) for root in constrained]
