"""Serves the API at /graphql, over HTTP and WebSockets."""

from json import JSONDecodeError
from typing import Any

from cross_web import HTTPException
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket
from strawberry.asgi import GraphQL

from semhub.hub.use_cases import UseCases
from semhub.model.errors import InputError
from semhub.paths.parsing import dump_json, parse_json
from semhub.server.access import UnauthenticatedError, hub_of, user_of
from semhub.server.graphql.context import Context
from semhub.server.graphql.declaring import json_object
from semhub.server.graphql.limits import MAX_BODY_BYTES
from semhub.server.graphql.schema import api_of, ready_api


class _View(GraphQL[Context, None]):
    def decode_json(self, data: str | bytes) -> object:
        try:
            return json_object(parse_json(data), "the request")
        except InputError as fault:  # The transports expect this kind.
            raise JSONDecodeError(
                f"{fault.problem} ({fault.place})" if fault.place else fault.problem, "", 0
            ) from None

    def encode_json(self, data: object) -> str:
        return dump_json(data)


async def _run(connection: Request | WebSocket) -> Any:
    hub = hub_of(connection)
    api = ready_api(hub) or await run_in_threadpool(api_of, hub)
    context = api.context(hub, lambda: _signed_in_again(connection))
    return await _View(api.schema, graphql_ide=None).run(connection, context)


def _signed_in_again(connection: HTTPConnection) -> UseCases:
    if hub := user_of(hub_of(connection), connection):
        return hub
    raise UnauthenticatedError("this user has been revoked", "Connect with another secret.")


async def over_http(request: Request) -> Response:
    try:
        response: Response = await _run(request)
    except HTTPException as error:
        raise _refusal(error) from None
    return response


def _refusal(error: HTTPException) -> InputError:
    fix = 'POST {"query": "...", "variables": {}} as application/json.'
    if isinstance(error.__cause__, JSONDecodeError):
        return InputError(error.__cause__.msg, fix)
    if error.reason.startswith("subscriptions"):
        return InputError(error.reason, "Subscribe over a WebSocket, or use the query `changes`.")
    return InputError(error.reason if error.status_code != 404 else "no query is given", fix)


routes: list[BaseRoute] = [
    Route("/graphql", over_http, methods=["GET", "POST"], max_body_size=MAX_BODY_BYTES),
    WebSocketRoute("/graphql", _run),
]
