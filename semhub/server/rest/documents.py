"""`/v1/documents`: write, read and delete by URI, one at a time or as multipart."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from http import HTTPStatus
from urllib.parse import quote

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from semhub.hub.documents.documents import DocumentAccess, DocumentEdit
from semhub.hub.documents.template_files import TemplateFiles
from semhub.model.documents import Document
from semhub.model.errors import InputError, NotFoundError, suggest
from semhub.paths.parsing import parse_json
from semhub.server.access import hub_of
from semhub.server.rest import multipart
from semhub.server.rest.contents import (
    MEDIA_TYPES,
    METADATA_CATEGORIES,
    SANDBOXED,
    Metadata,
    content_of,
    edit_of,
    metadata_of,
)
from semhub.server.rest.multipart import Part
from semhub.server.rest.parameters import database_of, header_parts, media_type, parameters, required

_CATEGORIES = ("content", "metadata", *METADATA_CATEGORIES)


def read(request: Request, body: bytes) -> Response:
    given, hub = parameters(request), hub_of(request)
    uris, categories, database = required(given, "uri"), _categories(given), database_of(given)
    found = (
        TemplateFiles.of(hub).read_templates(uris)
        if database is None
        else DocumentAccess.of(hub).read_documents(uris, database)
    )
    parts = [part for uri in dict.fromkeys(uris) if uri in found for part in _parts(found[uri], categories)]
    if multipart.MEDIA_TYPE in request.headers.get("accept", "") or len(uris) > 1 or len(parts) > 1:
        return multipart.parts_response(parts)
    if not parts:
        raise NotFoundError(f"there is no document {uris[0]}")
    headers = {"vnd.marklogic.document-format": header_parts(parts[0].disposition)[1]["format"], **SANDBOXED}
    return Response(parts[0].body, headers=headers, media_type=parts[0].content_type)


def put(request: Request, body: bytes) -> Response:
    given, content_type = parameters(request), request.headers.get("content-type", "")
    uri = required(given, "uri")[0]
    if media_type(request) == multipart.MEDIA_TYPE:
        *metadata, content = multipart.read_parts(body, content_type) or [Part("", "", b"")]
        edit = edit_of(uri, content.body, content.content_type)
        edit = _metadata(metadata[0].body, uri).added_to(edit) if metadata else edit
    elif "content" in _categories(given):
        edit = Metadata.in_parameters(given, uri).added_to(edit_of(uri, body, content_type))
    else:
        edit = _metadata(body, uri).added_to(DocumentEdit(uri))
    return Response(status_code=HTTPStatus.CREATED if _write(request, [edit]) else HTTPStatus.NO_CONTENT)


def post(request: Request, body: bytes) -> Response:
    given, content_type = parameters(request), request.headers.get("content-type", "")
    if media_type(request) == multipart.MEDIA_TYPE:
        edits = list(_edits(multipart.read_parts(body, content_type)))
        _write(request, edits)
        return JSONResponse({"documents": [_written(edit) for edit in edits]})
    uri = _new_uri({"extension": required(given, "extension")[0], **given})
    _write(request, [Metadata.in_parameters(given, uri).added_to(edit_of(uri, body, content_type))])
    return Response(status_code=HTTPStatus.CREATED, headers={"Location": f"/v1/documents?uri={quote(uri)}"})


def delete(request: Request, body: bytes) -> Response:
    given, hub = parameters(request), hub_of(request)
    uris, database = required(given, "uri"), database_of(given)
    if "content" not in _categories(given):
        raise InputError("metadata cannot be deleted by itself", "Write empty metadata in its place.")
    if database is None:
        TemplateFiles.of(hub).write_templates(dict.fromkeys(uris))
    else:
        DocumentAccess.of(hub).delete_documents(uris, database)
    return Response(status_code=HTTPStatus.NO_CONTENT)


def _write(request: Request, edits: Sequence[DocumentEdit]) -> set[str]:
    hub, database = hub_of(request), database_of(parameters(request))
    if database is None:
        return TemplateFiles.of(hub).write_templates(
            {edit.uri: edit.content for edit in edits if edit.content is not None}
        )
    return DocumentAccess.of(hub).write_documents(edits, database)


def _categories(given: QueryParams) -> list[str]:
    categories = given.getlist("category") or ["content"]
    for unknown in set(categories).difference(_CATEGORIES):
        raise InputError(f"there is no category {unknown!r}", suggest(unknown, _CATEGORIES))
    return categories


def _parts(document: Document, categories: Sequence[str]) -> Iterator[Part]:
    """Metadata comes first, or the Node client gives it to the document before."""
    quoted = document.uri.replace("\\", "\\\\").replace('"', '\\"')
    disposition = f'attachment; filename="{quoted}"; category='
    if set(categories) != {"content"}:
        yield Part(
            "application/json", f"{disposition}metadata; format=json", metadata_of(document, categories)
        )
    if "content" in categories:
        format_ = document.format
        yield Part(MEDIA_TYPES[format_], f"{disposition}content; format={format_}", content_of(document))


def _metadata(body: bytes, uri: str) -> Metadata:
    return Metadata.of(parse_json(body, f"the metadata of {uri}"), uri)


def _edits(parts: Sequence[Part]) -> Iterator[DocumentEdit]:
    default, own = Metadata(), dict[str, Metadata]()
    for part in parts:
        _, said = header_parts(part.disposition)
        uri = said.get("filename")
        if said.get("category", "content") == "content":
            uri = uri or _new_uri(said)
            yield own.pop(uri, default).added_to(edit_of(uri, part.body, part.content_type))
        elif uri:
            own[uri] = _metadata(part.body, uri)
        else:
            default = _metadata(part.body, "later documents")
    yield from (metadata.added_to(DocumentEdit(uri)) for uri, metadata in own.items())


def _new_uri(said: Mapping[str, str]) -> str:
    if "extension" not in said:
        raise InputError(
            "a document has no URI", "Give its part a filename, or an extension to generate one."
        )
    return f"{said.get('directory', '/')}{secrets.randbits(63)}.{said['extension'].lstrip('.')}"


def _written(edit: DocumentEdit) -> dict[str, object]:
    if edit.content is None:
        return {"uri": edit.uri, "category": ["metadata"]}
    return {"uri": edit.uri, "mime-type": MEDIA_TYPES[edit.format], "category": ["metadata", "content"]}
