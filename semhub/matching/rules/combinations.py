"""Which rulesets are enough, together, to reach a score."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, takewhile

from semhub.matching.rules.checks import SIMILAR_CHECKS
from semhub.model.match_options import Ruleset, Similar, Zip

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Way:
    """One way for a ruleset to hold. Of those that do, the heaviest counts."""

    ruleset: Ruleset
    number: int
    """Of the ruleset, whose name need not be unique."""
    weight: float
    fuzzy: bool = False
    zip_origin: int | None = None

    @property
    def has_key(self) -> bool:
        comparisons = (rule.comparison for rule in self.ruleset.rules)
        return self.fuzzy or not all(
            isinstance(c, Similar) and SIMILAR_CHECKS[c.measure].approximate for c in comparisons
        )


Combination = tuple[Way, ...]


def ways_of(rulesets: Sequence[Ruleset]) -> list[Way]:
    ways = []
    for number, ruleset in enumerate(rulesets):
        zips = [rule.comparison for rule in ruleset.rules if isinstance(rule.comparison, Zip)]
        by_origin = [Way(ruleset, number, w, zip_origin=o) for zip_ in zips for o, w in zip_.origin_weights]
        ways += by_origin or [Way(ruleset, number, ruleset.weight)]
        if ruleset.fuzzy:
            ways.append(Way(ruleset, number, ruleset.weight, fuzzy=True))
    return ways


class Combinations:
    """A tree: each node adds one lighter way to its parent, and each leaf just reaches the score.

    So the leaves are the smallest combinations, and any cut through the tree is a cover: whatever reaches
    the score includes one of its nodes. Reductions and penalties only lower a score, and play no part.
    """

    def __init__(self, ways: Sequence[Way], score: float) -> None:
        self._ways = sorted((w for w in ways if w.weight and not w.ruleset.reduce), key=lambda w: -w.weight)
        self._score = score - _ROUNDING

    def smallest(self, start: Combination = ()) -> Iterator[Combination]:
        for node in self._children(start):
            yield from [node] if self._reaches(node) else self.smallest(node)

    def cover(self, size: int) -> list[Combination]:
        """A cut of about `size` nodes at most, with the least selective ones refined first."""
        order = count()
        waiting: list[tuple[int, float, int, Combination]] = [(0, 0, next(order), ())]
        cut: list[Combination] = []
        while waiting:
            node = heapq.heappop(waiting)[-1]
            children = self._children(node)
            if self._reaches(node):
                cut.append(node)
            elif not node or len(children) <= max(1, size - len(cut) - len(waiting)):
                for child in children:
                    fields = {rule.field for way in child for rule in way.ruleset.rules}
                    heapq.heappush(waiting, (len(fields), _weight(child), next(order), child))
            else:
                cut += self._keyed_below(node)
        return cut

    def _keyed_below(self, node: Combination) -> list[Combination]:
        """The node. If it has no key, also with each key that a combination below it could have."""
        if any(way.has_key for way in node):
            return [node]
        return [node, *((*node, way) for way in self._after(node) if way.has_key)]

    def _children(self, node: Combination) -> list[Combination]:
        grown = ((*node, way) for way in self._after(node))
        return list(
            takewhile(lambda child: _weight(child) + self._still_possible(child) >= self._score, grown)
        )

    def _after(self, node: Combination) -> list[Way]:
        taken = {way.number for way in node}
        later = self._ways[self._ways.index(node[-1]) + 1 :] if node else self._ways
        return [way for way in later if way.number not in taken]

    def _still_possible(self, node: Combination) -> float:
        return sum({way.number: way.weight for way in reversed(self._after(node))}.values())

    def _reaches(self, node: Combination) -> bool:
        return bool(node) and _weight(node) >= self._score


def _weight(combination: Combination) -> float:
    return sum(way.weight for way in combination)
