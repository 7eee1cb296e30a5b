"""Files that list records: JSON Lines, a JSON array, or an XML element with a child for each."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from semhub.ingest.frames import table_of_records
from semhub.ingest.table import Table, rejects_of
from semhub.ingest.text import blocks, encoding_of, read_whole
from semhub.model.columns import Layout
from semhub.model.errors import InputError
from semhub.paths.conversion import element_to_json
from semhub.paths.parsing import parse_json, parse_xml


def json_lines(path: Path, file: str, layout: Layout) -> Iterator[tuple[list[tuple[int, Any]], pl.DataFrame]]:
    """For each block, its values with their lines, and its rejects."""
    first = 1
    for block in blocks(path, file, layout.encoding or encoding_of(path, file)):
        values, lines, reasons, rows = [], [], [], []
        for line, text in enumerate(block.decode(errors="replace").split("\n"), first):
            try:
                if text.strip():
                    values.append((line, parse_json(text)))
            except InputError as fault:
                lines.append(line)
                reasons.append(fault.problem)
                rows.append(text)
        first += block.count(b"\n")
        yield values, rejects_of(file, lines, reasons, rows)


def read_json_lines(path: Path, file: str, layout: Layout) -> Iterator[Table]:
    table = None
    for values, rejects in json_lines(path, file, layout):
        table = table_of_records(values, file)
        yield replace(table, rejects=pl.concat([rejects, table.rejects]).sort("line"))
    if table is None:
        raise InputError("it is empty", "Check the export that made it.", file)


def read_json(path: Path, file: str, layout: Layout) -> Iterator[Table]:
    """A record's line is its number in the list."""
    data = read_whole(path, file)
    try:
        value = parse_json(data.decode(layout.encoding, "replace") if layout.encoding else data, file)
    except InputError as fault:
        if "Extra data" not in fault.problem:  # JSON Lines is often saved as .json.
            raise
        yield from read_json_lines(path, file, layout)
        return
    if isinstance(value, dict) and len(value) == 1 and _is_records(only := next(iter(value.values()))):
        value = only
    yield table_of_records(list(enumerate(value if isinstance(value, list) else [value], 1)), file)


def read_xml(path: Path, file: str, layout: Layout) -> Iterator[Table]:
    root = parse_xml(read_whole(path, file), file)
    children = list(root.iterchildren("*"))
    listed = len({child.tag for child in children}) == 1 and all(len(c) or c.attrib for c in children)
    records = []
    for element in children if listed else [root]:
        (fields,) = element_to_json(element).values()
        if isinstance(fields, dict):
            fields = {key if key[1:] in fields else key.lstrip("@"): value for key, value in fields.items()}
        records.append((element.sourceline or 1, fields))
    yield table_of_records(records, file)  # type: ignore[arg-type]


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(member, dict) for member in value)
