"""The change feed, as a page and as a subscription, and what a write added to it."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from time import monotonic
from typing import Annotated

import strawberry
from starlette.concurrency import run_in_threadpool

from semhub.hub import outcome as hub_outcome
from semhub.hub.browsing.selections import MAX_PAGE, check_page_size
from semhub.hub.entities.history import Event
from semhub.hub.outcome import Change
from semhub.model.errors import OutdatedError
from semhub.server.graphql.context import Context, Info, Later
from semhub.server.graphql.declaring import Id, about, copied, meaning
from semhub.server.graphql.entities import Entity

_POLL_SECONDS = 0.05
_SIGN_IN_SECONDS = 1

OfType = Annotated[str | None, meaning("Only this entity type.")]


@strawberry.type
class ChangeEvent:
    """What happened to an entity id. Applying each event's `members`, in order, rebuilds the crosswalk."""

    cursor: str = about("Give it as `after` to resume.")
    commit: int
    kind: Change
    entity_type: str
    entity_id: Id
    other_id: Id | None = about("The entity that it was merged into, or split from.")
    members: list[Id] = about("Its records after the change.")
    entities: strawberry.Private[Later]

    @strawberry.field
    def entity(self) -> Entity | None:
        """What the id stands for now, which may be later than the event."""
        return self.entities().get(self.entity_id)


@strawberry.type
class ChangePage:
    """A stretch of the change feed."""

    nodes: list[ChangeEvent]
    cursor: str = about("Give it as `after` for what follows, even if this page is empty.")
    has_more: bool


@strawberry.type
class EntityChange:
    """What a write did, or would do, to one entity id."""

    kind: Change
    entity_type: str
    entity_id: Id
    other_id: Id | None = about("The entity that it was merged into, or split from.")
    members: list[Id]


@strawberry.type
class Outcome:
    """What a write did, or would do, to the entities."""

    commit: int
    created: int
    updated: int
    merged: int
    split: int
    retired: int
    reviews_opened: int
    reviews_closed: int
    warnings: list[str]
    failures: list[str] = about("Hooks that failed.")
    whole: strawberry.Private[hub_outcome.Outcome]

    @strawberry.field
    def changes(self, first: int = 100, offset: int = 0) -> list[EntityChange]:
        """Each entity id that is concerned."""
        check_page_size(first, offset)
        return [
            EntityChange(kind=Change(row.pop("kind")), members=row.pop("members") or [], **row)
            for row in self.whole.events.slice(offset, first).to_dicts()
        ]


def outcome_of(outcome: hub_outcome.Outcome) -> Outcome:
    return copied(Outcome, outcome, whole=outcome, **{kind.value: outcome.count(kind) for kind in Change})


def _page(context: Context, after: str, size: int, entity_type: str | None) -> ChangePage:
    hub = context.hub
    head = hub.commit
    events: Sequence[Event] = hub.changes(after, size + 1, entity_type and hub.entity_type_named(entity_type))
    if int(after.partition(".")[0]) > hub.commit:  # As after a restore. Going on would skip events.
        raise OutdatedError(
            f"the cursor {after} is past the last commit", "Read the feed from its beginning."
        )
    shown = events[:size]
    entities = context.later({event.entity_id for event in shown})
    # With nothing to show, the cursor still moves past the commits that were searched.
    end = shown[-1].cursor if shown else after if events else str(head)
    nodes = [copied(ChangeEvent, event, entities=entities) for event in shown]
    return ChangePage(nodes=nodes, cursor=end, has_more=len(events) > size)


@strawberry.type
class FeedQueries:
    @strawberry.field
    def commit(self, info: Info) -> int:
        """The number of the last commit."""
        return info.context.hub.commit

    @strawberry.field
    def changes(
        self,
        info: Info,
        after: Annotated[
            str | None, meaning("A cursor or a commit number. By default, the beginning.")
        ] = None,
        first: int = 100,
        entity_type: OfType = None,
    ) -> ChangePage:
        """Creations, updates, merges, splits and retirements, in order."""
        check_page_size(first)
        return _page(info.context, after or "0", first, entity_type)


@strawberry.type
class Subscription:
    """Over a WebSocket, with the protocol graphql-transport-ws or graphql-ws."""

    @strawberry.subscription
    async def changes(
        self,
        info: Info,
        after: Annotated[str | None, meaning("A cursor or a commit number. By default, now.")] = None,
        entity_type: OfType = None,
    ) -> AsyncGenerator[ChangeEvent, None]:
        """The events after a cursor, and then each new one. It ends when its user is revoked."""
        context = info.context
        cursor = after or str(context.hub.commit)
        while True:
            head = context.hub.commit
            context.hub = await run_in_threadpool(context.sign_in)
            page = await run_in_threadpool(_page, context, cursor, MAX_PAGE, entity_type)
            cursor = page.cursor
            for event in page.nodes:
                yield event
            # Waiting in a thread would hold one of the pool's for each subscriber.
            until = monotonic() + _SIGN_IN_SECONDS
            while not page.has_more and context.hub.commit == head and monotonic() < until:
                await asyncio.sleep(_POLL_SECONDS)
