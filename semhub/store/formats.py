"""The number of a store's format, and the migrations that bring an older store up to today's."""

from collections.abc import Callable, Mapping
from pathlib import Path

import polars as pl

from semhub.model.errors import StoreError
from semhub.store import vocabulary as v
from semhub.store.reader import Reader
from semhub.store.shelves import TYPES, shelves_of

_STORE = f"{v.BASE}store"


def format_of(reader: Reader) -> int | None:
    """None for a store that is new."""
    return max(map(int, reader.literals([_STORE], v.FORMAT, v.PROVENANCE_GRAPH)), default=None)


def too_new(format_: int, file: Path) -> StoreError:
    problem = f"it has format {format_}, and this release reads up to format {v.FORMAT_VERSION}"
    return StoreError(problem, "Upgrade semhub.", file)


def upgrade(reader: Reader, found: int | None) -> None:
    """A migration and its number are one write, so one that is cut short runs again."""
    if found is None:
        reader.handle.oxigraph.update(_numbered("INSERT", v.FORMAT_VERSION))
    for number in range(found or v.FORMAT_VERSION, v.FORMAT_VERSION):
        steps = _MIGRATIONS[number](reader), _numbered("DELETE", number), _numbered("INSERT", number + 1)
        reader.handle.oxigraph.update(";".join(steps))


def _numbered(verb: str, number: int) -> str:
    return f"{verb} DATA {{ GRAPH <{v.PROVENANCE_GRAPH}> {{ <{_STORE}> <{v.FORMAT}> {number} }} }}"


def _add_redirects(reader: Reader) -> str:
    """Format 1 has a former id's successor in its row alone."""
    ended = reader.subjects(f"{v.HUB}change", v.PROVENANCE_GRAPH, ["merged", "retired"], f"{v.XSD}string")
    ids = [subject.removeprefix(v.ENTITY) for _, subject in ended if subject.startswith(v.ENTITY)]
    triples = [
        f"<{v.ENTITY}{former}> <{v.REDIRECTS_TO}> <{v.ENTITY}{successor}> ."
        for name in reader.rows(TYPES)["key"]
        for former, successor in reader.rows(shelves_of(name).entities, ids)
        .filter(pl.col("members").is_null(), pl.col("other_id").is_not_null())
        .select("key", "other_id")
        .iter_rows()
    ]
    return f"INSERT DATA {{ GRAPH <{v.PROVENANCE_GRAPH}> {{ {' '.join(triples)} }} }}"


_MIGRATIONS: Mapping[int, Callable[[Reader], str]] = {1: _add_redirects}
"""By the format that each starts from: the SPARQL update that gives the next."""
