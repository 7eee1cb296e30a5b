"""Search and facets for each type."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from starlette.responses import Response

from semhub.hub.browsing.selections import AllOf, AnyOf, Condition, Filter, Operator, Order, Selection, Window
from semhub.hub.entities.entities import Entity
from semhub.model.explorer import Lookup
from semhub.server.console import values
from semhub.server.console.rendering import url
from semhub.server.console.visits import Visit, page

_PAGE = 50
_COLUMNS = 10
_CELL_CHARACTERS = 120


def _explore(visit: Visit) -> Response:
    hub, fields = visit.hub, visit.fields
    types = {counts.entity_type: counts for counts in visit.explorer.overview()}
    if not (types or "type" in fields):
        return visit.page("no_types.html", area="explore")
    busiest = max(types, key=lambda each: (types[each].merged_entities, types[each].entities), default="")
    name = hub.entity_type_named(fields.text("type", busiest))
    model, objects = hub.models.get(name), visit.explorer.source_objects()
    selection = _selection(visit, name)
    order = [Order(fields.text("sort"), fields.flag("down"))] if fields.text("sort") else []
    before = fields.text("before") or None
    found, total = visit.explorer.browse_and_count(
        selection, order, Window(_PAGE, fields.text("after") or None, before, from_end=bool(before))
    )
    own = objects.get(name)
    labels = own.fields if own else {}
    paths = list(labels) or values.paths(model, *(entity.values for entity in found.entities))
    columns = [path for path in paths if not hub.hides(name, path)][:_COLUMNS]
    lookups = {lookup.field: lookup for lookup in own.lookups} if own else {}
    faceted = [path for path in own.facet_fields if not hub.hides(name, path)] if own else []
    return visit.page(
        "explore.html",
        name=name,
        types=types,
        objects=objects,
        found=found,
        total=total,
        facets=[
            facet
            for path in faceted
            for facet in visit.explorer.facets(_selection(visit, name, but=path), [path])
        ],
        labels=labels,
        rows=[(entity, _cells(entity, columns, lookups)) for entity in found.entities],
        sortable=[p for p, chain in model.leaves().items() if not any(s.many for s in chain)]
        if model
        else [],
        columns=columns,
    )


def _cells(
    entity: Entity, columns: Sequence[str], lookups: Mapping[str, Lookup]
) -> list[tuple[str, str | None]]:
    """The text of each, and where it leads."""
    own = values.cells(entity.values)
    texts = {path: values.shown(own.get(path)) for path in columns}
    return [
        (text[:_CELL_CHARACTERS], _upward(entity, lookups[path], text) if text and path in lookups else None)
        for path, text in texts.items()
    ]


def _upward(entity: Entity, lookup: Lookup, text: str) -> str | None:
    """The address of a foreign key's entity, or of those that have a lookup's value."""
    if targets := [each.target for each in entity.references if each.property == lookup.field]:
        return url("/entities", targets[0]) if len(targets) == 1 and targets[0] else None
    return lookup.ref_field and url("/explore", type=lookup.object, where=f"{lookup.ref_field}={text}")


def _selection(visit: Visit, name: str, but: str = "") -> Selection:
    """Each `where` is `PROPERTY=VALUE`. Values of one property are alternatives, so its facet leaves them out."""
    fields, wanted = visit.fields, defaultdict(list)
    for text in fields.texts("where"):
        path, _, value = text.partition("=")
        wanted[path].append(Condition(path, Operator.EQ, value))
    filters: list[Filter] = [AnyOf(conditions) for path, conditions in wanted.items() if path != but]
    if parent := fields.text("under"):
        filters.append(
            visit.explorer.pointing_at(visit.hub.entity(parent), name, fields.text("via")) or AnyOf([])
        )
    return Selection(
        name,
        AllOf(filters) if filters else None,
        fields.text("q"),
        fields.text("source") or None,
        fields.answer("merged"),
    )


routes = [page("/explore", _explore)]
