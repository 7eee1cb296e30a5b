"""`/sparql`: the query operation of the SPARQL 1.1 Protocol."""

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from semhub.model.errors import InputError
from semhub.query.errors import ReadOnlyError
from semhub.query.sparql.requests import SparqlRequest
from semhub.server.access import hub_of
from semhub.server.rest.parameters import decoded, media_type

_QUERY, _FORM = "application/sparql-query", "application/x-www-form-urlencoded"
_NO_GRAPH = ("", "urn:x-rdflib:default")
"""What an empty form field and rdflib send for the default graph."""


class UnsupportedTypeError(InputError):
    code = "UNSUPPORTED_MEDIA_TYPE"


async def _query(request: Request) -> Response:
    asked = sparql_request(request, await request.body())
    answer = await run_in_threadpool(hub_of(request).sparql_answer, asked)
    return Response(answer.body, media_type=answer.media_type, headers={"Vary": "Accept"})


def sparql_request(request: Request, body: bytes) -> SparqlRequest:
    pairs = request.query_params.multi_items()
    sent = media_type(request) if request.method == "POST" else None
    if sent in (_QUERY, _FORM):
        text = decoded(body, request.headers["content-type"], "the query")
        pairs += [("query", text)] if sent == _QUERY else QueryParams(text).multi_items()
    given = QueryParams(pairs)
    if sent == "application/sparql-update" or "update" in given:
        raise ReadOnlyError("SPARQL here is read-only, so updates are not allowed", "Send a query.")
    if sent not in (None, _QUERY, _FORM):
        raise UnsupportedTypeError(f"a query cannot be of type {sent!r}", f"Send it as {_QUERY} or {_FORM}.")
    if len(texts := given.getlist("query")) != 1:
        raise InputError(f"the request has {len(texts)} queries", "Give the parameter `query` once.")
    return SparqlRequest(
        texts[0],
        accept=request.headers.get("accept", ""),
        default_graphs=[graph for graph in given.getlist("default-graph-uri") if graph not in _NO_GRAPH],
        named_graphs=[graph for graph in given.getlist("named-graph-uri") if graph],
    )


routes: list[BaseRoute] = [Route("/sparql", _query, methods=["GET", "POST"])]
