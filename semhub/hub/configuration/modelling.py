"""Edits of an entity model, a property at a time. Whatever else its file holds stays as it is."""

from typing import Any

from semhub.hub.configuration.artifacts import Kind
from semhub.hub.configuration.editor import Editor, Edits
from semhub.hub.configuration.texts import as_object
from semhub.model.entity_types import Definition, EntityType, ForeignKey, Property
from semhub.model.errors import InputError, NotFoundError, suggest
from semhub.project.models import find_type
from semhub.project.spelling import filled

_OF_THE_TYPE = ("datatype", "$ref", "items", "relatedEntityType", "joinPropertyName", "relatedSource")


def join_properties(entity_type: EntityType) -> list[Property]:
    """What a foreign key may point at: a single value of the entity itself, never one inside a structure."""
    return [each for each in entity_type.root.properties.values() if not (each.structure or each.many)]


def new_model(editor: Editor, name: str, description: str = "") -> Edits:
    if name.lower() in map(str.lower, editor.project.models):
        raise InputError(f"there is an entity type {name!r} already", "Choose another name.")
    definition = {**filled(description=description), "properties": {}}
    info = {"title": name, "version": "1.0.0", "baseUri": "http://example.org/"}
    return editor.put(Kind.MODEL, {"info": info, "definitions": {name: definition}})


class ModelEditor:
    def __init__(self, editor: Editor, entity_type: str) -> None:
        self._editor, self._models = editor, editor.project.models
        self.model = find_type(self._models, entity_type)
        artifact = editor.artifact(Kind.MODEL, self.model.name)
        self._written = as_object(artifact.text, artifact.file)

    def definition(self, name: str) -> Definition:
        if name not in self.model.definitions:
            raise NotFoundError(
                f"{self.model.name} has no type {name!r}", suggest(name, self.model.definitions)
            )
        return self.model.definitions[name]

    def add_structure(self, name: str) -> Edits:
        if name in self.model.definitions:
            raise InputError(f"{self.model.name} has a type {name!r} already", "Choose another name.")
        self._written["definitions"][name] = {"properties": {}}
        return self._edits()

    def put_property(
        self, definition: str, new: Property, replacing: str = "", *, is_key: bool = False
    ) -> Edits:
        """Adds it, or puts it in the place of the one named `replacing`."""
        known, written = self.definition(definition).properties, self._written["definitions"][definition]
        if new.name != replacing and new.name in known:
            raise InputError(f"{definition} has a property {new.name!r} already", "Choose another name.")
        if is_key and (new.structure or new.many):
            raise InputError("a primary key is a single value", f"Make {new.name} one, or choose another.")
        if new.name != replacing or new.structure or new.many:
            self._require_unreferred(definition, replacing)
        properties = written.get("properties") or {}
        managed = (*_OF_THE_TYPE, "pii", "facetable", "description")
        kept = {key: value for key, value in properties.get(replacing, {}).items() if key not in managed}
        entry = self._typed(new) | filled(facetable=new.facetable, description=new.description) | kept
        written["properties"] = {
            new.name if name == replacing else name: old for name, old in properties.items()
        }
        written["properties"][new.name] = entry
        _mark(written, replacing, new.name, pii=new.pii, required=new.required, is_key=is_key)
        return self._edits()

    def delete_property(self, definition: str, name: str) -> Edits:
        known, written = self.definition(definition).properties, self._written["definitions"][definition]
        if name not in known:
            raise NotFoundError(f"{definition} has no property {name!r}", suggest(name, known))
        self._require_unreferred(definition, name)
        del written["properties"][name]
        _mark(written, name, name, pii=False, required=False, is_key=False)
        return self._edits()

    def _typed(self, new: Property) -> dict[str, Any]:
        item: dict[str, Any] = {"datatype": new.datatype}
        if new.structure:
            item = {"$ref": f"#/definitions/{new.structure}"}
        elif new.foreign_key:
            item = self._reference(new.foreign_key)
        return {"datatype": "array", "items": item} if new.many else item

    def _reference(self, key: ForeignKey) -> dict[str, Any]:
        target = find_type(self._models, key.entity_type)
        joins = {each.name: each for each in join_properties(target)}
        if key.join_property not in joins:
            problem = f"{key.join_property!r} is no single property of {target.name} itself, so it cannot be joined on"
            raise InputError(problem, suggest(key.join_property, joins))
        return filled(
            datatype=joins[key.join_property].datatype,
            relatedEntityType=target.iri,
            joinPropertyName=key.join_property,
            relatedSource=key.source,
        )

    def _require_unreferred(self, definition: str, name: str) -> None:
        for model in self._models.values() if definition == self.model.name else ():
            for path, key in model.foreign_keys().items():
                if (key.entity_type, key.join_property) == (definition, name):
                    raise InputError(f"{model.name}.{path} is a foreign key to {name}", "Change that first.")

    def _edits(self) -> Edits:
        return self._editor.put(Kind.MODEL, self._written)


def _mark(
    definition: dict[str, Any], former: str, name: str, *, pii: bool, required: bool, is_key: bool
) -> None:
    """A definition lists some of its properties' flags by name."""
    for key, is_listed in (("pii", pii), ("required", required)):
        listed = definition.get(key) or []
        others = [each for each in ([listed] if isinstance(listed, str) else listed) if each != former]
        if key in definition or is_listed:
            definition[key] = others + [name] * is_listed
    if is_key:
        definition["primaryKey"] = name
    elif definition.get("primaryKey") == former:
        del definition["primaryKey"]
