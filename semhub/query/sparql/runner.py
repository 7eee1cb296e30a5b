"""Checks a query, has a worker run it, and hands back its result."""

import re
from collections.abc import Mapping
from threading import Event

from semhub.model.errors import QueryError
from semhub.paths.terms import RELATIVE_BASE, absolute, relative
from semhub.query.errors import QuerySyntaxError
from semhub.query.limits import MEGABYTE, Limits
from semhub.query.results import Result
from semhub.query.sparql.formats import N_TRIPLES, TSV, gives_graph, negotiate
from semhub.query.sparql.jobs import Ending, Job
from semhub.query.sparql.lexer import Outline, bound, outline, undeclared_prefix
from semhub.query.sparql.pool import Pool
from semhub.query.sparql.requests import Answer, Dataset, SparqlRequest
from semhub.query.sparql.tables import from_boolean, from_solutions, from_triples

_ABSOLUTE_ONLY = (N_TRIPLES, "application/n-quads")


class SparqlRunner:
    def __init__(self, prefixes: Mapping[str, str]) -> None:
        """Every query may use `prefixes` without declaring them."""
        self._prefixes = dict(prefixes)
        self._pool = Pool()

    def run(
        self, request: SparqlRequest, dataset: Dataset, limits: Limits, cancelled: Event | None = None
    ) -> Answer:
        """The result in the media type that suits `request.accept` best."""
        text, found = _prepared(request)
        media_type = negotiate(request.accept, found.form)
        body = self._answer(self._job(text, found, request, dataset, media_type, limits), limits, cancelled)
        return Answer(media_type, body if media_type in _ABSOLUTE_ONLY else _with_relative_iris(body))

    def table(
        self, request: SparqlRequest, dataset: Dataset, limits: Limits, cancelled: Event | None = None
    ) -> Result:
        """ASK gives the column `boolean`. A graph gives `subject`, `predicate` and `object`."""
        text, found = _prepared(request)
        media_type = N_TRIPLES if gives_graph(found.form) else TSV
        body = self._answer(self._job(text, found, request, dataset, media_type, limits), limits, cancelled)
        limits.check_result(rows=body.count(b"\n") - (media_type == TSV))
        body = _with_relative_iris(body)
        if found.form == "select":
            return from_solutions(body, found.star_order)
        return from_boolean(body) if found.form == "ask" else from_triples(body)

    def close(self) -> None:
        """Ends the idle workers, and with them their hold on old checkpoints. A later query starts another."""
        self._pool.close()

    def _job(
        self,
        text: str,
        found: Outline,
        request: SparqlRequest,
        dataset: Dataset,
        media_type: str,
        limits: Limits,
    ) -> Job:
        default, named = found.default_graphs, found.named_graphs
        if request.default_graphs or request.named_graphs:
            default, named = (
                tuple(f"<{absolute(graph)}>" for graph in graphs)
                for graphs in (request.default_graphs, request.named_graphs)
            )
        return Job(
            folder=str(dataset.folder),
            text=text,
            base=absolute(request.base) if request.base else RELATIVE_BASE,
            prefixes=self._prefixes,
            media_type=media_type,
            visible_graphs=dataset.named_graphs,
            merged_graphs=dataset.default_graphs,
            prologue=found.prologue,
            default_graphs=default,
            named_graphs=named,
            max_bytes=int(limits.result_mb * MEGABYTE),
            max_seconds=limits.seconds,
        )

    def _answer(self, job: Job, limits: Limits, cancelled: Event | None) -> bytes:
        ending, body = self._pool.run(job, limits, cancelled)
        if ending is Ending.BAD_SYNTAX:
            raise _syntax_error(body.decode(), job)
        if ending is Ending.FAILED:
            raise QueryError(f"the query could not be run: {body.decode()}")
        limits.check_result(size_bytes=job.max_bytes + 1 if ending is Ending.TOO_LARGE else len(body))
        return body


def _prepared(request: SparqlRequest) -> tuple[str, Outline]:
    text = bound(request.text, request.bindings) if request.bindings else request.text
    return text, outline(text)


def _with_relative_iris(body: bytes) -> bytes:
    for stored in (RELATIVE_BASE, absolute("/")):
        body = body.replace(stored.encode(), relative(stored).encode())
    return body


def _syntax_error(message: str, job: Job) -> QuerySyntaxError:
    if (prefix := undeclared_prefix(job.text, job.prefixes)) is not None:
        fix = f"Begin the query with PREFIX {prefix}: <...>."
    else:
        fix = "Check the query at and just before that place."
    if "service" in job.text.lower():
        fix += " SERVICE is not allowed."
    if not (at := re.match(r"error at (\d+):(\d+): (.*)", message, re.DOTALL)):
        return QuerySyntaxError(message, fix)
    # Oxigraph lists the tokens that it expected, often by the hundred. Only its own sentences help.
    reason = re.search(r"[A-Z][a-z]+(?: [\w*'-]+){3,}", at[3])
    problem = (
        f"the prefix {prefix}: is not declared"
        if prefix is not None
        else reason[0]
        if reason
        else "syntax error"
    )
    return QuerySyntaxError(problem, fix, place=f"line {at[1]}, column {at[2]}")
