"""Matches, blocks and notifications."""

from collections.abc import Mapping

from starlette.responses import Response

from semhub.hub.documents.notifications import Notification
from semhub.hub.named_options.blocks import Blocks
from semhub.hub.named_options.notifying import Notifying
from semhub.hub.named_options.searching import DocumentHit, Searching
from semhub.model.errors import InputError
from semhub.model.linking import Action
from semhub.project.spelling import plain
from semhub.server.rest.mastering.calls import Call, json_response

_STATUSES = ("read", "unread")


def match(call: Call) -> Response:
    (start, length), details = call.page(20), call.flag("includeMatchDetails")
    probe = call.document(call.value("uri") or "") or call.required("uri")
    found = Searching.of(call.hub).match_document(
        probe,
        call.options(),
        offset=start - 1,
        limit=length,
        details=details,
        filter_query=call.filter_query(),
    )
    results = [
        _result(hit, index) | ({"matches": [node.path for node in hit.nodes]} if details else {})
        for index, hit in enumerate(found.hits, start)
    ]
    page = {"total": found.total, "start": start, "page-length": length, "result": results}
    if not found.pool_size:
        page["warning"] = "No document is in the pool: check the content collections of the match options."
    return json_response({"results": page})


def _result(hit: DocumentHit, index: int) -> dict[str, object]:
    action = "" if hit.threshold.action is Action.NONE else hit.threshold.action.value
    return {
        "uri": hit.uri,
        "index": index,
        "score": plain(hit.score),
        "threshold": hit.threshold.name,
        "action": action,
    }


def blocks(call: Call) -> Response:
    return json_response(Blocks.of(call.hub).blocks(call.required("uri")))


def block(call: Call) -> Response:
    Blocks.of(call.hub).block(call.uris())
    return json_response({"success": True})


def unblock(call: Call) -> Response:
    if len(uris := call.uris()) != 2:
        raise InputError("a block is between two URIs", "Give rs:uri1 and rs:uri2.")
    return json_response({"success": Blocks.of(call.hub).unblock(*uris)})


def notifications(call: Call) -> Response:
    """The body, if any, maps labels to the properties to extract."""
    start, length = call.page(10)
    notifying = Notifying.of(call.hub)
    page = notifying.notifications(start - 1, length)
    properties = {label: name for label in call.json for name in call.texts(label)}
    extractions = notifying.extractions([uri for each in page.notifications for uri in each.uris], properties)
    listed = [_notification(each, extractions) for each in page.notifications]
    counts = {"total": page.total, "unread": page.unread, "start": start, "pageLength": length}
    return json_response({**counts, "notifications": listed})


def _notification(found: Notification, extractions: Mapping[str, object]) -> dict[str, object]:
    return {
        "meta": {
            "dateTime": found.time.isoformat(),
            "user": found.user,
            "uri": found.uri,
            "status": found.status,
        },
        "thresholdLabel": found.threshold,
        "score": plain(found.score),
        "reason": found.reason,
        "uris": [{"uri": uri} for uri in found.uris],
        "extractions": {uri: extractions[uri] for uri in found.uris if uri in extractions},
    }


def mark_notifications(call: Call) -> Response:
    if (status := next(iter(call.texts("status")), None) or call.required("status")) not in _STATUSES:
        raise InputError(f"a status cannot be {status!r}", f"Use {' or '.join(_STATUSES)}.")
    Notifying.of(call.hub).mark_notifications(call.uris() or [call.required("uri")], read=status == "read")
    return json_response({"success": True})


def dismiss_notifications(call: Call) -> Response:
    Notifying.of(call.hub).dismiss_notifications(call.uris() or [call.required("uri")])
    return json_response({"success": True})
