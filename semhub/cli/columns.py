"""The flags that say how to read a table, shared by `load`, `dedupe`, `init` and `add`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from semhub.cli.output import Flag
from semhub.model.columns import Columns, DateOrder, Layout
from semhub.model.errors import InputError

Repeated = Annotated[tuple[str, ...], Parameter(negative=(), show_default=False)]
Corrections = Annotated[
    Repeated,
    Parameter(help="SOURCE.COLUMN=PROPERTY corrects the alignment. With no property, it drops the column."),
]


@Parameter(name="*", group="Columns")
@dataclass(frozen=True, kw_only=True)
class ColumnFlags:
    id: Repeated = ()
    """The column of each record's id, or SOURCE=COLUMN for one source. Default: derived from the row."""
    source: Repeated = ()
    """The column of each record's source. Default: the file's name."""
    updated: Repeated = ()
    """The column of the time at which the source last changed the record."""
    unique_per_source: Flag = False
    """No source holds duplicates of its own."""
    date_order: Literal["DMY", "MDY"] | None = None
    """How to read 01/02/2024, in a column whose other dates do not show it."""
    decimal_mark: Literal[".", ","] | None = None
    """How to read 1,234, in a column whose other numbers do not show it."""
    separator: str | None = None
    """The character between fields. Default: found out."""
    encoding: str | None = None
    """The encoding of a file that is neither Unicode nor Windows-1252, such as cp1251."""
    header_line: int | None = None
    """The line that names the columns. Default: the first that is not a title."""
    sheet: str | None = None
    """The sheet of a workbook that has several."""

    def columns(self, deleted: tuple[str, ...] = ()) -> Columns:
        common: dict[str, str] = {}
        per_source: dict[str, dict[str, str]] = {}
        given = {"id": self.id, "source": self.source, "updated": self.updated, "deleted": deleted}
        for role, values in given.items():
            for value in values:
                source, _, column = value.rpartition("=")
                own = per_source.setdefault(source, {}) if source else common
                if own.setdefault(role, column) != column:
                    fix = f"Give one, or --{role} SOURCE=COLUMN for each file. Join the parts of a key in one column."
                    raise InputError(f"--{role} names both {own[role]} and {column}", fix)
        return Columns(
            common.get("id"),
            common.get("source"),
            common.get("updated"),
            common.get("deleted"),
            self.unique_per_source,
            DateOrder(self.date_order) if self.date_order else None,
            self.decimal_mark,
            Layout(self.separator, self.encoding, self.header_line, self.sheet),
            per_source,
        )


NO_FLAGS = ColumnFlags()


def listed(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]


def pairs(flag: str, written: tuple[str, ...]) -> dict[str, str]:
    for text in written:
        if "=" not in text:
            raise InputError(f"{flag} {text} has no =", "See --help for its form.")
    return {key.strip(): value.strip() for key, _, value in (text.rpartition("=") for text in written)}


def named_files(files: Sequence[Path]) -> list[Path] | dict[str, Path]:
    """A file may be written as SOURCE=FILE."""
    from semhub.ingest.columns import source_of

    named: dict[str, Path] = {}
    for file in files:
        source, _, path = str(file).partition("=")
        named |= {source: Path(path)} if path and not file.exists() else {source_of(file): file}
    return named if len(named) == len(files) else list(files)
