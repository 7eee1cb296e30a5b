"""Evaluates a mapping on many documents, a property at a time, to columns of canonical text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from semhub.mapping.focus import Focus
from semhub.mapping.instances import instance_uri, property_values
from semhub.mapping.plan import EntityPlan, PropertyPlan
from semhub.model.arrays import Integers
from semhub.model.documents import Format
from semhub.model.entity_types import Definition, EntityType
from semhub.model.mapping import MappingSpec, Validation
from semhub.paths.columns import list_column
from semhub.paths.datatypes import cast_column
from semhub.paths.nesting import listed, scattered, structs, unlisted
from semhub.paths.nodes import Node, text_of
from semhub.paths.path import Variables
from semhub.paths.writing import filled

URI = "#uri"
"""Beside the properties' columns, under a name that no property can have."""


@dataclass(frozen=True, slots=True)
class Instances:
    """Those of one entity mapping, a row each."""

    entity: EntityPlan
    rows: Integers
    """The document that each comes from."""
    columns: pl.DataFrame
    """The properties, and `URI`."""


def instances(entity: EntityPlan, spec: MappingSpec, source: Focus) -> Instances:
    _, focus = source.below(entity.context)
    uris = _uris(entity, focus, spec.format)
    columns = pl.DataFrame([*_columns(entity.properties, focus), uris.alias(URI)])
    if spec.validation is not Validation.OFF:
        focus.fail(_incomplete(columns, entity.entity_type.root, entity.entity_type))
    return Instances(entity, focus.rows, columns)


def _uris(entity: EntityPlan, focus: Focus, format_: Format) -> pl.Series:
    uris = focus.text(entity.uri)
    if uris is None:
        return pl.Series(focus.each(partial(instance_uri, entity, format_=format_)), dtype=pl.String)
    if not uris.str.ends_with(format_).all(ignore_nulls=False):
        focus.fail((uris.str.strip_chars() == "").fill_null(True))
        other = Format.XML if format_ is Format.JSON else Format.JSON
        uris = uris.zip_with(uris.str.ends_with(format_), uris.str.strip_suffix(f".{other}") + f".{format_}")
    return uris


def _columns(plans: Sequence[PropertyPlan], focus: Focus) -> list[pl.Series]:
    """Nested, as `paths.nesting` has them. A structure with nothing mapped has no column."""
    columns = ((plan, (_structure if plan.target.structure else _scalar)(plan, focus)) for plan in plans)
    return [column.alias(plan.target.name) for plan, column in columns if column is not None]


def _incomplete(table: pl.DataFrame, definition: Definition, entity_type: EntityType) -> pl.Series:
    """Whether each row, or any structured value in it, lacks a required property."""
    lacking = pl.repeat(False, table.height, eager=True)
    for name, step in definition.properties.items():
        if step.required:
            lacking |= table[name].is_null() if name in table else True
        if step.structure and name in table:
            rows, values = unlisted(table[name])
            inner = _incomplete(values.struct.unnest(), entity_type.definitions[step.structure], entity_type)
            lacking.scatter(np.unique(rows[inner.to_numpy()]), True)
    return lacking


def _scalar(plan: PropertyPlan, focus: Focus) -> pl.Series:
    target = plan.target
    written = focus.texts(plan.path) if target.many else focus.text(plan.path)
    if written is None:
        found = focus.each(partial(_texts, plan))
        if target.many:
            return list_column([texts or None for texts in found])
        return pl.Series([texts[0] if texts else None for texts in found], dtype=pl.String)
    if not target.many:
        return _cast(filled(written), target.datatype, focus, np.arange(len(focus)))
    owners, items = unlisted(filled(written))
    kept, items = unlisted(_cast(items, target.datatype, focus, owners))
    return listed(owners[kept], items, len(focus))


def _cast(written: pl.Series, datatype: str | None, focus: Focus, owners: Integers) -> pl.Series:
    canonical = cast_column(written, datatype)
    if canonical.null_count() > written.null_count():
        uncast = (canonical.is_null() & written.is_not_null()).arg_true()
        focus.fail(owners[uncast.filter(written.gather(uncast).str.strip_chars(" \t\r\n") != "")])
    return canonical


def _texts(plan: PropertyPlan, node: Node, variables: Variables) -> list[str]:
    return [text_of(value) for value in property_values(plan, node, variables)]


def _structure(plan: PropertyPlan, focus: Focus) -> pl.Series | None:
    owners, inner = focus.below(plan.path)
    if not (children := _columns(plan.properties, inner)):
        return None
    rows, values = unlisted(structs(plan.target.name, children))
    owners = owners[rows]
    if plan.target.many:
        return listed(owners, values, len(focus))
    firsts = np.unique(owners, return_index=True)[1]
    if len(firsts) < len(owners):
        focus.fail(np.delete(owners, firsts))
        owners, values = owners[firsts], values.gather(firsts)
    return scattered(owners, values, len(focus))
