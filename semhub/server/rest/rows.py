"""`/v1/rows`: an Optic plan, a script, SQL or SPARQL in, and rows out."""

from collections.abc import Mapping
from typing import Any

import orjson
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from semhub.model.errors import InputError, QueryError
from semhub.paths.datatypes import UNQUOTED, cast_text, json_value
from semhub.query.errors import AmbiguousColumnError, UnknownColumnError, UnknownViewError
from semhub.query.optic import Plan, op, read_plan
from semhub.query.optic.plan import Argument, Call
from semhub.query.results import Result
from semhub.query.rows_format import ENCODINGS, RowsLayout, json_records
from semhub.query.sparql.formats import preferred
from semhub.server.access import hub_of
from semhub.server.rest import multipart
from semhub.server.rest.multipart import Part
from semhub.server.rest.parameters import (
    bindings,
    decoded,
    media_type,
    one_of,
    parameters,
    require_final,
)

_SQL = "application/sql"
_PLANS = {
    "application/json": read_plan,
    "application/vnd.marklogic.querydsl+javascript": read_plan,
    "application/sparql-query": op.from_sparql,
    _SQL: op.from_sql,
}


class _NoTableError(QueryError):
    code = "SQL-TABLENOTFOUND"


class _NoColumnError(QueryError):
    code = "SQL-NOCOLUMN"


class _AmbiguousError(QueryError):
    code = "SQL-AMBCOLUMN"


class _InvalidPlanError(QueryError):
    code = "OPTIC-INVALARGS"


_RENAMED = {
    UnknownViewError: _NoTableError,
    UnknownColumnError: _NoColumnError,
    AmbiguousColumnError: _AmbiguousError,
    QueryError: _InvalidPlanError,
}
"""Programs written for MarkLogic look for its codes, in `messageCode` and at the start of the message."""


def query(request: Request, body: bytes) -> Response:
    try:
        return _answer(request, body)
    except QueryError as fault:
        if renamed := _RENAMED.get(type(fault)):
            raise renamed(f"{renamed.code}: {fault.problem}", fault.fix, place=fault.place) from None
        raise


def _answer(request: Request, body: bytes) -> Response:
    given, hub, language = parameters(request), hub_of(request), media_type(request)
    require_final(given)
    if language not in _PLANS:
        raise InputError(f"a query cannot be of type {language!r}", f"Send it as {' or '.join(_PLANS)}.")
    output = one_of(given, "output", ("object", "array", "explain", "columnInfo"))
    layout = RowsLayout(output == "array", one_of(given, "column-types", ("rows", "header")) == "header")
    text, values = (
        decoded(body, request.headers["content-type"], "the query"),
        bindings(given, "xs:untypedAtomic"),
    )
    if output in ("explain", "columnInfo"):
        plan = read_plan(_PLANS[language](text))
        return _description(output, plan, hub.optic(Plan((*plan.steps, Call("limit", (0,)))), values))
    encoding = preferred(
        request.headers.get("accept", ""), dict.fromkeys([*ENCODINGS, multipart.MEDIA_TYPE], "")
    )
    if language == _SQL:
        result = hub.sql(text, {name: _sql_value(value) for name, value in values.items()})
    else:
        result = hub.optic(_PLANS[language](text), values)
    if encoding == multipart.MEDIA_TYPE:
        return _as_parts(result, layout)
    return Response(ENCODINGS[encoding](result, layout), media_type=f"{encoding}; charset=UTF-8")


def _sql_value(bound: Argument) -> Any:
    """DuckDB reads text as whatever its place needs, so only numbers and booleans are converted."""
    match bound:
        case tuple():
            return [_sql_value(member) for member in bound]
        case Call(name, (str(text), *_)) if (datatype := name.removeprefix("xs:")) in UNQUOTED:
            if (canonical := cast_text(text, datatype)) is None:
                raise InputError(f"{text!r} is not of type {name}", "Correct the binding.")
            return json_value(canonical, datatype)
        case Call(_, (text, *_)):
            return text


def _as_parts(result: Result, layout: RowsLayout) -> Response:
    records = json_records(result, layout) if len(result) else ()
    return multipart.parts_response(
        Part("application/json", f"inline; kind={'row' if position else 'columns'}", record)
        for position, record in enumerate(records)
    )


def _description(output: str, plan: Plan, empty: Result) -> Response:
    columns: list[Mapping[str, str]] = [
        {
            **dict(zip(("schema", "view"), ("", "", *column.qualifiers)[-2:], strict=True)),
            "column": column.name,
            "type": str(column.type).rpartition(":")[2],
        }
        for column in empty.columns
    ]
    if output == "explain":
        return JSONResponse({"node": "plan", "columns": columns, "expr": plan.export()["$optic"]})
    return Response(b"\n".join(map(orjson.dumps, columns)), media_type="text/plain")
