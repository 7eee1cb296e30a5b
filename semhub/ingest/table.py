"""A user's table, as text."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from semhub.model.columns import find_header
from semhub.model.errors import InputError, suggest
from semhub.model.records import REJECT_SCHEMA

NO_REJECTS = pl.DataFrame(schema=REJECT_SCHEMA)
COMBINING = r"[\p{M}\x{1160}-\x{11FF}]"


@dataclass(frozen=True, slots=True)
class Table:
    """Every row that was read is in `columns` or in `rejects`."""

    columns: pl.DataFrame
    """Trimmed text, and null where a cell is empty."""
    lines: pl.Series
    file: str | None = None
    rejects: pl.DataFrame = field(default_factory=lambda: NO_REJECTS)
    nested: frozenset[str] = frozenset()
    """The columns that hold lists or objects. All their cells are JSON text."""
    notes: tuple[str, ...] = ()
    """What the reader took for granted, for the user to check."""
    opened: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The columns that were taken out of each nested one."""

    @classmethod
    def concat(cls, parts: Iterable[Table]) -> Table:
        """The parts of one file."""
        first, *rest = listed = list(parts)
        if not rest:
            return first
        nested = frozenset().union(*(part.nested for part in listed))
        return cls(
            pl.concat([part.with_json(nested).columns for part in listed], how="diagonal"),
            pl.concat([part.lines for part in listed]),
            first.file,
            pl.concat([part.rejects for part in listed]),
            nested,
            tuple(dict.fromkeys(note for part in listed for note in part.notes)),
        )

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def read(self) -> int:
        return len(self) + self.rejects.height

    @property
    def leaves(self) -> list[str]:
        return [header for headers in self.opened.values() for header in headers]

    def header(self, name: str, purpose: str) -> str:
        """The column that a user means by this name."""
        if found := find_header(name, self.columns.columns):
            return found
        problem = f"there is no column {name!r} for {purpose}"
        raise InputError(problem, suggest(name, self.columns.columns), self.file, "the header")

    def filter(self, keep: pl.Series) -> Table:
        return replace(self, columns=self.columns.filter(keep), lines=self.lines.filter(keep))

    def set_aside(self, reasons: pl.Series) -> Table:
        """Rejects the rows that have a reason."""
        if reasons.null_count() == len(reasons):
            return self
        bad = self.filter(reasons.is_not_null())
        rows = bad.columns.select(pl.struct(pl.all()).struct.json_encode()).to_series()
        more = rejects_of(self.file, bad.lines, reasons.drop_nulls(), rows)
        return replace(self.filter(reasons.is_null()), rejects=pl.concat([self.rejects, more]).sort("line"))

    def with_json(self, names: frozenset[str]) -> Table:
        """With these columns as JSON text too."""
        if not (plain := [name for name in self.columns.columns if name in names - self.nested]):
            return self
        quoted = [json_string(pl.nth(self.columns.get_column_index(name))).alias(name) for name in plain]
        return replace(self, columns=self.columns.with_columns(quoted), nested=self.nested.union(plain))


def json_string(text: pl.Expr) -> pl.Expr:
    """Text in quotes, with JSON's escapes."""
    member = pl.struct(text.alias("")).struct.json_encode()
    return pl.when(text.is_not_null()).then(member.str.slice(len('{"":')).str.head(-1))


def first_reason(reasons: Iterable[pl.Series | None]) -> pl.Series | None:
    """For each row, the first of several checks that it fails."""
    given = [pl.lit(each) for each in reasons if each is not None]
    return pl.select(pl.coalesce(given)).to_series() if given else None


def rejects_of(
    file: str | None,
    lines: pl.Series | Sequence[int | None],
    reasons: pl.Series | Sequence[str],
    rows: pl.Series | Sequence[str | None],
) -> pl.DataFrame:
    if not len(reasons):
        return NO_REJECTS
    columns = {"file": [file] * len(reasons), "line": lines, "reason": reasons, "row": rows}
    return pl.DataFrame(columns, schema=REJECT_SCHEMA)


def tidied(table: Table, trim: bool = True, compose: bool = True) -> Table:
    """With cells trimmed, accents composed, and empty rows gone. A caller may know that a part is needless."""
    columns = table.columns
    if trim:
        cells = pl.all().str.strip_chars()
        columns = columns.select(pl.when(cells.str.len_bytes() > 0).then(cells).name.keep())
    if compose:
        loose = columns.select(pl.all().str.contains(COMBINING).any()).row(0)
        columns = columns.with_columns(
            column.str.normalize("NFC") for column, found in zip(columns, loose, strict=True) if found
        )
    table = replace(table, columns=columns)
    if all(column.has_nulls() for column in columns):
        return table.filter(columns.select(pl.any_horizontal(pl.all().is_not_null())).to_series())
    return table
