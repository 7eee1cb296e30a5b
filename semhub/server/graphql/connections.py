"""The fields that give a page of one type's entities: at the root, and below the entity that they refer to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import strawberry
from strawberry.types.field import StrawberryField

from semhub.hub.browsing import Browsing
from semhub.hub.browsing.selections import Order, Selection, Window
from semhub.server.graphql.context import Batch, Info
from semhub.server.graphql.declaring import TypeName
from semhub.server.graphql.entities import Entity
from semhub.server.graphql.filters import order_of
from semhub.server.graphql.generating import blank, computed, fill_object
from semhub.server.graphql.listings import Connection, First, Last, Listing, Merged, Search, Source, window_of
from semhub.server.graphql.names import Names


@dataclass(frozen=True, slots=True)
class Browsable:
    """The GraphQL types that list the entities of one model."""

    entity_type: str
    listing: Any
    referrers: Any
    arguments: Mapping[str, Any]

    @classmethod
    def of(cls, entity_type: str, node: Any, filter: Any, sort: Any, names: Names) -> Browsable:
        title = node.__name__
        edge = _edge_type(names.claim(f"{title}Edge"), node)
        return cls(
            entity_type,
            _connection_type(names.claim(f"{title}Connection"), Listing, node, edge),
            _connection_type(names.claim(f"{title}Referrers"), Connection, node, edge),
            {"filter": filter | None, "order_by": list[sort] | None},
        )


def _edge_type(name: str, node: Any) -> Any:
    fields = [
        computed("cursor", str, lambda root: root[0], "It stays valid as entities come and go."),
        computed("node", node, lambda root: root[1]),
    ]
    return fill_object(blank(name, "An entity, and its place in a listing."), fields)


def _connection_type(name: str, base: type, node: Any, edge: Any) -> Any:
    fields = [
        computed("nodes", list[node], lambda root: root.entities),
        computed("edges", list[edge], lambda root: list(zip(root.page.cursors, root.entities, strict=True))),
    ]
    return fill_object(blank(name, "A page of entities.", base), fields)


def _listing(info: Info, selection: Selection, order: tuple[Order, ...], window: Window) -> Listing:
    hub = info.context.hub
    page = Browsing.of(hub).browse(selection, order, window)
    entities = list(info.context.batched(page.entities).values())
    return Listing(
        page=page, entities=entities, count=partial(Browsing.of(hub).count, selection), selection=selection
    )


def listing_field(name: str, browsable: Browsable) -> StrawberryField:
    def resolve(
        info: Info,
        filter: Any = None,
        search: Search = None,
        source: Source = None,
        merged: Merged = None,
        order_by: Any = None,
        first: First = None,
        after: str | None = None,
        last: Last = None,
        before: str | None = None,
    ) -> Listing:
        selection = Selection(browsable.entity_type, filter and filter.whole(), search or "", source, merged)
        return _listing(info, selection, order_of(order_by), window_of(first, after, last, before))

    description = f"The {browsable.entity_type} entities, the oldest first unless an order is given."
    return computed(name, browsable.listing, resolve, description, **browsable.arguments)


def referrers_field(name: str, browsable: Browsable, path: str) -> StrawberryField:
    def resolve(
        root: Any,
        filter: Any = None,
        search: Search = None,
        order_by: Any = None,
        first: First = None,
        after: str | None = None,
        last: Last = None,
        before: str | None = None,
    ) -> Connection:
        selection = Selection(browsable.entity_type, filter and filter.whole(), search or "")
        asked = selection, path, order_of(order_by), window_of(first, after, last, before)
        found: Mapping[str, Connection] = root.batch.once(
            repr(asked), partial(_referrers, root.batch, *asked)
        )
        return found[root.stored.id]

    description = f"The {browsable.entity_type} entities whose `{path}` points at this one."
    return computed(name, browsable.referrers, resolve, description, **browsable.arguments)


def _referrers(
    batch: Batch, selection: Selection, path: str, order: tuple[Order, ...], window: Window
) -> Mapping[str, Connection]:
    found = Browsing.of(batch.hub).referrers(batch.stored, selection, path, order, window)
    entities = batch.context.batched(entity for each in found.values() for entity in each.page.entities)
    return {
        target: Connection(
            page=each.page,
            entities=[entities[entity.id] for entity in each.page.entities],
            count=partial(int, each.total),
        )
        for target, each in found.items()
    }


_ANY_LISTING = _connection_type("EntityConnection", Listing, Entity, _edge_type("EntityEdge", Entity))


@strawberry.type
class ListingQueries:
    @strawberry.field(graphql_type=_ANY_LISTING)  # type: ignore[untyped-decorator]
    def entities(
        self,
        info: Info,
        entity_type: TypeName = None,
        search: Search = None,
        source: Source = None,
        merged: Merged = None,
        first: First = None,
        after: str | None = None,
        last: Last = None,
        before: str | None = None,
    ) -> Listing:
        """The entities of a type, oldest first. Each model also has a field of its own, which filters and sorts."""
        selection = Selection(info.context.type_named(entity_type), None, search or "", source, merged)
        return _listing(info, selection, (), window_of(first, after, last, before))
