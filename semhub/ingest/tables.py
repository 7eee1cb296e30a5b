"""Files to tables of text, whole or in parts."""

from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from semhub.ingest.frames import table_of
from semhub.ingest.table import Table
from semhub.ingest.text import opened, read_whole, suffix_of
from semhub.model.columns import AS_FOUND, Layout
from semhub.model.errors import InputError

PARQUET_ROWS = 200_000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON_LINES = (".jsonl", ".ndjson")


def read_table(path: Path | str, layout: Layout = AS_FOUND, file: str | None = None) -> Table:
    """`file` is how messages and rejects name it, if not by its path."""
    return Table.concat(read_parts(path, layout, file))


def read_parts(path: Path | str, layout: Layout = AS_FOUND, file: str | None = None) -> Iterator[Table]:
    """At least one part. Only one is in memory at a time, but for workbooks, JSON arrays and XML."""
    path, file = Path(path), file or str(path)
    return _reader(path, file)(path, file, layout)


def _reader(path: Path, file: str) -> Callable[[Path, str, Layout], Iterator[Table]]:
    from semhub.ingest.delimited import read_delimited
    from semhub.ingest.workbooks import read_workbook

    suffix = suffix_of(path)
    with opened(path, file) as stream:
        start = stream.read(4)
    if suffix in (*JSON_LINES, ".json", ".xml"):
        from semhub.ingest.records import read_json, read_json_lines, read_xml

        is_lines = suffix in JSON_LINES and not start.startswith(b"[")
        return read_xml if suffix == ".xml" else read_json_lines if is_lines else read_json
    if suffix == ".parquet" or start == b"PAR1":
        return _read_parquet
    # Many systems export text under a workbook's extension, and the reverse happens too.
    return read_workbook if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0") else read_delimited


def _read_parquet(path: Path, file: str, layout: Layout) -> Iterator[Table]:
    try:
        rows = pl.scan_parquet(read_whole(path, file) if path.suffix.lower() == ".gz" else path, glob=False)
        for start in range(0, rows.select(pl.len()).collect().item() or 1, PARQUET_ROWS):
            yield table_of(rows.slice(start, PARQUET_ROWS), file, start + 1)
    except (pl.exceptions.PolarsError, OSError) as error:
        problem = f"it cannot be read as Parquet: {str(error).splitlines()[0]}"
        raise InputError(problem, "Export it again.", file) from error
