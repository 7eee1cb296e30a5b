"""`/v1/graphs`, which takes reference triples, and `/v1/graphs/sparql`."""

import re
from dataclasses import replace
from http import HTTPStatus
from itertools import pairwise

from starlette.requests import Request
from starlette.responses import Response

from semhub.hub.documents.graphs import UNNAMED, Graphs
from semhub.query.optic.operators.graph import terms
from semhub.query.sparql.lexer import tokens_of
from semhub.server.access import hub_of
from semhub.server.rest.parameters import (
    bindings,
    media_type,
    parameters,
    require_final,
    required,
    whole_number,
)
from semhub.server.sparql import sparql_request


def write(request: Request, body: bytes) -> Response:
    is_new = Graphs.of(hub_of(request)).write_graph(
        _name(request), body, media_type(request), merge=request.method == "POST"
    )
    return Response(status_code=HTTPStatus.CREATED if is_new else HTTPStatus.NO_CONTENT)


def delete(request: Request, body: bytes) -> Response:
    Graphs.of(hub_of(request)).delete_graph(_name(request))
    return Response(status_code=HTTPStatus.NO_CONTENT)


def sparql(request: Request, body: bytes) -> Response:
    require_final(given := parameters(request))
    asked = sparql_request(request, body)
    skipped = (whole_number(given, "start", least=1) or 1) - 1
    query = replace(
        asked,
        text=_paged(asked.text, skipped, whole_number(given, "pageLength")),
        base=given.get("base"),
        bindings={name: terms(value)[0] for name, value in bindings(given, "sem:iri").items()},
    )
    answer = hub_of(request).sparql_answer(query)
    return Response(answer.body, media_type=answer.media_type)


def _name(request: Request) -> str:
    require_final(given := parameters(request))
    return UNNAMED if "default" in given else required(given, "graph")[0]


def _paged(text: str, skipped: int, length: int | None) -> str:
    """The query for one page of its solutions, within any LIMIT and OFFSET of its own."""
    if not skipped and length is None:
        return text
    tokens, depth, own = tokens_of(text), 0, dict[str, int]()
    cut, end = len(text), len(text)
    for token, following in pairwise(tokens):
        depth += (token.word == "{") - (token.word == "}")
        if depth == 0 and token.word in ("limit", "offset") and re.fullmatch("[0-9]{1,18}", following.text):
            own[token.word], cut = int(following.text), min(cut, token.start)
        elif depth == 0 and token.word == "values":  # Which must come last.
            cut, end = min(cut, token.start), token.start
    limits = [max(own["limit"] - skipped, 0)] if "limit" in own else []
    limits += [] if length is None else [length]
    limit = f"LIMIT {min(limits)}" if limits else ""
    return f"{text[:cut]}\n{limit} OFFSET {own.get('offset', 0) + skipped} {text[end:]}"
