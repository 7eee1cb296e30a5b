"""Entity models: the diagram, and their properties and foreign keys."""

from dataclasses import replace

from starlette.responses import Response

from semhub.hub.configuration.modelling import ModelEditor, join_properties, new_model
from semhub.model.access import Role
from semhub.model.entity_types import ForeignKey, Property
from semhub.model.errors import NotFoundError, suggest
from semhub.paths.datatypes import DATATYPES
from semhub.project.models import find_type
from semhub.server.console.editing import settle
from semhub.server.console.fields import Fields
from semhub.server.console.rendering import url
from semhub.server.console.visits import Visit, action, page

_COMMON_DATATYPES = ("string", "integer", "decimal", "boolean", "date", "dateTime")


def _models(visit: Visit) -> Response:
    return visit.page("models.html", models=visit.hub.models)


def _add_model(visit: Visit) -> Response:
    name = visit.fields.required("name")
    edits = new_model(visit.hub.editor(), name, visit.fields.text("description"))
    return settle(visit, edits, url("/models", name), f"add the type {name}")


def _model(visit: Visit) -> Response:
    return visit.page("model.html", model=find_type(visit.hub.models, visit["type"]))


def _add_structure(visit: Visit) -> Response:
    name = visit.fields.required("name")
    edits = ModelEditor(visit.hub.editor(), visit["type"]).add_structure(name)
    return settle(visit, edits, url("/models", visit["type"]), f"add the structured type {name}")


def _property_form(visit: Visit) -> Response:
    editor, name = ModelEditor(visit.hub.editor(), visit["type"]), visit.fields.text("entry")
    definition = editor.definition(visit.fields.text("definition", editor.model.name))
    if name and name not in definition.properties:
        raise NotFoundError(
            f"{definition.name} has no property {name!r}", suggest(name, definition.properties)
        )
    models = visit.hub.models
    return visit.page(
        "model_property.html",
        model=editor.model,
        definition=definition,
        property=definition.properties.get(name) or Property(""),
        datatypes=list(dict.fromkeys([*_COMMON_DATATYPES, *DATATYPES])),
        joins={
            each: [join.name for join in join_properties(model)] for each, model in sorted(models.items())
        },
    )


def _save_property(visit: Visit) -> Response:
    fields, editor = visit.fields, ModelEditor(visit.hub.editor(), visit["type"])
    definition, former = fields.required("definition"), fields.text("entry")
    if fields.flag("delete"):
        edits = editor.delete_property(definition, former)
    else:
        edits = editor.put_property(definition, _property(fields), former, is_key=fields.flag("key"))
    return settle(
        visit, edits, url("/models", visit["type"]), f"edit {definition}.{former or fields.text('name')}"
    )


def _property(fields: Fields) -> Property:
    plain = Property(
        fields.required("name"),
        many=fields.flag("many"),
        required=fields.flag("required"),
        pii=fields.flag("pii"),
        facetable=fields.flag("facetable"),
        description=fields.text("description"),
    )
    if fields.text("kind") == "structured":
        return replace(plain, datatype=None, structure=fields.required("structure"))
    if fields.text("kind") == "related":
        target, _, join = fields.required("join").partition("/")
        return replace(plain, foreign_key=ForeignKey(target, join, fields.text("source") or None))
    return replace(plain, datatype=fields.required("datatype"))


routes = [
    page("/models", _models),
    action("/models", _add_model, Role.DEVELOPER),
    page("/models/{type}", _model),
    action("/models/{type}/structure", _add_structure, Role.DEVELOPER),
    page("/models/{type}/property", _property_form, Role.DEVELOPER),
    action("/models/{type}/property", _save_property, Role.DEVELOPER),
]
