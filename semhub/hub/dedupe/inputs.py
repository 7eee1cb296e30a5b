"""Files or data frames to one table of records."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from semhub.ingest.columns import Identified, identify, source_of
from semhub.ingest.frames import table_of
from semhub.ingest.nesting import first_values, list_columns, unnested
from semhub.ingest.table import Table
from semhub.ingest.tables import read_table
from semhub.model.arrays import Rows
from semhub.model.columns import AS_FOUND, Columns, Layout
from semhub.model.errors import InputError
from semhub.model.records import RECORD_KEY

if TYPE_CHECKING:
    from semhub.learning.alignment.feeds import Alignment

FRAME_SOURCE = "table"
"""The source of a data frame that is given no name."""


@dataclass(frozen=True, slots=True)
class Records:
    about: pl.DataFrame
    """The `source`, `source_id`, `key` and `updated` of each record."""
    values: pl.DataFrame
    """Text, a column per property. A list is JSON."""
    evidence: pl.DataFrame
    """The same, with the first value of each list."""
    by_key: Rows
    """The rows in the order of their keys."""
    rejects: pl.DataFrame
    notes: tuple[str, ...]
    alignment: Alignment | None = None
    """If the tables had different headers."""

    def __len__(self) -> int:
        return len(self.about)


def named_inputs(data: Any) -> list[tuple[str | None, Any]]:
    """Each file or frame, with the source that it stands for unless its own name says."""
    if isinstance(data, Mapping):
        return list(data.items())
    several = isinstance(data, list | tuple) and not any(isinstance(item, Mapping) for item in data)
    items = data if several else [data]
    numbers = range(1, len(items) + 1) if len(items) > 1 else [""] * len(items)
    return [(None if is_file(i) else f"{FRAME_SOURCE}{n}", i) for n, i in zip(numbers, items, strict=True)]


def is_file(item: object) -> bool:
    return isinstance(item, str | PathLike)


def as_table(item: Any, layout: Layout = AS_FOUND) -> Table:
    return read_table(Path(item), layout) if is_file(item) else table_of(item)


def read_records(
    inputs: Sequence[tuple[str | None, Any]], columns: Columns, corrections: Mapping[str, str] | None = None
) -> Records:
    names = [source or source_of(item) for source, item in inputs]
    columns.require_sources(names)
    parts = [identify(unnested(as_table(item, columns.layout)), columns, source) for source, item in inputs]
    if not any(len(part.table) for part in parts):
        reasons = [
            f"line {line}: {reason}"
            for part in parts
            for line, reason in part.rejects["line", "reason"].rows()
        ]
        why = f"; every row was set aside ({reasons[0]})" if reasons else ""
        raise InputError(
            f"there are no records{why}",
            "Give a table with rows below its header.",
            parts[0].table.file if parts else None,
        )
    tables = [part.columns for part in parts]
    lists = [list_columns(part.table) for part in parts]
    firsts = list(map(first_values, tables, lists))
    if len(parts) == 1 and not corrections:
        return records_of(parts, tables[0], firsts[0] if any(lists) else None)
    from semhub.learning.alignment.aligner import align

    alignment = align(list(zip(names, firsts, strict=True)), corrections, date_order=columns.date_order)
    records = records_of(parts, alignment.apply(tables), alignment.apply(firsts) if any(lists) else None)
    return replace(records, alignment=None if alignment.is_trivial else alignment)


def records_of(
    parts: Sequence[Identified], values: pl.DataFrame, evidence: pl.DataFrame | None = None
) -> Records:
    """`values` has a row for each row of the parts, as has `evidence` if it differs."""
    about = pl.concat([pl.DataFrame([part.source, part.source_id, part.updated]) for part in parts])
    about = about.with_columns(RECORD_KEY)
    values, evidence = (
        values.rename(_plain_name),
        (values if evidence is None else evidence).rename(_plain_name),
    )
    notes = [note for part in parts for note in part.table.notes]
    by_key = about["key"].arg_sort()
    ordered = about["key"].gather(by_key)
    if repeats := (ordered == ordered.shift()).sum():
        example = ordered.filter(ordered == ordered.shift())[0]
        notes.append(
            f"{repeats:,} rows repeat a source and id, such as {example}; the newest row of each is used."
        )
        versions = about.with_row_index().sort("updated", "index")
        newest = versions.unique("key", keep="last")["index"].sort()
        about, values, evidence = about[newest], values[newest], evidence[newest]
        by_key = about["key"].arg_sort()
    rejects = pl.concat([part.rejects for part in parts])
    return Records(about, values, evidence, by_key.to_numpy().astype(np.uint32), rejects, tuple(notes))


def _plain_name(name: str) -> str:
    """Polars takes some names for patterns."""
    return f"column {name}" if re.fullmatch(r"\*|\^.*\$", name) else name
