"""Records written one batch at a time, and mastered at once."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import strawberry

from semhub.hub.loading.loading import Loaded
from semhub.model.columns import find_header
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
        found = info.context.hub.entities_holding(self.entity_type, self.record_ids)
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


def _first_key(rows: Sequence[Mapping[str, Any]], *choices: str | None) -> str | None:
    keys = {key for row in rows for key in row}
    return next((key for choice in choices if choice and (key := find_header(choice, keys))), None)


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
            str | None, meaning("The key that holds the id: by default `sourceId`, `id` or the primary key.")
        ] = None,
        updated_field: Annotated[str | None, meaning("The key that holds the source's time.")] = None,
        deleted_field: Annotated[str | None, meaning("A key that is true in a deleted record.")] = None,
        reason: Reason = "",
    ) -> RecordsResult:
        """Adds or replaces records, and masters them, in one commit. Needs a steward."""
        hub, name = info.context.hub, info.context.type_named(entity_type)
        rows = [json_object(record, "a record") for record in records]
        model = hub.workspace.served.models.get(name)
        source_field = None if source else _first_key(rows, "source")
        loaded = hub.upsert(
            name,
            rows,
            as_source=None if source_field else source or DEFAULT_SOURCE,
            source=source_field,
            id=id_field or _first_key(rows, "sourceId", "id", model.root.primary_key if model else None),
            updated=updated_field,
            deleted=deleted_field,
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
        return _result(info.context.hub.delete(*ids, entity_type=entity_type, reason=reason, missing_ok=True))
