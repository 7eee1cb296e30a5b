"""The name and methods of each resource."""

from collections.abc import Mapping
from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from semhub.hub.configuration.artifacts import Kind
from semhub.server.rest.mastering import matching, merging, options
from semhub.server.rest.mastering.calls import Call, Resource
from semhub.server.rest.routes import route


def _saved(kind: Kind) -> dict[str, Resource]:
    methods = {"GET": options.read, "PUT": options.save, "POST": options.save, "DELETE": options.delete}
    return {method: partial(handler, kind) for method, handler in methods.items()}


_MATCH: Mapping[str, Resource] = {"GET": matching.match, "POST": matching.match}
_NOTIFICATIONS: Mapping[str, Resource] = {
    "GET": matching.notifications,
    "POST": matching.notifications,
    "PUT": matching.mark_notifications,
    "DELETE": matching.dismiss_notifications,
}
RESOURCES: Mapping[str, Mapping[str, Resource]] = {
    "sm-match-options": _saved(Kind.MATCH_OPTIONS),
    "sm-merge-options": _saved(Kind.MERGE_OPTIONS),
    "sm-match-option-names": {"GET": partial(options.names, Kind.MATCH_OPTIONS)},
    "sm-merge-option-names": {"GET": partial(options.names, Kind.MERGE_OPTIONS)},
    "sm-thesauri": {"GET": partial(options.names, Kind.THESAURUS)},
    "sm-dictionaries": {"GET": partial(options.names, Kind.DICTIONARY)},
    "sm-entity-services": {"GET": options.models},
    "mastering-stats": {"GET": options.statistics},
    "sm-match": _MATCH,
    "sm-merge": {"POST": merging.merge, "DELETE": merging.unmerge},
    "sm-match-and-merge": {"POST": merging.match_and_merge},
    "sm-block-match": {
        "GET": matching.blocks,
        "POST": matching.block,
        "PUT": matching.block,
        "DELETE": matching.unblock,
    },
    "sm-notifications": _NOTIFICATIONS,
    "sm-history-document": {"GET": merging.document_history},
    "sm-history-properties": {"GET": merging.property_history},
    "mlSmMatch": _MATCH,
    "mlSmMerge": {"POST": merging.merge_for_data_hub, "DELETE": merging.unmerge},
    "mlSmNotifications": _NOTIFICATIONS,
    "mlSmHistoryDocument": {"GET": merging.document_history},
    "mlSmHistoryProperties": {"GET": merging.property_history},
}


def _answer(resource: Resource, request: Request, body: bytes) -> Response:
    return resource(Call(request, body))


routes: list[BaseRoute] = [
    route(f"/v1/{folder}/{name}", **{method: partial(_answer, each) for method, each in methods.items()})
    for folder in ("resources", "resource")  # Smart Mastering's manual prints both.
    for name, methods in RESOURCES.items()
]
