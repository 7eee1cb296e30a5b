"""The route for flat JSON. Plain paths and literals need no loop over documents, and no envelope does.

It writes the same bytes as the other route, to which it leaves every row that is at all unusual: one that is
not flat, fails, lacks a required property or has no URI.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from semhub.mapping.column_plan import Column, Computed, EntityColumns, Joined, NotFlatError, plan_columns
from semhub.mapping.instances import instance_uri, property_values, source_root
from semhub.mapping.outputs import Outputs
from semhub.mapping.plan import Plan
from semhub.mapping.writing import EnvelopeWriter
from semhub.model.documents import Documents, Format
from semhub.model.errors import LimitError, SemhubError
from semhub.model.mapping import SOURCE_URI, Validation
from semhub.paths.columns import list_column
from semhub.paths.datatypes import cast_column
from semhub.paths.envelopes import envelopes
from semhub.paths.nodes import Node, root, text_of
from semhub.paths.parsing import dump_json
from semhub.paths.path import Variables
from semhub.paths.scanning import envelope_heads, flat_columns, flat_root

_URI = "#uri"
"""Beside the properties' columns, under a name that no property can have."""


def map_by_column(
    plan: Plan, documents: Documents, variables: Variables, stamp: str, user: str
) -> tuple[list[Outputs], pl.Series]:
    """The outputs, and the rows that are left to do."""
    rows = pl.int_range(len(documents), dtype=pl.UInt32, eager=True).alias("row")
    at = flat_root(documents)
    try:
        entities = plan_columns(plan, at)
    except NotFlatError:
        return [], rows
    heads, positions = envelope_heads(documents)
    source, unread = flat_columns(documents, at, {name for each in entities for name in each.names} or {""})
    unusual = positions.is_null().scatter(unread, True)
    if unusual.all():
        return [], rows

    computed, failed = _compute(plan, entities, documents, variables, unusual)
    unusual = unusual.scatter(failed, True) if failed else unusual
    tables = []
    for entity in entities:
        table, unfit = _table(entity, source, computed, documents.frame["uri"])
        tables.append(table)
        unusual |= unfit if plan.spec.validation is Validation.OFF else unfit | _incomplete(entity, table)

    writers = [EnvelopeWriter(plan.spec, head, root(head), stamp, user) for head in heads]
    headers = _per_row([dump_json(writer.headers()) for writer in writers], positions)
    triples = _per_row([dump_json(writer.triples()) for writer in writers], positions)
    attachments = pl.lit(documents.frame["content"]) if plan.spec.attach_source else None
    outputs, left = [], unusual.arg_true()
    for entity, table in zip(entities, tables, strict=True):
        content, flat = envelopes(entity.plan.entity_type, table, headers, triples, attachments)
        frame = pl.DataFrame([rows, table[_URI].alias("uri"), content]).with_columns(
            sole=entity is entities[0]
        )
        if len(left):
            frame = frame.filter(~unusual)
            flat = flat and replace(flat, columns=flat.columns.filter(~unusual))
        outputs.append(Outputs(entity.plan, frame, flat))
    return outputs, left


def _compute(
    plan: Plan, entities: Sequence[EntityColumns], documents: Documents, variables: Variables, skip: pl.Series
) -> tuple[dict[Computed, pl.Series], list[int]]:
    """Evaluates, a document at a time, only the expressions that need it. Also gives the rows that failed."""
    wanted = [each for entity in entities for each in entity.computed]
    if not wanted:
        return {}, []
    nothing, found, failed = [None] * len(wanted), [], []
    for row, (document, skipped) in enumerate(zip(documents, skip.to_list(), strict=True)):
        cells: Sequence[Any] = nothing
        if not skipped:
            source, own = source_root(root(document), plan.spec), {**variables, SOURCE_URI: document.uri}
            try:
                cells = [_cell(each, source, own) for each in wanted]
            except LimitError:
                raise
            except SemhubError:
                failed.append(row)
        found.append(cells)
    columns = {
        each: list_column(cells) if each.many else pl.Series(cells, dtype=pl.String)
        for each, cells in zip(wanted, zip(*found, strict=True), strict=True)
    }
    return columns, failed


def _cell(computed: Computed, node: Node, variables: Variables) -> str | list[str] | None:
    for key in computed.context:
        node = node.children(key)[0]
    if computed.property is None:
        return instance_uri(computed.entity, node, variables, Format.JSON)
    texts = [text_of(value) for value in property_values(computed.property, node, variables)]
    return texts if computed.many else texts[0] if texts else None


def _table(
    entity: EntityColumns, source: pl.DataFrame, computed: dict[Computed, pl.Series], uris: pl.Series
) -> tuple[pl.DataFrame, pl.Series]:
    """The canonical text of each property and the URI, and the rows where any of them is unfit."""
    uri = computed[entity.uri] if isinstance(entity.uri, Computed) else _joined(entity.uri, source, uris)
    if not uri.str.ends_with("json").all(ignore_nulls=False):
        suffixed = uri.str.strip_suffix(".xml") + ".json"
        uri = uri.zip_with(uri.str.ends_with("json") | (uri.str.strip_chars() == ""), suffixed)
    unfit = uri.str.ends_with("json").fill_null(False).not_()
    columns = {_URI: uri}
    for plan, value in entity.values:
        if isinstance(value, Computed):
            columns[plan.dotted] = computed[value]
            continue
        written = _joined(value, source, uris)
        columns[plan.dotted] = canonical = cast_column(written, plan.target.datatype)
        if canonical.null_count() > written.null_count():
            unfit |= (canonical.is_null() & (written != "")).fill_null(False)
    return pl.DataFrame(columns), unfit


def _incomplete(entity: EntityColumns, table: pl.DataFrame) -> pl.Series:
    """Errs on the safe side: a required part of a structure counts even where the structure is absent."""
    incomplete = pl.repeat(False, len(table), eager=True)
    for path, chain in entity.plan.entity_type.leaves().items():
        if any(step.required for step in chain):
            if path not in table:
                return pl.repeat(True, len(table), eager=True)
            column = table[path]
            incomplete |= (column == "" if column.dtype == pl.String else column.list.len() == 0).fill_null(
                True
            )
    return incomplete


def _joined(text: Joined, source: pl.DataFrame, uris: pl.Series) -> pl.Series:
    parts = [(uris if p.name is None else source[p.name]) if isinstance(p, Column) else p for p in text]
    if len(parts) == 1 and isinstance(parts[0], pl.Series):
        return parts[0]
    joined = pl.concat_str([pl.lit(part) for part in parts], ignore_nulls=True)
    return uris.to_frame("text").with_columns(text=joined).to_series()


def _per_row(texts: list[str], positions: pl.Series) -> str | pl.Expr:
    return texts[0] if len(set(texts)) == 1 else pl.lit(pl.Series(texts, dtype=pl.String).gather(positions))
