"""Serves the API at /graphql, over HTTP and WebSockets."""

from json import JSONDecodeError
from typing import Any

from cross_web import HTTPException
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket
from strawberry.asgi import GraphQL

from semhub.hub.hub import Hub
from semhub.model.errors import InputError, SemhubError
from semhub.paths.parsing import dump_json, parse_json
from semhub.server.access import UnauthenticatedError, hub_of, user_of
from semhub.server.faults import status_of
from semhub.server.graphql.context import Context
from semhub.server.graphql.declaring import json_object
from semhub.server.graphql.errors import extensions_of
from semhub.server.graphql.limits import MAX_BODY_BYTES
from semhub.server.graphql.schema import api_of


class _View(GraphQL[Context, None]):
    def decode_json(self, data: str | bytes) -> object:
        try:
            return json_object(parse_json(data), "the request")
        except InputError as fault:  # The transports expect this kind.
            raise JSONDecodeError(str(fault), "", 0) from None

    def encode_json(self, data: object) -> str:
        return dump_json(data)


async def _run(connection: Request | WebSocket) -> Any:
    hub = hub_of(connection)
    api = await run_in_threadpool(api_of, hub)
    context = api.context(hub, lambda: _signed_in_again(connection))
    return await _View(api.schema, graphql_ide=None).run(connection, context)


def _signed_in_again(connection: HTTPConnection) -> Hub:
    if hub := user_of(hub_of(connection), connection):
        return hub
    raise UnauthenticatedError("this user has been revoked", "Connect with another secret.")


async def over_http(request: Request) -> Response:
    try:
        response: Response = await _run(request)
    except HTTPException as error:
        fix = 'POST {"query": "...", "variables": {}} as application/json.'
        return _refusal(InputError(error.reason if error.status_code != 404 else "no query is given", fix))
    except SemhubError as fault:
        return _refusal(fault)
    return response


def _refusal(fault: SemhubError) -> Response:
    return JSONResponse(
        {"errors": [{"message": str(fault), "extensions": extensions_of(fault)}]}, status_of(fault)
    )


routes: list[BaseRoute] = [
    Route("/graphql", over_http, methods=["GET", "POST"], max_body_size=MAX_BODY_BYTES),
    WebSocketRoute("/graphql", _run),
]
