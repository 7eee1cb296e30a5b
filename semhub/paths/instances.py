"""Reads and edits the instance in an envelope by its model, in JSON and XML alike."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from semhub.model.arrays import Integers
from semhub.model.documents import Document, Documents, Flat
from semhub.model.entity_types import Definition, EntityType, Models, Property
from semhub.paths.columns import roots
from semhub.paths.datatypes import cast_text, lenient_value
from semhub.paths.editing import Visible, prune_xml, pruned_json, replace_property, visible_parts
from semhub.paths.envelopes import envelopes
from semhub.paths.nesting import places, unlisted
from semhub.paths.nodes import (
    Node,
    XmlNode,
    claimed_type,
    entity_node,
    instance_node,
    is_info,
    root,
    unwrapped,
)
from semhub.paths.parsing import dump_json, dump_xml, parse
from semhub.paths.path import INSTANCE
from semhub.paths.recovery import with_columns
from semhub.paths.scanning import FEW, Objects, claimed_titles, envelope_heads

LEAF_SCHEMA = pl.Schema(
    {
        "row": pl.UInt32(),
        "property": pl.String(),
        "node": pl.String(),
        "position": pl.UInt32(),
        "value": pl.String(),
    }
)


def instance_of(document: Document, entity_type: EntityType | None) -> dict[str, Any]:
    """The instance as JSON, without type wrappers. A single property that has several values gives a list."""
    return _object(*_entity(root(document), entity_type), entity_type)


def leaf_values(documents: Documents, entity_type: EntityType | None) -> pl.DataFrame:
    """A row of `LEAF_SCHEMA` for each scalar that is not empty, as it is written, in no promised order."""
    documents = with_columns(documents, entity_type) if entity_type else documents
    rows: Sequence[int] = range(len(documents))
    parts = []
    if len(documents) > FEW and (
        names := _column_names(objects := Objects(documents), documents, entity_type)
    ):
        parts = [leaves for column in objects.columns(names) for leaves in _column_leaves(column)]
        rows, documents = objects.unread.to_list(), documents.take(objects.unread)
    leaves = []
    for row, document in zip(rows, roots(documents), strict=True):
        seen: Counter[str] = Counter()
        for path, place, text in _leaves(*_entity(document, entity_type), entity_type, "", ""):
            leaves.append((row, path, place, seen[path], text))
            seen[path] += 1
    parsed = pl.DataFrame(leaves, LEAF_SCHEMA, orient="row")
    return pl.concat([*pl.collect_all(parts), parsed]) if parts else parsed


def entity_type_of(documents: Documents, models: Models) -> pl.Series:
    """The model that each envelope claims, by the title in its `info` or else by its only wrapper."""
    flat = documents.flat
    if flat and flat.known is None and (model := flat.shape.entity_type) and model.name in models:
        return pl.Series("entity_type", [model.name]).new_from_index(0, len(documents))
    if len(documents) <= FEW:
        return pl.Series(
            "entity_type", [_claim(document, models) for document in roots(documents)], pl.String
        )
    titles = claimed_titles(documents).alias("entity_type")
    unknown = titles.is_in(list(models)).fill_null(False).not_()
    titles = titles.set(unknown, None)
    if models:
        rows = (unknown & documents.frame["content"].str.contains_any(list(models))).arg_true()
        titles.scatter(
            rows, pl.Series([_claim(d, models) for d in roots(documents.take(rows))], dtype=pl.String)
        )
    return titles


def replace_values(documents: Documents, entity_type: EntityType, replacements: pl.DataFrame) -> Documents:
    """In each `row`, gives `property` the value `new` where it has `old`. A null `old` sets it outright."""
    if replacements.is_empty():
        return documents
    changes: dict[int, dict[str, dict[str | None, str | None]]] = {}
    for row, path, old, new in replacements.select("row", "property", "old", "new").iter_rows():
        changes.setdefault(row, {}).setdefault(path, {})[old] = new
    rows = sorted(changes)
    edited = []
    for row, document in zip(rows, roots(documents.take(rows)), strict=True):
        for path, new_by_old in changes[row].items():
            *above, last = entity_type.chain(path)
            holders = [entity_node(document, entity_type.name)]
            for step in above:
                holders = [
                    unwrapped(c, step.structure) for holder in holders for c in holder.children(step.name)
                ]
            for holder in holders:
                replace_property(holder, last, new_by_old)
        edited.append(document)
    content = documents.frame["content"].clone().scatter(rows, [_written(document) for document in edited])
    frame = documents.frame.with_columns(content)
    flat, paths = documents.flat, {path for by_path in changes.values() for path in by_path}
    if not flat or flat.shape.entity_type != entity_type or not paths <= _text_columns(flat):
        return Documents(frame)
    for path, new in replacements.select("property", "new").drop_nulls().unique().iter_rows():
        if not cast_text(new, entity_type.chain(path)[-1].datatype):
            return Documents(frame)  # The value is now empty or quoted, unlike its column.
    known = flat.knows().gather(rows)
    entities = [
        entity_node(d, entity_type.name) if own else None for d, own in zip(edited, known, strict=True)
    ]
    changed = [
        flat.columns[name]
        .clone()
        .scatter(rows, pl.Series([_text(e and e.child(name)) for e in entities], dtype=pl.String))
        for name in paths
    ]
    return Documents(frame, replace(flat, columns=flat.columns.with_columns(changed)))


def redact(documents: Documents, entity_type: EntityType) -> Documents:
    """What a reader who is not cleared may see: the properties that are not pii, and the sources' names."""
    visible, flat = visible_parts(entity_type), documents.flat
    is_whole = flat and flat.known is None and flat.shape.entity_type == entity_type and flat.is_plain_json
    if flat and is_whole and len(documents) > FEW:
        heads, positions = envelope_heads(documents)
        if not positions.has_nulls():
            cut = [dump_json(pruned_json(parse(head), visible)["envelope"]["headers"]) for head in heads]
            personal = [name for name, step in entity_type.root.properties.items() if step.pii]
            columns = flat.columns.with_row_index("#row").drop(personal, strict=False)
            content, flat = envelopes(entity_type, columns, pl.lit(pl.Series(cut).gather(positions)))
            return Documents(documents.frame.with_columns(content), flat)
    redacted = [_redacted(document, visible) for document in roots(documents)]
    return documents.with_columns(content=pl.Series(redacted, dtype=pl.String))


def _entity(document: Node, entity_type: EntityType | None) -> tuple[Node, Definition | None]:
    if entity_type is None:
        return entity_node(document, None), None
    return entity_node(document, entity_type.name), entity_type.root


def _properties(node: Node, definition: Definition | None) -> Iterator[tuple[Property, Sequence[Node]]]:
    """Each property with its nodes. Without a model, the node's children stand for them."""
    if definition:
        return ((step, node.children(name)) for name, step in definition.properties.items())
    names = dict.fromkeys(
        child.name for child in node.children() if not is_info(child) or node.name != "instance"
    )
    listed = node.value if isinstance(node.value, dict) else {}
    return (
        (Property(name, None, many=isinstance(listed.get(name), list)), node.children(name)) for name in names
    )


def _inside(
    child: Node, step: Property, entity_type: EntityType | None
) -> tuple[Node, Definition | None] | None:
    """The holder of a structured value's properties, with their definition. None for a scalar."""
    if entity_type and step.structure:
        return unwrapped(child, step.structure), entity_type.definitions[step.structure]
    return None if child.is_leaf or (entity_type and isinstance(child, XmlNode)) else (child, None)


def _object(node: Node, definition: Definition | None, entity_type: EntityType | None) -> dict[str, Any]:
    found = {}
    for step, children in _properties(node, definition):
        values = [
            _object(*inside, entity_type)
            if (inside := _inside(child, step, entity_type))
            else _scalar(child, step)
            for child in children
        ]
        if values := [value for value in values if value not in ("", {})]:
            found[step.name] = values if step.many or len(values) > 1 else values[0]
    return found


def _scalar(node: Node, step: Property) -> Any:
    if step.datatype is None:
        return node.text if isinstance(node, XmlNode) else node.value
    return lenient_value(node.text, step.datatype)


def _leaves(
    node: Node, definition: Definition | None, entity_type: EntityType | None, above: str, place: str
) -> Iterator[tuple[str, str, str]]:
    for step, children in _properties(node, definition):
        for number, child in enumerate(children, 1):
            if inside := _inside(child, step, entity_type):
                if step.structure or not entity_type:
                    below = f"{place}/{step.name}/{number}".lstrip("/")
                    yield from _leaves(*inside, entity_type, f"{above}{step.name}.", below)
            elif text := child.text:
                yield above + step.name, place, text


def _column_names(objects: Objects, documents: Documents, entity_type: EntityType | None) -> list[str]:
    shape = objects.shape
    if entity_type is None:
        return documents.flat.columns.columns if documents.flat and shape.root == INSTANCE else []
    if shape.root not in (INSTANCE, (*INSTANCE, entity_type.name)):
        return []
    properties = entity_type.root.properties
    return [name for name, step in properties.items() if shape.entity_type or not step.structure]


def _column_leaves(column: pl.Series) -> Iterator[pl.LazyFrame]:
    if column.dtype != pl.String:
        yield from _nested_leaves(column, np.arange(len(column)), column.name, None)
        return
    values = column.to_frame("value").lazy().with_row_index("row").filter(pl.col("value") != "")
    yield values.select(
        "row", property=pl.lit(column.name), node=pl.lit(""), position=pl.lit(0, pl.UInt32), value="value"
    )


def _nested_leaves(
    column: pl.Series, rows: Integers, path: str, nodes: pl.Series | None
) -> Iterator[pl.LazyFrame]:
    """`rows` and `nodes` are those of each of the column's cells."""
    cells, values = unlisted(column)
    rows, nodes = rows[cells], None if nodes is None else nodes.gather(cells)
    if values.dtype == pl.Struct:
        own = f"{column.name}/" + pl.Series(places(cells) + 1).cast(pl.String)
        for child in values.struct.unnest():
            yield from _nested_leaves(
                child, rows, f"{path}.{child.name}", own if nodes is None else nodes + "/" + own
            )
    elif len(rows):
        leaves = pl.LazyFrame({"row": rows, "position": places(rows), "value": values})
        leaves = leaves.with_columns(property=pl.lit(path), node=pl.lit("" if nodes is None else nodes))
        yield leaves.select(LEAF_SCHEMA.names()).cast(LEAF_SCHEMA)


def _text_columns(flat: Flat) -> set[str]:
    return {name for name, dtype in flat.columns.schema.items() if dtype == pl.String}


def _claim(document: Node, models: Models) -> str | None:
    instance = instance_node(document)
    if instance is document:
        return None
    if title := claimed_type(instance):
        return title if title in models else None
    children = instance.children()
    return children[0].name if len(children) == 1 and children[0].name in models else None


def _redacted(document: Node, visible: Visible) -> str:
    if not isinstance(document, XmlNode):
        return dump_json(pruned_json(document.value, visible))
    prune_xml(document.value, visible.children.get(document.children()[0].name) or Visible())
    return dump_xml(document.value)


def _text(node: Node | None) -> str | None:
    return node.text if node else None


def _written(document: Node) -> str:
    return dump_xml(document.value) if isinstance(document, XmlNode) else dump_json(document.value)
