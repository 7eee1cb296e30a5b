"""Reads a mapping step, and the older mapping file that an inline step names."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from semhub.model.documents import Format
from semhub.model.entity_types import Definition, EntityType, Models
from semhub.model.errors import ConfigError, NotFoundError, suggest
from semhub.model.mapping import SOURCE_URI, EntityMapping, MappingSpec, PropertyMapping, Validation
from semhub.paths.nodes import members
from semhub.project.models import find_type
from semhub.project.sections import Section
from semhub.project.spelling import open_options

_RESERVED_PREFIXES = ("m", "map")
_SCOPES = ("instanceOnly", "entireRecord")
_FORMATS = (Format.JSON, Format.XML)
_MAPPING_FILE = re.compile(r"mappings/[^/]+/(?P<name>[^/]+)-(?P<version>[0-9]+)\.mapping\.json")


def read_mapping(
    options: Mapping[str, Any], models: Models, file: Path | str | None, folder: Path | Mapping[str, str]
) -> MappingSpec:
    """`folder` is the project's, or the text of its files by relative path."""
    step = open_options(options, file)
    body = _body(step, folder)
    entity_type = _entity_type(body if "targetEntityType" in body else step, models)
    name = step.text("name", default=body.text("name"))
    warnings: list[str] = []
    entities = []
    if entity_type:
        main = _entity(body, entity_type, f"${SOURCE_URI}", warnings)
        collections = _collections(step) or tuple(each for each in (name, entity_type.name) if each)
        entities.append(replace(main, collections=collections, permissions=read_permissions(step)))
    for section in body.sections("relatedEntityMappings"):
        if related := _entity_type(section, models):
            entities.append(_entity(section, related, f"hubURI('{related.name}')", warnings))
    validation = step.text("validateEntity").lower()
    spec = MappingSpec(
        name=name,
        entities=tuple(entities),
        namespaces=_namespaces(body),
        entire_record=step.choice("sourceRecordScope", of=_SCOPES, default="instanceOnly") == "entireRecord",
        format=step.choice("outputFormat", "targetFormat", of=_FORMATS, default=Format.JSON),
        attach_source=step.flag("attachSourceDocument"),
        inherit_collections=step.flag("targetCollectionsAdditivity"),
        validation=Validation(validation) if validation in ("accept", "reject") else Validation.OFF,
        parameters_module=step.text("mappingParametersModulePath") or None,
        headers=dict(step.section("headers").data),
        triples=tuple(members(options.get("triples"))),
        source_name=step.text("sourceName") or None,
        source_type=step.text("sourceType") or None,
        options=options,
        file=body.file,
        warnings=tuple(warnings),
    )
    step.faults.raise_any()
    return spec


def read_permissions(section: Section) -> dict[str, tuple[str, ...]]:
    """The capabilities of each role, from text such as `clerk,read,clerk,update`."""
    words = [word.strip() for word in section.text("permissions").split(",") if word.strip()]
    if len(words) % 2:
        section.fault("permissions", "a role lacks its capability", "Write pairs: role,read,role,update.")
    permissions: dict[str, tuple[str, ...]] = {}
    for role, capability in dict.fromkeys(zip(words[::2], words[1::2], strict=False)):
        permissions[role] = (*permissions.get(role, ()), capability)
    return permissions


def mapping_file(options: Mapping[str, Any], file: str, files: Mapping[str, str]) -> str | None:
    """The file of `mappings/` that holds a step's expressions, if the step does not."""
    step = open_options(options, file)
    return None if (body := _body(step, files)) is step else str(body.file)


def _body(step: Section, folder: Path | Mapping[str, str]) -> Section:
    if "mapping" not in step or "properties" in step:
        return step
    reference = step.sections("mapping", shorthand="name")
    name, version = (reference[0].text("name"), reference[0].count("version")) if reference else ("", None)
    if isinstance(folder, Path):
        paths = [path.relative_to(folder).as_posix() for path in folder.glob("mappings/*/*.mapping.json")]
    else:
        paths = list(folder)
    known = [found for path in paths if (found := _MAPPING_FILE.fullmatch(path))]
    versions = {int(found["version"]): found[0] for found in known if found["name"] == name}
    if not versions:
        fix = suggest(name, {found["name"] for found in known})
        raise ConfigError(f"mappings/ has no mapping {name!r}", fix, step.file, "mapping.name")
    if version is not None and version not in versions:
        fix = f"Use one of: {', '.join(map(str, sorted(versions)))}."
        raise ConfigError(f"the mapping {name!r} has no version {version}", fix, step.file, "mapping.version")
    path = versions[max(versions) if version is None else version]
    source = (folder / path).read_bytes() if isinstance(folder, Path) else folder[path]
    return replace(open_options(source, path), faults=step.faults)


def _entity_type(section: Section, models: Models) -> EntityType | None:
    if not (name := section.text("targetEntityType", "targetEntity")):
        section.require("targetEntityType")
        return None
    try:
        return find_type(models, name)
    except NotFoundError as error:
        section.fault("targetEntityType", error.problem, error.fix)
        return None


def _entity(
    section: Section, entity_type: EntityType, default_uri: str, warnings: list[str]
) -> EntityMapping:
    return EntityMapping(
        entity_type.name,
        _properties(section, entity_type.root, entity_type, warnings),
        context=section.text("expressionContext") or "/",
        uri=section.text("uriExpression") or default_uri,
        collections=_collections(section),
        permissions=read_permissions(section) if section.place else {},
        place=f"{section.place}." if section.place else "",
    )


def _properties(
    section: Section, definition: Definition, entity_type: EntityType, warnings: list[str]
) -> tuple[PropertyMapping, ...]:
    listed, mappings = section.section("properties"), []
    for name in listed.data:
        entry = next(iter(listed.sections(name, shorthand="sourcedFrom")), None)
        if not entry or not (expression := entry.text("sourcedFrom")):
            continue
        # Projects keep such entries after a model has changed, so they are no fault.
        if name not in definition.properties:
            problem = f"{definition.name} has no property {name!r}, so it is not mapped"
            warnings.append(
                str(ConfigError(problem, suggest(name, definition.properties), entry.file, entry.place))
            )
            continue
        structure = definition.properties[name].structure
        inner = entity_type.definitions[structure] if structure else None
        below = _properties(entry, inner, entity_type, warnings) if inner else ()
        if structure and "properties" not in entry:
            problem = f"{name} is a {structure}, and none of its properties is mapped"
            warnings.append(str(ConfigError(problem, "Add properties.", entry.file, entry.place)))
        mappings.append(PropertyMapping(name, expression, below))
    return tuple(mappings)


def _collections(section: Section) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*section.texts("collections"), *section.texts("additionalCollections"))))


def _namespaces(section: Section) -> dict[str, str]:
    namespaces = section.namespaces()
    for prefix in _RESERVED_PREFIXES:
        if prefix in namespaces:
            section.fault(f"namespaces.{prefix}", f"the prefix {prefix!r} is reserved", "Choose another.")
    return namespaces
