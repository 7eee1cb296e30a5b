"""Sends each input of a load its way: to a graph, through a saved source's steps, or straight to records."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import polars as pl

from semhub.hub.draft import Draft
from semhub.hub.intake import Counts, file_name, keep_rejects
from semhub.hub.loading.direct import DirectLoad
from semhub.hub.loading.request import Input, Request
from semhub.hub.loading.routes import fits, saved_sources, with_defaults, with_id_property
from semhub.hub.loading.saved import load_as
from semhub.ingest.columns import source_of
from semhub.ingest.sources import files_in
from semhub.ingest.table import Table
from semhub.ingest.tables import read_parts
from semhub.ingest.triples import is_rdf, read_triples
from semhub.model.columns import Columns, Layout
from semhub.model.entity_types import EntityType
from semhub.model.errors import InputError, suggest
from semhub.model.flows import Ingestion, SourceFormat
from semhub.project.models import find_type


class FileLoad:
    def __init__(self, draft: Draft, request: Request, counts: Counts) -> None:
        self._draft, self._request, self._counts = draft, request, counts

    def take(self, inputs: Sequence[Input]) -> None:
        draft, request, tables = self._draft, self._request, []
        for each in inputs:
            if isinstance(each, Path) and is_rdf(each):
                file = file_name(each, draft.project.folder)
                draft.put_graph(file, triples := read_triples(each, file))
                self._counts.accepted += len(triples)
            else:
                tables.append(each)
        if not tables:
            return
        saved = saved_sources(draft.project, request.entity_type)
        named = [(step, ingestion) for step, ingestion in saved if ingestion.source == request.as_source]
        if len(named) > 1 and not request.entity_type:
            raise InputError(
                f"several steps read the source {request.as_source}", "Name the type with --entity."
            )
        if named:
            step, ingestion = named[0]
            load_as(draft, step, _files(tables, ingestion.format), request, self._counts)
        else:
            self._take_tables(self._model(), _files(tables, SourceFormat.TABLE))

    def _model(self) -> EntityType:
        project, name, source = self._draft.project, self._request.entity_type, self._request.as_source
        if not name and source:
            known = [each.source for _, each in saved_sources(project, None)]
            fix = f"{suggest(source, known)} For a new source, name its type with --entity."
            raise InputError(f"no step reads a source {source!r}", fix)
        if not name and len(project.models) != 1:
            raise InputError("the entity type is not named", f"Give --entity. {suggest('', project.models)}")
        return find_type(project.models, name or next(iter(project.models)))

    def _take_tables(self, model: EntityType, inputs: Sequence[Input]) -> None:
        """A file with a saved source's name and columns is loaded as that source."""
        draft, request, counts = self._draft, self._request, self._counts
        saved, direct = saved_sources(draft.project, model.name), DirectLoad(draft, model, counts)
        self._check_sources(inputs, [ingestion.source for _, ingestion in saved])
        through_steps: dict[str, list[Input]] = defaultdict(list)
        files = []
        for each in inputs:
            file = file_name(each, draft.project.folder) if isinstance(each, Path) else None
            source = self._source_of(each)
            parts = _Parts(each, request.columns.layout, file)
            own = [
                (step, ingestion)
                for step, ingestion in saved
                if ingestion.source == source or (ingestion.columns.source and not request.as_source)
            ]
            if step := next((step for step, ingestion in own if fits(ingestion, parts.headers)), None):
                through_steps[step.id].append(each)
            else:
                known = [ingestion for _, ingestion in (*own, *saved)]
                direct.take(parts, self._columns(model, source, known, parts.headers), source)
                files.append(file)
        if request.snapshot and files:
            direct.delete_absent(request.force)
        rejects = counts.rejects.filter(pl.col("file").is_not_null())
        keep_rejects(draft, f"load-{model.name}", rejects, [file for file in files if file])
        for step_id, own_inputs in through_steps.items():
            load_as(draft, draft.project.steps[step_id], own_inputs, request, counts)

    def _source_of(self, given: Input) -> str | None:
        return self._request.as_source or (source_of(given) if isinstance(given, Path) else None)

    def _check_sources(self, inputs: Sequence[Input], saved: Sequence[str]) -> None:
        """A script may name the columns of sources that it does not load tonight, if no file is left without."""
        columns, sources = self._request.columns, [self._source_of(each) or "" for each in inputs]
        roles = {role for own in columns.per_source.values() for role in own}
        if any(roles - columns.of(source).named.keys() for source in sources):
            columns.require_sources([*filter(None, sources), *saved])

    def _columns(
        self, model: EntityType, source: str | None, saved: Sequence[Ingestion], headers: Sequence[str]
    ) -> Columns:
        given = self._request.columns.of(source or "")
        given = with_id_property(given, self._draft.project, model.name, source, headers)
        columns = with_defaults(given, saved, headers)
        if not self._request.as_source and (like := next((s for s in saved if fits(s, headers)), None)):
            self._counts.warn(
                [f"{source} is loaded as a source of its own. To update {like.source}, give --as."]
            )
        if not columns.id and any(each.columns.id for each in saved):
            self._counts.warn([f"{source} has none of the project's id columns, so its ids are derived."])
        return columns


class _Parts:
    """The parts of an input. Its header is needed early, and the first part is not read twice for that."""

    def __init__(self, source: Input, layout: Layout, file: str | None) -> None:
        self._source, self._layout, self._file = source, layout, file
        first = next(rest := self._open())
        self.headers = first.columns.columns
        self._begun: Iterator[Table] | None = chain([first], rest)

    def __call__(self) -> Iterator[Table]:
        begun, self._begun = self._begun, None
        return begun or self._open()

    def _open(self) -> Iterator[Table]:
        if isinstance(self._source, Table):
            return iter([self._source])
        return read_parts(self._source, self._layout, self._file)


def _files(inputs: Sequence[Input], format: SourceFormat) -> list[Input]:
    """With each folder replaced by its files."""
    found: list[Input] = []
    for each in inputs:
        if isinstance(each, Path) and not each.exists():
            raise InputError("there is no such file", "Check the path.", each)
        found += [each] if isinstance(each, Table) else files_in(each, format, str(each))[0]
    if not found:
        raise InputError(f"there is no {format} file to load", "Check the path.", str(inputs[0]))
    return found
