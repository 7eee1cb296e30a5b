"""Reads entities, their records and their lineage. A batch costs a fixed number of store reads."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import polars as pl

from semhub.hub.entities.lineage import LINEAGE_SCHEMA, lineage_of
from semhub.hub.mastering.ids import age
from semhub.hub.references import entity_rows, locate_live
from semhub.hub.session import Session
from semhub.model.documents import Document, Documents
from semhub.paths.instances import instance_of
from semhub.store.shelves import shelves_of
from semhub.store.statements import golden, served


@dataclass(frozen=True, slots=True)
class Reference:
    """One value of a foreign key. `problem` says why it has no target: unresolved, or ambiguous."""

    property: str
    value: str
    target: str | None
    problem: str | None


@dataclass(frozen=True, slots=True)
class Entity:
    id: str
    entity_type: str
    version: int
    commit: int
    values: Mapping[str, Any]
    members: tuple[str, ...]
    """The keys of its records."""
    references: tuple[Reference, ...]
    envelope: Document
    """As served: the top value of each single property, and foreign keys that point at surviving keys."""
    golden: Document
    """As merged, with every value that the options keep."""
    stale: bool = False
    """A hook failed, so it is as it was before the change that called the hook."""
    redirected_from: str | None = None


@dataclass(frozen=True, slots=True)
class Record:
    entity_type: str
    key: str
    source: str
    source_id: str
    values: Mapping[str, Any]
    updated: datetime | None
    commit: int
    envelope: Document


class Entities(Session):
    def entity(self, reference: str, entity_type: str | None = None) -> Entity:
        """The entity that an id of any age, or a record, now belongs to."""
        located = locate_live(self.workspace, reference, entity_type)
        (entity,) = entities_in(self, located.entity_type, located.row)
        return replace(entity, redirected_from=located.redirected_from)

    def entities(self, ids: Collection[str]) -> dict[str, Entity]:
        """Those of these ids that are live."""
        with self.workspace.store.gate.reading():
            found = list(self._live(ids))
        return {entity.id: entity for name, rows in found for entity in entities_in(self, name, rows)}

    def records(self, entity_type: str, keys: Collection[str]) -> dict[str, Record]:
        model = self.models.get(entity_type)
        rows = self.workspace.store.rows(shelves_of(entity_type).records, keys)
        documents = self.visible(Documents(rows), entity_type)
        return {
            row["key"]: Record(
                entity_type,
                row["key"],
                row["source"],
                row["source_id"],
                instance_of(document, model),
                document.updated,
                row["commit"],
                document,
            )
            for row, document in zip(rows.iter_rows(named=True), documents, strict=True)
        }

    def lineage(self, ids: Collection[str]) -> pl.DataFrame:
        """The rows of `semhub.lineage` for these entities."""
        with self.workspace.store.gate.reading():
            found = [lineage_of(self, name, rows) for name, rows in self._live(ids)]
        rows = pl.concat([pl.DataFrame(schema=LINEAGE_SCHEMA), *found])
        return rows.sort(age("entity_id"), maintain_order=True)

    def _live(self, ids: Collection[str]) -> Iterator[tuple[str, pl.DataFrame]]:
        for name, rows in entity_rows(self.workspace, ids):
            if (live := rows.drop_nulls("members")).height:
                yield name, live


def records_in_order(session: Session, entity_type: str, keys: Sequence[str]) -> Documents:
    """With every value, whoever asks: they are for the engines."""
    return Documents(session.workspace.store.rows_in_order(shelves_of(entity_type).records, keys))


def entities_in(session: Session, entity_type: str, rows: pl.DataFrame) -> Iterator[Entity]:
    """Rows of live entities, or of their revisions, as this principal may read them."""
    model, hidden = session.models.get(entity_type), session.hidden
    envelopes = hidden.redact(served(rows), entity_type)
    whole = (
        envelopes if rows["golden"].null_count() == rows.height else hidden.redact(golden(rows), entity_type)
    )
    for row, envelope, merged in zip(rows.iter_rows(named=True), envelopes, whole, strict=True):
        references = (Reference(**link) for link in row["links"] or ())
        yield Entity(
            id=row["key"].partition("/")[0],
            entity_type=entity_type,
            version=row["version"],
            commit=row["commit"],
            values=instance_of(envelope, model),
            members=tuple(row["members"]),
            references=tuple(one for one in references if not hidden.cover(entity_type, one.property)),
            envelope=envelope,
            golden=merged,
            stale=row["stale"],
        )
