"""Stewards' decisions. Sending one again changes nothing."""

from typing import Annotated

import strawberry

from semhub.hub.browsing import Browsing
from semhub.hub.browsing.selections import check_page_size
from semhub.hub.stewardship.stewardship import Decided
from semhub.server.graphql.context import Info, Later
from semhub.server.graphql.decisions import Decision, decision_of
from semhub.server.graphql.declaring import (
    Id,
    Json,
    Reason,
    Reference,
    References,
    TypeHint,
    about,
    meaning,
    stated,
)
from semhub.server.graphql.entities import Entity
from semhub.server.graphql.feed import Outcome, outcome_of

Seen = Annotated[int | None, meaning("The commit at which you looked. A later change gives OUTDATED.")]


@strawberry.type
class DecisionResult:
    """A decision, and what it did."""

    decision: Decision | None = about("Null if there was nothing to decide.")
    entity_ids: list[Id] = about("The entities that the records concerned are now in.")
    outcome: Outcome
    found: strawberry.Private[Later]

    @strawberry.field
    def entities(self) -> list[Entity]:
        """Those of `entityIds`."""
        return [self.found()[entity_id] for entity_id in self.entity_ids if entity_id in self.found()]


def _result(info: Info, decided: Decided) -> DecisionResult:
    return DecisionResult(
        decision=decision_of(decided.bundle) if decided.bundle else None,
        entity_ids=list(decided.entity_ids),
        outcome=outcome_of(decided.outcome),
        found=info.context.later(decided.entity_ids),
    )


@strawberry.type
class StewardshipQueries:
    @strawberry.field
    def decisions(self, info: Info, first: int = 100, offset: int = 0) -> list[Decision]:
        """Stewards' decisions, the newest first, revoked ones included."""
        check_page_size(first, offset)
        _, bundles = Browsing.of(info.context.hub).latest_decisions(first, offset)
        return list(map(decision_of, bundles))


@strawberry.type
class StewardshipMutations:
    @strawberry.mutation
    def merge(
        self,
        info: Info,
        ids: References,
        into: Annotated[Id | None, meaning("The entity whose id survives. By default, the oldest.")] = None,
        reason: Reason = "",
        seen: Seen = None,
        entity_type: TypeHint = None,
    ) -> DecisionResult:
        """Makes these one entity, whatever the rules say. Needs a steward."""
        hub = info.context.hub
        return _result(info, hub.merge(*ids, into=into, reason=reason, seen=seen, entity_type=entity_type))

    @strawberry.mutation
    def unmerge(
        self,
        info: Info,
        id: Annotated[Id, meaning("A record to take out, or an entity to take apart.")],
        members: Annotated[list[Id] | None, meaning("Of an entity, take out only these records.")] = None,
        last: Annotated[
            bool, meaning("Undo only the last merge. Give `seen`, or a retry undoes another.")
        ] = False,
        block: Annotated[bool, meaning("If false, they may merge again once one of them changes.")] = True,
        reason: Reason = "",
        seen: Seen = None,
        entity_type: TypeHint = None,
    ) -> DecisionResult:
        """Takes records out of their entity. Needs a steward."""
        decided = info.context.hub.unmerge(
            id,
            members=members or (),
            last=last,
            block=block,
            reason=reason,
            seen=seen,
            entity_type=entity_type,
        )
        return _result(info, decided)

    @strawberry.mutation
    def not_same(
        self, info: Info, id: Reference, other: Reference, reason: Reason = "", entity_type: TypeHint = None
    ) -> DecisionResult:
        """Keeps two records or entities apart, directly and through any other. Needs a steward."""
        return _result(info, info.context.hub.not_same(id, other, reason=reason, entity_type=entity_type))

    @strawberry.mutation
    def pin(
        self,
        info: Info,
        id: Reference,
        property: str,
        value: Annotated[Json | None, meaning("Null blanks the property.")] = strawberry.UNSET,
        reason: Reason = "",
        seen: Seen = None,
        entity_type: TypeHint = None,
    ) -> DecisionResult:
        """Gives a property this value, whatever the records say. Needs a steward."""
        hub, value = info.context.hub, stated(value, "value")
        return _result(info, hub.pin(id, property, value, reason=reason, seen=seen, entity_type=entity_type))

    @strawberry.mutation
    def unpin(
        self, info: Info, id: Reference, property: str, reason: Reason = "", entity_type: TypeHint = None
    ) -> DecisionResult:
        """Lets the rules choose a property's value again. Needs a steward."""
        return _result(info, info.context.hub.unpin(id, property, reason=reason, entity_type=entity_type))

    @strawberry.mutation
    def revoke_decision(self, info: Info, number: int, reason: Reason = "") -> DecisionResult:
        """The entities become what they would be had the decision never been made. Needs a steward."""
        return _result(info, info.context.hub.revoke(number, reason=reason))
