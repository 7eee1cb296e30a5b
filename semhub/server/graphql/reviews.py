"""The review queue. Its tasks are what MarkLogic calls notifications."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Annotated

import strawberry

from semhub.hub.browsing.selections import check_page_size
from semhub.hub.references import locate_live
from semhub.hub.stewardship import reviews
from semhub.server.graphql.context import Context, Info, Later
from semhub.server.graphql.decisions import Decision, decision_of
from semhub.server.graphql.declaring import Id, Reason, about, copied, meaning
from semhub.server.graphql.entities import Entity, Record, records_of
from semhub.server.graphql.feed import OfType, Outcome, outcome_of

_SEEN = "The review's `seen`. If its entities have changed since, the verdict is refused as OUTDATED."


@strawberry.type
class Review:
    """A notification that two entities may be one."""

    id: Id
    entity_type: str
    left_id: Id
    right_id: Id
    left: Id = about("With `right`, the records that have the best link between the two entities.")
    right: Id
    score: float
    threshold: str
    reason: str
    ambiguous: bool = about("Whether another candidate is as good, and they cannot both be right.")
    read: bool
    seen: int = about("The commit at which this was read. A verdict hands it back.")
    found_entities: strawberry.Private[Later]
    found_records: strawberry.Private[Later]

    @strawberry.field
    def entities(self) -> list[Entity]:
        """Those of `leftId` and `rightId`."""
        found = self.found_entities()
        return [found[entity_id] for entity_id in (self.left_id, self.right_id) if entity_id in found]

    @strawberry.field
    def records(self) -> list[Record]:
        """Those of `left` and `right`."""
        found = self.found_records()
        return [found[key] for key in (self.left, self.right) if key in found]


@strawberry.type
class ReviewPage:
    """Open reviews, the likeliest first."""

    total_count: int
    nodes: list[Review]


@strawberry.input
class Verdict:
    """The answer to one review."""

    id: Id
    same: bool
    seen: int = about(_SEEN)
    reason: str = ""


@strawberry.type
class ReviewResult:
    """What verdicts did."""

    decisions: list[Decision] = about("One for each verdict.")
    outcome: Outcome


def _listed(context: Context, found: Sequence[reviews.Review]) -> list[Review]:
    entities = context.later({entity_id for r in found for entity_id in (r.left_id, r.right_id)})
    keys: dict[str, list[str]] = {}
    for review in found:
        keys.setdefault(review.entity_type, []).extend((review.left, review.right))
    records = {name: cache(partial(records_of, context.hub, name, set(own))) for name, own in keys.items()}
    return [copied(Review, r, found_entities=entities, found_records=records[r.entity_type]) for r in found]


def _result(reviewed: reviews.Reviewed) -> ReviewResult:
    decisions = list(map(decision_of, reviewed.bundles))
    return ReviewResult(decisions=decisions, outcome=outcome_of(reviewed.outcome))


@strawberry.type
class ReviewQueries:
    @strawberry.field
    def reviews(
        self,
        info: Info,
        entity_type: OfType = None,
        entity_id: Annotated[
            Id | None, meaning("Only those of this entity: an id of any age, or a record.")
        ] = None,
        min_score: float | None = None,
        max_score: float | None = None,
        read: bool | None = None,
        ambiguous: bool | None = None,
        first: int = 20,
        offset: int = 0,
    ) -> ReviewPage:
        """The pairs that wait for a steward."""
        check_page_size(first, offset)
        hub = info.context.hub
        page = hub.reviews(
            entity_type,
            entity_id=entity_id and locate_live(hub.workspace, entity_id, entity_type).entity_id,
            min_score=min_score,
            max_score=max_score,
            read=read,
            ambiguous=ambiguous,
            offset=offset,
            limit=first,
        )
        return ReviewPage(total_count=page.total, nodes=_listed(info.context, page.reviews))

    @strawberry.field
    def review(self, info: Info, id: Id) -> Review | None:
        """One open review."""
        return _listed(info.context, [info.context.hub.review(id)])[0]


@strawberry.type
class ReviewMutations:
    @strawberry.mutation
    def decide_review(
        self, info: Info, id: Id, same: bool, seen: Annotated[int, meaning(_SEEN)], reason: Reason = ""
    ) -> ReviewResult:
        """Merges a review's entities, or keeps them apart. Needs a steward."""
        return _result(info.context.hub.decide(reviews.Verdict(id, same, seen), reason=reason))

    @strawberry.mutation
    def decide_reviews(self, info: Info, verdicts: list[Verdict], reason: Reason = "") -> ReviewResult:
        """Settles several reviews, all or none. Needs a steward."""
        given = (reviews.Verdict(each.id, each.same, each.seen, each.reason) for each in verdicts)
        return _result(info.context.hub.decide(*given, reason=reason))

    @strawberry.mutation
    def mark_reviews_read(self, info: Info, ids: list[Id], read: bool = True) -> bool:
        """Marks notifications as read or unread, and returns `read`. Needs a steward."""
        info.context.hub.mark_read(ids, read)
        return read
