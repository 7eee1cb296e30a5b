"""A mapping with its expressions compiled and its properties found in the models."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from semhub.mapping.functions import Dictionaries, Lookup, built_in_functions
from semhub.mapping.parameters import Parameters
from semhub.model.entity_types import Definition, EntityType, Models, Property
from semhub.model.hooks import Resources, snake_case
from semhub.model.mapping import SOURCE_URI, EntityMapping, MappingSpec, PropertyMapping
from semhub.paths.compiler import compile_path
from semhub.paths.functions import CUSTOM_FUNCTIONS, Function
from semhub.paths.nodes import Item, Node
from semhub.paths.path import NO_VARIABLES, ExpressionError, Path, Variables
from semhub.paths.syntax import called_names, variable_names

_SYNTAX = frozenset(
    {"if", "node", "text", "element", "attribute", "function", "return", "in", "then", "else"}
)


@dataclass(frozen=True)
class FaultyPath(Path):
    """Stands for an expression that does not compile, so that a preview can show the others."""

    fault: ExpressionError

    def select(self, node: Node, variables: Variables = NO_VARIABLES) -> Sequence[Item]:
        raise self.fault


@dataclass(frozen=True, slots=True)
class PropertyPlan:
    target: Property
    dotted: str
    path: Path
    properties: tuple[PropertyPlan, ...]


@dataclass(frozen=True, slots=True)
class EntityPlan:
    mapping: EntityMapping
    entity_type: EntityType
    context: Path
    uri: Path
    properties: tuple[PropertyPlan, ...]
    """In the model's order."""


class Plan:
    def __init__(self, spec: MappingSpec, models: Models, resources: Resources, lookup: Lookup) -> None:
        self.spec = spec
        self.faults: list[ExpressionError] = []
        self.dictionaries = Dictionaries(lookup, resources)
        used = {name for text in _expressions(spec) for name in variable_names(text)} - {SOURCE_URI}
        self.parameters = Parameters(spec, resources, used)
        self._resources = resources
        self._built_in = built_in_functions(self.dictionaries)
        self._variables: Collection[str] = {SOURCE_URI, *self.parameters.names}
        self.entities = tuple(self._entity(mapping, models[mapping.entity_type]) for mapping in spec.entities)

    def _compile(self, text: str, place: str) -> Path:
        salt = f"{self.spec.name}\0{place}"
        try:
            return compile_path(text, self.spec.namespaces, self._functions(text), self._variables, salt)
        except ExpressionError as error:
            self.faults.append(error.at(self.spec.file, place))
            return FaultyPath(text, error)

    @cached_property
    def _custom(self) -> Mapping[str, Callable[..., Any]]:
        return self._resources.functions(CUSTOM_FUNCTIONS)

    def _functions(self, text: str) -> dict[str, Function | Callable[..., Any]]:
        """Only a mapping that calls something loads the project's code."""
        names = called_names(text) - _SYNTAX - self._built_in.keys()
        custom = {name: self._custom.get(name) or self._custom.get(snake_case(name)) for name in names}
        return {**{name: function for name, function in custom.items() if function}, **self._built_in}

    def _entity(self, mapping: EntityMapping, entity_type: EntityType) -> EntityPlan:
        return EntityPlan(
            mapping,
            entity_type,
            self._compile(mapping.context, f"{mapping.place}expressionContext"),
            self._compile(mapping.uri, f"{mapping.place}uriExpression"),
            self._properties(mapping.properties, entity_type.root, entity_type, "", mapping.place),
        )

    def _properties(
        self,
        mappings: Sequence[PropertyMapping],
        definition: Definition,
        entity_type: EntityType,
        above: str,
        place: str,
    ) -> tuple[PropertyPlan, ...]:
        by_name = {mapping.name: mapping for mapping in mappings}
        plans = []
        for name, target in definition.properties.items():
            if mapping := by_name.get(name):
                here = f"{place}properties.{name}."
                path = self._compile(mapping.expression, f"{here}sourcedFrom")
                inner = entity_type.definitions.get(target.structure or "")
                below = inner and self._properties(
                    mapping.properties, inner, entity_type, f"{above}{name}.", here
                )
                plans.append(PropertyPlan(target, above + name, path, below or ()))
        return tuple(plans)


def _expressions(spec: MappingSpec) -> Iterator[str]:
    pending = [mapping for entity in spec.entities for mapping in entity.properties]
    yield from (text for entity in spec.entities for text in (entity.context, entity.uri))
    while pending:
        yield (mapping := pending.pop()).expression
        pending.extend(mapping.properties)
