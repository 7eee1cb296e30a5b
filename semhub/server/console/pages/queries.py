"""The query page, for all four languages."""

import io
import json
import time
from collections.abc import Callable
from itertools import islice

from starlette.responses import Response

from semhub.hub.querying.examples import Language, examples_in
from semhub.ingest.spreadsheet import write_csv
from semhub.model.access import Role
from semhub.model.errors import InputError, QueryError
from semhub.paths.parsing import dump_json, parse_json
from semhub.query.results import Result
from semhub.server.console.rendering import HEADERS
from semhub.server.console.visits import Visit, action, page
from semhub.server.graphql.rows import as_rows
from semhub.server.graphql.schema import answer

_ROWS = 500
_CHARACTERS = 200_000


def _query(visit: Visit) -> Response:
    hub, fields = visit.hub, visit.fields
    language = fields.choice("language", Language) if "language" in fields else Language.SQL
    examples = {
        each.name: each.text for each in examples_in(hub.workspace.folder) if each.language is language
    }
    example = fields.text("example") or next(iter(examples), "")
    return visit.page(
        "query.html", language=language, examples=examples, example=example, views=hub.catalog()
    )


def _run(visit: Visit) -> Response:
    hub, fields, started = visit.hub, visit.fields, time.perf_counter()
    language, text = fields.choice("language", Language), fields.required("query")
    if language is Language.GRAPHQL:
        return _graphql(visit, text)
    runners: dict[Language, Callable[[str], Result]] = {
        Language.SQL: hub.sql,
        Language.OPTIC: hub.optic,
        Language.SPARQL: hub.sparql,
    }
    result = runners[language](text)
    if fields.flag("csv"):
        return _download(result)
    rows = list(islice(result.iter_rows(), _ROWS))
    milliseconds = round((time.perf_counter() - started) * 1000)
    return visit.page("query_rows.html", result=result, rows=rows, milliseconds=milliseconds)


def _graphql(visit: Visit, text: str) -> Response:
    variables = parse_json(visit.fields.text("variables", "{}"), "the variables")
    if not isinstance(variables, dict):
        raise InputError("the variables are no JSON object", 'Write them as {"id": "E1"}.')
    answered = json.loads(
        dump_json(answer(visit.hub, text, variables, visit.fields.text("operation") or None))
    )
    if not visit.fields.flag("csv"):
        return visit.page(
            "query_json.html", text=json.dumps(answered, indent=2, ensure_ascii=False), limit=_CHARACTERS
        )
    if errors := answered.get("errors"):
        raise QueryError(errors[0]["message"])
    return _download(as_rows(answered["data"]))


def _download(result: Result) -> Response:
    write_csv(result.to_polars(), buffer := io.BytesIO())
    headers = HEADERS | {"Content-Disposition": 'attachment; filename="query.csv"'}
    return Response(buffer.getvalue(), media_type="text/csv", headers=headers)


routes = [page("/query", _query), action("/query", _run, Role.READER)]
