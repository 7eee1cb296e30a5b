"""Gives stored nested records their columns back, with one parse, so that they can be read like new ones.

Values are read loosely, and then written again. The columns count only for a record that has that very text,
which is any record that the hub wrote and nobody edited.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from semhub.model.documents import Documents, Flat, Format, Shape
from semhub.model.entity_types import Definition, EntityType
from semhub.model.errors import InputError
from semhub.paths.envelopes import json_instances, json_opening
from semhub.paths.nesting import Rows, listed, scattered, structs, unlisted
from semhub.paths.parsing import parse_json, parse_xml
from semhub.paths.path import INSTANCE, Step
from semhub.paths.scanning import FEW, Objects, from_instance_on
from semhub.paths.selections import Selection, holding_trees, in_chunks
from semhub.paths.writing import filled
from semhub.paths.xml_envelopes import xml_envelopes, xml_info

_ENDINGS = {
    Format.JSON: ("}}", ',"attachments":'),
    Format.XML: ("</es:instance></es:envelope>", "</es:instance><es:attachments>"),
}


def with_columns(documents: Documents, entity_type: EntityType) -> Documents:
    """The same documents. They stay as they are if nearly all can be read by column already."""
    flat = documents.flat
    if len(documents) <= FEW or (flat and (flat.known is None or flat.shape.entity_type != entity_type)):
        return documents
    format_ = flat.shape.format if flat else Format(documents.frame["format"][0])
    steps = entity_type.root.properties.values()
    is_flat_json = format_ is Format.JSON and not any(step.many or step.structure for step in steps)
    if is_flat_json or format_ not in _ENDINGS or len(Objects(documents).unread) <= FEW:
        return documents

    opening = json_opening(entity_type) if format_ is Format.JSON else xml_info(entity_type)
    sought = from_instance_on(documents, format_).str.starts_with(opening).fill_null(False)
    sought = sought & ~flat.knows() if flat else sought
    if sought.sum() <= FEW:
        return documents
    chunks = list(in_chunks(documents, sought.arg_true().to_numpy()))
    shape, others = Shape((*INSTANCE, entity_type.name), entity_type, format_), (~sought).arg_true()
    parts = [_recovered(documents.take(pl.Series(rows)), shape, entity_type) for rows in chunks]
    pooled = Documents.concat([*parts, documents.take(others)]).flat
    order = np.argsort(np.concatenate([*chunks, others.to_numpy()]), kind="stable")
    return Documents(documents.frame, pooled.take(pl.Series(order))) if pooled else documents


@holding_trees()
def _recovered(documents: Documents, shape: Shape, entity_type: EntityType) -> Documents:
    unread, contents = Documents(documents.frame), documents.frame["content"].to_list()
    try:
        values = [
            parse_json(each) if shape.format is Format.JSON else (parse_xml(each),) for each in contents
        ]
    except InputError:  # Whoever needs that document will say what is wrong with it.
        return unread
    found = _structs(
        Selection(values), [Step(name, None) for name in shape.root], entity_type.root, entity_type
    )
    if found is None:
        return unread
    columns = _as_column(*found, len(documents), many=False).struct.unnest()
    if shape.format is Format.JSON:
        written, flat = json_instances(entity_type, columns)
    else:
        written, flat = xml_envelopes(entity_type, columns, [xml_info(entity_type)], [])
    rest = from_instance_on(documents, shape.format)
    known = pl.select(
        pl.any_horizontal(
            pl.lit(rest).str.starts_with(pl.lit(written) + end) for end in _ENDINGS[shape.format]
        )
    ).to_series()
    if flat is None or known.all():
        return Documents(documents.frame, flat)
    rows = known.arg_true()
    blanked = [scattered(rows.to_numpy(), column.gather(rows), len(known)) for column in flat.columns]
    return Documents(documents.frame, Flat(shape, pl.DataFrame(blanked), known))


def _structs(
    holders: Selection, steps: list[Step], definition: Definition, entity_type: EntityType
) -> tuple[Rows, pl.Series] | None:
    """The objects that the steps lead to, after the holder of each. None if there are none."""
    found = holders.below(steps)
    if not found or not len(found[0]):
        return None
    children = list(_children(found[1], len(found[0]), definition, entity_type))
    if not children:
        return None
    kept, values = unlisted(structs("", children))
    return found[0][kept], values


def _children(
    objects: Selection, count: int, definition: Definition, entity_type: EntityType
) -> Iterator[pl.Series]:
    for name, step in definition.properties.items():
        if step.structure:
            steps = [Step(name, None), Step(step.structure, None)]
            found = _structs(objects, steps, entity_type.definitions[step.structure], entity_type)
        elif (plain := objects.below([Step(name, None)])) and (texts := plain[1].texts()) is not None:
            kept, texts = unlisted(filled(texts))
            found = plain[0][kept], texts
        else:
            found = None
        if found:
            yield _as_column(*found, count, step.many).alias(name)


def _as_column(owners: Rows, values: pl.Series, height: int, many: bool) -> pl.Series:
    if many:
        return listed(owners, values, height)
    owners, firsts = np.unique(owners, return_index=True)
    return scattered(owners, values.gather(firsts), height)
