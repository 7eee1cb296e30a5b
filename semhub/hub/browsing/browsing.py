"""Lists and counts entities. What needs a value runs as SQL, so it sees only what its principal may read."""

import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote

from semhub.hub.browsing.overview import Overview
from semhub.hub.browsing.roster import Roster
from semhub.hub.browsing.selections import Order, Position, Selection, Window, check_page_size
from semhub.hub.browsing.statements import Statement
from semhub.hub.entities.entities import Entities, Entity
from semhub.hub.mastering.ids import PREFIX
from semhub.hub.querying.queries import Queries
from semhub.model.errors import NotFoundError
from semhub.store import vocabulary as v
from semhub.store.lookups import Lookups

_FIRST_PAGE = Window()


@dataclass(frozen=True, slots=True)
class EntityPage:
    entities: Sequence[Entity]
    cursors: Sequence[str]
    has_previous: bool
    has_next: bool


@dataclass(frozen=True, slots=True)
class Referrers:
    total: int
    page: EntityPage


@dataclass(frozen=True, slots=True)
class Facet:
    property: str
    counts: Sequence[tuple[Any, int]]
    """Each value with its number of entities, the commonest first."""


class Browsing(Queries, Entities, Overview):
    def browse(
        self, selection: Selection | str, order: Sequence[Order] = (), window: Window = _FIRST_PAGE
    ) -> EntityPage:
        """A page of one type's entities: the oldest first, unless an order is given."""
        selection, limit = self._selection(selection), window.size + 1
        if order or selection.needs_values:
            return self._pages([self._positions(selection, order, window, limit)], window)[0]
        with self.workspace.store.gate.reading():
            with self.workspace.service(Roster).reading() as censuses:
                census, span = censuses[selection.entity_type], _ages(window)
                ages = census.ages(selection.source, selection.merged, span, limit, window.from_end)
            return self._pages([[Position(age) for age in ages]], window)[0]

    def count(self, selection: Selection | str) -> int:
        selection = self._selection(selection)
        if not selection.needs_values:
            with self.workspace.service(Roster).reading() as censuses:
                return censuses[selection.entity_type].entities(selection.source, selection.merged)
        statement = Statement(self, selection)
        return int(self._answers(statement, statement.count())[0][0])

    def browse_and_count(
        self, selection: Selection, order: Sequence[Order], window: Window
    ) -> tuple[EntityPage, int]:
        """A search reads every value, so its first page is counted in the same pass."""
        if not selection.search.strip() or window.after or window.before:
            return self.browse(selection, order, window), self.count(selection)
        statement = Statement(self, self._selection(selection))
        rows = self._answers(statement, statement.positions(order, window, window.size + 1, counted=True))
        return self._pages([list(map(_position, rows))], window)[0], rows[0][1] if rows else 0

    def facets(
        self, selection: Selection | str, properties: Sequence[str] | None = None, limit: int = 10
    ) -> list[Facet]:
        """The commonest values of these properties, or of those that the model calls facetable."""
        check_page_size(limit)
        selection = self._selection(selection)
        if properties is None:
            model = self.models.get(selection.entity_type)
            leaves = model.leaves() if model else {}
            properties = [
                p
                for p, chain in leaves.items()
                if chain[-1].facetable and not self.hides(selection.entity_type, p)
            ]
        statements = {path: Statement(self, selection) for path in properties}
        return [Facet(path, self._answers(s, s.facet(path, limit))) for path, s in statements.items()]

    def referrers(
        self,
        ids: Collection[str],
        selection: Selection | str,
        property: str,
        order: Sequence[Order] = (),
        window: Window = _FIRST_PAGE,
    ) -> dict[str, Referrers]:
        """For each of these entities, the selected ones whose foreign key `property` points at it."""
        selection = self._selection(selection)
        sources = self._pointing_at(ids, selection.entity_type, property)
        among = {source for found in sources.values() for source in found}
        if among and (order or not selection.is_everything):
            listed = self._positions(selection, order, window, None, among)
            if window.after or window.before:
                among = {p.entity_id for p in self._positions(selection, (), _FIRST_PAGE, None, among)}
            else:
                among = {position.entity_id for position in listed}
        else:
            span = _ages(window) if among else ()
            ages = sorted((int(source.removeprefix(PREFIX)) for source in among), reverse=window.from_end)
            listed = [Position(age) for age in ages if age in span]
        ranks = {position.entity_id: rank for rank, position in enumerate(listed)}
        own = [sorted(ranks[source] for source in found if source in ranks) for found in sources.values()]
        pages = self._pages([[listed[rank] for rank in part[: window.size + 1]] for part in own], window)
        return {
            target: Referrers(len(found & among), page)
            for (target, found), page in zip(sources.items(), pages, strict=True)
        }

    def successors(self, ids: Collection[str]) -> dict[str, Entity]:
        """The entity that each of these ids, live or former, now stands for. Retired ones are left out."""
        with self.workspace.store.gate.reading():
            found = self.entities(ids)
            for entity_id in set(ids) - found.keys():
                with suppress(NotFoundError):
                    found[entity_id] = replace(self.entity(entity_id), redirected_from=None)
        return found

    def entities_holding(self, entity_type: str, keys: Sequence[str]) -> list[Entity]:
        """The entities that these records are in, in the order of the first record of each."""
        with self.workspace.store.gate.reading():
            homes = dict(Lookups(self.workspace.store, entity_type).entity_ids(keys).iter_rows())
            found = self.entities(homes.values())
        return [found[home] for home in dict.fromkeys(map(homes.get, keys)) if home]

    def _selection(self, selection: Selection | str) -> Selection:
        if isinstance(selection, str):
            selection = Selection(selection)
        return replace(selection, entity_type=self.entity_type_named(selection.entity_type))

    def _answers(self, statement: Statement, text: str) -> list[Any]:
        named = {str(number): value for number, value in enumerate(statement.parameters, 1)}
        return list(self.sql(text, named).rows())

    def _positions(
        self,
        selection: Selection,
        order: Sequence[Order],
        window: Window,
        limit: int | None,
        among: Collection[str] | None = None,
    ) -> list[Position]:
        statement = Statement(self, selection, among)
        rows = self._answers(statement, statement.positions(order, window, limit))
        return list(map(_position, rows))

    def _pages(self, listings: Sequence[Sequence[Position]], window: Window) -> list[EntityPage]:
        """Each listing runs from the window's chosen end, and has one position too many if there are more."""
        entities = self.entities([p.entity_id for listing in listings for p in listing[: window.size]])
        pages = []
        for listing in listings:
            shown = [p for p in listing[: window.size] if p.entity_id in entities]
            more = len(listing) > window.size
            if window.from_end:
                shown.reverse()
            pages.append(
                EntityPage(
                    [entities[position.entity_id] for position in shown],
                    [position.cursor for position in shown],
                    has_previous=bool(window.after) or (more and window.from_end),
                    has_next=bool(window.before) or (more and not window.from_end),
                )
            )
        return pages

    def _pointing_at(self, ids: Collection[str], entity_type: str, path: str) -> Mapping[str, set[str]]:
        """Reads the edges that foreign keys are stored as. One inside a structure starts at `E1#lines/2`."""
        found: dict[str, set[str]] = {entity_id: set() for entity_id in ids}
        model = self.models.get(entity_type)
        if model is None or self.hides(entity_type, path):
            return found
        parents = [step.name for step in model.chain(path)[:-1]]
        stored = self.workspace.active.models.get(entity_type, model)
        if path not in stored.foreign_keys():
            return found
        graph = v.PII_GRAPH if stored.is_pii(path) else v.DEFAULT_GRAPH
        targets = [v.ENTITY + entity_id for entity_id in found]
        for target, subject in self.workspace.store.subjects(v.property_iri(stored, path), graph, targets):
            source, _, node = subject.partition("#")
            source = source.removeprefix(v.ENTITY + PREFIX)
            if source.isdecimal() and (unquote(node).split("/")[::2] if node else []) == parents:
                found[target.removeprefix(v.ENTITY)].add(PREFIX + source)
        return found


def _position(row: Sequence[Any]) -> Position:
    entity_id, _, *values = row
    return Position(int(entity_id.removeprefix(PREFIX)), tuple(values))


def _ages(window: Window) -> range:
    """Those between its cursors."""
    low = Position.of(window.after, ()).age if window.after else 0
    return range(low + 1, Position.of(window.before, ()).age if window.before else sys.maxsize)
