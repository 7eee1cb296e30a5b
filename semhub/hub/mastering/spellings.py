"""Finds the entities whose foreign key, being text, spells a typed key in a way of its own: `007` for 7.

Every other referrer is found by the value itself.
"""

import polars as pl

from semhub.hub.mastering.pending import PendingRecords
from semhub.model.entity_types import EntityType, Models
from semhub.paths.datatypes import cast, is_text
from semhub.paths.instances import leaf_values
from semhub.store import vocabulary as v
from semhub.store.statements import golden
from semhub.store.terms import iris, literal, quads


def spelling_marks(model: EntityType, models: Models, entities: pl.DataFrame) -> list[pl.DataFrame]:
    """A quad for each such key of these live entities, with its usual spelling."""
    marks = []
    for path, foreign_key in model.foreign_keys().items():
        target = models.get(foreign_key.entity_type)
        datatype = target.chain(foreign_key.join_property)[-1].datatype if target else None
        if is_text(model.chain(path)[-1].datatype) and not is_text(datatype) and entities.height:
            values = leaf_values(golden(entities), model).filter(property=path)
            odd = values.with_columns(usual=cast(pl.col("value"), datatype))
            odd = odd.filter(pl.col("usual") != pl.col("value"))
            odd = odd.with_columns(subject=iris(v.ENTITY, entities["key"][odd["row"]]))
            marks.append(quads(odd, v.DOCUMENTS_GRAPH, (_mark(model, path), literal(pl.col("usual")))))
    return marks


def keys_spelling(model: EntityType, path: str, values: pl.Series, pending: PendingRecords) -> pl.Series:
    """The records of the stored entities that spell one of these values otherwise."""
    store, mark = pending.store, _mark(model, path)
    found = store.subjects(mark, v.DOCUMENTS_GRAPH, values, f"{v.XSD}string") if store.holds(mark) else []
    ids = {subject.removeprefix(v.ENTITY) for _, subject in found}
    return store.rows(pending.shelves.entities, ids)["anchor"]


def _mark(model: EntityType, path: str) -> str:
    return f"{v.HUB}respells:{v.escaped(f'{model.name}.{path}')}"
