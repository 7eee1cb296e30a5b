"""Checks put together: the rules of a ruleset, and the points that it gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np

from semhub.matching.rules.checks import Check
from semhub.matching.rules.combinations import Way
from semhub.matching.rules.ragged import Features, Positions
from semhub.matching.rules.terms import Term
from semhub.model.arrays import Mask, Scores, firsts
from semhub.model.match_options import Ruleset


@dataclass(frozen=True, slots=True)
class Condition:
    """One check, or several that one item of the probe and one item of the candidate must all pass."""

    checks: tuple[Check, ...]

    def holding(self, features: Features, probes: Positions, candidates: Positions) -> Positions:
        """The pairs that pass, some perhaps more than once."""
        if len(self.checks) == 1:
            return self.checks[0].matches(features, probes, candidates).pair
        items = [features[check.term.items_column].numbers.astype(np.intp) for check in self.checks]
        width = 1 + max(int(numbers.max(initial=0)) for numbers in items)
        agreeing = []
        for check, numbers in zip(self.checks, items, strict=True):
            found = check.matches(features, probes, candidates)
            agreeing.append((found.pair * width + numbers[found.left]) * width + numbers[found.right])
        return reduce(np.intersect1d, agreeing) // width**2


@dataclass(frozen=True, slots=True)
class CompiledRuleset:
    ruleset: Ruleset
    terms: tuple[Term, ...]
    """One for each rule."""
    ways: Mapping[Way, tuple[Condition, ...]]
    """Lightest first, and the conditions of each cheapest first."""

    @property
    def symmetric(self) -> bool:
        return all(check.symmetric for way in self.ways for check in self.checks(way))

    def checks(self, way: Way) -> list[Check]:
        return [check for condition in self.ways[way] for check in condition.checks]

    def points(self, features: Features, probes: Positions, candidates: Positions) -> Scores:
        points = np.zeros(len(probes))
        if self.ruleset.penalty:
            points[self.comparable(features, probes, candidates)] = -self.ruleset.penalty
        for way in self.ways:
            points[self.holding(way, features, probes, candidates)] = self.signed(way)
        return points

    def signed(self, way: Way) -> float:
        return -way.weight if self.ruleset.reduce else way.weight

    def holding(self, way: Way, features: Features, probes: Positions, candidates: Positions) -> Positions:
        first, *others = self.ways[way]
        pairs = first.holding(features, probes, candidates)
        for condition in others:
            if len(pairs):
                pairs = pairs[firsts(pairs)]
                pairs = pairs[condition.holding(features, probes[pairs], candidates[pairs])]
        return pairs

    def comparable(self, features: Features, probes: Positions, candidates: Positions) -> Mask:
        """Whether both records have a value for every rule."""
        filled = reduce(np.logical_and, (features[term.column].lengths > 0 for term in self.terms))
        both: Mask = filled[probes] & filled[candidates]
        return both
