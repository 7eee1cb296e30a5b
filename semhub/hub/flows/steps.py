"""Makes a step ready, so that its faults show before any data is touched, and runs it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.documents.adoption import adopt
from semhub.hub.flows import selection
from semhub.hub.flows.batches import Batches, Context
from semhub.hub.flows.hooks import StepHooks, hooks_of
from semhub.hub.flows.jobs import StepRun
from semhub.hub.flows.writing import Outputs
from semhub.hub.intake import keep_rejects
from semhub.hub.mastering.actions import PARAMETERS
from semhub.model.documents import Database, Document, Documents, Format
from semhub.model.entity_types import UNTYPED
from semhub.model.errors import ConfigError, LimitError
from semhub.model.flows import Step, StepKind
from semhub.model.hooks import HookRef
from semhub.paths.instances import entity_type_of
from semhub.project.project import Project
from semhub.project.readings import mapping_of, takes_source_ids
from semhub.project.source_queries import EVERYTHING, SourceQuery, parse_query
from semhub.store.reader import among

if TYPE_CHECKING:
    from semhub.ingest.table import Table


def query_of(step: Step) -> SourceQuery:
    if step.ingestion:
        return EVERYTHING
    if query := parse_query(step.source_query, step.file):
        return query
    if step.kind.matches or step.kind.merges:
        return EVERYTHING
    fix = "Name what it reads, as in cts.collectionQuery(['load-customers'])."
    raise ConfigError(f"the step {step.name} selects nothing", fix, step.file, "sourceQuery")


def mastered_type(step: Step, project: Project) -> str:
    """A step that names no type may have options that do."""
    if step.entity_type:
        return step.entity_type
    owners = (
        name
        for name in project.models
        if step.name in (*project.mastering(name).matching, project.mastering(name).merging_step)
    )
    return next(owners, UNTYPED)


def user_code(step: Step, project: Project) -> list[tuple[HookRef, str]]:
    """Each hook that running the step may call, with its parameters."""
    found = hooks_of(step)
    if step.kind is StepKind.MAPPING and (module := step.options.get("mappingParametersModulePath")):
        found.append((HookRef(str(module), "getParameterValues"), "batch"))
    mastering = project.mastering(mastered_type(step, project))
    if step.kind.matches and (options := mastering.matching.get(step.name)):
        found += options.hooks() + [(t.hook, PARAMETERS) for t in options.linking.thresholds if t.hook]
    return [*found, *mastering.merging.hooks()] if step.kind.merges else found


class ReadyStep:
    def __init__(self, context: Context, step: Step, flow: str, number: int) -> None:
        project = context.draft.project
        self.context, self.step, self.number = context, step, number
        self._draft, self._query = context.draft, query_of(step)
        self._code = user_code(step, project)
        for ref, parameters in self._code:
            project.resources.hook(ref, parameters)
        self._hooks = StepHooks(step, project.resources, flow, number)
        self.processed: list[pl.Series] = []
        """The URIs of the source documents that it has dealt with."""
        self._mapper, self._warnings = None, list[str]()
        if step.kind is StepKind.MAPPING and not step.main:
            from semhub.mapping.mapper import Mapper

            spec = mapping_of(step, project)
            self._mapper = Mapper(spec, project.models, project.resources, self._lookup)
            self._warnings += spec.warnings
            self._takes_ids = takes_source_ids(step, project)

    @property
    def reads_the_hub(self) -> bool:
        """Whether it can tell that earlier steps are not stored yet. Only a hook that imports semhub can."""
        resources = self._draft.project.resources
        runs_now = not (self.step.kind.matches or self.step.kind.merges)
        return runs_now and any(b"semhub" in resources.module_file(ref).read_bytes() for ref, _ in self._code)

    def run(
        self, run: StepRun, skipping: Sequence[str] = (), inputs: Sequence[Path | Table] | None = None
    ) -> None:
        step = self.step
        run.counts.warn(self._warnings)
        if step.ingestion:
            from semhub.hub.flows.ingesting import Ingesting

            Ingesting(self.context, run, self._hooks).run(inputs)
        elif step.kind.matches or step.kind.merges:
            self._master(run)
        else:
            self._transform(run, skipping)

    @property
    def _uris(self) -> pl.Series | None:
        return self.context.uris_written(self.step.source_database) if self.step.only_this_job else None

    def _transform(self, run: StepRun, skipping: Sequence[str]) -> None:
        step = self.step
        documents = selection.select(self._draft, step, self._query, self._uris)
        if absent := sorted((self._query.uris or frozenset()).difference(documents.frame["uri"])):
            reference = Documents.of(filter(None, map(self._reference_document, absent)))
            documents = Documents.concat([documents, reference.filter(self._query.matches(reference))])
        if skipping:
            documents = documents.filter(~among("uri", skipping))
        elif not len(documents) and not step.only_this_job:
            run.counts.warn([f"The query of {step.name} selects nothing in {step.source_database}."])
        documents = documents.take(slice(step.source_limit))
        batches = Batches(self.context, run, self._hooks, in_bulk=not self._code)
        self.processed = batches.processed
        try:
            batches.process(documents, self._main, len(documents))
        finally:
            partly = step.only_this_job or step.source_limit or skipping or run.counts.read < len(documents)
            files = documents.frame.head(run.counts.read).select(pl.coalesce("file", "uri")).to_series()
            keep_rejects(
                self._draft, step.id, run.counts.rejects, files.unique().to_list() if partly else [""]
            )

    def _main(self, documents: Documents) -> tuple[Outputs, dict[int, str]]:
        step, draft = self.step, self._draft
        if self._mapper is None:
            keeps = step.keeps_collections or step.source_database is step.target_database
            made, failures = self._hooks.main(documents, keeps)
            return {None: made}, failures
        if not self._takes_ids:
            documents = documents.with_columns(source_id=pl.lit(None, pl.String))
        try:
            mapped = self._mapper.map(documents, draft.stamp, draft.activity.author)
        except LimitError as error:
            raise LimitError(error.problem, error.fix, step.file, step.place) from None
        return {**mapped.records}, dict(mapped.failures.select("row", "reason").iter_rows())  # type: ignore[dict-item]

    def _lookup(self, uri: str) -> Document | None:
        if found := next(iter(self._draft.documents(self.step.source_database).get([uri])), None):
            return found
        return self._reference_document(uri)

    def _reference_document(self, uri: str) -> Document | None:
        data = self._draft.project.resources.read(uri)
        format_ = Format.XML if uri.endswith(".xml") else Format.JSON
        return None if data is None else Document(uri, data.decode("utf-8-sig", "replace"), format_)

    def _master(self, run: StepRun) -> None:
        step, draft = self.step, self._draft
        name = mastered_type(step, draft.project)
        if step.has_hooks:
            run.counts.warn([f"{step.name} writes no documents of its own, so its hooks were not called."])
        if step.kind.matches:
            self._adopt(name)
            keys = selection.records(draft, name, self._query, self._uris).frame["key"]
            if keys.is_empty():
                keys = selection.entities(draft, name, self._query)[1]
            keys = keys.sort().slice(0, step.source_limit)
            draft.records(name).mark(keys, step.name)
            run.counts.accepted = len(keys)
            if keys.is_empty():
                run.counts.warn([f"The query of {step.name} selects no {name} record."])
        if step.kind.merges:
            marked = (pl.col("marks").list.len() > 0) | (pl.col("probes").list.len() > 0)
            run.counts.accepted = run.counts.accepted or draft.records(name).get().frame.filter(marked).height
            draft.master(name)
            if step.name in (mastering := draft.project.mastering(name)).overruled:
                run.counts.warn([f"{name} has one set of merge options: those of {mastering.merging_step}."])
        run.successful_batches = 1

    def _adopt(self, name: str) -> None:
        """What the step selects becomes records and so, in final, does its pool."""
        draft, database = self._draft, self.step.source_database
        selected = selection.plain_documents(draft, database, self._query, self._uris)
        if name != UNTYPED and (self._query is EVERYTHING or database is Database.STAGING):
            selected = selected.filter(entity_type_of(selected, draft.project.models).eq_missing(name))
        options = draft.project.mastering(name).matching.get(self.step.name)
        adopt(draft, name, options if database is Database.FINAL else None, selected.frame["uri"], database)
