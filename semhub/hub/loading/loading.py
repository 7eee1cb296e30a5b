"""Adds, updates and deletes records, and masters them at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from semhub.hub.configuration.options import MATCHING
from semhub.hub.configuration.saving import Saving
from semhub.hub.guesses import with_hidden_kept
from semhub.hub.intake import Counts
from semhub.hub.loading.origins import delete_records
from semhub.hub.loading.request import Request, inputs_of
from semhub.hub.outcome import Outcome
from semhub.hub.references import checked_id, find_record, locate
from semhub.ingest.frames import table_of
from semhub.ingest.table import Table
from semhub.model.access import Role
from semhub.model.columns import Columns, find_header
from semhub.model.errors import InputError, NotFoundError
from semhub.project.models import find_type


@dataclass(slots=True)
class Loaded(Counts):
    outcome: Outcome = field(default_factory=Outcome)
    keys: list[str] = field(default_factory=list)
    """Of an upsert's accepted rows, or of the records deleted, as SOURCE/ID."""


class Loading(Saving):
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
        from semhub.hub.loading.files import FileLoad

        named = {"id": id, "source": source, "updated": updated, "deleted": deleted}
        given = replace(columns or Columns(), **{role: name for role, name in named.items() if name})  # type: ignore[arg-type]
        loaded = Loaded()
        if given.unique_per_source:
            loaded.warnings += self._declare_sources_unique(entity)
        with self.drafting("load", Role.STEWARD) as draft:
            self.require_clearance("a file")
            request = Request(entity and self.entity_type_named(entity), as_source, given, snapshot, force)
            FileLoad(draft, request, loaded).take(list(inputs_of(data)))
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
        from semhub.hub.loading.direct import DirectLoad
        from semhub.hub.loading.routes import as_saved

        table, loaded = table_of([rows] if isinstance(rows, Mapping) else rows), Loaded()
        with self.drafting("upsert", Role.STEWARD, reason=reason) as draft:
            model = find_type(draft.project.models, self.entity_type_named(entity_type))
            direct = DirectLoad(draft, model, loaded, partial(with_hidden_kept, self, draft, model))
            columns = Columns(id, source, updated, deleted)
            if sole := _sole_source(table, source) if source else as_source:
                columns = as_saved(columns, draft.project, model.name, sole, table.columns.columns)
            direct.take(partial(iter, [table]), columns, as_source)
            loaded.keys = [key for keys in direct.keys for key in keys]
            loaded.outcome = draft.commit(atomic=True)
        return self._shown(loaded)

    def delete(self, *ids: str, entity_type: str | None = None, reason: str = "") -> Loaded:
        """Deletes records, named as SOURCE/ID or by URI, or all those of an entity. An unknown id deletes nothing."""
        loaded = Loaded()
        with self.drafting("delete", Role.STEWARD, reason=reason) as draft:
            by_type: dict[str, dict[str, None]] = {}
            for reference in map(checked_id, ids):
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

    def _declare_sources_unique(self, entity: str | None) -> list[str]:
        """It goes into the match options, since entities must not depend on which load brought a record."""
        project = self.workspace.latest
        names = [self.entity_type_named(entity)] if entity else list(project.models)
        if len(names) != 1:
            raise InputError("--unique-per-source is about one entity type", "Name it with --entity.")
        edits: Mapping[str, str | None] = {}
        for step, options in project.mastering(names[0]).matching.items():
            if not options.linking.unique_sources:
                edits = self.editor(edits).setting(MATCHING, names[0], "uniqueSources", ["*"], step)
        if edits:
            self.save(edits, reason="--unique-per-source")
        return [f"{file} now has uniqueSources, which holds until you remove it there." for file in edits]

    def _records_called(self, reference: str, entity_type: str | None) -> tuple[str, Sequence[str]]:
        try:
            name, key = find_record(self.workspace, reference, entity_type)
        except NotFoundError:
            located = locate(self.workspace, reference, entity_type)
            if located.entity_id != reference:  # Its records now share an entity with others.
                problem = f"{reference} has been merged into {located.entity_id}"
                raise InputError(problem, "Name that entity, or the records to delete.") from None
            return located.entity_type, located.members
        return name, [key]

    def _shown(self, loaded: Loaded) -> Loaded:
        if loaded.outcome.warnings and self.is_restricted:  # They may quote other records' values.
            loaded.outcome.warnings = []
        return loaded


def _sole_source(table: Table, column: str) -> str | None:
    header = find_header(column, table.columns.columns)
    return table.columns[header][0] if header and table.columns[header].n_unique() == 1 else None
