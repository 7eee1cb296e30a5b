"""The files and frames that are to become sources."""

from __future__ import annotations

import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from semhub.hub.dedupe.inputs import as_table, is_file
from semhub.hub.intake import file_name
from semhub.ingest.columns import Identified, identify, source_of
from semhub.ingest.nesting import MAX_LEAVES, first_values, list_columns, unnested
from semhub.ingest.table import Table
from semhub.model.columns import Columns
from semhub.model.errors import InputError
from semhub.paths.parsing import dump_json, parse_json


@dataclass(frozen=True)
class Source:
    name: str
    path: str
    """As its ingestion step names it."""
    rows: Identified
    columns: Columns
    content: bytes | None = None
    """Of a frame, which gets a file in the project."""

    def header(self, role: str) -> str | None:
        """The column of the id, the source or the time, as the file spells it."""
        name = self.columns.named.get(role)
        return name and self.rows.table.header(name, f"the {role}")

    @property
    def headers(self) -> list[str]:
        """Those that the ingestion step lists."""
        return [name for name in self.rows.table.columns.columns if name not in self.rows.table.opened]

    @cached_property
    def lists(self) -> frozenset[str]:
        return list_columns(self.rows.table)

    @property
    def unopened(self) -> list[str]:
        return sorted(self.rows.table.nested.difference(self.lists, self.rows.table.opened))

    @property
    def values(self) -> pl.DataFrame:
        """The columns that can become properties, as the matcher reads them."""
        return first_values(self.rows.columns.drop(self.unopened, strict=False), self.lists)

    def notes(self) -> Iterator[str]:
        yield from self.rows.table.notes
        if rejects := self.rows.rejects["line", "reason"].rows():
            line, reason = rejects[0]
            yield f"{self.name}: {len(rejects):,} rows will be rejected, the first at line {line}: {reason}."
        if self.unopened:
            names = ", ".join(self.unopened)
            yield f"{self.name}: staged but not mapped, having no values or over {MAX_LEAVES} keys: {names}."
        if not self.columns.id:
            yield f"{self.name} has no --id, so a row that changes will be a new record."


def read_sources(inputs: Sequence[tuple[str | None, Any]], columns: Columns, folder: Path) -> list[Source]:
    if not inputs:
        raise InputError("no file is named", "Name a table of records.")
    names = [name or source_of(item) for name, item in inputs]
    columns.require_sources(names)
    if twice := next((name for name in names if names.count(name) > 1), None):
        fix = f"Start with one, and give the others to `semhub load --as {twice}`."
        raise InputError(f"several files stand for the source {twice}", fix)
    return [_source(name, item, columns, folder) for name, (_, item) in zip(names, inputs, strict=True)]


def _source(name: str, item: Any, columns: Columns, folder: Path) -> Source:
    rows = identify(unnested(as_table(item, columns.layout)), columns, name)
    if not len(rows.table):
        why = "".join(
            f" (line {line}: {reason})" for line, reason in rows.rejects["line", "reason"].rows()[:1]
        )
        raise InputError(
            f"{name} has no records{why}", "Give a table with rows below its header.", rows.table.file
        )
    if is_file(item):
        if not Path(item).is_file():
            raise InputError("a flow cannot read this again", "Save it as a file.", item)
        return Source(name, file_name(Path(item), folder), rows, columns.of(name))
    suffix, content = _saved(rows.table)
    return Source(name, f"input/{legal_name(name)}{suffix}", rows, columns.of(name), content)


def _saved(table: Table) -> tuple[str, bytes]:
    """The extension and content of a file that is read as this table."""
    if not table.nested:
        table.columns.write_parquet(content := io.BytesIO())
        return ".parquet", content.getvalue()
    records = (
        {name: parse_json(cell) if cell and name in table.nested else cell for name, cell in row.items()}
        for row in table.columns.drop(table.leaves).iter_rows(named=True)
    )
    return ".jsonl", "".join(f"{dump_json(record)}\n" for record in records).encode()


def legal_name(text: str) -> str:
    """A name that a model, XPath and SQL can all say: in snake case, unless it is in camel case already."""
    plain = unicodedata.normalize("NFKC", text)
    if is_legal(plain) and re.search("[a-z][A-Z]", plain):
        return plain
    name = "_".join(re.findall(r"[^\W_]+", re.sub(r"\be-", "e", plain.lower())))
    return name if is_legal(name) else f"column_{name}".rstrip("_")


def is_legal(name: str) -> bool:
    return name.isidentifier() and name[0].isalpha()
