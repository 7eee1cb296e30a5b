"""Finds records whose id or URI is built from a pii value. Ids are shown everywhere, so those cannot be hidden.

A record is marked as it is written. Its id outlives it in history, decisions and the feed, so when it is deleted
or changed its marks move to a shelf of former keys, which only erasure empties.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice

import polars as pl
from pyoxigraph import NamedNode

from semhub.hub.mastering.pending import PendingRecords
from semhub.model.documents import Documents
from semhub.model.entity_types import EntityType, Models
from semhub.model.records import SOURCE_ID_OF_KEY
from semhub.paths.instances import leaf_values
from semhub.store import vocabulary as v
from semhub.store.changes import Part
from semhub.store.reader import Reader
from semhub.store.shelves import Shelf, shelf, shelves_of
from semhub.store.statements import served
from semhub.store.terms import iris, literal, quads

_LONG = 8
_COINCIDENCES = 10
"""A short value, such as a postcode, now and then equals its own record's number."""

_SEARCHED = shelf("searched-keys")
"""For each type, the pii paths that its history has been searched for."""


@cache
def former_keys(entity_type: str) -> Shelf:
    name = v.escaped(entity_type)
    return Shelf(f"former-key/{name}", f"{v.BASE}former-key:{name}/", {})


def key_marks(model: EntityType | None, records: Documents) -> list[pl.DataFrame]:
    """A quad for each such record, which comes and goes with it."""
    if not (model and model.has_pii) or not (found := _personal(model, records)).height:
        return []
    return [_marks(model, shelves_of(model.name).records, found)]


def former_key_parts(reader: Reader, models: Models, pending: Mapping[str, PendingRecords]) -> Iterator[Part]:
    """What a commit must add, so that no key loses its marks and a new flag covers the keys in history."""
    for name, model in models.items():
        shelves, suspects, is_new = shelves_of(name), [], not is_searched(reader, model)
        if is_new:
            yield Part(_SEARCHED, pl.DataFrame({"key": [name], "content": _paths(model)}))
        if is_new and model.has_pii:
            suspects.append(_former_members(reader.rows(shelves.revisions)))
        if name in pending and model.has_pii and (is_new or _is_marked(reader, model)):
            suspects.append(Documents(reader.rows(shelves.records, pending[name].edited_keys())))
        if found := [_personal(model, each) for each in suspects if len(each)]:
            rows, former = pl.concat(found), former_keys(name)
            yield Part(former, rows.select("key").unique(), quads=[_marks(model, former, rows)])


def is_searched(reader: Reader, model: EntityType) -> bool:
    """Whether the marks are those of this model's flags."""
    return (reader.content(_SEARCHED, model.name) or "") == _paths(model)


def path_in_keys(reader: Reader, model: EntityType) -> str | None:
    """A pii property that the ids or URIs of some records, present or former, are built from."""
    for path in model.pii_paths():
        if _marked_keys(reader, _mark(model, path, long=True), 1):
            return path
        if len(_marked_keys(reader, _mark(model, path, long=False), _COINCIDENCES)) >= _COINCIDENCES:
            return path
    return None


def _paths(model: EntityType) -> str:
    return "\n".join(model.pii_paths())


def _former_members(versions: pl.DataFrame) -> Documents:
    """Each version once for each of its records, under that record's id."""
    members = versions.drop_nulls("members").explode("members")
    return served(members).with_columns(key=members["members"]).with_columns(source_id=SOURCE_ID_OF_KEY)


def _is_marked(reader: Reader, model: EntityType) -> bool:
    marks = (_mark(model, path, long) for path in model.pii_paths() for long in (True, False))
    return any(reader.holds(mark, v.PII_RECORDS_GRAPH) for mark in marks)


def _marked_keys(reader: Reader, mark: str, enough: int) -> set[str]:
    """A record that has changed has the mark on two shelves."""
    found = reader.find(None, NamedNode(mark), None, NamedNode(v.PII_RECORDS_GRAPH))
    return {quad.subject.value.partition("/")[2] for quad in islice(found, 2 * enough)}


def _personal(model: EntityType, records: Documents) -> pl.DataFrame:
    """[key, property, long] for each pii value that its record's id or URI has."""
    values = leaf_values(records, model).filter(pl.col("property").is_in(model.pii_paths()))
    names = records.frame.select("key", "source_id", "uri")[values["row"]]
    value, named = _words(pl.col("value")), pl.col("source_id", "uri")
    # A word such as "Customer" may be both a surname and a folder.
    place = pl.when(value.str.contains(r"\d|\S \S")).then(named).otherwise(named.str.replace("^.*/", ""))
    found = values.hstack(names).filter(
        pl.any_horizontal(_words(place).str.contains(value, literal=True)) & (value != "  ")
    )
    return found.select("key", "property", long=pl.col("value").str.len_chars() >= _LONG)


def _marks(model: EntityType, home: Shelf, found: pl.DataFrame) -> pl.DataFrame:
    marks = (
        (_mark(model, path, long), pl.when(property=path, long=long).then(literal(pl.lit(""))))
        for path in model.pii_paths()
        for long in (True, False)
    )
    return quads(
        found.with_columns(subject=iris(home.prefix, found["key"])), v.PII_RECORDS_GRAPH, *marks
    ).unique()


def _mark(model: EntityType, path: str, long: bool) -> str:
    return f"{v.HUB}{'keyedBy' if long else 'maybeKeyedBy'}:{v.escaped(f'{model.name}.{path}')}"


def _words(text: pl.Expr) -> pl.Expr:
    """In lower case, with one space on each side of every word."""
    return (
        text.str.to_lowercase()
        .str.replace_all(r"(?:%[0-9a-f]{2}|[\W_])+", " ")
        .str.strip_chars()
        .str.replace("(?s)^(.*)$", " $1 ")
    )
