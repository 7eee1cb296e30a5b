"""Loads tables whose columns are an entity's properties."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from semhub.hub.draft import Draft
from semhub.hub.intake import Counts, absent_rows, refused_by_templates, rejects_for
from semhub.hub.loading.origins import delete_records, release_origins
from semhub.hub.loading.routes import id_property
from semhub.hub.outcome import Tally
from semhub.ingest.columns import Occurrences
from semhub.ingest.instances import fields_of, records_of
from semhub.ingest.rows import REPLACED_WHOLE, Parts, RowReader, Rows
from semhub.matching.rules.pool import MASTERED_CONTENT
from semhub.model.columns import Columns
from semhub.model.documents import Documents
from semhub.model.entity_types import EntityType
from semhub.model.errors import InputError
from semhub.model.flows import Field
from semhub.model.records import record_keys
from semhub.paths.instances import leaf_values
from semhub.store.reader import among

_SAMPLE = 200  # Of the records that a file replaces, to see which properties they lose.


class DirectLoad:
    def __init__(
        self,
        draft: Draft,
        entity_type: EntityType,
        counts: Counts,
        vetted: Callable[[Documents], Documents] = lambda records: records,
    ) -> None:
        self._vetted = vetted
        self._draft, self._type, self._counts = draft, entity_type, counts
        self._occurrences: dict[str | None, Occurrences] = {}
        self._sources: set[str] = set()
        self._has_ids = True
        # No step gives these records collections, and Smart Mastering's options spell out their default pool.
        matching = draft.project.mastering(entity_type.name).matching.values()
        pooled = any(options.content_collections == MASTERED_CONTENT for options in matching)
        self._collections = MASTERED_CONTENT if pooled else ()
        self.keys: list[pl.Series] = []
        """Of the rows that were accepted."""

    def take(self, parts: Parts, columns: Columns, source: str | None) -> None:
        columns = columns.of(source or "")
        occurrences = self._occurrences.setdefault(source, Occurrences())
        self._has_ids &= bool(columns.id)
        if source and not columns.source:
            self._sources.add(source)
        for rows in RowReader(columns, source, fields_of(self._type), True, occurrences).read(parts):
            self._draft.progress("Reading", self._counts.read, None)
            self._check_headers(rows)
            self._write(*records_of(self._with_ids(rows), self._type, self._collections, columns.date_order))
            if columns.source:
                self._sources.update(rows.identified.source.unique())
        if self.keys:
            self._counts.warn_of_repeats(pl.concat(self.keys), columns)

    def delete_absent(self, force: bool) -> None:
        stored = self._draft.records(self._type.name).get().frame.filter(among("source", list(self._sources)))
        present = among("key", pl.concat([pl.Series("key", dtype=pl.String), *self.keys]))
        absent = absent_rows(stored, present, self._counts, self._has_ids, force)
        self._counts.absent += delete_records(self._draft, self._type.name, absent["key"]).deleted

    def _check_headers(self, rows: Rows) -> None:
        table, name = rows.table, self._type.name
        used = {*rows.fields, *rows.identified.consumed, *table.opened}
        unknown = ", ".join(header for header in table.columns.columns if header not in used)
        only_identifies = rows.fields.keys() <= set(rows.identified.consumed)
        if only_identifies and unknown and not rows.identified.deleted.all():
            fix = f"Name columns like its properties ({', '.join(self._type.leaves())}), or use --as SOURCE."
            raise InputError(f"{name} has no property like {unknown}", fix, table.file, "the header")
        self._counts.warn(table.notes)
        if unknown:
            where = f"{table.file}: " if table.file else ""
            self._counts.warn([f"{where}not loaded, being no property of {name}: {unknown}."])

    def _with_ids(self, rows: Rows) -> Rows:
        """Foreign keys join on a source's id property, so it is filled as the source's mapping would fill it."""
        identity, given = rows.identified, {each.name for each in rows.fields.values()}
        for source in identity.source.unique() if self._has_ids else ():
            name = id_property(self._draft.project, self._type.name, source)
            if name and name not in given:
                ids = identity.source_id.set(identity.source != source, None)
                fields, values = {**rows.fields, name: Field(name, name)}, {**rows.values, name: ids}
                rows = replace(rows, fields=fields, values=values)
        return rows

    def _write(self, rows: Rows, documents: Documents) -> None:
        draft, counts, name = self._draft, self._counts, self._type.name
        counts.warn(rows.table.notes)
        counts.reject(rows.table.rejects)
        living, tombstones = rows.identified.split(documents)
        overtaken = len(documents) - len(living) - len(tombstones)
        if (refused := refused_by_templates(draft, living)) is not None:
            counts.reject(rejects_for(living, refused["row"], refused["reason"]))
            living = living.filter(~pl.int_range(pl.len()).is_in(refused["row"].implode()))
        counts.accepted += len(living) + len(tombstones) + overtaken
        counts.tally += Tally(stale=overtaken)
        if len(living):
            self.keys.append(keys := record_keys(living))
            tally = draft.put_records(name, self._vetted(living), probe=True)
            counts.tally += tally
            if tally.updated:
                self._replaced(rows, keys)
        if len(tombstones):
            self.keys.append(keys := record_keys(tombstones))
            counts.tally += delete_records(draft, name, keys, tombstones.frame["updated"])

    def _replaced(self, rows: Rows, keys: pl.Series) -> None:
        draft, file = self._draft, rows.table.file
        former = draft.workspace.store.rows(draft.records(self._type.name).shelf, keys)
        release_origins(draft, former["origin"])
        given = {each.name for each in rows.fields.values()}
        lacking = [path for path in self._type.leaves() if not given & {path, path.partition(".")[0]}]
        if file and lacking:
            held = set(leaf_values(Documents(former.head(_SAMPLE)), self._type)["property"])
            if emptied := ", ".join(path for path in lacking if path in held):
                self._counts.warn([f"{file}: it has no column for {emptied}. {REPLACED_WHOLE}"])
