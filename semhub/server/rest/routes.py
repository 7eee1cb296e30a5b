"""The REST routes. Each handler takes the request and its whole body, and runs in a thread."""

from collections.abc import Callable
from http import HTTPStatus

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from semhub.server.rest import documents, graphs, rows

Handler = Callable[[Request, bytes], Response]


def route(path: str, **handlers: Handler) -> Route:
    """`handlers` are by method. That of GET also answers HEAD."""

    async def endpoint(request: Request) -> Response:
        handler = handlers["GET" if request.method == "HEAD" else request.method]
        return await run_in_threadpool(handler, request, await request.body())

    return Route(path, endpoint, methods=list(handlers))


def _ping(request: Request, body: bytes) -> Response:
    return Response(status_code=HTTPStatus.NO_CONTENT)


routes: list[BaseRoute] = [
    route("/v1/ping", GET=_ping),
    route("/v1/rows", POST=rows.query),
    route("/v1/graphs/sparql", GET=graphs.sparql, POST=graphs.sparql),
    route("/v1/graphs", PUT=graphs.write, POST=graphs.write, DELETE=graphs.delete),
    route(
        "/v1/documents", GET=documents.read, PUT=documents.put, POST=documents.post, DELETE=documents.delete
    ),
]
