"""Relay connections of entities, with totals and facets."""

from collections.abc import Callable
from typing import Annotated

import strawberry

from semhub.hub.browsing import Browsing
from semhub.hub.browsing.browsing import EntityPage
from semhub.hub.browsing.selections import Selection, Window
from semhub.model.errors import InputError
from semhub.server.graphql.context import Info
from semhub.server.graphql.declaring import about, copied, meaning
from semhub.server.graphql.entities import Entity

PAGE_SIZE = 20

First = Annotated[
    int | None, meaning(f"How many, from the start: {PAGE_SIZE} if neither this nor `last` is given.")
]
Last = Annotated[int | None, meaning("How many, from the end.")]
Search = Annotated[str | None, meaning("Words that must each be part of some value, in any case.")]
Source = Annotated[str | None, meaning("Only entities that have a record from this source.")]
Merged = Annotated[bool | None, meaning("Only entities of several records or, if false, of one.")]


def window_of(first: int | None, after: str | None, last: int | None, before: str | None) -> Window:
    if first is not None and last is not None:
        raise InputError("both first and last are given", "Give one of them.")
    size = last if first is None else first
    from_end = last is not None or (first is None and bool(before) and not after)
    return Window(PAGE_SIZE if size is None else size, after, before, from_end)


@strawberry.type
class PageInfo:
    """Where a page lies in its listing."""

    has_next_page: bool
    has_previous_page: bool
    start_cursor: str | None
    end_cursor: str | None


@strawberry.type
class FacetValue:
    """A value, and the number of entities that have it."""

    value: str
    count: int


@strawberry.type
class Facet:
    """The commonest values of a property."""

    property: str
    values: list[FacetValue]


@strawberry.type
class Connection:
    """What the connections of all types share. Each adds `nodes` and `edges`."""

    page: strawberry.Private[EntityPage]
    entities: strawberry.Private[list[Entity]]
    count: strawberry.Private[Callable[[], int]]

    @strawberry.field
    def total_count(self) -> int:
        """On all pages."""
        return self.count()

    @strawberry.field
    def page_info(self) -> PageInfo:
        """For the next page, give `endCursor` as `after`."""
        cursors = self.page.cursors
        return PageInfo(
            has_next_page=self.page.has_next,
            has_previous_page=self.page.has_previous,
            start_cursor=cursors[0] if cursors else None,
            end_cursor=cursors[-1] if cursors else None,
        )


@strawberry.type
class Listing(Connection):
    """A connection that is not below an entity."""

    selection: strawberry.Private[Selection]

    @strawberry.field
    def facets(
        self,
        info: Info,
        properties: Annotated[
            list[str] | None, meaning("Dotted paths. By default, the facetable ones.")
        ] = None,
        first: int = 10,
    ) -> list[Facet]:
        """The commonest values on all pages."""
        return [
            Facet(property=facet.property, values=[FacetValue(value=v, count=n) for v, n in facet.counts])
            for facet in Browsing.of(info.context.hub).facets(self.selection, properties, first)
        ]


@strawberry.type
class SourceCounts:
    """What one source has given to a type."""

    source: str
    records: int
    entities: int


@strawberry.type
class TypeCounts:
    """How much the hub holds of one entity type."""

    entity_type: str
    records: int
    entities: int
    merged_entities: int = about("Those of several records.")
    duplicate_rate: float = about("The share of records that repeat another.")
    open_reviews: int
    sources: list[SourceCounts]


@strawberry.type
class OverviewQueries:
    @strawberry.field
    def overview(self, info: Info) -> list[TypeCounts]:
        """Records, entities and open reviews, by type and source."""
        return [copied(TypeCounts, counts) for counts in Browsing.of(info.context.hub).overview()]
