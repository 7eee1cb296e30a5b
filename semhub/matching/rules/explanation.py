"""Why one pair scores what it does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from semhub.matching.rules.checks import Check
from semhub.matching.rules.combinations import Way
from semhub.matching.rules.conditions import CompiledRuleset
from semhub.matching.rules.custom import CustomCheck, ScoreHook
from semhub.matching.rules.ragged import Features, Positions
from semhub.matching.rules.terms import Term
from semhub.model.documents import Document
from semhub.model.linking import Evidence, Outcome
from semhub.model.match_options import (
    Comparison,
    Custom,
    Exact,
    Measure,
    Nickname,
    Similar,
    SoundAlike,
    Synonym,
    Zip,
)
from semhub.paths.nodes import Node, root, text_of

_MEASURED = {
    Measure.JARO_WINKLER: "has a Jaro-Winkler similarity of at least {:g}",
    Measure.TOKEN_SET: "shares at least {:.0%} of its words",
    Measure.EDIT_DISTANCE: "is within an edit distance of {:g}",
    Measure.DATE: "is within {:g} days",
    Measure.NUMBER: "is within {:g}",
}


@dataclass(frozen=True, slots=True)
class MatchedNode:
    property: str
    path: str
    """Its place in the candidate."""
    value: str


@dataclass(frozen=True, slots=True)
class ScoredPair:
    """Rows 0 and 1 of `features`, in the direction that gives their score."""

    rulesets: Sequence[CompiledRuleset]
    features: Features
    probe: int

    def evidence(self, hooks: Sequence[ScoreHook]) -> list[Evidence]:
        evidence = [self._evidence(ruleset) for ruleset in self.rulesets]
        rulesets = [(item.rule, np.array([item.points])) for item in evidence]
        for hook in hooks:
            before = sum(item.points for item in evidence)
            change = float(hook.adjust(np.array([before]), self.features, *self._rows, rulesets)[0]) - before
            outcome = Outcome.AGREES if change > 0 else Outcome.DIFFERS if change else Outcome.UNKNOWN
            evidence.append(Evidence(str(hook.ref), (), outcome, change, "the score hook's adjustment"))
        return evidence

    def matched_nodes(self, right: Document) -> list[MatchedNode]:
        document, found = root(right), {}
        for ruleset in self.rulesets:
            way = self._way(ruleset)
            for check in ruleset.checks(way) if way else ():
                term, matched = check.term, self._matched_values(check)
                for item in term.place.select(document):
                    if term.clean(text := text_of(item)) in matched:
                        path = item.address if isinstance(item, Node) else term.name
                        found[path] = MatchedNode(term.name, path, text)
        return list(found.values())

    def _matched_values(self, check: Check) -> set[str]:
        """Those of the right-hand record."""
        values, pairs = self.features[check.term.column], check.matches(self.features, *self._rows)
        if self.probe and isinstance(check, CustomCheck):  # A hook answers for all its values at once.
            return set(values.at(1))
        return set(values.values[pairs.left if self.probe else pairs.right])

    @property
    def _rows(self) -> tuple[Positions, Positions]:
        return np.array([self.probe]), np.array([1 - self.probe])

    def _way(self, ruleset: CompiledRuleset) -> Way | None:
        holding = [way for way in ruleset.ways if len(ruleset.holding(way, self.features, *self._rows))]
        return holding[-1] if holding else None

    def _evidence(self, compiled: CompiledRuleset) -> Evidence:
        ruleset, terms = compiled.ruleset, compiled.terms
        if way := self._way(compiled):
            outcome, points = Outcome.AGREES, compiled.signed(way)
            findings = [SoundAlike() if way.fuzzy else rule.comparison for rule in ruleset.rules]
            reason = " and ".join(f"{t.name} {_agreement(c)}" for t, c in zip(terms, findings, strict=True))
        elif missing := [term.name for term in terms if not self.features[term.column].lengths.all()]:
            outcome, points = Outcome.UNKNOWN, 0.0
            reason = (
                f"{' and '.join(missing)} {'are' if missing[1:] else 'is'} missing or ignored in a record"
            )
        else:
            outcome, points, reason = Outcome.DIFFERS, 0.0 - ruleset.penalty, self._disagreement(compiled)
        names = tuple(term.name for term in terms)
        return Evidence(ruleset.name, names, outcome, points, reason, *_values(terms, self.features))

    def _disagreement(self, ruleset: CompiledRuleset) -> str:
        way = next(way for way in ruleset.ways if not way.fuzzy)
        failing = {
            c.term.name: c.term
            for c in ruleset.checks(way)
            if not len(c.matches(self.features, *self._rows).pair)
        }
        findings = [
            f"{name} is the same, which this rule does not count"
            if _overlap(term, self.features)
            else f"{name} differs"
            for name, term in failing.items()
        ]
        return " and ".join(findings) or "the values agree, but not within one item"


def veto_evidence(vetoes: Mapping[str, Term], features: Features) -> list[Evidence]:
    return [
        Evidence(
            f"veto on {name}",
            (name,),
            Outcome.VETOES,
            0,
            f"{name} differs, which forbids a merge by rule",
            *_values([term], features),
        )
        for name, term in vetoes.items()
        if features[term.column].lengths.all() and not _overlap(term, features)
    ]


def _overlap(term: Term, features: Features) -> bool:
    left, right = _values([term], features)
    return not set(left).isdisjoint(right)


def _values(terms: Sequence[Term], features: Features) -> tuple[tuple[str, ...], tuple[str, ...]]:
    left, right = (
        tuple(value for term in terms for value in features[term.column].at(row)) for row in (0, 1)
    )
    return left, right


def _agreement(comparison: Comparison) -> str:
    match comparison:
        case Exact():
            return "is the same"
        case Synonym():
            return "is in one entry of the thesaurus"
        case Nickname():
            return "is the same name or its nickname"
        case SoundAlike():
            return "sounds alike"
        case Zip():
            return "is in the same five-digit area"
        case Similar(measure, limit):
            return _MEASURED[measure].format(limit)
        case Custom(hook):
            return f"is accepted by {hook}"
