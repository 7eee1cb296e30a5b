"""Records written one batch at a time, and mastered at once."""

from typing import Annotated

import strawberry

from semhub.hub.browsing import Browsing
from semhub.hub.loading.loading import Loaded
from semhub.hub.loading.routes import usual_columns
from semhub.hub.outcome import Tally
from semhub.hub.references import locate
from semhub.hub.use_cases import UseCases
from semhub.model.columns import Columns
from semhub.model.errors import NotFoundError
from semhub.server.graphql.context import Info
from semhub.server.graphql.declaring import (
    Id,
    Json,
    Reason,
    TypeHint,
    TypeName,
    about,
    copied,
    json_object,
    meaning,
)
from semhub.server.graphql.entities import Entity
from semhub.server.graphql.feed import Outcome, outcome_of

DEFAULT_SOURCE = "api"


@strawberry.type
class Reject:
    """A record that was not stored."""

    index: int = about("Its place in the batch, from 0.")
    reason: str


@strawberry.type
class RecordsResult:
    """What became of a batch."""

    added: int
    updated: int
    unchanged: int
    stale: int = about("Older, by source time, than what is stored.")
    deleted: int
    unknown: int = about("To be deleted, but not stored.")
    rejects: list[Reject]
    record_ids: list[Id] = about("The records that were accepted, or deleted, as SOURCE/ID.")
    warnings: list[str]
    outcome: Outcome
    entity_type: strawberry.Private[str | None]

    @strawberry.field
    def entities(self, info: Info) -> list[Entity]:
        """The entities that the accepted records are now in."""
        if not self.entity_type:
            return []
        found = Browsing.of(info.context.hub).entities_holding(self.entity_type, self.record_ids)
        return list(info.context.batched(found).values())


def _result(loaded: Loaded, entity_type: str | None = None) -> RecordsResult:
    rejects = loaded.rejects.sort("line").select("line", "reason").iter_rows()
    return copied(
        RecordsResult,
        loaded.tally,
        rejects=[Reject(index=line - 1, reason=reason) for line, reason in rejects],
        record_ids=loaded.keys,
        warnings=loaded.warnings,
        outcome=outcome_of(loaded.outcome),
        entity_type=entity_type,
    )


def _names_something(hub: UseCases, reference: str, entity_type: str | None) -> bool:
    name = entity_type and hub.entity_type_named(entity_type)
    try:
        locate(hub.workspace, reference, name)
    except NotFoundError:
        return False
    return True


@strawberry.type
class RecordMutations:
    @strawberry.mutation
    def upsert_records(
        self,
        info: Info,
        records: Annotated[list[Json], meaning("Objects of the type's properties, each with its id.")],
        entity_type: TypeName = None,
        source: Annotated[
            str | None, meaning(f"By default each record's `source`, or else `{DEFAULT_SOURCE}`.")
        ] = None,
        id_field: Annotated[
            str | None,
            meaning(
                "The key that holds the id: by default the ingestion's, `sourceId`, `id` or the primary key."
            ),
        ] = None,
        updated_field: Annotated[str | None, meaning("The key that holds the source's time.")] = None,
        deleted_field: Annotated[str | None, meaning("A key that is true in a deleted record.")] = None,
        reason: Reason = "",
    ) -> RecordsResult:
        """Adds or replaces records, and masters them, in one commit. Needs a steward."""
        hub, name = info.context.hub, info.context.type_named(entity_type)
        rows = [json_object(record, "a record") for record in records]
        given = Columns(id=id_field, updated=updated_field, deleted=deleted_field)
        keys = usual_columns(hub.workspace.project, name, given, list({key for row in rows for key in row}))
        source_field = None if source else keys.source
        loaded = hub.upsert(
            name,
            rows,
            as_source=None if source_field else source or DEFAULT_SOURCE,
            source=source_field,
            id=keys.id,
            updated=keys.updated,
            deleted=keys.deleted,
            reason=reason,
        )
        return _result(loaded, name)

    @strawberry.mutation
    def delete_records(
        self,
        info: Info,
        ids: Annotated[list[Id], meaning("Records as SOURCE/ID, or entity ids for all their records.")],
        entity_type: TypeHint = None,
        reason: Reason = "",
    ) -> RecordsResult:
        """Deletes records, and masters what is left. Ids that name nothing are counted. Needs a steward."""
        hub = info.context.hub
        known = [reference for reference in ids if _names_something(hub, reference, entity_type)]
        loaded = hub.delete(*known, entity_type=entity_type, reason=reason)
        loaded.tally += Tally(unknown=len(ids) - len(known))
        return _result(loaded)
