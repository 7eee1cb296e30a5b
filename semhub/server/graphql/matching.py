"""Search before create."""

from functools import cache, partial
from typing import Annotated

import strawberry

from semhub.hub.browsing.selections import check_page_size
from semhub.hub.entities.probes import probe_of
from semhub.model import linking
from semhub.model.errors import InputError
from semhub.server.graphql.context import Info, Later
from semhub.server.graphql.declaring import (
    Id,
    Json,
    TypeName,
    about,
    copied,
    json_object,
    meaning,
)
from semhub.server.graphql.entities import Entity, Record, records_of

strawberry.enum(linking.Action, name="ThresholdAction", description="What a threshold does.")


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
            probe = probe_of(hub.models.get(name), json_object(record, "record"), source)
            found, warnings = hub.match(probe.record, name, offset=offset, limit=first), probe.warnings
        else:
            found, warnings = hub.match(id, entity_type, offset=offset, limit=first), ()
        entities = context.later({hit.entity_id for hit in found.hits})
        records = cache(partial(records_of, hub, found.entity_type, [hit.key for hit in found.hits]))
        nodes = [
            copied(Match, hit, record_id=hit.key, entities=entities, records=records) for hit in found.hits
        ]
        return MatchPage(total_count=found.total, nodes=nodes, warnings=list(warnings))
