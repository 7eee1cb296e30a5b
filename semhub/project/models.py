"""Entity model files to entity types."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from semhub.model.entity_types import Definition, EntityType, ForeignKey, Models, Property, RelatedConcept
from semhub.model.errors import ConfigError, Faults, NotFoundError, suggest
from semhub.paths.datatypes import DATATYPES
from semhub.paths.parsing import dump_json
from semhub.project.sections import Section
from semhub.project.spelling import open_options

_LOCAL = "#/definitions/"
_REFERENCE = re.compile(f'"{_LOCAL}([^"]+)"')
_NAME = re.compile(r"[^\W\d][\w.-]*")


def read_models(files: Iterable[Path] | Mapping[str, Any]) -> Models:
    """The types in these files, which may come as a mapping from a file's name to its text or JSON."""
    sources = files if isinstance(files, Mapping) else {str(file): file.read_bytes() for file in files}
    faults = Faults()
    models: dict[str, EntityType] = {}
    homes: dict[str, str] = {}
    opened = _opened(sources, faults)
    for file, model in opened.items():
        with faults.gathering():
            entity_type = _read_model(model, opened.values())
            if (other := homes.setdefault(entity_type.name, file)) != file:
                raise ConfigError(f"{other} defines {entity_type.name} too", "Keep one.", file, "info.title")
            models[entity_type.name] = entity_type
    faults.raise_any()
    return {name: _with_join_properties(entity_type, models) for name, entity_type in models.items()}


def loose_keys(files: Mapping[str, Any], models: Models) -> list[str]:
    """A warning for each foreign key that leads nowhere, and so is read as a plain value."""
    found = []
    opened = _opened(files if models else {}, Faults())
    for file, model in opened.items():
        written = _read_model(model, opened.values())
        for path, key in written.foreign_keys().items():
            if path not in models[written.name].foreign_keys():
                problem = f"there is no {key.entity_type}.{key.join_property or 'primaryKey'} to refer to"
                found.append(str(ConfigError(problem, "It is read as a plain value.", file, path)))
    return found


def find_type(models: Models, name_or_iri: str) -> EntityType:
    """By title or type id. Only the title in an id counts, so a stale version or base still resolves."""
    name = type_name(name_or_iri)
    if name not in models:
        raise NotFoundError(f"there is no entity type {name!r}", suggest(name, models))
    return models[name]


def type_name(name_or_iri: str) -> str:
    return name_or_iri.rpartition("/")[2]


def _opened(sources: Mapping[str, Any], faults: Faults) -> dict[str, Section]:
    opened = {}
    for file, source in sources.items():
        with faults.gathering():
            opened[file] = open_options(source, file)
    return opened


def _with_borrowed(own: Section, models: Iterable[Section]) -> Section:
    """Older models embed another file's entity as though it were a definition of their own."""
    everywhere = {name: each for model in models for name, each in model.section("definitions").data.items()}
    found = dict(own.data)
    while lacking := sorted((set(_REFERENCE.findall(dump_json(found))) & everywhere.keys()) - found.keys()):
        found |= {name: everywhere[name] for name in lacking}
    return replace(own, data=found)


def _read_model(model: Section, models: Iterable[Section]) -> EntityType:
    info, listed = model.section("info"), _with_borrowed(model.section("definitions"), models)
    info.require("title")
    title = info.text("title")
    definitions = {name: _definition(name, listed) for name in listed.data}
    if title and not _NAME.fullmatch(title):
        info.fault("title", f"{title!r} is no legal name", "Use letters, digits, _ and -, a letter first.")
    elif title and title not in definitions:
        listed.fault("", f"no definition is named {title!r}", "Name the entity's own like info.title.")
    model.faults.raise_any()
    return EntityType(
        title,
        definitions,
        info.text("version", default="1.0.0"),
        info.text("baseUri", default="http://example.org/"),
        info.data,
        generates_views=not any(
            part.flag("tdeGenerationDisabled") for part in (model, info, listed.section(title))
        ),
    )


def _definition(name: str, definitions: Section) -> Definition:
    section = definitions.section(name)
    listed = section.section("properties")
    required, pii, key = section.texts("required"), section.texts("pii"), section.text("primaryKey")
    # Models keep the names of removed properties, but a slip would leave a personal value in the open.
    unmarked = [each for each in listed.data if each not in pii]
    for unknown in sorted(set(pii) - listed.data.keys()):
        if get_close_matches(unknown.lower(), map(str.lower, unmarked)):
            section.fault("pii", f"{name} has no property {unknown!r}", suggest(unknown, unmarked))
    properties = {}
    for each in listed.data:
        if not _NAME.fullmatch(each):
            listed.fault(each, f"{each!r} is no legal name", "Use letters, digits, _ and -, a letter first.")
        found = _property(each, listed.section(each), definitions)
        properties[each] = replace(found, required=each in required, pii=found.pii or each in pii)
    concepts = tuple(
        RelatedConcept(
            concept.text("context"),
            concept.text("predicate"),
            concept.text("conceptClass"),
            concept.text("conceptExpression") or None,
        )
        for concept in section.sections("relatedConcepts")
    )
    return Definition(
        name,
        properties,
        key if key in properties else None,
        section.text("namespace") or None,
        section.text("namespacePrefix") or None,
        concepts,
        section.text("description"),
    )


def _property(name: str, section: Section, definitions: Section) -> Property:
    many = section.text("datatype") == "array"
    item = section.section("items") if many else section
    datatype: str | None = item.text("datatype", default="string")
    structure, reference, foreign_key = None, item.text("$ref"), None
    if reference.startswith(_LOCAL):
        datatype, structure = None, reference.removeprefix(_LOCAL)
        if structure not in definitions.data:
            item.fault("$ref", f"no definition is named {structure!r}", suggest(structure, definitions.data))
    elif datatype not in DATATYPES:
        item.fault("datatype", f"there is no datatype {datatype!r}", suggest(str(datatype), DATATYPES))
    elif related := item.text("relatedEntityType") or reference:
        source = item.text("relatedSource") or None
        foreign_key = ForeignKey(type_name(related), item.text("joinPropertyName"), source)
    return Property(
        name,
        datatype,
        structure,
        many,
        pii=section.flag("pii"),
        facetable=section.flag("facetable"),
        foreign_key=foreign_key,
        description=section.text("description"),
    )


def _with_join_properties(entity_type: EntityType, models: Models) -> EntityType:
    """A key with no join property means the primary key. One that leads nowhere is a plain value."""

    def joined(step: Property) -> Property:
        if not (key := step.foreign_key):
            return step
        target = models[key.entity_type].root if key.entity_type in models else None
        join = key.join_property or (target and target.primary_key)
        if not (target and join and join in target.properties):
            return replace(step, foreign_key=None)
        # The key holds the very value that it joins on.
        pii = step.pii or target.properties[join].pii
        return replace(step, foreign_key=replace(key, join_property=join), pii=pii)

    definitions = {
        name: replace(definition, properties={n: joined(p) for n, p in definition.properties.items()})
        for name, definition in entity_type.definitions.items()
    }
    return replace(entity_type, definitions=definitions)
