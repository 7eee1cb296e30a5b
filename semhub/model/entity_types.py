"""Entity models, as data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from semhub.model.errors import NotFoundError, suggest

UNTYPED = "Document"
"""The entity type of records that are mastered with no model."""


@dataclass(frozen=True, slots=True)
class ForeignKey:
    entity_type: str
    join_property: str
    source: str | None = None
    """The source whose records the key names, if the model says."""


@dataclass(frozen=True, slots=True)
class Property:
    name: str
    datatype: str | None = "string"
    """An XML Schema type name, or None if the property is structured."""
    structure: str | None = None
    """The name of the definition that a structured property embeds."""
    many: bool = False
    required: bool = False
    pii: bool = False
    facetable: bool = False
    foreign_key: ForeignKey | None = None
    description: str = ""


@dataclass(frozen=True, slots=True)
class RelatedConcept:
    context: str
    predicate: str
    concept_class: str
    expression: str | None = None


@dataclass(frozen=True, slots=True)
class Definition:
    """The entity itself, or a structured type that it embeds."""

    name: str
    properties: Mapping[str, Property]
    primary_key: str | None = None
    namespace: str | None = None
    namespace_prefix: str | None = None
    concepts: tuple[RelatedConcept, ...] = ()
    description: str = ""


@dataclass(frozen=True)
class EntityType:
    name: str
    definitions: Mapping[str, Definition]
    version: str = "1.0.0"
    base_uri: str = "http://example.org/"
    info: Mapping[str, Any] = field(default_factory=dict)
    """The model's `info` object as written, which mapped envelopes repeat."""
    generates_views: bool = True

    @property
    def root(self) -> Definition:
        return self.definitions[self.name]

    @property
    def model_iri(self) -> str:
        return f"{self.base_uri.rstrip('#/')}/{self.name}-{self.version}"

    @property
    def iri(self) -> str:
        return f"{self.model_iri}/{self.name}"

    @property
    def has_pii(self) -> bool:
        return any(p.pii for definition in self.definitions.values() for p in definition.properties.values())

    def chain(self, path: str) -> tuple[Property, ...]:
        """The properties along a dotted path such as `home.city`."""
        properties = self.root.properties
        if path in properties:
            return (properties[path],)
        found = []
        for name in path.split("."):
            if name not in properties:
                raise NotFoundError(f"{self.name} has no property {path!r}", suggest(name, properties))
            found.append(step := properties[name])
            properties = self.definitions[step.structure].properties if step.structure else {}
        return tuple(found)

    def leaves(self) -> Mapping[str, tuple[Property, ...]]:
        """The chain of each scalar property, by dotted path. A recursive type is entered once."""
        return self._leaves

    def is_pii(self, path: str) -> bool:
        """Whether a property is personal data, itself or as a part of one that is."""
        return any(step.pii for step in self.chain(path))

    def pii_paths(self) -> list[str]:
        """The dotted path of each scalar property that is personal data."""
        return [path for path, chain in self.leaves().items() if any(step.pii for step in chain)]

    def foreign_keys(self) -> dict[str, ForeignKey]:
        """Each foreign key, by dotted path."""
        return {path: key for path, chain in self.leaves().items() if (key := chain[-1].foreign_key)}

    @cached_property
    def _leaves(self) -> Mapping[str, tuple[Property, ...]]:
        return {".".join(p.name for p in chain): chain for chain in self._chains(self.root, ())}

    def _chains(self, definition: Definition, above: tuple[Property, ...]) -> Iterator[tuple[Property, ...]]:
        for step in definition.properties.values():
            if step.structure is None:
                yield (*above, step)
            elif all(step.structure != parent.structure for parent in above):
                yield from self._chains(self.definitions[step.structure], (*above, step))


Models = Mapping[str, EntityType]
