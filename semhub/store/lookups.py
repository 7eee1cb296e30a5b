"""Rows of one entity type, found by what they point at. Oxigraph's object index serves each of these."""

from collections.abc import Iterable
from urllib.parse import unquote

import polars as pl

from semhub.model.entity_types import EntityType
from semhub.store import vocabulary as v
from semhub.store.quad_reader import Texts
from semhub.store.reader import Reader, among
from semhub.store.shelves import Shelf, shelves_of

_STRING = f"{v.XSD}string"


def with_members(keys: Iterable[str]) -> pl.Expr:
    """Whether an entity's row has one of these records."""
    return pl.col("members").list.eval(pl.element().is_in(list(keys))).list.any().fill_null(False)


class Lookups:
    def __init__(self, reader: Reader, entity_type: str) -> None:
        self._reader, self._name, self._shelves = reader, entity_type, shelves_of(entity_type)

    def entity_ids(self, keys: Texts) -> pl.DataFrame:
        """[key, entity_id] for the records that belong to an entity."""
        return self._pointing_at(keys, v.DERIVED_FROM, self._shelves.entities)

    def entities(self, keys: Texts) -> pl.DataFrame:
        """The rows of the entities that hold one of these records."""
        shelf = self._shelves.entities
        found = self._reader.rows_if_cheaper(shelf, lambda: with_members(keys), len(keys))
        return (
            self._reader.rows(shelf, self.entity_ids(keys)["entity_id"].unique()) if found is None else found
        )

    def anchored_ids(self, keys: Texts) -> pl.Series:
        """Every id, live or former, that follows one of these records."""
        return self._pointing_at(keys, v.ANCHOR, self._shelves.entities)["entity_id"]

    def redirected_ids(self, entity_ids: Texts) -> pl.Series:
        """The former ids that resolve to one of these."""
        found = self._reader.subjects(
            v.REDIRECTS_TO, v.PROVENANCE_GRAPH, [v.ENTITY + key for key in entity_ids]
        )
        return pl.Series("entity_id", [subject.removeprefix(v.ENTITY) for _, subject in found], pl.String)

    def review_ids(self, keys: Texts) -> pl.Series:
        return self._pointing_at(keys, v.CANDIDATE, self._shelves.reviews)["entity_id"].unique()

    def reviews(self, keys: Texts) -> pl.DataFrame:
        """The rows of the review tasks that name one of these records."""
        shelf = self._shelves.reviews
        if not self._reader.holds(shelf.predicate):
            return shelf.rows()
        found = self._reader.rows_if_cheaper(
            shelf, lambda: among("left", keys) | among("right", keys), 2 * len(keys)
        )
        return self._reader.rows(shelf, self.review_ids(keys)) if found is None else found

    def stale_ids(self) -> list[str]:
        found = self._reader.subjects(v.STALE, v.PROVENANCE_GRAPH, [self._name], _STRING)
        return [subject.removeprefix(v.ENTITY) for _, subject in found]

    def keys_with_uri(self, uris: Texts) -> pl.DataFrame:
        """[uri, key]"""
        return self._records("uri", v.URI, v.RECORDS_GRAPH, uris, _STRING)

    def uris(self, keys: Texts) -> pl.DataFrame:
        """[key, uri]"""
        subject = self._shelves.records.subject
        found = [
            (key, uri)
            for key in keys
            for uri in self._reader.literals([subject(key)], v.URI, v.RECORDS_GRAPH)
        ]
        return pl.DataFrame(found, {"key": pl.String, "uri": pl.String}, orient="row")

    def keys_mapped_from(self, origins: Texts) -> pl.Series:
        iris = [v.STAGED + v.escaped(origin) for origin in origins] if self._has_entities else []
        return self._records("origin", v.PRIMARY_SOURCE, v.PROVENANCE_GRAPH, iris)["key"]

    def keys_with_value(self, entity_type: EntityType, path: str, values: Texts) -> pl.DataFrame:
        """[value, key] for the records that have one of these values at a dotted path."""
        graph = v.PII_RECORDS_GRAPH if entity_type.is_pii(path) else v.RECORDS_GRAPH
        modelled = entity_type.chain(path)[-1].datatype
        datatype = _STRING if modelled == "iri" else f"{v.XSD}{modelled}"
        return self._records("value", v.property_iri(entity_type, path), graph, values, datatype)

    @property
    def _has_entities(self) -> bool:
        return self._reader.holds(self._shelves.entities.predicate)

    def _records(
        self, column: str, predicate: str, graph: str, objects: Texts, datatype: str | None = None
    ) -> pl.DataFrame:
        prefix = self._shelves.records.prefix
        found = [
            (object_, unquote(subject.removeprefix(prefix).partition("#")[0]))
            for object_, subject in self._reader.subjects(predicate, graph, objects, datatype)
            if subject.startswith(prefix)
        ]
        return pl.DataFrame(found, {column: pl.String, "key": pl.String}, orient="row")

    def _pointing_at(self, keys: Texts, predicate: str, shelf: Shelf) -> pl.DataFrame:
        by_iri = {self._shelves.records.subject(key): key for key in keys} if self._has_entities else {}
        found = [
            (by_iri[record], subject.removeprefix(shelf.prefix))
            for record, subject in self._reader.subjects(predicate, v.PROVENANCE_GRAPH, by_iri)
        ]
        return pl.DataFrame(found, {"key": pl.String, "entity_id": pl.String}, orient="row")
