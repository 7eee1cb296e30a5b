"""Gives each row of a table its source, id and source time."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from hashlib import blake2b
from pathlib import Path

import polars as pl

from semhub.ingest.table import Table, first_reason
from semhub.ingest.text import stem_of
from semhub.model.columns import ColumnFormat, Columns, header_key
from semhub.model.documents import DOCUMENT_SCHEMA, Documents
from semhub.model.errors import InputError

_MOMENT = DOCUMENT_SCHEMA["updated"]
_PURPOSES = {"id": "the id", "source": "the source", "updated": "the time of update", "deleted": "tombstones"}
# Beside the booleans: the operations of change data capture.
_TOMBSTONES = {
    **dict.fromkeys(("d", "del", "delete", "deleted", "removed"), "true"),
    **dict.fromkeys(("i", "insert", "c", "create", "r", "u", "update", "upsert", "active"), "false"),
}


@dataclass(frozen=True, slots=True)
class Identified:
    table: Table
    """The rows that were accepted, with all their columns, and all the rejects."""
    source: pl.Series
    source_id: pl.Series
    updated: pl.Series
    deleted: pl.Series
    consumed: tuple[str, ...]
    """The columns that those four came from."""

    @property
    def columns(self) -> pl.DataFrame:
        """The other columns. One that was opened gives its place to what it held."""
        table, opened = self.table, self.table.opened
        own = [header for header in table.columns.columns if header not in table.leaves]
        headers = [each for header in own for each in opened.get(header, (header,))]
        return pl.DataFrame([table.columns[header] for header in headers if header not in self.consumed])

    @property
    def rejects(self) -> pl.DataFrame:
        return self.table.rejects

    def set_aside(self, reasons: pl.Series) -> Identified:
        identity = (self.source, self.source_id, self.updated, self.deleted)
        source, source_id, updated, deleted = (column.filter(reasons.is_null()) for column in identity)
        return Identified(self.table.set_aside(reasons), source, source_id, updated, deleted, self.consumed)

    def frame(self, uri: pl.Series, content: pl.Series) -> pl.DataFrame:
        """The columns of a document for each row."""
        file = pl.Series("file", [self.table.file], pl.String).new_from_index(0, len(self.table))
        place = file, self.table.lines.alias("line")
        return pl.DataFrame(
            [uri.alias("uri"), content.alias("content"), self.source, self.source_id, self.updated, *place]
        )

    def split(self, documents: Documents) -> tuple[Documents, Documents]:
        """The documents of the living rows and of the tombstones, to be applied in that order.

        A tombstone is left out, and so counts as stale, when the same record comes back after it.
        """
        if not self.deleted.any():
            return documents, documents.take(slice(0))
        order = pl.DataFrame([self.source, self.source_id, self.updated, self.deleted]).with_row_index()
        last = order.sort("updated", "index").unique(["source", "source_id"], keep="last")
        return documents.filter(~self.deleted), documents.take(last.filter("deleted")["index"].sort())


@dataclass(slots=True)
class Occurrences:
    """Numbers identical rows, across all the parts that it is given."""

    seen: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))

    def ids(self, columns: pl.DataFrame) -> pl.Series:
        """Ids that follow from the values, whatever the order and spelling of the headers."""
        cells = [f"\x1e{header_key(c.name)}\x1f" + pl.lit(c) for c in sorted(columns, key=_header_key)]
        rows = pl.select(pl.concat_str(cells, ignore_nulls=True).cast(pl.Binary)).to_series()
        # Polars' own hashes may change with its version, and these are stored.
        digests = pl.Series([blake2b(row, digest_size=8).hexdigest() for row in rows], dtype=pl.String)
        self.seen = pl.concat([self.seen, digests])
        if self.seen.n_unique() == len(self.seen):
            return digests
        digest = pl.first()
        number = pl.int_range(1, pl.len() + 1).over(digest)
        numbered = pl.when(number > 1).then(pl.format("{}-{}", digest, number)).otherwise(digest)
        return self.seen.to_frame().select(numbered).to_series().tail(len(digests))


def source_of(file: Path | str) -> str:
    """The source that a file stands for: its name, without extensions."""
    return stem_of(Path(file))


def identify(
    table: Table, columns: Columns, source: str | None = None, occurrences: Occurrences | None = None
) -> Identified:
    """`source` defaults to the file's name. Rows with no id, or with an unreadable time, are set aside."""
    source = source or (source_of(table.file) if table.file else None)
    columns = columns.of(source or "")
    if not source and not columns.source:
        raise InputError("these records have no source", "Give as_source, its name, or source, its column.")
    if not table.columns.width:
        nothing = pl.Series(dtype=pl.String)
        return Identified(table, nothing, nothing, nothing.cast(_MOMENT), nothing.cast(pl.Boolean), ())
    if columns.deleted and table.columns.width == len(columns.named.keys() - {"updated"}):
        columns = replace(
            columns, updated=None
        )  # A bare list of tombstones, of a source whose rows have times.
    names = {role: table.header(name, _PURPOSES[role]) for role, name in columns.named.items()}
    found = {role: table.columns[name] for role, name in names.items()}
    reasons: list[pl.Series | None] = [
        _where(found[role].is_null(), f"{names[role]}: the row has no {role}")
        for role in ("id", "source")
        if role in found and found[role].has_nulls()
    ]
    for role, read in (("updated", _moments), ("deleted", _tombstones)):
        if role in found:
            found[role], faulty = read(found[role], columns, table.file)
            reasons.append(faulty)
    if (reason := first_reason(reasons)) is not None:
        table, found = table.set_aside(reason), {r: c.filter(reason.is_null()) for r, c in found.items()}
    if "id" not in found:
        changing = [names[role] for role in ("updated", "deleted") if role in names]
        found["id"] = (occurrences or Occurrences()).ids(table.columns.drop({*changing, *table.leaves}))

    def column(role: str, default: object, dtype: pl.DataType) -> pl.Series:
        return (
            found[role] if role in found else pl.Series([default], dtype=dtype).new_from_index(0, len(table))
        )

    return Identified(
        table,
        column("source", source, pl.String()).alias("source"),
        found["id"].alias("source_id"),
        column("updated", None, _MOMENT).alias("updated"),
        column("deleted", False, pl.Boolean()).alias("deleted"),
        tuple(dict.fromkeys(names.values())),
    )


def _moments(text: pl.Series, columns: Columns, file: str | None) -> tuple[pl.Series, pl.Series | None]:
    from semhub.ingest.values import faults, read_values, settled
    from semhub.paths.datatypes import typed

    values = read_values(text, settled(text, ColumnFormat("dateTime", columns.date_order), file))
    moments = values.to_frame().select(typed(pl.first(), "dateTime")).to_series()
    if moments.null_count() > text.null_count():  # Seconds or milliseconds since 1970.
        digits = text.str.extract(r"^(?:[0-9]{10}|[0-9]{13})$", 0).str.pad_end(16, "0")
        moments = moments.fill_null(digits.cast(pl.Int64).cast(_MOMENT))
    return moments, faults(text, moments, "dateTime")


def _tombstones(text: pl.Series, columns: Columns, file: str | None) -> tuple[pl.Series, pl.Series | None]:
    """A flag, an operation, or the date of deletion."""
    from semhub.ingest.values import BOOLEANS, faults, read_values

    flags = text.str.to_lowercase().replace_strict(BOOLEANS | _TOMBSTONES, default=None)
    if flags.null_count() > text.null_count():
        flags = flags.fill_null(_where(read_values(text, ColumnFormat("date")).is_not_null(), "true"))
    return flags.eq_missing("true"), faults(text, flags, "boolean")


def _where(rows: pl.Series, text: str) -> pl.Series:
    return pl.select(pl.when(pl.lit(rows)).then(pl.lit(text))).to_series()


def _header_key(column: pl.Series) -> str:
    return header_key(column.name)
