"""The views that an entity model gives: one per definition, and one per array."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from semhub.model.arrays import Integers
from semhub.model.documents import Documents
from semhub.model.entity_types import Definition, EntityType, Property
from semhub.model.templates import ENTITY_ID, OWNER, ViewName
from semhub.paths.columns import roots
from semhub.paths.nesting import places, scattered, unlisted
from semhub.paths.nodes import Node, entity_node, unwrapped
from semhub.paths.path import INSTANCE
from semhub.paths.recovery import with_columns
from semhub.paths.scanning import FEW, Objects
from semhub.views.values import typed_column

GENERATED_KEY = "DataHubGeneratedPrimaryKey"
"""Joins a structured value that has no primary key to the row that holds it."""

_Rows = dict[ViewName, list[tuple[str | None, ...]]]
_Parts = dict[ViewName, list[list[pl.Series]]]
"""Runs of rows, each as columns of text."""


@dataclass(frozen=True, slots=True)
class EntityColumns:
    """What the hub knows of a batch of served envelopes, which they do not say themselves."""

    entity_type: str
    entity_ids: pl.Series
    """One for each document."""
    links: pl.DataFrame
    """`entity_id`, `property` and `target_entity_id` of their foreign keys."""


@dataclass(frozen=True, slots=True)
class _Layout:
    """Where the values of one definition go."""

    view: ViewName
    singles: tuple[Property, ...]
    arrays: tuple[tuple[Property, ViewName], ...]
    key: str | None
    generates_key: bool


class GeneratedViews:
    def __init__(self, entity_type: EntityType) -> None:
        self._type = entity_type
        self.datatypes: dict[ViewName, dict[str, str]] = {}
        """The columns of each view."""
        self._root = self._lay_out(entity_type.root, entity_type.name, embedded=False)
        self._foreign_keys = [step.name for step in self._root.singles if step.foreign_key]
        embeds_itself = any(
            step.structure == entity_type.name
            for definition in entity_type.definitions.values()
            for step in definition.properties.values()
        )
        self._embedded = {
            name: self._lay_out(
                definition, name if name != entity_type.name else f"{name}_embedded", embedded=True
            )
            for name, definition in entity_type.definitions.items()
            if name != entity_type.name or embeds_itself
        }

    def rows(self, documents: Documents, entities: EntityColumns) -> dict[ViewName, pl.DataFrame]:
        documents, ids = with_columns(documents, self._type), entities.entity_ids
        parts: _Parts = {view: [] for view in self.datatypes}
        if (unread := self._read_columns(documents, ids, parts)) is not None:
            documents, ids = documents.take(unread), ids[unread]
        found: _Rows = {view: [] for view in self.datatypes}
        for entity_id, document in zip(ids, roots(documents), strict=True):
            self._read(entity_node(document, self._type.name), self._root, entity_id, entity_id, found)
        for view, rows in found.items():
            parts[view] += [_text_columns(rows)] if rows else []
        return {
            view: self._typed(view, list(map(pl.concat, zip(*own, strict=True))), entities.links)
            for view, own in parts.items()
            if own
        }

    def _lay_out(self, definition: Definition, name: str, embedded: bool) -> _Layout:
        singles = tuple(step for step in definition.properties.values() if not step.many)
        generates_key = embedded and not _primary_key(definition)
        key = [_key_column(definition)] if embedded or _primary_key(definition) else []
        links = [
            (f"{step.name}{ENTITY_ID}", "string") for step in singles if step.foreign_key and not embedded
        ]
        columns = [(step.name, self._datatype(step)) for step in singles]
        view = self._declare(name, [*columns, *(key if generates_key else [])], links)
        arrays = tuple(
            (step, self._declare(f"{name}_{step.name}", [*key, self._member_column(step)], []))
            for step in definition.properties.values()
            if step.many
        )
        return _Layout(view, singles, arrays, key[0][0] if key else None, generates_key)

    def _declare(self, name: str, own: list[tuple[str, str]], links: list[tuple[str, str]]) -> ViewName:
        view = ViewName(
            _sql_name(self._type.name, ()), _sql_name(name, (each.view for each in self.datatypes))
        )
        columns = self.datatypes[view] = {}
        for column, datatype in own:
            columns[_sql_name(column, [*columns, ENTITY_ID])] = datatype
        for column, datatype in [(ENTITY_ID, "string"), *links]:
            columns[_sql_name(column, columns)] = datatype
        return view

    def _datatype(self, step: Property) -> str:
        return (
            _key_column(self._type.definitions[step.structure])[1]
            if step.structure
            else step.datatype or "string"
        )

    def _member_column(self, step: Property) -> tuple[str, str]:
        suffix = f"_{_key_column(self._type.definitions[step.structure])[0]}" if step.structure else ""
        return step.name + suffix, self._datatype(step)

    def _read_columns(self, documents: Documents, ids: pl.Series, parts: _Parts) -> pl.Series | None:
        """Adds the rows of the envelopes that can be read by column, and gives those that are left."""
        properties = self._type.root.properties
        if len(documents) <= FEW or not properties:
            return None
        objects = Objects(documents)
        if objects.shape.root not in (INSTANCE, (*INSTANCE, self._type.name)):
            return None
        columns = objects.columns(properties)
        # Text where the model has a structure or an array is not as the hub writes it.
        odd = [
            n
            for n, step in properties.items()
            if (step.many or step.structure) and columns[n].dtype == pl.String
        ]
        unread = pl.int_range(pl.len()).is_in(objects.unread.implode())
        left = columns.select(pl.any_horizontal(unread, *(columns[n].is_not_null() for n in odd))).to_series()
        if left.any():
            columns, ids = columns.filter(~left), ids.filter(~left)
        self._add_objects(columns.drop(odd).to_dict(), self._root, ids, ids, parts)
        return left.arg_true()

    def _add_objects(
        self,
        columns: Mapping[str, pl.Series],
        layout: _Layout,
        ids: pl.Series,
        spots: pl.Series,
        parts: _Parts,
    ) -> pl.Series | None:
        """As `_read`, for many objects at once."""

        def members(step: Property) -> tuple[Integers, pl.Series]:
            owners, items = unlisted(columns.get(step.name, ids.clear()))
            if not (step.structure and len(owners)):
                return owners, items if len(owners) else ids.clear()
            numbers = pl.Series(places(owners) + 1).cast(pl.String)
            inner = (
                self._embedded[step.structure],
                ids.gather(owners),
                spots.gather(owners) + f"/{step.name}/" + numbers,
            )
            keys = self._add_objects(items.struct.unnest().to_dict(), *inner, parts)
            assert keys is not None
            return owners, keys

        values = {step.name: scattered(*members(step), len(ids)) for step in layout.singles}
        if layout.generates_key:
            values[GENERATED_KEY] = spots
        parts[layout.view] += [[*values.values(), ids]] if len(ids) else []
        key = [values[layout.key]] if layout.key else []
        for step, view in layout.arrays:
            owners, items = members(step)
            parts[view] += (
                [[*(each.gather(owners) for each in key), items, ids.gather(owners)]] if len(owners) else []
            )
        return key[0] if key else None

    def _read(self, node: Node, layout: _Layout, entity_id: str, place: str, found: _Rows) -> str | None:
        """Adds the rows of one entity or structured value, and gives its key."""
        values = {
            step.name: next(self._members(node, step, entity_id, place, found), None)
            for step in layout.singles
        }
        if layout.generates_key:
            values[GENERATED_KEY] = place
        found[layout.view].append((*values.values(), entity_id))
        key = [values[layout.key]] if layout.key else []
        for step, view in layout.arrays:
            members = self._members(node, step, entity_id, place, found)
            found[view] += [(*key, member, entity_id) for member in members if member or step.structure]
        return key[0] if key else None

    def _members(
        self, node: Node, step: Property, entity_id: str, place: str, found: _Rows
    ) -> Iterator[str | None]:
        for number, child in enumerate(node.children(step.name), 1):
            if step.structure is None:
                yield child.text
            elif not child.is_leaf:
                inside, layout = unwrapped(child, step.structure), self._embedded[step.structure]
                yield self._read(inside, layout, entity_id, f"{place}/{step.name}/{number}", found)

    def _typed(self, view: ViewName, texts: list[pl.Series], links: pl.DataFrame) -> pl.DataFrame:
        ids = texts[-1]
        if view == self._root.view:
            texts = [*texts, *(_targets(ids, name, links) for name in self._foreign_keys)]
        pairs = zip(self.datatypes[view].items(), texts, strict=True)
        columns = [typed_column(text.alias(name), datatype) for (name, datatype), text in pairs]
        return pl.DataFrame([*columns, ids.alias(OWNER)])


def _primary_key(definition: Definition) -> Property | None:
    key = definition.properties.get(definition.primary_key or "")
    return key if key and not key.many and not key.structure else None


def _key_column(definition: Definition) -> tuple[str, str]:
    key = _primary_key(definition)
    return (key.name, key.datatype or "string") if key else (GENERATED_KEY, "string")


def _sql_name(name: str, taken: Iterable[str]) -> str:
    """SQL ignores case, so a name that differs from another in nothing else is numbered."""
    name, used = name.replace("-", "_"), {OWNER, *map(str.lower, taken)}
    choices = (name, *(f"{name}_{number}" for number in range(2, len(used) + 2)))
    return next(choice for choice in choices if choice.lower() not in used)


def _text_columns(rows: Sequence[tuple[str | None, ...]]) -> list[pl.Series]:
    return [pl.Series(column, dtype=pl.String) for column in zip(*rows, strict=True)]


def _targets(ids: pl.Series, name: str, links: pl.DataFrame) -> pl.Series:
    own = links.filter(pl.col("property") == name).unique("entity_id", keep="first")
    return ids.replace_strict(own["entity_id"], own["target_entity_id"], default=None, return_dtype=pl.String)
