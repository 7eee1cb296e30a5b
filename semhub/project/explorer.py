"""Reads `source_explorer.json`, or derives the same from the models' foreign keys."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from semhub.model.columns import find_header
from semhub.model.entity_types import EntityType, Models
from semhub.model.errors import ConfigError, suggest
from semhub.model.explorer import Explorer, Lookup, SourceObject
from semhub.project.sections import Section
from semhub.project.spelling import open_options

FILE = "source_explorer.json"
MERGE_SOURCE = "ProviderMerge"


def read_explorers(folder: Path, models: Models) -> dict[str, Explorer]:
    """Each source of the file, by name. With no file, one source that holds every type."""
    if not (folder / FILE).is_file():
        objects = {name: _derived(model, models) for name, model in sorted(models.items())}
        return {MERGE_SOURCE: Explorer(MERGE_SOURCE, "Entities", objects)}
    try:
        data = (folder / FILE).read_bytes()
        text = data.decode(json.detect_encoding(data)).strip()
    except (OSError, UnicodeError) as error:
        raise ConfigError(f"it cannot be read: {error}", "Save it as UTF-8.", FILE) from error
    # A source is often pasted alone, as the member of a larger file that it was.
    top = open_options(f"{{{text.rstrip(',')}}}" if text.startswith('"') else text, FILE)
    sources = {MERGE_SOURCE: top} if "objects" in top else {name: top.section(name) for name in top.data}
    if not sources:
        top.fault("", "it has no source", f"Add one named {MERGE_SOURCE}, or delete the file.")
    explorers = {name: _source(name, section, models) for name, section in sources.items()}
    top.faults.raise_any()
    return explorers


def shown_objects(folder: Path, models: Models) -> dict[str, SourceObject]:
    """Every type, as the first source that lists it has it, and with every foreign key as a lookup."""
    listed: dict[str, SourceObject] = {}
    for explorer in read_explorers(folder, models).values():
        listed = {**explorer.objects, **listed}
    return _completed(listed, models)


def merge_explorer(folder: Path, models: Models) -> Explorer:
    """The source that hierarchy merges use, with every other foreign key as a lookup that does not own.

    Those keep a merge from retiring a record that something outside the hierarchy points at.
    """
    explorers = read_explorers(folder, models)
    chosen = find_header(MERGE_SOURCE, explorers)
    if chosen is None and len(explorers) > 1:
        raise ConfigError("it has several sources", f"Name the one to merge by {MERGE_SOURCE}.", FILE)
    explorer = explorers[chosen or next(iter(explorers))]
    return replace(explorer, objects=_completed(explorer.objects, models))


def _completed(given: Mapping[str, SourceObject], models: Models) -> dict[str, SourceObject]:
    objects = {}
    for name, model in sorted(models.items()):
        derived = _derived(model, models)
        own = given.get(name) or replace(derived, lookups=())
        listed = {lookup.field for lookup in own.lookups}
        others = [replace(each, owns=False) for each in derived.lookups if each.field not in listed]
        objects[name] = replace(own, lookups=(*own.lookups, *others))
    return objects


def _derived(model: EntityType, models: Models) -> SourceObject:
    """Of a type's foreign keys one owns: a key to the type itself if there is one, else the first."""
    keys = [(path, key) for path, key in model.foreign_keys().items() if key.entity_type in models]
    lookups = [
        Lookup(path, key.entity_type, key.join_property, False, _single(model, path)) for path, key in keys
    ]
    lookups.sort(key=lambda lookup: (not lookup.single, lookup.object != model.name))
    if lookups and lookups[0].single:
        lookups[0] = replace(lookups[0], owns=True)
    scalars = _scalars(model)
    return SourceObject(
        name=model.name,
        display_name=model.name,
        id_col=model.root.primary_key if model.root.primary_key in scalars else None,
        migration_id_col=find_header("migrationid", scalars),
        fields={name: name for name in scalars},
        facet_fields=tuple(name for name in scalars if model.root.properties[name].facetable),
        lookups=tuple(lookups),
    )


def _source(name: str, section: Section, models: Models) -> Explorer:
    section.allow("source_label", "source_schema", "objects")
    section.require("objects")
    listed = section.section("objects")
    found = {key: _known(listed, key, key, models, "entity type") for key in listed.data}
    sections = {type_name: listed.section(key) for key, type_name in found.items() if type_name}
    objects = {type_name: _object(own, models[type_name], models) for type_name, own in sections.items()}
    return Explorer(name, section.text("source_label", default=name), objects)


def _object(section: Section, model: EntityType, models: Models) -> SourceObject:
    section.allow("id_col", "migration_id_col", "display_name", "fields", "facet_fields", "lookups")
    derived, scalars = _derived(model, models), _scalars(model)
    # Fields are for display only, so one that the model lacks is just not shown.
    labels = section.section("fields")
    fields = {
        path: labels.text(key) or key for key in labels.data if (path := find_header(key, model.leaves()))
    }
    by_label = {path: path for path in model.leaves()} | {label: path for path, label in fields.items()}
    facets = (find_header(label, by_label) for label in section.texts("facet_fields"))
    migration = derived.migration_id_col
    if written := section.text("migration_id_col"):
        migration = _known(section, "migration_id_col", written, scalars, "property")
    return SourceObject(
        name=model.name,
        display_name=section.text("display_name", default=model.name),
        id_col=_id_column(section, "id_col", model) if "id_col" in section else derived.id_col,
        migration_id_col=migration,
        fields=fields or derived.fields,
        facet_fields=tuple(by_label[label] for label in facets if label),
        lookups=tuple(filter(None, (_lookup(each, model, models) for each in section.sections("lookups")))),
    )


def _lookup(section: Section, model: EntityType, models: Models) -> Lookup | None:
    section.allow("field", "object", "ref_field", "owns")
    section.require("field", "object")
    if "field" not in section or "object" not in section:
        return None
    field = _known(section, "field", section.text("field"), model.leaves(), "property")
    target = _known(section, "object", section.text("object"), models, "entity type")
    if not field or not target:
        return None
    key = model.foreign_keys().get(field)
    ref_field = _id_column(section, "ref_field", models[target]) if "ref_field" in section else None
    if key and (key.entity_type != target or ref_field not in (None, key.join_property)):
        problem = f"the model says that {field} holds {key.entity_type}.{key.join_property}"
        section.fault("", problem, "Make the two agree.")
    single = _single(model, field)
    if not single and not key:
        section.fault("field", f"{field} can hold several values", "Declare it a foreign key in the model.")
    owns = section.flag("owns", default=True) and single
    return Lookup(field, target, key.join_property if key else ref_field, owns, single)


def _id_column(section: Section, key: str, model: EntityType) -> str | None:
    """A model need not repeat the id that its records were loaded with."""
    name = section.text(key)
    if name.lower() == "id" and not find_header(name, _scalars(model)):
        return None
    return _known(section, key, name, _scalars(model), "property")


def _known(section: Section, key: str, name: str, known: Iterable[str], kind: str) -> str | None:
    if not (found := find_header(name, known)):
        section.fault(key, f"there is no {kind} {name!r}", suggest(name, known))
    return found


def _scalars(model: EntityType) -> list[str]:
    return [name for name, each in model.root.properties.items() if not each.many and not each.structure]


def _single(model: EntityType, path: str) -> bool:
    return path in _scalars(model)
