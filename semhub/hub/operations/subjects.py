"""Finds what an erasure is about: the records, the documents that they came from, and their values."""

from __future__ import annotations

import html
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

import polars as pl

from semhub.hub.references import checked_id, entity_rows, find_record
from semhub.model.decisions import Pin
from semhub.model.documents import Database, Documents, Format
from semhub.model.errors import InputError, NotFoundError
from semhub.paths.instances import leaf_values
from semhub.paths.parsing import dump_json
from semhub.store.lookups import with_members
from semhub.store.reader import among
from semhub.store.shelves import COMMITS, DOCUMENTS, GRAPHS, shelves_of
from semhub.store.statements import golden, served

if TYPE_CHECKING:
    from semhub.hub.draft import Draft

SHORTEST_VALUE = 4
"""A shorter one, such as an initial or a house number, tells nothing alone and turns up everywhere."""


@dataclass(slots=True)
class Subjects:
    keys: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Of records, live or deleted, by entity type."""
    uris: defaultdict[Database, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Of plain documents."""
    graphs: set[str] = field(default_factory=set)
    """The names of reference graphs."""


def find_subjects(draft: Draft, references: Sequence[str], entity_type: str | None) -> Subjects:
    subjects, workspace = Subjects(), draft.workspace

    @cache
    def keys_ever_held(name: str) -> pl.Series:
        members = former_versions(draft, name)["members"].explode().drop_nulls()
        return pl.concat([members, workspace.store.rows(shelves_of(name).tombstones)["key"]])

    for reference in map(checked_id, references):
        if workspace.store.content(GRAPHS, reference) is not None:
            subjects.graphs.add(reference)
            continue
        if found := next(entity_rows(workspace, [reference]), None):
            subjects.keys[found[0]] |= _of_entity(draft, *found)
            continue
        try:
            name, key = find_record(workspace, reference, entity_type)
            subjects.keys[name].add(key)
        except NotFoundError as fault:
            names = [entity_type] if entity_type else draft.entity_types
            deleted = [name for name in names if reference in keys_ever_held(name)]
            plain = [db for db in Database if workspace.store.content(DOCUMENTS[db], reference) is not None]
            if len(deleted) > 1:
                raise InputError(f"{reference} named records of several types", "Give --entity.") from None
            if not deleted and not plain:
                done = "If its erasure was interrupted, that is now finished, and its id is gone too."
                raise NotFoundError(fault.problem, f"{fault.fix} {done}") from None
            for name in deleted:
                subjects.keys[name].add(reference)
            for database in plain:
                subjects.uris[database].add(reference)
    for name in draft.entity_types:  # Naming a raw document names all that was made of it.
        mapped = draft.records(name).lookups.keys_mapped_from(subjects.uris[Database.STAGING])
        subjects.keys[name].update(mapped)
    for name, keys in subjects.keys.items():
        subjects.uris[Database.STAGING].update(
            draft.records(name).get(list(keys)).frame["origin"].drop_nulls()
        )
    return subjects


def _of_entity(draft: Draft, entity_type: str, row: pl.DataFrame) -> set[str]:
    """Its records, and the deleted ones that it had. One that has moved to another entity is another's."""
    entity_id, members, other_id = row.select("key", "members", "other_id").row(0)
    if not members and other_id:
        raise InputError(f"{entity_id} has been merged into {other_id}", "Name that entity, or the records.")
    versions = former_versions(draft, entity_type).filter(pl.col("key").str.starts_with(f"{entity_id}/"))
    former = set(versions["members"].explode().drop_nulls())
    return {*(members or ()), *(former - set(draft.records(entity_type).get(list(former)).frame["key"]))}


def former_versions(draft: Draft, entity_type: str, keys: Iterable[str] | None = None) -> pl.DataFrame:
    """All of a type's, or those that any of these records was part of."""
    store, shelf = draft.workspace.store, shelves_of(entity_type).revisions
    return store.rows(shelf) if keys is None else store.rows_where(shelf, with_members(keys))


def values_of(documents: Documents) -> set[str]:
    """Without the envelope's own headers."""
    structured = documents.filter(among("format", [Format.JSON, Format.XML]))
    values = leaf_values(structured, None)["value"].str.strip_chars()
    return {value for value in values if len(value) >= SHORTEST_VALUE}


def former_envelopes(versions: pl.DataFrame) -> Documents:
    """As merged, with the values that lost, and as served."""
    return Documents.concat([golden(versions.drop_nulls("golden")), served(versions)])


def former_values(draft: Draft, subjects: Subjects) -> set[str]:
    """A record's older versions are gone, but their values may be among those that its entity had.

    A pinned value is among them too. It is the steward's own if no version had it before the pin.
    """
    pinned, found = _first_pinned(draft), set[str]()
    for name, keys in subjects.keys.items():
        versions = former_versions(draft, name, keys)
        values = values_of(former_envelopes(versions))
        found |= values - pinned.keys()
        for value in values & pinned.keys():
            commits = draft.workspace.store.rows(COMMITS, versions["commit"].cast(pl.String).unique())
            earlier = commits.filter(pl.col("time") < pinned[value])["commit"]
            before = versions.filter(pl.col("commit").is_in(earlier.implode()))
            found |= {value} & values_of(former_envelopes(before))
    return found


def _first_pinned(draft: Draft) -> dict[str, datetime]:
    newest_first = sorted(draft.log.bundles.items(), reverse=True)
    return {
        str(decision.value): bundle.time
        for _, bundle in newest_first
        for decision in bundle.decisions
        if isinstance(decision, Pin)
    }


def own_documents(draft: Draft, subjects: Subjects) -> Iterator[Documents]:
    yield from (draft.records(name).get(list(keys)) for name, keys in subjects.keys.items())
    yield from (draft.documents(database).get(list(uris)) for database, uris in subjects.uris.items())


def names_of(documents: Documents, kept_files: set[str]) -> list[str]:
    """Their URIs, and the files that they are named after, but for those that records still come from."""
    named = documents.frame.select("uri", "file").unique()
    files = {
        file
        for uri, file in named.drop_nulls().iter_rows()
        if unquote(uri).endswith(PurePosixPath(file).name.removesuffix(".gz"))
    }
    return sorted({*named["uri"], *files - kept_files})


def spellings(value: str) -> set[str]:
    """As it is, in JSON, in XML, and in a URI."""
    escaped = dump_json(value)[1:-1], json.dumps(value)[1:-1], html.escape(value, quote=False)
    return {value, *escaped, quote(value, ""), quote(value, "@")}


def quoted(contents: pl.Series, values: Iterable[str]) -> pl.Series:
    """For each text, the values that it holds, as they are given."""
    by_spelling = {spelling.lower(): value for value in values for spelling in spellings(value)}
    if not by_spelling:
        return pl.Series([[]] * len(contents), dtype=pl.List(pl.String))
    found = contents.str.to_lowercase().str.extract_many(list(by_spelling), overlapping=True)
    return found.list.eval(pl.element().replace(by_spelling)).fill_null([])
