"""Merges, unmerges and their history."""

from urllib.parse import quote

from starlette.responses import Response

from semhub.hub.named_options.audit import Activity
from semhub.hub.named_options.named_mastering import NamedMastering
from semhub.merging.explanation import CandidateValue, PropertyExplanation
from semhub.model.documents import Document
from semhub.server.rest.mastering.calls import Call, as_json, json_response, text_response
from semhub.store.vocabulary import COMMIT


def _merged(call: Call) -> Document:
    return NamedMastering.of(call.hub).merge_documents(
        call.uris(), call.options(), preview=call.flag("preview")
    )


def merge(call: Call) -> Response:
    merged = _merged(call)
    response = text_response(merged.content, merged.format)
    if not call.flag("preview"):
        response.headers["Content-Location"] = f"/v1/documents?uri={quote(merged.uri)}"
    return response


def merge_for_data_hub(call: Call) -> Response:
    merged = _merged(call)
    document = {
        "uri": merged.uri,
        "value": as_json(merged),
        "context": {"collections": list(merged.collections)},
    }
    return json_response(
        {"success": True, "errors": [], "mergedURIs": call.uris(), "mergedDocument": document}
    )


def unmerge(call: Call) -> Response:
    uri = call.required("mergedUri", "mergeURI", "uri")
    members, block = call.values("removeURI", "removeUri"), call.flag("blockFutureMerges", default=True)
    restored = NamedMastering.of(call.hub).unmerge_document(uri, members, block=block)
    return json_response({"success": True, "errors": [], "mergeURIs": [uri], "documentsRestored": restored})


def match_and_merge(call: Call) -> Response:
    uris = call.uris() or [call.required("uri")]
    done = NamedMastering.of(call.hub).master_documents(
        uris, call.options(), call.value("matchOptions"), call.filter_query()
    )
    return json_response([as_json(document) for document in (*done.merged, *done.notifications)])


def document_history(call: Call) -> Response:
    return json_response(
        {"activities": [*map(_activity, NamedMastering.of(call.hub).document_history(call.required("uri")))]}
    )


def _activity(activity: Activity) -> dict[str, object]:
    return {
        "auditUri": f"{COMMIT}{activity.commit.number}",
        "type": activity.kind,
        "label": f"{activity.kind} by {activity.commit.author}",
        "resultUri": activity.result,
        "wasDerivedFromUris": list(activity.inputs),
        "time": activity.commit.time.isoformat(),
    }


def property_history(call: Call) -> Response:
    names, values = call.values("property"), call.values("value")
    explained = call.hub.explain_entity(call.required("uri")).properties
    history = {
        each.property: {
            value.text: _origins(each, value)
            for value in each.candidates
            if value.kept and (not values or value.text in values)
        }
        for each in explained
        if not names or each.property in names
    }
    return json_response({name: found for name, found in history.items() if found})


def _origins(explained: PropertyExplanation, value: CandidateValue) -> dict[str, object]:
    details = [
        {
            "propertyID": f"{record.uri}#{explained.property}",
            "sourceName": next(iter(record.sources), record.uri),
            "sourceLocation": record.uri,
            "influencers": [{"algorithm": explained.rule, "reason": value.reason}],
        }
        for record in value.records
    ]
    return {"count": len(details), "details": details[0] if len(details) == 1 else details}
