"""The reasons behind matches and golden values, and what a merge would give."""

from typing import Annotated

import strawberry

from semhub.hub.entities import explanations
from semhub.merging import explanation as merging
from semhub.model import linking
from semhub.server.graphql.context import Info
from semhub.server.graphql.decisions import Decision, decision_of
from semhub.server.graphql.declaring import (
    Id,
    Json,
    Reference,
    References,
    TypeHint,
    about,
    copied,
    meaning,
)
from semhub.server.graphql.entities import Record, records_of
from semhub.server.graphql.matching import Threshold

strawberry.enum(linking.Outcome, name="EvidenceOutcome", description="A missing value is never evidence.")


@strawberry.type
class Evidence:
    """What one rule made of a pair."""

    rule: str
    properties: list[str]
    outcome: linking.Outcome
    points: float
    reason: str
    left: list[str] = about("The values compared. Personal ones are left out without the pii right.")
    right: list[str]


@strawberry.type
class StepScore:
    """What one matching step makes of a pair."""

    step: str
    score: float
    threshold: Threshold | None
    was_candidate: bool = about("Whether blocking proposed the pair.")
    evidence: list[Evidence]


@strawberry.type
class PairExplanation:
    """Why two records match, or do not."""

    left: Id
    right: Id
    left_id: Id | None = about("The entity that `left` is in.")
    right_id: Id | None
    score: float | None = about("The best of any step. Null if the type is not matched.")
    steps: list[StepScore]


@strawberry.type
class Candidate:
    """A value that some record offers for a property."""

    value: Json
    records: list[Id]
    kept: bool
    rank: int | None = about("From 1, if it was kept.")
    reason: str
    weights: Json = about("What it scored, the most important first.")


@strawberry.type
class PropertyExplanation:
    """Why a golden value won, and which lost."""

    property: str
    rule: str
    candidates: list[Candidate]


@strawberry.type
class Member:
    """A record, and how it came into the hub."""

    id: Id
    commit: int
    file: str | None
    line: int | None
    fields: Json = about("The source field or expression of each property, if a mapping made it.")


@strawberry.type
class ScoredPair:
    """A link between two records of an entity."""

    left: Id
    right: Id
    score: float
    threshold: Threshold


@strawberry.type
class EntityExplanation:
    """What holds an entity together, and how its values were chosen."""

    entity_id: Id
    members: list[Member]
    links: list[ScoredPair]
    properties: list[PropertyExplanation]
    rule_version: str = about("It changes whenever the type's model, options or hooks do.")


@strawberry.type
class Explanation:
    """Of one id, `entity` is set; of two, `pair`."""

    entity_type: str
    entity: EntityExplanation | None
    pair: PairExplanation | None
    decisions: list[Decision]


@strawberry.type
class MergePreview:
    """An entity that a merge would give."""

    id: Id = about("The id that would survive.")
    entity_type: str
    values: Json
    envelope: str
    records: list[Record]
    seen: int = about("Hand it to `merge`, to be refused if they have changed since.")


def _of_pair(pair: explanations.PairExplanation) -> PairExplanation:
    steps = [copied(StepScore, score) for score in pair.scores]
    return copied(PairExplanation, pair, score=steps[0].score if steps else None, steps=steps)


def _of_entity(entity: explanations.EntityExplanation) -> EntityExplanation:
    def candidate(value: merging.CandidateValue) -> Candidate:
        keys = [entity.members[record.row].key for record in value.records]
        rank = None if value.rank is None else value.rank + 1
        return copied(Candidate, value, records=keys, rank=rank, weights=dict(value.weights))

    properties = [
        copied(PropertyExplanation, each, candidates=list(map(candidate, each.candidates)))
        for each in entity.properties
    ]
    members = [copied(Member, member, id=member.key) for member in entity.members]
    return copied(EntityExplanation, entity, members=members, properties=properties)


@strawberry.type
class ExplanationQueries:
    @strawberry.field
    def explain(
        self,
        info: Info,
        id: Reference,
        other: Annotated[Id | None, meaning("A second id, to score against the first.")] = None,
        entity_type: TypeHint = None,
    ) -> Explanation:
        """Why an entity is as it is or, with `other`, why two records match or do not."""
        hub = info.context.hub
        if other:
            pair = hub.explain_pair(id, other, entity_type)
            decisions = list(map(decision_of, pair.decisions))
            return copied(Explanation, pair, entity=None, pair=_of_pair(pair), decisions=decisions)
        entity = hub.explain_entity(id, entity_type)
        decisions = list(map(decision_of, entity.decisions))
        return copied(Explanation, entity, entity=_of_entity(entity), pair=None, decisions=decisions)

    @strawberry.field
    def merge_preview(self, info: Info, ids: References, entity_type: TypeHint = None) -> MergePreview:
        """What `merge` would give. Nothing is written."""
        hub, seen = info.context.hub, info.context.hub.commit
        entity = hub.merge_preview(*ids, entity_type=entity_type)
        records = records_of(hub, entity.entity_type, entity.members)
        listed = [records[key] for key in entity.members]
        return copied(MergePreview, entity, envelope=entity.golden.content, records=listed, seen=seen)
