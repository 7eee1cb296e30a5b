"""Shows what each expression of a mapping gives on one document. Nothing is written."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from semhub.mapping.functions import Lookup
from semhub.mapping.instances import contexts, instance_uri, property_values, source_root
from semhub.mapping.plan import EntityPlan, Plan, PropertyPlan
from semhub.model.documents import Document, Documents, Format
from semhub.model.entity_types import Models
from semhub.model.errors import SemhubError
from semhub.model.hooks import Resources
from semhub.model.mapping import SOURCE_URI, MappingSpec
from semhub.paths.functions import context_nodes
from semhub.paths.nodes import Node, root, text_of
from semhub.paths.path import Variables


@dataclass(frozen=True, slots=True)
class Outcome:
    values: tuple[str, ...] = ()
    error: str | None = None


@dataclass(frozen=True, slots=True)
class EntityPreview:
    """The first instance of one entity mapping."""

    entity_type: str
    instances: int
    uri: Outcome
    properties: Mapping[str, Outcome]
    """By path, such as `lines/price`, with the values of all of a structured property's members."""
    error: str | None = None
    """Why the context could not be evaluated."""


def preview(
    spec: MappingSpec, models: Models, resources: Resources, lookup: Lookup, document: Document
) -> tuple[EntityPreview, ...]:
    """Unlike a `Mapper`, it takes faulty expressions, and shows each fault in its place."""
    plan = Plan(spec, models, resources, lookup)
    variables = {**plan.parameters.values(Documents.of([document])), SOURCE_URI: document.uri}
    source = source_root(root(document), plan.spec)
    return tuple(_entity(entity, source, variables, plan.spec.format) for entity in plan.entities)


def _entity(entity: EntityPlan, source: Node, variables: Variables, format_: Format) -> EntityPreview:
    try:
        nodes = contexts(entity, source, variables)
    except SemhubError as error:
        return EntityPreview(entity.entity_type.name, 0, Outcome(), {}, str(error))
    uri = _outcome(lambda node: [instance_uri(entity, node, variables, format_)], nodes[:1])
    properties = dict(_properties(entity.properties, nodes[:1], variables, ""))
    return EntityPreview(entity.entity_type.name, len(nodes), uri, properties)


def _properties(
    plans: Sequence[PropertyPlan], nodes: Sequence[Node], variables: Variables, above: str
) -> Iterator[tuple[str, Outcome]]:
    for plan in plans:
        path = above + plan.target.name
        if not plan.target.structure:
            yield path, _outcome(partial(property_values, plan, variables=variables), nodes)
            continue
        try:
            inner = [
                each for node in nodes for each in context_nodes(plan.path.select(node, variables), node)
            ]
        except SemhubError as error:
            yield path, Outcome(error=str(error))
        else:
            yield from _properties(plan.properties, inner, variables, f"{path}/")


def _outcome(evaluate: Callable[[Node], Iterable[Any]], nodes: Sequence[Node]) -> Outcome:
    try:
        return Outcome(tuple(text_of(value) for node in nodes for value in evaluate(node)))
    except SemhubError as error:
        return Outcome(error=str(error))
