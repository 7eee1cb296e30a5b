"""Runs an ingestion step."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from semhub.hub.flows.batches import Batches, Context
from semhub.hub.flows.hooks import StepHooks
from semhub.hub.flows.jobs import StepRun
from semhub.hub.flows.namesakes import kept_apart
from semhub.hub.flows.overtaken import OwnInput, digest_of
from semhub.hub.flows.writing import Outputs
from semhub.hub.intake import absent_rows, file_name, keep_rejects, mapped_from
from semhub.hub.outcome import Tally
from semhub.ingest.envelopes import enveloped
from semhub.ingest.sources import Raw, Source, files_in
from semhub.ingest.table import Table
from semhub.ingest.triples import is_rdf, read_triples
from semhub.model.documents import Database, Documents
from semhub.model.errors import ConfigError, InputError, LimitError
from semhub.model.flows import SourceFormat
from semhub.model.records import record_keys
from semhub.paths.headers import step_headers
from semhub.paths.nodes import members
from semhub.project.readings import mapped_types, mapping_steps_after, wanted_fields
from semhub.store.reader import among

_ENVELOPE = r'^(?:\{"envelope":|<(?:[\w.-]+:)?envelope[\s>])'
_DEFAULT_HEADERS = {"createdOn": "currentDateTime", "createdBy": "currentUser"}


class Ingesting:
    def __init__(self, context: Context, run: StepRun, hooks: StepHooks) -> None:
        step, project = run.step, context.draft.project
        assert step.ingestion is not None
        self._context, self._draft, self._run, self._hooks = context, context.draft, run, hooks
        self._ingestion = step.ingestion
        mappings = mapping_steps_after(step, project)
        self._types = mapped_types(step, project)
        wanted = wanted_fields(mappings, project) if step.ingestion.reads_rows and not step.main else []
        self._source = Source(step.ingestion, step.name, step.target_format, wanted)
        self._batches = Batches(context, run, hooks, in_bulk=not step.has_hooks)
        self._seen = [Documents.of([]).frame.select("uri", "source", "source_id")]

    def run(self, inputs: Sequence[Path | Table] | None = None) -> None:
        """With `inputs` in place of the step's own files, a fault in one of them is raised."""
        run, folder = self._run, self._draft.project.folder
        given = self._own_files() if inputs is None else inputs
        places = (
            [self._place] if inputs is None else [file_name(p, folder) for p in given if isinstance(p, Path)]
        )
        own, digest = OwnInput(self._draft, run.step), self._digest_if_own(given, places)
        if digest and inputs is None and not self._context.force and own.is_overtaken(digest):
            run.counts.warn(
                [f"{self._place} is not read again, as it would undo later changes. --force reads it."]
            )
            return
        try:
            for raw in self._read(given, lenient=inputs is None):
                self._take(raw)
                if run.must_stop:
                    return
            run.counts.warn_of_repeats(
                pl.concat([each["uri"] for each in self._seen]), self._ingestion.columns
            )
            if self._ingestion.snapshot and not run.errors:
                self._delete_absent()
            tally = run.counts.tally
            if digest and not run.errors:
                own.was_read(digest)
            elif inputs and (tally.added or tally.updated or tally.deleted or run.counts.absent):
                own.was_overtaken()
        finally:
            keep_rejects(self._draft, run.step.id, run.counts.rejects, places)

    def _digest_if_own(self, given: Sequence[Path | Table], places: Sequence[str]) -> str | None:
        if self._ingestion.is_keyed and places == [self._place]:
            with suppress(OSError):  # Reading the file will say what is wrong.
                return digest_of([each for each in given if isinstance(each, Path)])
        return None

    @property
    def _place(self) -> str:
        folder = self._draft.project.folder
        return file_name(folder / self._ingestion.path.replace("\\", "/"), folder)

    def _own_files(self) -> list[Path]:
        step, ingestion = self._run.step, self._ingestion
        if not ingestion.path:
            raise ConfigError("the step names no input", "Give it an inputFilePath.", step.file)
        files, others = files_in(self._draft.project.folder / self._place, ingestion.format, self._place)
        if others or not files:
            skipped = f", and {others:,} of other formats were skipped" if others else ""
            self._run.counts.warn([f"{self._place} has {len(files):,} {ingestion.format} files{skipped}."])
        return files

    def _read(self, inputs: Sequence[Path | Table], lenient: bool) -> Iterator[Raw]:
        folder, source, whole = self._draft.project.folder, self._source, []
        for each in inputs:
            try:
                if isinstance(each, Table):
                    yield from source.rows(partial(iter, [each]))
                    continue
                file = file_name(each, folder)
                if self._ingestion.reads_rows:
                    yield from source.table(each, file)
                elif self._ingestion.format is SourceFormat.TURTLE:
                    self._take_triples(each, file)
                else:
                    whole.append((each, file))
                    if self._ingestion.format is SourceFormat.BINARY and is_rdf(each):
                        self._draft.put_graph(file, read_triples(each, file))
            except (InputError, LimitError) as fault:
                if not lenient:
                    raise
                self._run.errors.append(str(fault))
        yield from source.documents(whole)

    def _take_triples(self, path: Path, file: str) -> None:
        self._draft.put_graph(file, read_triples(path, file))
        self._run.counts.accepted += 1

    def _take(self, raw: Raw) -> None:
        run, documents, rejects = self._run, raw.documents, raw.rejects
        run.counts.warn(raw.notes)
        if not raw.table:
            documents = kept_apart(documents, self._draft, run.step, run.counts)
        if run.step.stop_on_error and rejects.height:
            file, line, *_ = (rejects := rejects.head(1)).row(0)
            before = pl.col("line") < line if raw.table else pl.col("file") < file
            documents = documents.filter(before.fill_null(False))
        living = documents  # Staged again, a deleted row would bring back all else that is mapped from it.
        for name in self._types:
            living = self._draft.records(name).outliving_tombstones(living)
        run.counts.accepted += (stale := len(documents) - len(living))
        run.counts.tally += Tally(stale=stale)
        self._batches.process(living, partial(self._main, raw.table), None)
        self._seen += [each.frame.select(self._seen[0].columns) for each in (documents, raw.tombstones)]
        run.counts.reject(rejects)
        if len(raw.tombstones) + raw.overtaken and not run.must_stop:
            run.counts.accepted += len(raw.tombstones) + raw.overtaken
            run.counts.tally += self._bury(raw.tombstones) + Tally(stale=raw.overtaken)

    def _main(self, table: str | None, raw: Documents) -> tuple[Outputs, dict[int, str]]:
        step, ready = self._run.step, Documents.of([])
        failures: dict[int, str] = {}
        if step.main:
            raw, failures = self._hooks.main(raw, in_place=False)
            raw = raw.with_columns(source=pl.col("source").fill_null(self._ingestion.source))
        if step.main or step.target_database is Database.FINAL:  # In final, an envelope is a finished record.
            ready, raw = raw.filter(done := pl.col("content").str.contains(_ENVELOPE)), raw.filter(~done)
        triples = list(members(step.options.get("triples")))
        documents, unfit = enveloped(
            raw, step.target_format, partial(self._headers, table), triples, bool(table)
        )
        if step.main or len(ready):  # Its rows are no longer those of the batch.
            self._run.errors += unfit.values()
        else:
            failures = unfit
        return {None: Documents.concat([ready, documents])}, failures

    def _headers(self, table: str | None, source: str) -> dict[str, Any]:
        step, stamp, user = self._run.step, self._draft.stamp, self._draft.activity.author
        if self._ingestion.is_keyed:  # The same row is the same record, whoever loads it from whichever file.
            return step_headers({**step.headers, "sources": [{"name": source}]}, stamp, user)
        written = step.headers or {"sources": [{"name": step.title}], **_DEFAULT_HEADERS}
        named = step.options.get("sourceName"), step.options.get("sourceType")
        return step_headers(written, stamp, user, *named) | ({"createdUsingFile": table} if table else {})

    def _bury(self, tombstones: Documents) -> Tally:
        draft, times = self._draft, tombstones.frame["updated"]
        staged = draft.documents(self._run.step.target_database)
        both = tombstones.frame.join(staged.get(tombstones.frame["uri"]).frame, on="uri", how="left")
        due = both.filter((pl.col("updated") >= pl.col("updated_right")).fill_null(True))["uri"]
        tallies = [draft.records(name).delete(record_keys(tombstones), times) for name in sorted(self._types)]
        own = self._remove(due) + Tally(stale=len(tombstones) - len(due))
        return tallies[0] if tallies else own

    def _remove(self, uris: pl.Series) -> Tally:
        """Removes staged documents, and all that was mapped from them."""
        for name in self._draft.entity_types if len(uris) else ():
            self._draft.records(name).remove(mapped_from(self._draft, name, uris)["key"])
        return self._draft.documents(self._run.step.target_database).remove(uris)

    def _delete_absent(self) -> None:
        step, counts, columns = self._run.step, self._run.counts, self._ingestion.columns
        seen = pl.concat(self._seen)
        ours = among("source", seen["source"].unique() if columns.source else [self._ingestion.source])
        absent = partial(absent_rows, counts=counts, has_ids=bool(columns.id), force=self._context.force)
        staged = self._draft.documents(step.target_database).get().frame
        staged = staged.filter(
            ours, *(pl.col("collections").list.contains(name) for name in step.collections)
        )
        uris = pl.concat([seen["uri"], self._context.uris_written(step.target_database)])
        gone = absent(staged, among("uri", uris))["uri"]
        # The source may also have records that were loaded with no step.
        present = among("origin", uris) | among("key", record_keys(Documents(seen)))
        lost = {
            name: absent(self._draft.records(name).get().frame.filter(ours), present)["key"]
            for name in (self._types if self._ingestion.is_keyed else ())
        }
        deleted = sum(self._draft.records(name).remove(keys).deleted for name, keys in lost.items())
        counts.absent += max(deleted, self._remove(gone).deleted)
