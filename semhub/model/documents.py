"""Documents, one at a time and as columns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from enum import StrEnum

import polars as pl

from semhub.model.entity_types import EntityType


class Database(StrEnum):
    STAGING = "staging"
    FINAL = "final"


class Format(StrEnum):
    JSON = "json"
    XML = "xml"
    TEXT = "text"
    BINARY = "binary"  # Held as base64.


@dataclass(frozen=True, slots=True)
class Document:
    uri: str
    content: str
    format: Format = Format.JSON
    collections: Sequence[str] = ()
    metadata: str | None = None
    """Permissions and metadata values, as JSON. Kept and handed back, never interpreted."""
    source: str | None = None
    source_id: str | None = None
    """The source's own id for the record, where it has one."""
    updated: datetime | None = None
    """The source's time, in UTC. Never the time of loading."""
    file: str | None = None
    line: int | None = None
    origin: str | None = None
    """The URI of the document that this one was mapped from."""


DOCUMENT_SCHEMA = pl.Schema(
    {
        "uri": pl.String(),
        "content": pl.String(),
        "format": pl.String(),
        "collections": pl.List(pl.String),
        "metadata": pl.String(),
        "source": pl.String(),
        "source_id": pl.String(),
        "updated": pl.Datetime("us", "UTC"),
        "file": pl.String(),
        "line": pl.Int64(),
        "origin": pl.String(),
    }
)
_DEFAULTS: dict[str, object] = {"format": Format.JSON.value, "collections": []}
_COLUMNS = [
    (name, pl.col(name).cast(dtype), pl.lit(_DEFAULTS.get(name), dtype).alias(name))
    for name, dtype in DOCUMENT_SCHEMA.items()
]


@dataclass(frozen=True, slots=True)
class Shape:
    """Where documents have the object whose children are columns."""

    root: tuple[str, ...]
    entity_type: EntityType | None = None
    """The model that the hub wrote them by. Only with one can columns hold structures and arrays."""
    format: Format = Format.JSON


@dataclass(frozen=True, slots=True)
class Flat:
    """The columns that documents were written from, kept beside them so that no later stage parses them.

    In each document the object at the shape's root has exactly the children that are not null in `columns`.
    """

    shape: Shape
    columns: pl.DataFrame
    """A row per document: text, or structs and lists of it."""
    known: pl.Series | None = None
    """Whether the columns describe each document, unless they describe them all. The others' rows are null."""

    @property
    def is_plain_json(self) -> bool:
        """Whether the objects are JSON with nothing nested in them."""
        return self.shape.format is Format.JSON and all(dtype == pl.String for dtype in self.columns.dtypes)

    def take(self, rows: pl.Series | Sequence[int] | slice) -> Flat:
        return Flat(self.shape, self.columns[rows], None if self.known is None else self.known[rows])

    def knows(self) -> pl.Series:
        return pl.repeat(True, self.columns.height, eager=True) if self.known is None else self.known


@dataclass(frozen=True, slots=True)
class Documents:
    """A batch. `frame` has at least the columns of `DOCUMENT_SCHEMA`; engines name a document by its row."""

    frame: pl.DataFrame
    flat: Flat | None = None

    @classmethod
    def of(cls, documents: Iterable[Document]) -> Documents:
        listed = list(documents)
        columns = {f.name: [getattr(document, f.name) for document in listed] for f in fields(Document)}
        columns["collections"] = [list(names) for names in columns["collections"]]
        return cls(pl.DataFrame(columns, schema=DOCUMENT_SCHEMA))

    @classmethod
    def from_columns(cls, frame: pl.DataFrame, flat: Flat | None = None) -> Documents:
        """From a frame that has at least `uri` and `content`. Other columns get their defaults."""
        present = set(frame.columns)
        columns = (given if name in present else default for name, given, default in _COLUMNS)
        return cls(frame.select_seq(columns), flat)

    @classmethod
    def concat(cls, batches: Iterable[Documents]) -> Documents:
        filled = [batch for batch in batches if len(batch)]
        if len(filled) < 2:
            return filled[0] if filled else cls.of([])
        return cls(pl.concat([batch.frame for batch in filled]), _pooled(filled))

    def __len__(self) -> int:
        return self.frame.height

    def __iter__(self) -> Iterator[Document]:
        own = pl.DataFrame(list(map(self.frame.get_column, DOCUMENT_SCHEMA)))  # Quicker than a `select`.
        for uri, content, format_, *rest in own.iter_rows():
            yield Document(uri, content, Format(format_), *rest)

    def take(self, rows: pl.Series | Sequence[int] | slice) -> Documents:
        if self._is_every_row(rows):
            return self  # Even where text is shared, a copy costs 16 bytes a cell.
        return Documents(self.frame[rows], self.flat and self.flat.take(rows))

    def rechunked(self) -> Documents:
        """For many `take`s, each of which would otherwise join the pieces of every nested column."""
        return Documents(self.frame, self.flat and replace(self.flat, columns=self.flat.columns.rechunk()))

    def filter(self, keep: pl.Series | pl.Expr) -> Documents:
        kept = keep if isinstance(keep, pl.Series) else self.frame.select(keep).to_series()
        return self if kept.sum() == len(self) else self.take(kept.arg_true())

    def with_columns(self, **columns: pl.Expr | pl.Series) -> Documents:
        """A copy with these columns replaced. New content drops the flat columns, which described the old."""
        return Documents(self.frame.with_columns(**columns), None if "content" in columns else self.flat)

    def _is_every_row(self, rows: pl.Series | Sequence[int] | slice) -> bool:
        if not isinstance(rows, pl.Series) or len(rows) != len(self):
            return False
        return rows.is_sorted() and rows.is_unique().all()


def _pooled(batches: Sequence[Documents]) -> Flat | None:
    """The columns of the batches end to end, of the shape that the largest has."""
    described = [batch.flat for batch in batches if batch.flat]
    if not described:
        return None
    largest = max(described, key=lambda flat: flat.columns.height)
    shape = largest.shape
    own = [batch.flat if batch.flat and batch.flat.shape == shape else None for batch in batches]
    if not all(own) and largest.is_plain_json:
        return None  # Scanning them all is quicker than parsing the others.
    flats = [
        flat or Flat(shape, largest.columns.clear(len(batch)), pl.repeat(False, len(batch), eager=True))
        for flat, batch in zip(own, batches, strict=True)
    ]
    known = None if all(flat.known is None for flat in flats) else pl.concat(flat.knows() for flat in flats)
    return Flat(shape, pl.concat([flat.columns for flat in flats], how="diagonal_relaxed"), known)
