"""SQL, Optic and SPARQL. Each sees every commit acknowledged before it, and only what its principal may read."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from semhub.hub.documents.lookup import read_fragments, read_suppliers
from semhub.hub.folders import CHECKPOINTS
from semhub.hub.session import Session
from semhub.hub.workspace import Workspace
from semhub.query.limits import Limits
from semhub.query.sparql.requests import Answer, Dataset, SparqlRequest
from semhub.store import vocabulary as v
from semhub.store.checkpoints import Checkpoints

if TYPE_CHECKING:
    from semhub.hub.querying.view_tables import Configured, Views
    from semhub.query.catalog import Catalog
    from semhub.query.optic import Plan
    from semhub.query.results import Result
    from semhub.query.sparql.runner import SparqlRunner
    from semhub.query.sql import Compiled, Parameters


def checkpoints(workspace: Workspace) -> Checkpoints:
    started = Checkpoints(workspace.store, workspace.data / CHECKPOINTS)
    workspace.closing.callback(started.clear)
    workspace.forgetting.append(started.clear)
    return started


def sparql_runner(workspace: Workspace) -> SparqlRunner:
    from semhub.query.sparql.runner import SparqlRunner

    runner = SparqlRunner({**v.PREFIXES, "xs": v.XSD})
    workspace.closing.callback(runner.close)
    workspace.forgetting.append(runner.close)
    return runner


class Queries(Session):
    def catalog(self) -> Catalog:
        """The views, with their columns."""
        return self.views.configured().catalog

    def sql(
        self,
        text: str,
        parameters: Parameters | None = None,
        *,
        cancelled: threading.Event | None = None,
        describe: bool = False,
        limits: Limits | None = None,
    ) -> Result:
        """Runs one SELECT. With `describe`, it gives the columns and no rows."""
        from semhub.query.sql import compile_sql

        configured = self.views.configured()
        return self._execute(
            configured, compile_sql(text, configured.catalog), parameters, limits, cancelled, describe
        )

    def optic(
        self,
        plan: Plan | Mapping[str, Any] | str,
        bindings: Mapping[str, Any] | None = None,
        *,
        cancelled: threading.Event | None = None,
    ) -> Result:
        """Runs a plan from `semhub.op`, as JSON, or as script text."""
        from semhub.query.optic import Sources, compile_plan, read_plan

        configured, parsed = self.views.configured(), read_plan(plan)
        sources = Sources(
            sparql=lambda text, terms: self.sparql(SparqlRequest(text, bindings=terms), cancelled=cancelled),
            rows=lambda compiled: self._execute(configured, compiled, cancelled=cancelled),
            documents=lambda names: read_fragments(self, names),
            suppliers=lambda: read_suppliers(self),
        )

        def run() -> tuple[Result, bool]:
            before = self.commit
            compiled = compile_plan(parsed, configured.catalog, bindings or {}, sources)
            result = self._execute(configured, compiled, cancelled=cancelled)
            return result, not compiled.tables or self.commit == before

        # A plan that also reads triples or documents reads more than once, and no commit may come between.
        result, is_consistent = run()
        if not is_consistent and not self.workspace.is_writing:
            with self.workspace.exclusive():
                result, _ = run()
        return result

    def sparql(self, query: SparqlRequest | str, *, cancelled: threading.Event | None = None) -> Result:
        """Runs a query of any form, and gives its answer as a table."""
        with self._dataset() as dataset:
            return self.workspace.service(sparql_runner).table(
                _request(query), dataset, Limits.from_environment(), cancelled
            )

    def sparql_answer(self, query: SparqlRequest | str, cancelled: threading.Event | None = None) -> Answer:
        """Runs a query, and gives its answer in a media type that the request accepts."""
        with self._dataset() as dataset:
            return self.workspace.service(sparql_runner).run(
                _request(query), dataset, Limits.from_environment(), cancelled
            )

    @property
    def views(self) -> Views:
        from semhub.hub.querying.view_tables import redacted_views, whole_views

        return self.workspace.service(redacted_views if self.is_restricted else whole_views)

    def _execute(
        self,
        configured: Configured,
        compiled: Compiled,
        parameters: Parameters | None = None,
        limits: Limits | None = None,
        cancelled: threading.Event | None = None,
        describe: bool = False,
    ) -> Result:
        from semhub.query.sql import execute

        limits = limits or Limits.from_environment()
        with self.views.snapshot(configured, compiled.views) as cursor:
            return execute(
                compiled, cursor, parameters, limits, cancelled, describe, self.workspace.has_writer
            )

    @contextmanager
    def _dataset(self) -> Iterator[Dataset]:
        self._reshape()
        with ExitStack() as using:
            with self.workspace.store.gate.reading():
                checkpoint = using.enter_context(self.workspace.service(checkpoints).current())
            hidden = v.PROTECTED_GRAPHS if self.is_restricted else ()
            readable = tuple(graph for graph in checkpoint.graphs if graph not in hidden)
            yield Dataset(checkpoint.folder, (v.PII_GRAPH,) if v.PII_GRAPH in readable else (), readable)

    def _reshape(self) -> None:
        """Triples are stored, so an edited model or template (a new pii flag above all) is applied first."""
        workspace = self.workspace
        project, activation = workspace.project, workspace.activation
        reshaped = any(
            name in project.models and state.shape != project.shape(name)
            for name, state in activation.types.items()
        )
        retemplated = activation.files and activation.templates_differ(project)
        if (reshaped or retemplated or self.awaits_flags) and not workspace.is_writing:
            self.apply_configuration()


def _request(query: SparqlRequest | str) -> SparqlRequest:
    return SparqlRequest(query) if isinstance(query, str) else query
