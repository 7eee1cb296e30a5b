"""Erasure in two halves, so that a crash leaves it either not begun or finished by the next opening.

The first commit deletes the records and notes what is left to do. The rest cleans history, and then copies the
live quads, less that note, into new files.
"""

from __future__ import annotations

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

import orjson
import polars as pl

from semhub.hub.hierarchies.plans import forget_plan_tables
from semhub.hub.intake import mapped_from
from semhub.hub.loading.origins import remove_staged
from semhub.hub.operations import names, scrubbing
from semhub.hub.operations.frequencies import scrub_frequencies
from semhub.hub.operations.scrubbing import Censor, Keys
from semhub.hub.operations.subjects import (
    SHORTEST_VALUE,
    Subjects,
    find_subjects,
    former_values,
    names_of,
    own_documents,
    quoted,
    values_of,
)
from semhub.hub.session import Session
from semhub.hub.workspace import Workspace
from semhub.model.access import Role
from semhub.model.documents import Database, Documents
from semhub.model.errors import HookError, InputError, StoreError
from semhub.store.dump import rewrite
from semhub.store.shelves import GRAPHS, shelf

if TYPE_CHECKING:
    from semhub.hub.draft import Draft

UNFINISHED = shelf("erasure")
_NOTE = "unfinished"
_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Erased:
    records: int
    documents: int
    """Reference graphs count among them."""
    commit: int
    """The one that records the erasure."""
    files: Sequence[str]
    """The input files that the records were read from."""
    other_documents: Sequence[str]
    """The URIs of plain documents that were not named, and quote a value that no record holds now."""
    graphs: Sequence[str]
    """The reference graphs that do. They stay, since a triple about a town or a name need not be about a person."""

    def __str__(self) -> str:
        lines = [
            f"Records: {self.records:,} erased. Raw documents: {self.documents:,} erased. Commit: {self.commit}.",
            "The erasure is complete. Earlier backups and exports still hold the values.",
        ]
        if self.files:
            lines.append(f"Remove them at the source too, or a load brings them back: {_some(self.files)}.")
        if self.other_documents:
            lines.append(
                f"These documents quote some of them; erase them if need be: {_some(self.other_documents)}."
            )
        if self.graphs:
            fix = "erase them if need be, and load them again without those triples"
            lines.append(f"These reference graphs quote some of them; {fix}: {_some(self.graphs)}.")
        return "\n".join(lines)


@dataclass(frozen=True, slots=True)
class _Note:
    keys: Keys
    neighbours: Keys
    """Records whose entities may have served the values without the erased records: by a pin, or while stale."""
    siblings: Keys
    """Records that stay, though they were mapped from an erased document."""
    values: Sequence[str]
    """Those that no other record holds."""
    reasons: Mapping[str, str]
    """Of decisions on the records, before and after."""
    uris: Sequence[str]
    """Of the erased documents, with the files that they are named after."""


def begin_erasure(
    session: Session, references: Sequence[str], entity_type: str | None, reason: str
) -> Erased:
    if not references:
        raise InputError("no record is named", "Name one as SOURCE/ID.")
    session.progress("Finding values", 0, None)
    with session.drafting("erase", Role.ADMIN) as draft:
        subjects = find_subjects(draft, references, entity_type)
        for name, keys in subjects.keys.items():
            scrub_frequencies(draft, name, keys)
        # Other frequencies are another model, which the same commit must apply.
        draft.project = session.workspace.latest
        own = Documents.concat(Documents.from_columns(each.frame) for each in own_documents(draft, subjects))
        ids = (key.partition("/")[2] for keys in subjects.keys.values() for key in keys)
        values = values_of(own) | {id_ for id_ in ids if len(id_) >= SHORTEST_VALUE}
        former = former_values(draft, subjects) - values

        siblings = _remove(draft, subjects)
        kept_files = {
            file for name, keys in siblings.items() for file in draft.records(name).get(keys).frame["file"]
        }
        unique = (values | former) - _held_by_records(draft, values | former)
        censor, before = Censor(values | former), draft.log.bundles
        unpinned = scrubbing.scrub_decisions(draft, subjects.keys, censor, Censor(unique))
        note = _Note(
            {name: sorted(keys) for name, keys in subjects.keys.items()},
            {
                name: [*unpinned.get(name, ()), *_fellows(draft, name, subjects)]
                for name in draft.entity_types
            },
            siblings,
            sorted(unique),
            {before[number].reason: bundle.reason for number, bundle in draft.log.own.items()},
            names_of(own, kept_files),
        )
        others, graphs = _documents_quoting(draft, unique), _graphs_quoting(draft, unique, subjects)
        draft.put_row(UNFINISHED, _NOTE, orjson.dumps(asdict(note)).decode())
        count = sum(map(len, subjects.keys.values()))
        draft.activity = replace(draft.activity, reason=censor(reason))
        commit = draft.commit(atomic=True).commit
    files = own.frame["file"].drop_nulls().unique().sort().to_list()
    documents = sum(map(len, [*subjects.uris.values(), subjects.graphs]))
    return Erased(count, documents, commit, files, others, graphs)


def is_unfinished(workspace: Workspace) -> bool:
    return workspace.store.holds(UNFINISHED.predicate)


def finish_erasure(session: Session) -> None:
    workspace = session.workspace
    if (text := workspace.store.content(UNFINISHED, _NOTE)) is None:
        return
    note = _Note(**orjson.loads(text))
    try:
        with session.drafting("erase", Role.ADMIN, project=workspace.project) as draft:
            _merge_stale_entities(draft, note)
            _clean_history(draft, note)
            _copy_store(draft, note)
    except (OSError, StoreError) as error:
        reason = error.problem if isinstance(error, StoreError) else error.strerror or error
        fix = (
            "Make room for a copy of the store. The erasure is then finished when the project is next opened."
        )
        raise StoreError(f"the erasure is not complete: {reason}", fix, workspace.data) from error


def _clean_history(draft: Draft, note: _Note) -> None:
    draft.progress("Cleaning history", 0, None)
    values = Censor(note.values)
    values_and_names = Censor([*note.values, *(uri for uri in note.uris if len(uri) >= SHORTEST_VALUE)])
    scrubbing.scrub_history(draft, note.keys, note.neighbours, note.siblings, values)
    scrubbing.scrub_tombstones(draft, note.keys)
    scrubbing.scrub_reasons(draft, values_and_names, note.reasons)
    scrubbing.scrub_rejects(draft, values, note.uris)
    scrubbing.scrub_jobs(draft, values_and_names)
    names.scrub_waiting(draft, note.keys, note.uris, values)
    forget_plan_tables(draft)
    draft.commit(atomic=True)


def _copy_store(draft: Draft, note: _Note) -> None:
    replacements = names.aliases(draft, note.keys, note.uris)
    predicates = "|".join(map(pl.escape_regex, [UNFINISHED.predicate, *names.lists_of_names(draft)]))
    dropped = rf"(?m)^<[^>\n]*> <(?:{predicates})> .*\n"

    def cleaned(lines: bytes) -> bytes:
        draft.progress("Copying the store", 0, None)
        text = pl.Series([lines]).cast(pl.String).str.replace_all(dropped, "")
        return str((text.str.replace_many(replacements) if replacements else text)[0]).encode()

    # Before too, since a crash just after the copy leaves no note to come back to.
    _drop_derived(draft.workspace)
    rewrite(draft.workspace.store, cleaned)
    _drop_derived(draft.workspace)


def _remove(draft: Draft, subjects: Subjects) -> dict[str, list[str]]:
    """Returns the other records that came of the same raw documents. They lose their attached copy."""
    for name, keys in subjects.keys.items():
        draft.records(name).delete(list(keys))
    for graph in subjects.graphs:
        draft.put_graph(graph, None)
    draft.documents(Database.FINAL).remove(list(subjects.uris[Database.FINAL]))
    remove_staged(draft, list(subjects.uris[Database.STAGING]))
    origins, siblings = pl.Series(list(subjects.uris[Database.STAGING]), dtype=pl.String), {}
    for name in draft.entity_types:
        rows = Documents(mapped_from(draft, name, origins))
        siblings[name] = rows.frame["key"].to_list()
        draft.records(name).edit(rows.with_columns(content=scrubbing.without_attachments(rows)))
    return siblings


def _fellows(draft: Draft, entity_type: str, subjects: Subjects) -> list[str]:
    """The members of the entities that the records are in."""
    records = draft.records(entity_type)
    homes = records.lookups.entity_ids(subjects.keys.get(entity_type, ()))["entity_id"].unique()
    return records.store.rows(records.shelves.entities, homes)["members"].explode().drop_nulls().to_list()


def _held_by_records(draft: Draft, values: set[str]) -> set[str]:
    """As whole words: Annabel does not hold Anna."""
    held = set()
    for name in draft.entity_types:
        contents = draft.records(name).get().frame["content"]
        found = quoted(contents, values).to_frame("value").with_row_index("row").explode("value").drop_nulls()
        for (value,), rows in found.partition_by("value", as_dict=True).items():
            censor = Censor([str(value)])
            if any(censor.finds(contents[row]) for row in rows["row"]):
                held.add(str(value))
    return held


def _documents_quoting(draft: Draft, values: set[str]) -> list[str]:
    censor, found = Censor(values), set[str]()
    for database in Database:
        rows = draft.documents(database).get().frame
        found.update(rows["uri"].filter(censor.found_in(rows["content"])))
    return sorted(found)


def _graphs_quoting(draft: Draft, values: set[str], subjects: Subjects) -> list[str]:
    rows = draft.workspace.store.rows(GRAPHS)
    return sorted(set(rows["key"].filter(Censor(values).found_in(rows["content"]))) - subjects.graphs)


def _merge_stale_entities(draft: Draft, note: _Note) -> None:
    """An entity whose hook failed is held as it was, with the erased values."""

    def stale() -> list[str]:
        lookups = {name: draft.records(name).lookups for name in note.neighbours}
        return [
            name
            for name, own in lookups.items()
            if set(own.stale_ids()) & set(own.entity_ids(note.neighbours[name])["entity_id"])
        ]

    if names := stale():
        for name in names:
            draft.rebuild(name)
        failures = draft.commit().failures
        if stale():
            fix = "Correct the hook: the next command then finishes the erasure."
            raise HookError(f"the erasure is not complete, because a hook fails: {failures[0]}", fix)


def _drop_derived(workspace: Workspace) -> None:
    workspace.forget()
    for forget in workspace.forgetting:
        forget()
    shutil.rmtree(workspace.indexes_folder, ignore_errors=True)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_SHOWN]) + (f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else "")
