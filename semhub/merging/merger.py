"""Makes golden records from the members of entities."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from semhub.merging.collections import Collections
from semhub.merging.columns import ColumnRoute
from semhub.merging.custom import Hooks
from semhub.merging.encoding import encoded
from semhub.merging.envelopes import MERGED_DIRECTORY, merged_uri
from semhub.merging.explanation import Explainer, PropertyExplanation
from semhub.merging.members import ORIGIN_SCHEMA, Members
from semhub.merging.rulebook import Rulebook
from semhub.merging.scoring import Column, chunks
from semhub.merging.trees import Forest
from semhub.model.documents import DOCUMENT_SCHEMA, Document, Documents, Format
from semhub.model.entity_types import EntityType
from semhub.model.errors import HookError
from semhub.model.hooks import Resources
from semhub.model.merge_options import PROPERTY_HOOK, TRIPLE_HOOK, Event, MergeOptions
from semhub.model.spreading import spread
from semhub.paths.instances import leaf_values
from semhub.paths.recovery import with_columns
from semhub.paths.scanning import FEW

Pins = Mapping[str, Mapping[str, Any]]
"""Values by entity id, then by dotted property path."""

_TREES_AT_ONCE = 2_000
_NO_ORIGINS = pl.DataFrame(schema=ORIGIN_SCHEMA)


@dataclass(frozen=True, slots=True)
class Merged:
    """The first three are aligned with each other, in no promised order."""

    entity_ids: pl.Series
    golden: Documents
    served: Documents
    """With only the top value of each single property."""
    origins: pl.DataFrame
    """`ORIGIN_SCHEMA`: the records credited with each surviving value, the winner first."""
    failures: Mapping[str, HookError]
    """The entities that are left out of the rest."""


@dataclass(frozen=True, slots=True)
class _Part:
    """The entities that took one route."""

    entities: Column
    golden: Documents
    served: Documents
    origins: pl.DataFrame


@dataclass(frozen=True, slots=True)
class _Job:
    pins: Pins
    properties: Collection[str]
    failures: dict[int, HookError]


class Merger:
    """The result depends on the records, their order and the pins alone: no clock is read."""

    def __init__(
        self,
        options: MergeOptions,
        entity_type: EntityType | None,
        resources: Resources | None,
        placeholders: Mapping[str, frozenset[str]] | None = None,
        content_collections: Sequence[str] = (),
    ) -> None:
        """`placeholders` and `content_collections` come from the match options."""
        self.options, self.entity_type = options, entity_type
        self._rulebook = Rulebook(options, entity_type, placeholders or {})
        self._hooks = Hooks(options, resources)
        type_name = entity_type.name if entity_type else options.entity_type
        self._collections = Collections(options, type_name, content_collections, self._hooks)
        has_value_hooks = any(parameters in (PROPERTY_HOOK, TRIPLE_HOOK) for _, parameters in options.hooks())
        needs_trees = self._rulebook.paths or has_value_hooks
        self._by_column = None if needs_trees else entity_type

    def merge(
        self,
        records: Documents,
        members: pl.DataFrame,
        pins: Pins | None = None,
        properties: Collection[str] = (),
    ) -> Merged:
        """`members` has `row` and `entity_id`, in merge order. Origins are given for `properties` only."""
        job = _Job(pins or {}, properties, {})
        entity, entity_ids = encoded(members["entity_id"])
        order = np.argsort(entity, kind="stable")
        entity, row = entity[order], members["row"].to_numpy()[order]
        changed = np.bincount(entity) > 1
        if job.pins:
            changed |= entity_ids.is_in([key for key, pinned in job.pins.items() if pinned]).to_numpy()

        def batch(rows: Column) -> Members:
            return Members(records.take(pl.Series(row[rows])), entity[rows], row[rows], entity_ids)

        alone, merging = np.flatnonzero(~changed[entity]), np.flatnonzero(changed[entity])
        parts = [self._pass_through(batch(alone), job)] if len(alone) else []
        work = partial(self._merge_chunk, job.pins, properties, len(entity) > FEW)
        for merged, failures in spread(work, (batch(merging[chunk]) for chunk in chunks(entity[merging]))):
            parts += merged
            job.failures.update(failures)
        return _together(parts, entity_ids, job.failures)

    def archived(self, records: Documents) -> pl.Series:
        """The collections that these members of merges end up in."""
        collections, failures = self._archiving(records)
        if failures:
            raise next(iter(failures.values()))
        return collections

    def collections_for(self, event: Event, current: Mapping[str, Sequence[str]] | None = None) -> list[str]:
        """After the event, given the collections of the document, or of a merge's members, by URI."""
        return self._collections.after(event, current or {})

    def explain(self, records: Documents, pins: Mapping[str, Any] | None = None) -> list[PropertyExplanation]:
        """For the records of one entity, in merge order."""
        if not len(records):
            return []
        rows = np.arange(len(records))
        forest = Forest(Members(records, rows * 0, rows, pl.Series([""])), self._rulebook, self._hooks)
        return Explainer(forest, forest.trees[0], self._hooks).explain(pins or {})

    def _archiving(self, records: Documents) -> tuple[pl.Series, Mapping[int, HookError]]:
        return self._collections.after_each(Event.ARCHIVE, _held(records, np.arange(len(records))))

    def _pass_through(self, members: Members, job: _Job) -> _Part:
        held = _held(members.records, members.entity)
        collections, failures = self._collections.after_each(Event.NO_MATCH, held)
        job.failures.update(failures)
        frame = members.records.frame.select(DOCUMENT_SCHEMA.names()).with_columns(collections)
        golden, origins = replace(members.records, frame=frame), _NO_ORIGINS
        if job.properties:
            values = leaf_values(golden, self.entity_type)
            values = values.filter(pl.col("property").is_in(list(job.properties)))
            rows = values["row"].to_numpy()
            origins = values.with_columns(
                entity_id=members.entity_ids.gather(members.entity[rows]),
                rank="position",
                row=members.row[rows],
            )
            origins = origins.select(ORIGIN_SCHEMA.names()).cast(ORIGIN_SCHEMA)
        return _Part(members.entity, golden, golden, origins)

    def _merge_chunk(
        self, pins: Pins, properties: Collection[str], on_columns: bool, members: Members
    ) -> tuple[list[_Part], dict[int, HookError]]:
        job = _Job(pins, properties, {})
        return list(self._merge(members, job, on_columns)), job.failures

    def _merge(self, members: Members, job: _Job, on_columns: bool) -> Iterator[_Part]:
        if self._collections.calls_hook(Event.ARCHIVE):  # Tried now, so that a failure costs one entity.
            several = members.take(np.bincount(members.entity)[members.entity] > 1)
            _, failures = self._archiving(several.records)
            job.failures.update({int(several.entity[member]): error for member, error in failures.items()})
        if self._by_column and on_columns:
            members = replace(members, records=with_columns(members.records, self._by_column))
            flat = members.records.flat
            route = ColumnRoute(self._by_column, self._rulebook, flat.shape.format if flat else Format.JSON)
            headers = route.headers(members.records, job.properties)
            intricate = [key for key, own in job.pins.items() if not route.can_pin(own, job.properties)]
            unfit = headers.is_null() | members.entity_ids.gather(members.entity).is_in(intricate)
            alone = np.bincount(members.entity)[members.entity] == 1  # No rule may touch its values.
            by_tree = alone | np.isin(members.entity, members.entity[unfit.to_numpy()])
            if not by_tree.all():
                yield self._by_columns(route, members.take(~by_tree), headers.filter(~by_tree), job)
            members = members.take(by_tree)
        for chunk in chunks(members.entity, _TREES_AT_ONCE):
            yield self._by_trees(members.take(chunk), job)

    def _by_columns(self, route: ColumnRoute, members: Members, headers: pl.Series, job: _Job) -> _Part:
        written = route.merge(members, headers, job.pins, job.properties)
        held = _held(members.records, members.entity)
        collections, failures = self._collections.after_each(Event.MERGE, held)
        job.failures.update(failures)
        uris = MERGED_DIRECTORY + members.entity_ids.gather(members.entities) + f".{route.format}"
        golden = Documents.from_columns(
            pl.DataFrame({"uri": uris, "content": written.golden, "collections": collections}).with_columns(
                format=pl.lit(route.format.value)
            ),
            written.flat if written.golden is written.served else None,
        )
        served = Documents(golden.frame.with_columns(content=written.served), written.flat)
        return _Part(members.entities, golden, served, written.origins)

    def _by_trees(self, members: Members, job: _Job) -> _Part:
        forest = Forest(members, self._rulebook, self._hooks)
        entities, golden, served, origins = [], [], [], []
        for entity, tree in forest.trees.items():
            entity_id = members.entity_ids[entity]
            held = {e.document.uri: e.document.collections for e in tree.envelopes.values()}
            try:
                headers, instance = forest.merged(tree, job.pins.get(entity_id, {}))
                content, top = forest.written(entity_id, tree, headers, instance)
                event = Event.MERGE if len(tree.envelopes) > 1 else Event.NO_MATCH
                names = self._collections.after(event, held)
            except HookError as error:
                job.failures[entity] = error
                continue
            entities.append(entity)
            golden.append(Document(merged_uri(entity_id, tree.format), content, tree.format, names))
            served.append(top)
            for *value, member in forest.lineage(tree, instance, job.properties) if job.properties else ():
                origins.append((entity_id, *value, None if member is None else int(members.row[member])))
        documents = Documents.of(golden)
        return _Part(
            np.array(entities, dtype=np.int64),
            documents,
            documents.with_columns(content=pl.Series(served, dtype=pl.String)),
            pl.DataFrame(origins, ORIGIN_SCHEMA, orient="row") if origins else _NO_ORIGINS,
        )


def _held(records: Documents, entity: Column) -> pl.DataFrame:
    return pl.DataFrame(
        {"entity": entity, "uri": records.frame["uri"], "collections": records.frame["collections"]}
    )


def _together(parts: list[_Part], entity_ids: pl.Series, failures: dict[int, HookError]) -> Merged:
    """The parts end to end. Putting a million records' entities back in order would take a gigabyte."""
    failed = {entity_ids[entity]: error for entity, error in sorted(failures.items())}
    golden, served = Documents.concat(p.golden for p in parts), Documents.concat(p.served for p in parts)
    origins = pl.concat([part.origins for part in parts]) if parts else _NO_ORIGINS
    if parts:
        entity_ids = entity_ids[np.concatenate([part.entities for part in parts])]
    if failed:
        sound = ~entity_ids.is_in(list(failed))
        entity_ids, golden, served = entity_ids.filter(sound), golden.filter(sound), served.filter(sound)
        origins = origins.filter(~pl.col("entity_id").is_in(list(failed)))
    return Merged(entity_ids, golden, served, origins, failed)
