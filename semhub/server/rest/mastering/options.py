"""Named options, and the listings."""

from http import HTTPStatus

from starlette.responses import Response

from semhub.hub.configuration.artifacts import Kind
from semhub.hub.named_options.named_mastering import NamedMastering
from semhub.hub.named_options.notifying import Notifying
from semhub.model.documents import Format
from semhub.project.spelling import Spelling, open_options
from semhub.server.rest.mastering.calls import Call, json_response, text_response


def read(kind: Kind, call: Call) -> Response:
    spelling = Spelling.XML if call.wants_xml else Spelling.JSON
    return text_response(call.hub.artifact(kind, call.required("name"), spelling).text, Format(spelling))


def save(kind: Kind, call: Call) -> Response:
    call.hub.save(call.hub.editor().put(kind, call.body, call.required("name")))
    return Response(status_code=HTTPStatus.NO_CONTENT)


def delete(kind: Kind, call: Call) -> Response:
    call.hub.save(call.hub.editor().delete(kind, call.required("name")))
    return Response(status_code=HTTPStatus.NO_CONTENT)


def names(kind: Kind, call: Call) -> Response:
    return json_response([artifact.name for artifact in call.hub.artifacts(kind)])


def models(call: Call) -> Response:
    return json_response(
        [open_options(found.text, found.file).data for found in call.hub.artifacts(Kind.MODEL)]
    )


def statistics(call: Call) -> Response:
    page = Notifying.of(call.hub).notifications(limit=0)
    collections = dict(sorted(NamedMastering.of(call.hub).collection_counts().items()))
    return json_response({"notifications": page.total, "unread": page.unread, "collections": collections})
