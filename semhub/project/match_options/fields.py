"""How options name the place of a value: by alias, by property or by XPath."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from semhub.model.entity_types import EntityType
from semhub.model.errors import ConfigError, NotFoundError, suggest
from semhub.model.match_options import Field, Locator, Normaliser
from semhub.paths.compiler import compile_path
from semhub.project.sections import Section

FIELD_KEYS = ("entityPropertyPath", "documentXPath", "propertyName")


def read_aliases(definitions: Section) -> dict[str, Field]:
    definitions.allow("property", "properties")
    aliases: dict[str, Field] = {}
    for section in (*definitions.sections("property"), *definitions.sections("properties", "property")):
        # XML spells each index reference as a child of its own kind.
        inline = [key for key in section.data if key.endswith("Reference")]
        section.allow("name", "localname", "namespace", "path", "indexReferences", *inline)
        references = [{key: found.data} for key in inline for found in section.sections(key)]
        references += [dict(found.data) for found in section.sections("indexReferences")]
        name = section.text("name", "localname")
        if "path" in section:
            alias = _xpath_field(section, name, "path", definitions.namespaces() | section.namespaces())
        else:
            localname, namespace = section.text("localname", "name"), section.text("namespace")
            alias = Field(name, Locator.NAME, localname, namespace, (), tuple(map(_as_text, references)))
        if not name:
            section.require("name")
        elif aliases.setdefault(name, alias) != alias:
            section.fault("name", f"{name!r} is defined twice", "Rename or remove one.")
    return aliases


def _as_text(data: Any) -> Any:
    """With every scalar as XML would spell it, so that both spellings read alike."""
    if isinstance(data, Mapping):
        return {key: _as_text(value) for key, value in data.items()}
    return str(data).lower() if isinstance(data, bool) else data


def _xpath_field(section: Section, name: str, key: str, prefixes: Mapping[str, str]) -> Field:
    path = section.text(key)
    used = {prefix: uri for prefix, uri in prefixes.items() if f"{prefix}:" in path}
    try:
        compile_path(path, used)
    except ConfigError as fault:
        section.fault(key, fault.problem, fault.fix)
    return Field(name, Locator.XPATH, path, prefixes=tuple(sorted(used.items())))


def property_paths(entity_type: EntityType, name: str) -> list[str]:
    """The dotted paths that `name` stands for: itself, or each place of a `Type.property`."""
    owner, _, leaf = name.partition(".")
    if owner in entity_type.definitions and owner not in entity_type.root.properties and leaf:
        if owner == entity_type.name:
            return property_paths(entity_type, leaf)
        if leaf not in (known := entity_type.definitions[owner].properties):
            raise NotFoundError(f"{owner} has no property {leaf!r}", suggest(leaf, known))
        return [
            ".".join(step.name for step in chain[: depth + 2])
            for chain in entity_type.leaves().values()
            for depth, parent in enumerate(chain[:-1])
            if parent.structure == owner and chain[depth + 1].name == leaf
        ]
    entity_type.chain(name)
    return [name]


@dataclass(frozen=True, slots=True)
class Names:
    """What the options can name."""

    aliases: Mapping[str, Field]
    targeted: bool
    """Whether the options name an entity type, even one whose model is not at hand."""
    entity_type: EntityType | None
    strict: bool = False
    """Smart Mastering skips a rule on an unknown alias. Unless strict, so do we, if it is no misspelling."""

    def field(self, section: Section) -> Field:
        if path := section.text("documentXPath"):
            return _xpath_field(section, path, "documentXPath", section.namespaces())
        if path := section.text("entityPropertyPath"):
            return self._property(section, "entityPropertyPath", path)
        if name := section.text("propertyName"):
            return self.named(section, "propertyName", name)
        section.fault("", "no property is named", f"Add {' or '.join(FIELD_KEYS)}.")
        return Field("", Locator.UNDEFINED, "")

    def named(self, section: Section, key: str, name: str) -> Field:
        """An alias, or else a property of the entity type."""
        if name in self.aliases:
            return self.aliases[name]
        if not self.aliases or self._may_be_property(name):
            return self._property(section, key, name)
        known = [*self.aliases, *(self.entity_type.leaves() if self.entity_type else ())]
        if self.strict or get_close_matches(name, known, cutoff=0.75):
            section.fault(key, f"no property is defined as {name!r}", suggest(name, known))
        return Field(name, Locator.UNDEFINED, name)

    def _may_be_property(self, name: str) -> bool:
        if self.entity_type is None:
            return self.targeted and not get_close_matches(name, self.aliases, cutoff=0.75)
        first = name.partition(".")[0]
        return any(
            first in names for names in (self.entity_type.root.properties, self.entity_type.definitions)
        )

    def _property(self, section: Section, key: str, path: str) -> Field:
        if self.entity_type:
            try:
                property_paths(self.entity_type, path)
            except NotFoundError as fault:
                section.fault(key, fault.problem, fault.fix)
        return Field.of(path)


def read_normaliser(section: Section) -> Normaliser | None:
    name = section.text("normaliser", "normalizer").lower()
    if name in tuple(Normaliser):
        return Normaliser(name)
    if name:
        section.fault("normaliser", f"no normaliser is named {name!r}", suggest(name, Normaliser))
    return None
