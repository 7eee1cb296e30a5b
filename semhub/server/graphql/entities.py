"""What every entity has, whatever its model: records, lineage, links and history."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Annotated

import strawberry

from semhub.hub.entities import entities as stored
from semhub.hub.outcome import Change
from semhub.hub.use_cases import UseCases
from semhub.server.graphql.context import Batch, Info
from semhub.server.graphql.decisions import Commit, Decision, decision_of
from semhub.server.graphql.declaring import Id, Json, Reference, TypeHint, about, copied, meaning

PropertyPath = Annotated[str | None, meaning("Only this property, as a dotted path in the model.")]


@strawberry.type
class Record:
    """What one source says of an entity."""

    id: Id = about("SOURCE/ID.")
    entity_type: str
    source: str
    source_id: str
    uri: str
    updated: datetime | None = about("The source's own time.")
    commit: int = about("The commit that last wrote it.")
    values: Json = about("Its properties, as the model names them.")


def records_of(hub: UseCases, entity_type: str, keys: Collection[str]) -> dict[str, Record]:
    return {
        key: copied(Record, record, id=key, uri=record.envelope.uri)
        for key, record in hub.records(entity_type, keys).items()
    }


@strawberry.type
class Lineage:
    """A golden value, and one record that has it."""

    property: str
    value: str
    source: str | None = about("`steward` for a pinned value that no record has.")
    source_id: str | None
    rank: int = about("Its place among the values of its property. Of a single property, 1 is served.")


@strawberry.type
class Link:
    """One value of a foreign key."""

    property: str
    value: str
    target: Id | None = about("The entity that it points at.")
    problem: str | None = about("Why it points at none: unresolved, or ambiguous.")


@strawberry.type
class Version:
    """An entity id after one change."""

    entity_id: Id
    number: int
    kind: Change
    other_id: Id | None = about("The entity that it was merged into, or split from.")
    members: list[Id] = about("Its records. A merged or retired id has none.")
    values: Json
    commit: Commit


@strawberry.type
class ValueChange:
    """A change of a served value."""

    property: str
    old: Json | None
    new: Json | None
    commit: Commit


@strawberry.interface
class Entity:
    """One real thing, made of the records that describe it."""

    stored: strawberry.Private[stored.Entity]
    batch: strawberry.Private[Batch]

    @strawberry.field
    def id(self) -> Id:
        """It never changes, and still resolves after a merge."""
        return self.stored.id

    @strawberry.field
    def entity_type(self) -> str:
        """The name of its model."""
        return self.stored.entity_type

    @strawberry.field
    def version(self) -> int:
        """1, and one more for each change."""
        return self.stored.version

    @strawberry.field
    def commit(self) -> int:
        """The commit that last changed it. Hand it to a decision as `seen`."""
        return self.stored.commit

    @strawberry.field
    def stale(self) -> bool:
        """Whether a hook failed, so that it is as it was before its records last changed."""
        return self.stored.stale

    @strawberry.field
    def redirected_from(self) -> Id | None:
        """The former id that it was asked for by."""
        return self.stored.redirected_from

    @strawberry.field
    def values(self) -> Json:
        """Its golden values, as the model names them."""
        return self.stored.values

    @strawberry.field
    def envelope(self) -> str:
        """The merged JSON or XML document, with every value that the merge options keep."""
        return self.stored.golden.content

    @strawberry.field
    def record_count(self) -> int:
        """How many records it is made of."""
        return len(self.stored.members)

    @strawberry.field
    def records(self) -> list[Record]:
        """The records that it is made of."""
        name = self.stored.entity_type
        found = self.batch.once(("records", name), lambda: _records(self.batch, name))
        return [found[key] for key in self.stored.members if key in found]

    @strawberry.field
    def lineage(self, property: PropertyPath = None) -> list[Lineage]:
        """Where each golden value comes from."""
        _require_property(self, property)
        rows = self.batch.once("lineage", lambda: _lineage(self.batch)).get(self.stored.id, [])
        return [row for row in rows if not property or f"{row.property}.".startswith(f"{property}.")]

    @strawberry.field
    def links(self) -> list[Link]:
        """Its foreign keys, resolved or not."""
        return [copied(Link, reference) for reference in self.stored.references]

    @strawberry.field
    def history(self) -> list[Version]:
        """Its versions, oldest first."""
        return [copied(Version, version) for version in self.batch.hub.history(self.stored.id)]

    @strawberry.field
    def value_history(self, property: PropertyPath = None) -> list[ValueChange]:
        """Each time that a served value changed, oldest first."""
        _require_property(self, property)
        changes = self.batch.hub.property_history(self.stored.id, property)
        return [copied(ValueChange, change) for change in changes]

    @strawberry.field
    def decisions(self) -> list[Decision]:
        """What stewards have decided about its records, oldest first."""
        return list(map(decision_of, self.batch.hub.decisions(self.stored.id)))


@strawberry.type
class UntypedEntity(Entity):
    """An entity that was mastered with no model."""


def _require_property(entity: Entity, path: str | None) -> None:
    """Or a misspelt one would seem to have no values."""
    if path:
        models = entity.batch.once("models", lambda: entity.batch.hub.models)
        if model := models.get(entity.stored.entity_type):
            model.chain(path)


def _records(batch: Batch, entity_type: str) -> Mapping[str, Record]:
    of_type = (entity for entity in batch.stored.values() if entity.entity_type == entity_type)
    return records_of(batch.hub, entity_type, [key for entity in of_type for key in entity.members])


def _lineage(batch: Batch) -> Mapping[str, list[Lineage]]:
    found = defaultdict(list)
    for row in batch.hub.lineage(batch.stored).drop("entity_type").iter_rows(named=True):
        found[row.pop("entity_id")].append(Lineage(**row))
    return found


@strawberry.type
class EntityQueries:
    @strawberry.field
    def entity(self, info: Info, id: Reference, entity_type: TypeHint = None) -> Entity | None:
        """The entity that an id or a record now belongs to."""
        return info.context.single(info.context.hub.entity(id, entity_type))

    @strawberry.field
    def history(self, info: Info, id: Reference, entity_type: TypeHint = None) -> list[Version]:
        """Every version of an id, oldest first, even if it has been merged away or retired."""
        return [copied(Version, version) for version in info.context.hub.history(id, entity_type)]
