"""Why each golden value won, and which values lost to it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from semhub.merging.contests import Contest
from semhub.merging.custom import Hooks
from semhub.merging.entries import to_json
from semhub.merging.ranking import ELIGIBLE, Outcome
from semhub.merging.structures import inside
from semhub.merging.trees import Forest, Tree
from semhub.paths.nodes import text_of
from semhub.paths.parsing import dump_json

PINNED = "pinned by a steward"

_EXCLUDED = {
    Outcome.PLACEHOLDER: "a placeholder, where another record has a real value",
    Outcome.BLANK: "blank, where another record has a value",
    Outcome.OUTSIDE_GROUP: "its group was taken from another record",
    Outcome.PAST_MAX_SOURCES: "its records are past the limit on sources",
}
_COMPARISONS = {
    "priority": ("higher in the value priority", "lower in the value priority"),
    "weight": ("a higher weight", "a lower weight"),
    "source weight": ("a higher source weight", "a lower source weight"),
    "trust": ("from a more trusted source", "from a less trusted source"),
    "newest": ("newer", "older"),
    "oldest": ("older", "newer"),
    "frequency": ("in more records", "in fewer records"),
    "longest": ("longer", "shorter"),
    "shortest": ("shorter", "longer"),
    "": ("tied, and from an earlier record", "tied, and from a later record"),
}
"""What is said of the better and of the worse of two values, by the first score in which they differ."""
_TIMES = ("newest", "oldest")


@dataclass(frozen=True, slots=True)
class Contributor:
    row: int
    uri: str
    sources: tuple[str, ...]
    updated: datetime | None
    """The time that ranking gave the record."""


@dataclass(frozen=True, slots=True)
class CandidateValue:
    value: Any
    """As JSON has it."""
    text: str
    records: tuple[Contributor, ...]
    """The winner first. There are none for a pinned or invented value."""
    kept: bool
    rank: int | None
    """From 0, if it was kept."""
    reason: str
    weights: Mapping[str, float]
    """What it scored, the most important first."""


@dataclass(frozen=True, slots=True)
class PropertyExplanation:
    property: str
    rule: str
    candidates: tuple[CandidateValue, ...]
    """The survivors in order, then the rest."""


class Explainer:
    """For a forest of one entity."""

    def __init__(self, forest: Forest, tree: Tree, hooks: Hooks) -> None:
        self._forest, self._tree, self._hooks = forest, tree, hooks
        self._scores = {
            row: {name: score[n].item() for name, score in scores.items()}
            for rows, scores in forest.ranking.scores
            for n, row in enumerate(rows.tolist())
        }

    def explain(self, pins: Mapping[str, Any]) -> list[PropertyExplanation]:
        found = list(self._properties(self._tree.contests))
        for spot, contest in self._tree.spots:
            names = [*(parent.name for parent in spot.parents), spot.name]
            path = ".".join(
                names[len(self._tree.wrappers) :] if spot.part == "instance" else ["headers", *names]
            )
            found = [
                *(e for e in found if e.property != path),
                replace(self._explain(contest), property=path),
            ]
        for path, value in pins.items():
            found = _with_pin(found, path, value)
        return found

    def _properties(self, contests: Sequence[Contest]) -> Iterator[PropertyExplanation]:
        for contest in contests:
            if len(contest.inner) != 1:
                yield self._explain(contest)
            for key, inner in contest.inner.items():
                rows = (row for row, own in enumerate(contest.keys, contest.start) if own == key)
                if any(self._forest.ranking.outcome[row] == Outcome.KEPT for row in rows):
                    yield from self._properties(inner)

    def _explain(self, contest: Contest) -> PropertyExplanation:
        name, rule = contest.field.name, contest.field.rule.name
        if len(self._tree.envelopes) == 1:
            values = (
                self._candidate(contest, [n], n, "from the only record") for n in range(len(contest.offers))
            )
            return PropertyExplanation(name, "only record", tuple(values))
        if hook := self._hooks.of(contest.field):
            return PropertyExplanation(name, f"{rule}, by {hook}", tuple(self._by_hook(contest, str(hook))))
        return PropertyExplanation(name, rule, tuple(self._by_ranking(contest)))

    def _by_ranking(self, contest: Contest) -> Iterator[CandidateValue]:
        ranking, start = self._forest.ranking, contest.start
        values: dict[int | str, list[int]] = {}
        for n, key in enumerate(contest.keys):
            ranked = ranking.outcome[start + n] in ELIGIBLE
            values.setdefault(int(ranking.best[start + n]) if ranked else key, []).append(n)
        for offers in values.values():
            offers.sort(key=lambda n: ranking.best[start + n] != start + n)
        ordered = sorted(
            values.values(), key=lambda o: (start + o[0] not in self._scores, ranking.rank[start + o[0]])
        )
        rows = [start + offers[0] for offers in ordered]
        outcomes = [Outcome(ranking.outcome[row]) for row in rows]
        for place, (offers, outcome) in enumerate(zip(ordered, outcomes, strict=True)):
            if outcome in _EXCLUDED:
                reason = _EXCLUDED[outcome]
            elif place:
                reason = _COMPARISONS[self._difference(rows[place - 1], rows[place])][1]
            elif len(rows) > 1 and outcomes[1] not in _EXCLUDED:
                reason = _COMPARISONS[self._difference(rows[0], rows[1])][0]
            elif Outcome.OUTSIDE_GROUP in outcomes:
                reason = "from the record that won its group"
            elif Outcome.PAST_MAX_SOURCES in outcomes:
                reason = "from a record within the limit on sources"
            else:
                reason = "the only real value" if len(rows) > 1 else "the only value"
            candidate = self._candidate(contest, offers, place if outcome is Outcome.KEPT else None, reason)
            scores = self._scores.get(rows[place], {})
            yield replace(candidate, weights={k: float(v) for k, v in scores.items() if k not in _TIMES})

    def _by_hook(self, contest: Contest, hook: str) -> Iterator[CandidateValue]:
        kept = self._forest.results.survivors(contest, self._tree.origins)
        for place, entry in enumerate(kept):
            records = tuple(map(self._contributor, entry.credit or ()))
            yield CandidateValue(to_json(entry), entry.text, records, True, place, f"given by {hook}", {})
        for key in dict.fromkeys(contest.keys):
            if all(entry.key != key for entry in kept):
                offers = [n for n, own in enumerate(contest.keys) if own == key]
                yield self._candidate(contest, offers, None, f"left out by {hook}")

    def _difference(self, better: int, worse: int) -> str:
        return next(
            (name for name, score in self._scores[better].items() if score != self._scores[worse][name]), ""
        )

    def _candidate(
        self, contest: Contest, offers: list[int], rank: int | None, reason: str
    ) -> CandidateValue:
        entry = inside(contest.offers[offers[0]][1], contest.modelled)
        records = tuple(map(self._contributor, dict.fromkeys(contest.offers[n][0] for n in offers)))
        return CandidateValue(to_json(entry), entry.text, records, rank is not None, rank, reason, {})

    def _contributor(self, member: int) -> Contributor:
        origin = self._tree.origins[member]
        return Contributor(member, origin.uri, origin.names, origin.updated)


def _with_pin(found: list[PropertyExplanation], path: str, value: Any) -> list[PropertyExplanation]:
    def overruled(explanation: PropertyExplanation) -> tuple[CandidateValue, ...]:
        return tuple(
            replace(c, kept=False, rank=None, reason="overruled by a pin") for c in explanation.candidates
        )

    pinned = tuple(
        CandidateValue(item, _text(item), (), True, place, PINNED, {})
        for place, item in enumerate(value if isinstance(value, list) else [value])
    )
    if all(explanation.property != path for explanation in found):
        found = [*found, PropertyExplanation(path, "pin", ())]
    return [
        PropertyExplanation(e.property, "pin", (pinned if e.property == path else ()) + overruled(e))
        if f"{e.property}.".startswith(f"{path}.")
        else e
        for e in found
    ]


def _text(value: Any) -> str:
    return "" if value is None else dump_json(value) if isinstance(value, dict) else text_of(value)
