"""A small library's model, and shorthands for documents and mappers."""

import json
from pathlib import Path

from semhub.mapping.mapper import Mapper
from semhub.model.documents import Document, Documents, Format
from semhub.project.mappings import read_mapping
from semhub.project.models import read_models
from semhub.project.resources import ProjectResources

STAMP = "2024-05-01T10:00:00Z"
NO_PROJECT = Path(__file__).with_name("no-project")


def model(title, definitions):
    return {"info": {"title": title, "version": "1.0.0"}, "definitions": definitions}


READER = {
    "required": ["card"],
    "pii": ["phone"],
    "properties": {
        "card": {"datatype": "integer"},
        "name": {"datatype": "string"},
        "phone": {"datatype": "string"},
        "born": {"datatype": "date"},
        "fines": {"datatype": "decimal"},
        "active": {"datatype": "boolean"},
        "tags": {"datatype": "array", "items": {"datatype": "string"}},
        "home": {"$ref": "#/definitions/Place"},
        "visits": {"datatype": "array", "items": {"$ref": "#/definitions/Place"}},
    },
}
PLACE = {
    "pii": ["street"],
    "properties": {
        "street": {"datatype": "string"},
        "city": {"datatype": "string"},
        "floor": {"datatype": "int"},
    },
}
LOAN = {
    "namespace": "urn:loans",
    "namespacePrefix": "l",
    "properties": {
        "id": {"datatype": "integer"},
        "reader": {"datatype": "integer", "relatedEntityType": "Reader", "joinPropertyName": "card"},
    },
}
MODELS = read_models(
    {"reader": model("Reader", {"Reader": READER, "Place": PLACE}), "loan": model("Loan", {"Loan": LOAN})}
)


def document(content, uri="/a", **fields):
    """From XML text, JSON text or a JSON value."""
    text = content if isinstance(content, str) else json.dumps(content, separators=(",", ":"))
    format_ = Format.XML if text.startswith("<") else Format.JSON
    return Document(f"{uri}.{format_}", text, format_, **fields)


def batch(*contents):
    return Documents.of(document(content, f"/{number}") for number, content in enumerate(contents))


def spec(properties, **options):
    step = {"name": "map", "targetEntityType": "Reader", "properties": properties, **options}
    return read_mapping(step, MODELS, "map.step.json", {})


def mapper(properties, folder=NO_PROJECT, lookup=lambda uri: None, **options):
    return Mapper(spec(properties, **options), MODELS, ProjectResources(folder), lookup)
