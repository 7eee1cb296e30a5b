"""Adds, updates and deletes records, and masters them at once."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from semhub.hub.draft import Draft
from semhub.hub.intake import Counts, delete_records, file_name, keep_rejects
from semhub.hub.loading.direct import DirectLoad
from semhub.hub.loading.saved import fits, load_as, saved_sources, with_defaults
from semhub.hub.outcome import Outcome
from semhub.hub.references import find_record, locate
from semhub.hub.session import Session
from semhub.ingest.columns import source_of
from semhub.ingest.sources import files_in
from semhub.ingest.tables import Table, read_parts, table_of
from semhub.ingest.triples import is_rdf, read_triples
from semhub.model.access import Role
from semhub.model.columns import Columns
from semhub.model.entity_types import EntityType
from semhub.model.errors import InputError, NotFoundError, suggest
from semhub.model.flows import SourceFormat
from semhub.project.models import find_type

Input = Path | Table


@dataclass(slots=True)
class Loaded(Counts):
    outcome: Outcome = field(default_factory=Outcome)
    keys: list[str] = field(default_factory=list)
    """Of an upsert's accepted rows, or of the records deleted, as SOURCE/ID."""


class Loading(Session):
    def load(
        self,
        data: Any,
        entity: str | None = None,
        *,
        as_source: str | None = None,
        id: str | None = None,
        source: str | None = None,
        updated: str | None = None,
        deleted: str | None = None,
        columns: Columns | None = None,
        snapshot: bool = False,
        force: bool = False,
    ) -> Loaded:
        """Loads a file, a folder, a Polars, pandas or Arrow table, a list of dicts, or a list of any of those.

        `id`, `source`, `updated` and `deleted` name columns. `as_source` names the source, and applies its saved
        steps if it has any. A fault in any file, other than a bad row, stores nothing.
        """
        named = {"id": id, "source": source, "updated": updated, "deleted": deleted}
        given = replace(columns or Columns(), **{role: name for role, name in named.items() if name})  # type: ignore[arg-type]
        loaded = Loaded()
        with self.drafting("load", Role.STEWARD) as draft:
            inputs = self._take_triples(draft, list(_inputs(data)), loaded)
            name = entity and self.entity_type_named(entity)
            steps = [step for step, each in saved_sources(draft.project, name) if each.source == as_source]
            if len(steps) > 1 and not entity:
                raise InputError(f"several steps read the source {as_source}", "Name the type with --entity.")
            if inputs and steps:
                load_as(
                    draft,
                    steps[0],
                    self._files(
                        inputs, steps[0].ingestion.format if steps[0].ingestion else SourceFormat.TABLE
                    ),
                    given,
                    snapshot,
                    force,
                    loaded,
                )
            elif inputs:
                model = self._model(draft, name, as_source, given)
                self._load(draft, model, self._files(inputs), as_source, given, snapshot, force, loaded)
            loaded.outcome = draft.commit()
        return self._shown(loaded)

    def upsert(
        self,
        entity_type: str,
        rows: Sequence[Mapping[str, Any]],
        *,
        as_source: str | None = None,
        id: str | None = None,
        source: str | None = None,
        updated: str | None = None,
        deleted: str | None = None,
        reason: str = "",
    ) -> Loaded:
        """Adds or replaces records, in one atomic commit. The keywords are those of `load`.

        Rows that are rejected come back with their numbers, and are not stored.
        """
        table, loaded = table_of([rows] if isinstance(rows, Mapping) else rows), Loaded()
        with self.drafting("upsert", Role.STEWARD, reason=reason) as draft:
            model = find_type(draft.project.models, self.entity_type_named(entity_type))
            direct = DirectLoad(draft, model, loaded)
            direct.take(partial(iter, [table]), Columns(id, source, updated, deleted), as_source)
            loaded.keys = [key for keys in direct.keys for key in keys]
            loaded.outcome = draft.commit(atomic=True)
        return self._shown(loaded)

    def delete(self, *ids: str, entity_type: str | None = None, reason: str = "") -> Loaded:
        """Deletes records, named as SOURCE/ID or by URI, or all those of an entity. An unknown id deletes nothing."""
        loaded = Loaded()
        with self.drafting("delete", Role.STEWARD, reason=reason) as draft:
            by_type: dict[str, dict[str, None]] = {}
            for reference in ids:
                name, keys = self._records_called(
                    reference, entity_type and self.entity_type_named(entity_type)
                )
                by_type.setdefault(name, {}).update(dict.fromkeys(keys))
            for name, found in by_type.items():
                loaded.tally += delete_records(draft, name, list(found))
                loaded.keys += found
            loaded.accepted = len(loaded.keys)
            loaded.outcome = draft.commit()
        return self._shown(loaded)

    def _records_called(self, reference: str, entity_type: str | None) -> tuple[str, Sequence[str]]:
        try:
            name, key = find_record(self.workspace, reference.strip(), entity_type)
        except NotFoundError:
            located = locate(self.workspace, reference, entity_type)
            if located.entity_id != reference.strip():  # Its records now share an entity with others.
                problem = f"{reference} has been merged into {located.entity_id}"
                raise InputError(problem, "Name that entity, or the records to delete.") from None
            return located.entity_type, located.members
        return name, [key]

    def _take_triples(self, draft: Draft, inputs: Sequence[Input], loaded: Loaded) -> list[Input]:
        """Gives back the inputs that are not RDF."""
        graphs = [each for each in inputs if isinstance(each, Path) and is_rdf(each)]
        for path in graphs:
            file = file_name(path, self.workspace.folder)
            draft.put_graph(file, triples := read_triples(path, file))
            loaded.accepted += len(triples)
        return [each for each in inputs if not (isinstance(each, Path) and each in graphs)]

    @staticmethod
    def _files(inputs: Sequence[Input], format: SourceFormat = SourceFormat.TABLE) -> list[Input]:
        found: list[Input] = []
        for each in inputs:
            if isinstance(each, Path) and not each.exists():
                raise InputError("there is no such file", "Check the path.", each)
            found += [each] if isinstance(each, Table) else files_in(each, format, str(each))[0]
        if not found:
            raise InputError(f"there is no {format} file to load", "Check the path.", str(inputs[0]))
        return found

    @staticmethod
    def _model(draft: Draft, name: str | None, as_source: str | None, given: Columns) -> EntityType:
        project = draft.project
        if not name and as_source:
            known = [each.source for _, each in saved_sources(project, None)]
            fix = f"{suggest(as_source, known)} For a new source, name its type with --entity."
            raise InputError(f"no step reads a source {as_source!r}", fix)
        if not name and len(project.models) != 1:
            raise InputError("the entity type is not named", f"Give --entity. {suggest('', project.models)}")
        model = find_type(project.models, name or next(iter(project.models)))
        matching = project.mastering(model.name).matching.values()
        if given.unique_per_source and not all(options.linking.unique_sources for options in matching):
            fix = 'Add "uniqueSources": ["*"] to the match options, where it holds for every load.'
            raise InputError("one load cannot declare its sources free of duplicates", fix)
        return model

    def _load(
        self,
        draft: Draft,
        model: EntityType,
        inputs: Sequence[Input],
        as_source: str | None,
        given: Columns,
        snapshot: bool,
        force: bool,
        loaded: Loaded,
    ) -> None:
        saved, files = saved_sources(draft.project, model.name), []
        direct = DirectLoad(draft, model, loaded)
        through_steps: dict[str, list[Input]] = {}
        for each in inputs:
            file = file_name(each, self.workspace.folder) if isinstance(each, Path) else None
            source = as_source or (source_of(each) if isinstance(each, Path) else None)
            parts = _Rereadable(each, given, file)
            headers = parts.first.columns.columns
            own = [(s, i) for s, i in saved if i.source == source or (i.columns.source and not as_source)]
            if step := next((s for s, ingestion in own if fits(ingestion, headers)), None):
                through_steps.setdefault(step.id, []).append(each)
                continue
            columns = with_defaults(given.of(source or ""), [i for _, i in (*own, *saved)], headers)
            loaded.warn(
                f"{file or 'The table'} has the columns of the source {i.source}. To load it as that, give --as."
                for _, i in saved
                if fits(i, headers) and not as_source
            )
            direct.take(parts, columns, source)
            files.append(file)
        if snapshot and files:
            direct.delete_absent(force)
        rejects = loaded.rejects.filter(pl.col("file").is_not_null())
        keep_rejects(draft, f"load-{model.name}", rejects, [file for file in files if file])
        for step_id, own_inputs in through_steps.items():
            load_as(draft, draft.project.steps[step_id], own_inputs, given, snapshot, force, loaded)

    def _shown(self, loaded: Loaded) -> Loaded:
        if loaded.outcome.warnings and self.is_restricted:  # They may quote other records' values.
            loaded.outcome.warnings = []
        return loaded


class _Rereadable:
    """The parts of an input, whose first is read once though its header is needed early."""

    def __init__(self, source: Input, columns: Columns, file: str | None) -> None:
        self._open = (
            partial(read_parts, source, columns.layout, file)
            if isinstance(source, Path)
            else partial(iter, [source])
        )
        self._rest: Iterator[Table] | None = self._open()
        self.first = next(self._rest)

    def __call__(self) -> Iterator[Table]:
        rest, self._rest = self._rest, None
        return self._open() if rest is None else chain([self.first], rest)


def _inputs(data: Any) -> Iterator[Input]:
    if isinstance(data, str | PathLike):
        yield Path(data)
    elif isinstance(data, list | tuple) and data and not isinstance(data[0], Mapping):
        for each in data:
            yield from _inputs(each)
    else:
        yield table_of(data)
