"""A document's content and metadata, between their form on the wire and the hub's."""

import base64
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import QueryParams

from semhub.hub.documents.documents import DocumentEdit
from semhub.model.documents import Document, Format
from semhub.model.errors import InputError
from semhub.paths.parsing import dump_json, dump_xml, parse_json, parse_xml
from semhub.server.rest.parameters import decoded, header_parts

MEDIA_TYPES = {
    Format.JSON: "application/json",
    Format.XML: "application/xml",
    Format.TEXT: "text/plain",
    Format.BINARY: "application/octet-stream",
}
METADATA_CATEGORIES = {
    "collections": "collections",
    "permissions": "permissions",
    "properties": "properties",
    "quality": "quality",
    "metadata-values": "metadataValues",
}
"""Each category's key in a metadata object."""

SANDBOXED = {"Content-Security-Policy": "sandbox; default-src 'none'", "X-Content-Type-Options": "nosniff"}
"""Headers for a user's text, which a browser must not run as a page of this site."""

_EXTENSIONS = {
    **dict.fromkeys((".json", ".tdej"), Format.JSON),
    **dict.fromkeys((".xml", ".tdex", ".xsd", ".xsl", ".xhtml"), Format.XML),
    **dict.fromkeys((".txt", ".csv", ".html", ".md", ".ttl", ".sql"), Format.TEXT),
}


class Metadata(BaseModel):
    collections: list[str] = []
    permissions: list[dict[str, Any]] = []
    properties: dict[str, Any] = {}
    quality: int = 0
    values: dict[str, Any] = Field(default={}, alias="metadataValues")

    @classmethod
    def of(cls, given: object, uri: str) -> "Metadata":
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            raise InputError(
                f"the metadata is not valid: {fault['msg']}", "Correct it.", uri, place
            ) from None

    @classmethod
    def in_parameters(cls, given: QueryParams, uri: str) -> "Metadata":
        def prefixed(prefix: str) -> list[str]:
            return [key.removeprefix(prefix) for key in given if key.startswith(prefix)]

        found = {
            "collections": given.getlist("collection"),
            "permissions": [
                {"role-name": r, "capabilities": given.getlist(f"perm:{r}")} for r in prefixed("perm:")
            ],
            "properties": {name: given[f"prop:{name}"] for name in prefixed("prop:")},
            "quality": given.get("quality"),
            "metadataValues": {name: given[f"value:{name}"] for name in prefixed("value:")},
        }
        return cls.of({key: value for key, value in found.items() if value}, uri)

    def added_to(self, edit: DocumentEdit) -> DocumentEdit:
        """Only the categories that were given."""
        given = self.model_dump(by_alias=True, exclude_unset=True)
        return replace(edit, collections=given.pop("collections", None), metadata=given)


def metadata_of(document: Document, categories: Collection[str]) -> bytes:
    stored: Mapping[str, Any] = parse_json(document.metadata or "{}")
    whole = {**Metadata().model_dump(by_alias=True), **stored, "collections": list(document.collections)}
    keys = [
        key for name, key in METADATA_CATEGORIES.items() if name in categories or "metadata" in categories
    ]
    return dump_json({key: whole[key] for key in keys}).encode()


def content_of(document: Document) -> bytes:
    if document.format is Format.BINARY:
        return base64.b64decode(document.content)
    return document.content.encode()


def edit_of(uri: str, body: bytes, content_type: str) -> DocumentEdit:
    format_ = _EXTENSIONS.get(PurePosixPath(uri).suffix.lower()) or _format_of(header_parts(content_type)[0])
    if format_ is Format.BINARY:
        return DocumentEdit(uri, base64.b64encode(body).decode(), format_)
    if format_ is Format.XML and "charset" not in content_type.lower():
        # XML names its own encoding, in a declaration that would be false of the stored text.
        return DocumentEdit(uri, body.decode() if body.isascii() else dump_xml(parse_xml(body, uri)), format_)
    return DocumentEdit(uri, decoded(body, content_type, uri), format_)


def _format_of(media_type: str) -> Format:
    if media_type.endswith(("/json", "+json")):
        return Format.JSON
    if media_type.endswith(("/xml", "+xml")):
        return Format.XML
    return Format.TEXT if media_type.startswith("text/") else Format.BINARY
