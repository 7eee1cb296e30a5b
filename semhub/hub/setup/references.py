"""Foreign keys, as `--references customer_id=Customer@crm` declares them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from semhub.hub.loading.routes import Route, routes_to
from semhub.hub.setup.sources import legal_name
from semhub.model.columns import find_header, unused_name
from semhub.model.entity_types import EntityType, ForeignKey
from semhub.model.errors import InputError, NotFoundError, suggest
from semhub.project.project import Project


@dataclass(frozen=True, slots=True)
class Reference:
    column: str
    target: EntityType
    key: ForeignKey
    lacking: Sequence[Route] = ()
    """The mappings that must be given the join property, which the target does not have yet."""


def reference_to(
    project: Project, column: str, written: str, sources_of: Callable[[str], Collection[str]]
) -> Reference:
    """`written` is `TYPE@SOURCE`. The source may be left out if the type has only one."""
    type_name, _, source = written.partition("@")
    if not (name := find_header(type_name, project.models)):
        raise NotFoundError(
            f"there is no entity type {type_name!r} to refer to", suggest(type_name, project.models)
        )
    target, routes = project.models[name], list(routes_to(project, name))
    mixed = [route for route in routes if route.ingestion.columns.source]
    known = {route.ingestion.source for route in routes if route not in mixed}
    if source not in known and (mixed or not routes):
        known.update(sources_of(name))
    if not source and len(known) > 1:
        fix = f"Write {column}={name}@SOURCE. {suggest('', known)}"
        raise InputError(f"{name} has several sources, and their ids may overlap", fix)
    if source and known and source not in known:
        raise NotFoundError(f"{name} has no source {source!r}", suggest(source, known))
    source = source or next(iter(known), "")
    own = [route for route in routes if route.ingestion.source == source and route not in mixed] or mixed
    keyed = [route for route in own if route.ingestion.columns.id]
    if not keyed:
        if not target.root.primary_key:
            raise InputError(
                f"{name}'s records from {source} have no id to refer to", "Add that source with --id."
            )
        return Reference(column, target, ForeignKey(name, target.root.primary_key, source or None))
    plain = keyed[0].staged(keyed[0].ingestion.columns.id or "")
    if join := keyed[0].holding(keyed[0].id_in(source)) or (len(keyed) == 1 and keyed[0].holding(plain)):
        return Reference(column, target, ForeignKey(name, join, source))
    join = unused_name(target.root.properties, legal_name(f"{source}_id"))
    return Reference(column, target, ForeignKey(name, join, source), keyed)
