"""The values of paths over a batch of documents, as columns."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from semhub.model.arrays import Integers
from semhub.model.documents import Documents
from semhub.model.entity_types import EntityType
from semhub.paths.functions import context_nodes
from semhub.paths.nesting import listed, places, values_below
from semhub.paths.nodes import ES, Node, root, text_of
from semhub.paths.path import ExpressionError, Keys, NamedPath, Path, PropertyPath, Step
from semhub.paths.recovery import with_columns
from semhub.paths.scanning import FEW, Objects, envelope_heads

TEXTS = pl.List(pl.String)
_NO_TEXT = pl.Series([[]], dtype=TEXTS)
_CHUNK = 20_000


def property_path(entity_type: EntityType, dotted: str) -> Path:
    return PropertyPath(dotted, entity_type.chain(dotted), entity_type)


def named_path(localname: str, namespace: str | None = "") -> Path:
    return NamedPath(localname, Step(localname, "" if namespace in (None, ES) else namespace))


def extract(documents: Documents, paths: Sequence[Path]) -> list[pl.Series]:
    """For each path, the text of what it selects in each document."""
    if len(documents) <= FEW:
        return _parsed(documents, paths)
    if modelled := next((path for path in paths if isinstance(path, PropertyPath)), None):
        documents = with_columns(documents, modelled.entity_type)
    objects = Objects(documents)
    held = {index: keys for index, path in enumerate(paths) if (keys := path.column(objects.shape))}
    in_headers = [i for i, path in enumerate(paths) if (path.keys() or ())[:2] == ("envelope", "headers")]
    found: dict[int, pl.Series] = {}
    unread = pl.Series(dtype=pl.UInt32)
    if held:
        found, unread = dict(zip(held, _read(objects, list(held.values())), strict=True)), objects.unread
    if in_headers:
        heads, positions = envelope_heads(documents)
        if not positions.has_nulls():
            per_head = _parsed(Documents.of(heads), [paths[index] for index in in_headers])
            found |= {index: each.gather(positions) for index, each in zip(in_headers, per_head, strict=True)}
    if len(unread) and len(found) < len(paths):
        return _parsed(documents, paths)
    if len(unread):
        order = pl.int_range(len(documents), dtype=pl.UInt32, eager=True)
        order.scatter(unread, pl.int_range(len(unread), dtype=pl.UInt32, eager=True) + len(documents))
        parsed = _parsed(documents.take(unread), paths)
        return [pl.concat([found[index], column]).gather(order) for index, column in enumerate(parsed)]
    rest = iter(_parsed(documents, [path for index, path in enumerate(paths) if index not in found]))
    return [found[index] if index in found else next(rest) for index in range(len(paths))]


def extract_items(documents: Documents, context: Path, paths: Sequence[Path]) -> pl.DataFrame:
    """A row for each node that `context` selects, with the text of what each path selects from it."""
    header = ["row", "item", *map(str, range(len(paths)))]
    rows = pl.int_range(len(documents), dtype=pl.UInt32, eager=True)
    parts = []
    if len(documents) > FEW and paths and (found := _items_by_column(documents, context, paths)):
        owners, lists, unread = found
        numbers = [pl.Series(each, dtype=pl.UInt32) for each in (owners, places(owners))]
        whole = pl.DataFrame(dict(zip(header, numbers + lists, strict=True)))
        if not len(unread):
            return whole
        parts.append(whole.filter(~pl.col("row").is_in(unread.implode())))
        rows, documents = unread, documents.take(unread)
    items = [
        (row, item, [_texts(path, node) for path in paths])
        for row, document in zip(rows, roots(documents), strict=True)
        for item, node in enumerate(context_nodes(context.select(document), document))
    ]
    numbers = [pl.Series([each[index] for each in items], dtype=pl.UInt32) for index in (0, 1)]
    lists = [list_column([texts[index] for *_, texts in items]) for index in range(len(paths))]
    parsed = pl.DataFrame(dict(zip(header, numbers + lists, strict=True)))
    return pl.concat([*parts, parsed]).sort("row", maintain_order=True) if parts else parsed


def roots(documents: Documents) -> Iterator[Node]:
    return map(root, documents)


def list_column(rows: Sequence[Sequence[str] | None]) -> pl.Series:
    if len(rows) <= FEW:
        return pl.Series(rows, dtype=TEXTS)
    import pyarrow as pa  # Polars makes a series of each list, which is many times slower.

    return pl.Series(pa.array(rows, pa.large_list(pa.large_string())))


def _parsed(documents: Documents, paths: Sequence[Path]) -> list[pl.Series]:
    if not paths:
        return []
    if len(documents) > _CHUNK:  # Python's lists of a whole large batch would take many times its memory.
        starts = range(0, len(documents), _CHUNK)
        chunks = [_parsed(documents.take(slice(start, start + _CHUNK)), paths) for start in starts]
        return [pl.concat(column) for column in zip(*chunks, strict=True)]
    texts = [[_texts(path, document) for path in paths] for document in roots(documents)]
    return [list_column([row[index] for row in texts]) for index in range(len(paths))]


def _texts(path: Path, node: Node) -> list[str]:
    try:
        return [text_of(item) for item in path.select(node)]
    except ExpressionError as error:
        raise error.at(node.uri, node.address) from None


def _items_by_column(
    documents: Documents, context: Path, paths: Sequence[Path]
) -> tuple[Integers, list[pl.Series], pl.Series] | None:
    """The row of each item, what each path selects from it, and the rows that are left to parse."""
    if not isinstance(context, PropertyPath):
        shape = (objects := Objects(documents)).shape
        held = [keys for path in paths if (keys := path.column(shape, shape.root))]
        if shape.root != context.keys() or len(held) < len(paths):
            return None
        return np.arange(len(documents)), _read(objects, held), objects.unread
    model, (first, *rest) = context.entity_type, (step.name for step in context.chain)
    below = [names for path in paths if (names := path.properties())]
    if len(below) < len(paths) or any(
        ".".join((first, *rest, *names)) not in model.leaves() for names in below
    ):
        return None
    if (objects := Objects(with_columns(documents, model))).shape.entity_type != model:
        return None
    owners, items = values_below(objects.columns([first])[first], rest)
    return owners, [_lists(items, names) for names in below], objects.unread


def _read(objects: Objects, held: Sequence[Keys]) -> list[pl.Series]:
    columns = objects.columns({keys[0] for keys in held})
    return [_lists(columns[name], below) for name, *below in held]


def _lists(column: pl.Series, below: Sequence[str]) -> pl.Series:
    if below or column.dtype != pl.String:
        lists = listed(*values_below(column, below), len(column)).alias("")
        return lists.zip_with(lists.is_not_null(), _NO_TEXT)
    lists = column.reshape((-1, 1)).arr.to_list().alias("")
    return lists.zip_with(column.is_not_null(), _NO_TEXT) if column.has_nulls() else lists
