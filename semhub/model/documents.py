"""Documents, one at a time and as columns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from enum import StrEnum

import polars as pl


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


@dataclass(frozen=True, slots=True)
class Flat:
    """The scalars of JSON documents that were made from a table, kept so that paths need not parse them.

    In each document the object at `root` has exactly the children that are not null in `columns`.
    """

    root: tuple[str, ...]
    columns: pl.DataFrame
    """Text, a row per document."""
    unquoted: frozenset[str] = frozenset()
    """The columns that the JSON holds as numbers or booleans."""

    def same_shape(self, other: Flat | None) -> bool:
        return other is not None and (self.root, self.unquoted) == (other.root, other.unquoted)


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
        defaults: dict[str, object] = {"format": Format.JSON.value, "collections": []}
        absent = {
            name: pl.lit(defaults.get(name), dtype)
            for name, dtype in DOCUMENT_SCHEMA.items()
            if name not in frame.columns
        }
        return cls(frame.with_columns(**absent).select(DOCUMENT_SCHEMA.names()).cast(DOCUMENT_SCHEMA), flat)

    @classmethod
    def concat(cls, batches: Iterable[Documents]) -> Documents:
        filled = [batch for batch in batches if len(batch)]
        if len(filled) < 2:
            return filled[0] if filled else cls.of([])
        flat = filled[0].flat
        if flat and all(flat.same_shape(batch.flat) for batch in filled):
            columns = [batch.flat.columns for batch in filled if batch.flat]
            flat = replace(flat, columns=pl.concat(columns, how="diagonal"))
        else:
            flat = None
        return cls(pl.concat([batch.frame for batch in filled]), flat)

    def __len__(self) -> int:
        return self.frame.height

    def __iter__(self) -> Iterator[Document]:
        for uri, content, format_, *rest in self.frame.select(DOCUMENT_SCHEMA.names()).iter_rows():
            yield Document(uri, content, Format(format_), *rest)

    def take(self, rows: pl.Series | Sequence[int] | slice) -> Documents:
        if self._is_every_row(rows):
            return self  # Even where text is shared, a copy costs 16 bytes a cell.
        return Documents(self.frame[rows], self.flat and replace(self.flat, columns=self.flat.columns[rows]))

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
