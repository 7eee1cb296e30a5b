"""Why: what each rule makes of a pair, and how each golden value won."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from semhub.hub.entities.entities import records_in_order
from semhub.hub.mastering.golden import merger_for
from semhub.hub.mastering.pinning import pins_by_entity, stored_overrides
from semhub.hub.references import Located, locate, locate_live
from semhub.hub.session import Session
from semhub.model.decisions import Bundle, Decision, NotSame, named_keys
from semhub.model.documents import Documents
from semhub.model.errors import InputError
from semhub.model.flows import StepKind
from semhub.model.linking import Evidence, Threshold
from semhub.project.mappings import read_mapping
from semhub.project.project import Project
from semhub.store.lookups import Lookups
from semhub.store.reader import among

if TYPE_CHECKING:
    from semhub.matching.index import MatchIndex
    from semhub.merging.explanation import PropertyExplanation

_COMPARED_MEMBERS = 200  # Of each entity, when looking for their best pair of records.


@dataclass(frozen=True, slots=True)
class Score:
    """What one matching step makes of a pair."""

    step: str
    score: float
    threshold: Threshold | None
    was_candidate: bool
    """Whether blocking proposed the pair."""
    evidence: Sequence[Evidence]


@dataclass(frozen=True, slots=True)
class PairExplanation:
    entity_type: str
    left: str
    right: str
    left_id: str | None
    right_id: str | None
    scores: Sequence[Score]
    """Best first."""
    decisions: Sequence[Bundle]
    review_reason: str | None
    """Why their entities wait in review, if they do."""


@dataclass(frozen=True, slots=True)
class Link:
    left: str
    right: str
    score: float
    threshold: Threshold


@dataclass(frozen=True, slots=True)
class Member:
    """A record, and how it came into the hub."""

    key: str
    commit: int
    file: str | None
    line: int | None
    fields: Mapping[str, str]
    """The source field or expression of each property, if a mapping made the record."""


@dataclass(frozen=True, slots=True)
class EntityExplanation:
    entity_type: str
    entity_id: str
    members: Sequence[Member]
    """In merge order, which the properties' row numbers follow."""
    properties: Sequence[PropertyExplanation]
    links: Sequence[Link]
    """Between its records."""
    decisions: Sequence[Bundle]
    rule_version: str
    """Changes whenever the type's model, options or hooks do."""
    redirected_from: str | None


class Explanations(Session):
    def explain(
        self, id: str, other: str | None = None, entity_type: str | None = None
    ) -> EntityExplanation | PairExplanation:
        """How each value of an entity won or, for two ids, what each rule makes of them."""
        return self.explain_pair(id, other, entity_type) if other else self.explain_entity(id, entity_type)

    def explain_pair(self, one: str, other: str, entity_type: str | None = None) -> PairExplanation:
        """Scores any two records, even ones never compared. Of two entities it takes the best pair."""
        left, right = (locate(self.workspace, reference, entity_type) for reference in (one, other))
        if left.entity_type != right.entity_type:
            raise InputError(
                f"{one} is a {left.entity_type} and {other} a {right.entity_type}", "Give ids of one type."
            )
        name = left.entity_type
        pairs = [(a, b) for a, b in product(_stand_ins(left), _stand_ins(right)) if a != b]
        if not pairs:
            raise InputError("both ids name the same record", "Give two different ids.")
        indexes = self.workspace.match_indexes(name).steps
        with self.running_hooks():
            pair = self._best_pair(name, pairs, indexes)
            records = records_in_order(self, name, pair)
            scores = [self._score(name, step, index, records, pair) for step, index in indexes.items()]
        ours, theirs = {pair[0], *left.members}, {pair[1], *right.members}
        bundles = [
            self.visible_bundle(bundle)
            for bundle in self.workspace.decisions.bundles_naming(name, ours)
            if any(set(pair) <= set(named_keys(d)) or _parts(d, ours, theirs) for d in bundle.decisions)
        ]
        return PairExplanation(
            name,
            *pair,
            left.entity_id,
            right.entity_id,
            sorted(scores, key=lambda s: -s.score),
            bundles,
            self._review_reason(left, right),
        )

    def explain_entity(self, id: str, entity_type: str | None = None) -> EntityExplanation:
        """What holds an entity together and, for each property, the values that won and lost."""
        workspace, project = self.workspace, self.workspace.active
        with workspace.store.gate.reading():
            entity = locate_live(workspace, id, entity_type)
            name, entity_id = entity.entity_type, str(entity.entity_id)
            records = records_in_order(self, name, entity.members)
            overrides = stored_overrides(workspace.decisions, workspace.store, name, entity.members)
        pins = pins_by_entity(*overrides).get(entity_id, {})
        with self.running_hooks():
            explained = merger_for(project, name).explain(records, pins)
            properties = [each for each in explained if not self.hides(name, each.property)]
            indexes = workspace.match_indexes(name).steps if len(records) > 1 else {}
            links = [link for index in indexes.values() for link in _links_within(index, entity.members)]
        bundles = [
            self.visible_bundle(bundle) for bundle in workspace.decisions.bundles_naming(name, entity.members)
        ]
        loads = records.frame.select("key", "commit", "file", "line", "step").iter_rows()
        described = [
            Member(key, commit, file, line, _fields(project, step, name))
            for key, commit, file, line, step in loads
        ]
        return EntityExplanation(
            name,
            entity_id,
            described,
            properties,
            links,
            bundles,
            project.fingerprint(name)[:8],
            entity.redirected_from,
        )

    def _review_reason(self, left: Located, right: Located) -> str | None:
        store, name = self.workspace.store, left.entity_type
        between = {left.entity_id, right.entity_id}
        # A review is mostly asked about by its own records, and an entity may have thousands.
        for keys in (left.records[:1], min(left.members, right.members, key=len)):
            for *ids, reason in (
                Lookups(store, name).reviews(keys).select("left_id", "right_id", "reason").rows()
            ):
                if set(ids) == between:
                    return str(reason)
        return None

    def _best_pair(
        self, name: str, pairs: list[tuple[str, str]], indexes: Mapping[str, MatchIndex]
    ) -> tuple[str, str]:
        if len(pairs) == 1 or not indexes:
            return pairs[0]
        rows = {key: row for row, key in enumerate(sorted({key for pair in pairs for key in pair}))}
        records = records_in_order(self, name, list(rows))
        left, right = np.array([(rows[a], rows[b]) for a, b in pairs], np.uint32).T.copy()
        scores = [
            index.matcher.score(index.matcher.features(records), left, right) for index in indexes.values()
        ]
        return pairs[int(np.max(scores, axis=0).argmax())]

    def _score(
        self, name: str, step: str, index: MatchIndex, records: Documents, pair: tuple[str, str]
    ) -> Score:
        matcher = index.matcher
        features = matcher.features(records)
        score = float(matcher.score(features, np.array([0], np.uint32), np.array([1], np.uint32))[0])
        evidence = [
            replace(item, left=(), right=())
            if any(self.hides(name, path) for path in item.properties)
            else item
            for item in matcher.explain(features, 0, 1)
        ]
        return Score(step, score, matcher.linking.reached(score), index.was_candidate(*pair), evidence)


def _parts(decision: Decision, ours: set[str], theirs: set[str]) -> bool:
    """Any two of their records can keep two entities apart."""
    return isinstance(decision, NotSame) and any(
        not one.isdisjoint(decision.keys) and not other.isdisjoint(decision.others)
        for one, other in ((ours, theirs), (theirs, ours))
        if one != other
    )


def _stand_ins(located: Located) -> Sequence[str]:
    return located.records[:_COMPARED_MEMBERS]


def _links_within(index: MatchIndex, members: Sequence[str]) -> list[Link]:
    inside = index.links(pl.Series(members)).filter(among("left", members), among("right", members))
    strongest_first = inside.sort(-pl.col("score"), "left", "right").select("left", "right", "score")
    return [
        Link(left, right, score, threshold)
        for left, right, score in strongest_first.iter_rows()
        if (threshold := index.matcher.linking.reached(score))
    ]


def _fields(project: Project, step_name: str | None, entity_type: str) -> dict[str, str]:
    for step in project.steps.values():
        if step.kind is StepKind.MAPPING and step.name == step_name:
            for entity in read_mapping(step.options, project.models, step.file, project.files).entities:
                if entity.entity_type == entity_type:
                    return {mapped.name: mapped.expression for mapped in entity.properties}
    return {}
