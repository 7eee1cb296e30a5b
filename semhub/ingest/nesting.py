"""The values inside a table's objects, as columns with headers such as `address.city`."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from semhub.ingest.frames import text_of
from semhub.ingest.table import Table
from semhub.model.columns import find_header, header_key
from semhub.paths.parsing import dump_json, parse_json

MAX_LEAVES = 200
"""An object with more keys than this is keyed by data, such as dates, and stays whole."""

_OWN_TEXT = "text"
"""Names the text of an XML element that has attributes, and a plain value in a column of objects."""

Leaves = dict[str, dict[int, list[str]]]
"""By header, then by row."""


def structures(table: Table) -> list[str]:
    """The columns that hold objects, or lists of lists."""
    return [
        column.name
        for column in table.columns
        if column.name in table.nested and column.str.contains(r'^\{|\{"|\[\[').any()
    ]


def list_columns(table: Table) -> frozenset[str]:
    """The columns that hold lists of plain values."""
    return table.nested.difference(structures(table))


def unnested(table: Table) -> Table:
    """With a column for each value inside its structures."""
    return _opened(table, structures(table), None)


def unnested_for(table: Table, wanted: Collection[str]) -> Table:
    """With those of the wanted columns that it lacks, and that are inside a column that is not wanted whole."""
    if not table.nested and not any(name.endswith(f".{_OWN_TEXT}") for name in wanted):
        return table
    headers = table.columns.columns
    lacking = [name for name in wanted if not find_header(name, headers)]
    holders = [
        header
        for header in headers
        if not find_header(header, wanted)
        and any(
            header_key(name).startswith(header_key(header))
            if header in table.nested
            else name == f"{header}.{_OWN_TEXT}"
            for name in lacking
        )
    ]
    return _opened(table.with_json(frozenset(holders)), holders, lacking)


def first_values(columns: pl.DataFrame, lists: Collection[str]) -> pl.DataFrame:
    """Of a list, a learned model reads the first value."""
    return columns.with_columns(
        pl.when(pl.lit(column).str.starts_with("["))
        .then(column.str.json_path_match("$[0]"))
        .otherwise(column.str.json_path_match("$"))
        .alias(column.name)
        for column in columns
        if column.name in lists
    )


def _opened(table: Table, holders: Collection[str], wanted: Collection[str] | None) -> Table:
    for holder in holders:
        leaves, listed = _leaves(table.columns[holder])
        added = [
            pl.Series(
                header, [_cell(cells.get(row), header in listed) for row in range(len(table))], pl.String
            )
            for header, cells in leaves.items()
            if header not in table.columns.columns and (wanted is None or find_header(header, wanted))
        ]
        if headers := tuple(column.name for column in added):
            table = replace(
                table,
                columns=table.columns.hstack(added),
                nested=table.nested | listed.intersection(headers),
                opened={**table.opened, holder: headers},
            )
    return table


def _leaves(column: pl.Series) -> tuple[Leaves, set[str]]:
    """The values under each path, and the paths that lead through a list."""
    leaves: Leaves = {}
    listed = set()
    for row, cell in enumerate(column):
        for path, value, in_list in _walk(cell and parse_json(cell), (), False):
            if (text := text_of(value)) is not None:
                header = ".".join((column.name, *(path or (_OWN_TEXT,))))
                leaves.setdefault(header, {}).setdefault(row, []).append(text)
                if in_list:
                    listed.add(header)
        if len(leaves) > MAX_LEAVES:
            return {}, set()
    return leaves, listed


def _walk(value: Any, path: tuple[str, ...], in_list: bool) -> Iterator[tuple[tuple[str, ...], Any, bool]]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _walk(member, path if key == "$text" else (*path, key.lstrip("@")), in_list)
    elif isinstance(value, list):
        for member in value:
            yield from _walk(member, path, True)
    else:
        yield path, value, in_list


def _cell(values: list[str] | None, is_list: bool) -> str | None:
    return None if values is None else dump_json(values) if is_list else values[0]
