"""Finds records whose id or URI is built from a pii value. Ids are shown everywhere, so those cannot be hidden."""

from itertools import islice

import polars as pl
from pyoxigraph import NamedNode

from semhub.model.documents import Documents
from semhub.model.entity_types import EntityType
from semhub.paths.instances import leaf_values
from semhub.store import vocabulary as v
from semhub.store.reader import Reader
from semhub.store.shelves import shelves_of
from semhub.store.terms import iris, literal, quads

_LONG = 8
_COINCIDENCES = 10
"""A short value, such as a postcode, now and then equals its own record's number."""


def personal_paths(model: EntityType) -> list[str]:
    return [path for path, chain in model.leaves().items() if any(step.pii for step in chain)]


def key_marks(model: EntityType | None, records: Documents) -> list[pl.DataFrame]:
    """A quad for each such record, which comes and goes with it."""
    if not (model and model.has_pii):
        return []
    paths = personal_paths(model)
    values = leaf_values(records, model).filter(pl.col("property").is_in(paths))
    names = records.frame.select("key", "source_id", "uri")[values["row"]]
    value, named = _words(pl.col("value")), pl.col("source_id", "uri")
    # A word such as "Customer" may be both a surname and a folder.
    place = pl.when(value.str.contains(r"\d|\S \S")).then(named).otherwise(named.str.replace("^.*/", ""))
    found = values.hstack(names).filter(
        pl.any_horizontal(_words(place).str.contains(value, literal=True)) & (value != "  ")
    )
    if not found.height:
        return []
    found = found.with_columns(subject=iris(shelves_of(model.name).records.prefix, found["key"]))
    is_long = pl.col("value").str.len_chars() >= _LONG
    marks = (
        (
            _mark(model, path, long),
            pl.when(pl.col("property") == path, is_long == long).then(literal(pl.lit(""))),
        )
        for path in paths
        for long in (True, False)
    )
    return [quads(found, v.PII_RECORDS_GRAPH, *marks).unique()]


def path_in_keys(reader: Reader, model: EntityType) -> str | None:
    """A pii property that the ids or URIs of some records are built from."""
    for path in personal_paths(model):
        for long, at_least in ((True, 1), (False, _COINCIDENCES)):
            pattern = None, NamedNode(_mark(model, path, long)), None, NamedNode(v.PII_RECORDS_GRAPH)
            if any(True for _ in islice(reader.find(*pattern), at_least - 1, None)):
                return path
    return None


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
