"""Search before create, and the reasons behind matches and golden values."""

from functools import cache, partial
from typing import Annotated

import strawberry

from semhub.hub.browsing.selections import check_page_size
from semhub.hub.entities import explanations
from semhub.hub.entities.probes import probe_of
from semhub.merging import explanation as merging
from semhub.model import linking
from semhub.model.errors import InputError
from semhub.server.graphql.context import Info, Later
from semhub.server.graphql.decisions import Decision, decision_of
from semhub.server.graphql.declaring import (
    Id,
    Json,
    Reference,
    References,
    TypeHint,
    TypeName,
    about,
    copied,
    json_object,
    meaning,
)
from semhub.server.graphql.entities import Entity, Record, records_of

strawberry.enum(linking.Action, name="ThresholdAction", description="What a threshold does.")
strawberry.enum(linking.Outcome, name="EvidenceOutcome", description="A missing value is never evidence.")


@strawberry.type
class Threshold:
    """A score from which something is done."""

    name: str
    score: float
    action: linking.Action


@strawberry.type
class Match:
    """A stored record that is like the one asked about."""

    record_id: Id
    entity_id: Id
    score: float
    threshold: Threshold = about("The highest that the score reaches.")
    step: str = about("The matching step that gave the score.")
    entities: strawberry.Private[Later]
    records: strawberry.Private[Later]

    @strawberry.field
    def entity(self) -> Entity | None:
        """The entity that the record is in."""
        return self.entities().get(self.entity_id)

    @strawberry.field
    def record(self) -> Record | None:
        """The stored record."""
        return self.records().get(self.record_id)


@strawberry.type
class MatchPage:
    """Matches, the best first."""

    total_count: int
    nodes: list[Match]
    warnings: list[str] = about("What was left out of a posted record, such as a misspelt key.")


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
class MatchingQueries:
    @strawberry.field
    def match(
        self,
        info: Info,
        id: Annotated[Id | None, meaning("A stored record as SOURCE/ID, or an entity id.")] = None,
        record: Annotated[Json | None, meaning("Or a new record: an object of its properties.")] = None,
        entity_type: TypeName = None,
        source: Annotated[str | None, meaning("The new record's source, if the rules depend on it.")] = None,
        first: int = 20,
        offset: int = 0,
    ) -> MatchPage:
        """The stored records that are like one record. Nothing is written."""
        context, hub = info.context, info.context.hub
        check_page_size(first, offset)
        if (id is None) == (record is None):
            raise InputError("match takes either id or record", "Give one of them.")
        if id is None:
            name = context.type_named(entity_type)
            probe = probe_of(hub.workspace.served.models.get(name), json_object(record, "record"), source)
            found, warnings = hub.match(probe.record, name, offset=offset, limit=first), probe.warnings
        else:
            found, warnings = hub.match(id, entity_type, offset=offset, limit=first), ()
        entities = context.later({hit.entity_id for hit in found.hits})
        records = cache(partial(records_of, hub, found.entity_type, [hit.key for hit in found.hits]))
        nodes = [
            copied(Match, hit, record_id=hit.key, entities=entities, records=records) for hit in found.hits
        ]
        return MatchPage(total_count=found.total, nodes=nodes, warnings=list(warnings))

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
