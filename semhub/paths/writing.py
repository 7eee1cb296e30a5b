"""What the writers of JSON and XML envelopes share: the columns that they take, and text joined in one pass."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

import numpy as np
import polars as pl

from semhub.model.documents import Flat, Format, Shape
from semhub.model.entity_types import Definition, EntityType
from semhub.paths.nesting import listed, structs, unlisted
from semhub.paths.path import INSTANCE

Piece: TypeAlias = str | pl.Expr
"""Text for each row. A null adds nothing."""


def property_columns(entity_type: EntityType, columns: pl.DataFrame) -> dict[str, pl.Series]:
    """The model's properties, nested. A structure may also be given as columns with dotted names."""
    given = {column.name: column for column in columns.get_columns()}
    return dict(_nested(entity_type, entity_type.root, given))


def flat_of(entity_type: EntityType, values: Mapping[str, pl.Series], format_: Format) -> Flat | None:
    """None if some single property has several values."""
    if not values or not _fits(entity_type, entity_type.root, {n: v.dtype for n, v in values.items()}):
        return None
    shape = Shape((*INSTANCE, entity_type.name), entity_type, format_)
    return Flat(shape, pl.DataFrame(list(values.values())))


def where(rows: pl.Series, text: str) -> list[Piece]:
    if not text or not rows.any():
        return []
    return [text if rows.all(ignore_nulls=False) else pl.when(pl.lit(rows)).then(pl.lit(text))]


def joined(pieces: Iterable[Piece], columns: pl.DataFrame) -> pl.Series:
    """The pieces end to end, for each row of the columns that they may refer to."""
    parts = [pl.lit(piece) if isinstance(piece, str) else piece for piece in joined_literals(pieces)]
    text = pl.concat_str(parts or [pl.lit("")], ignore_nulls=True)
    return columns.with_columns(text.alias("#content"))["#content"].alias("content")


def joined_literals(pieces: Iterable[Piece]) -> list[Piece]:
    fewer: list[Piece] = []
    for piece in pieces:
        if isinstance(piece, str) and fewer and isinstance(last := fewer[-1], str):
            fewer[-1] = last + piece
        else:
            fewer.append(piece)
    return fewer


def escaped(column: pl.Series, needs_escape: str, escapes: Mapping[str, str]) -> pl.Series:
    """Few values need it, and finding them costs less than copying all."""
    rows = column.str.contains(needs_escape).arg_true()
    return (
        column.clone().scatter(rows, column.gather(rows).str.replace_many(escapes)) if len(rows) else column
    )


def _nested(
    entity_type: EntityType, definition: Definition, given: Mapping[str, pl.Series]
) -> Iterator[tuple[str, pl.Series]]:
    for name, step in definition.properties.items():
        if name in given and not step.structure:
            column = filled(given[name])
        elif name in given and given[name].dtype.is_nested():
            column = given[name]
        elif step.structure:
            below = {n.removeprefix(f"{name}."): c for n, c in given.items() if n.startswith(f"{name}.")}
            children = below and dict(_nested(entity_type, entity_type.definitions[step.structure], below))
            if not children:
                continue
            column = structs(name, list(children.values()))
        else:
            continue
        if step.many and column.dtype != pl.List:
            column = listed(*unlisted(column), len(column))
        yield name, column if column.name == name else column.alias(name)


def filled(column: pl.Series) -> pl.Series:
    """With null for what is empty."""
    if column.dtype == pl.Null:
        return column.cast(pl.String)
    if column.dtype == pl.String:
        return column.replace("", None) if (column == "").any() else column
    rows, items = unlisted(column)
    kept = np.flatnonzero((items != "").fill_null(False).to_numpy())
    return listed(rows[kept], items.gather(kept), len(column))


def _fits(entity_type: EntityType, definition: Definition, dtypes: Mapping[str, object]) -> bool:
    for name, dtype in dtypes.items():
        step = definition.properties[name]
        if isinstance(dtype, pl.List) != step.many:
            return False
        item = dtype.inner if isinstance(dtype, pl.List) else dtype
        inside = item.to_schema() if isinstance(item, pl.Struct) else {}
        if step.structure and not _fits(entity_type, entity_type.definitions[step.structure], inside):
            return False
    return True
