"""Spreadsheet workbooks."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from semhub.ingest.headers import SAMPLE_ROWS, find_header_row, without_furniture
from semhub.ingest.table import Table, tidied
from semhub.ingest.text import read_whole
from semhub.model.columns import Layout
from semhub.model.errors import InputError, LimitError, suggest

if TYPE_CHECKING:
    from fastexcel import ExcelSheet

MAX_UNPACKED_BYTES = 2 << 30


def read_workbook(path: Path, file: str, layout: Layout) -> Iterator[Table]:
    cells = _sheet(read_whole(path, file), file, layout.sheet)
    sample = [(n, [cell or "" for cell in row]) for n, row in enumerate(cells.head(SAMPLE_ROWS).rows(), 1)]
    header = find_header_row(sample, layout.header_line, file)
    body = cells.slice(header.row + 1).rename(dict(zip(cells.columns, header.names, strict=True)))
    lines = pl.int_range(header.row + 2, cells.height + 1, eager=True)
    table = tidied(Table(body.with_columns(map(_with_iso_dates, body)), lines, file))
    yield without_furniture(table, header, first=True, last=True)


def _sheet(data: bytes, file: str, wanted: str | None) -> pl.DataFrame:
    import fastexcel

    try:
        if zipfile.is_zipfile(packed := io.BytesIO(data)):
            unpacked = sum(entry.file_size for entry in zipfile.ZipFile(packed).infolist())
            if unpacked > MAX_UNPACKED_BYTES:
                raise LimitError(f"it unpacks to over {MAX_UNPACKED_BYTES >> 30} GB", "Save it as CSV.", file)
        book = fastexcel.read_excel(data)
        if wanted and wanted not in book.sheet_names:
            raise InputError(f"there is no sheet {wanted!r}", suggest(wanted, book.sheet_names), file)
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in ([wanted] if wanted else book.sheet_names)
        ]
        filled = [sheet for sheet in sheets if sheet.height and (wanted or sheet.visible == "visible")]
        # A sheet of one column or one row beside a real table is a cover or a note.
        tables = [sheet for sheet in filled if sheet.width > 1 and sheet.height > 1] or filled
        if len(tables) > 1:
            names = ", ".join(sheet.name for sheet in tables)
            raise InputError(f"it has several tables ({names})", "Pick one with --sheet.", file)
        return _cells(tables[0]) if tables else pl.DataFrame()
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        problem = f"it cannot be read as a workbook: {str(error).splitlines()[0]}"
        raise InputError(problem, "Save it again as .xlsx or CSV, with no password.", file) from error


def _cells(sheet: "ExcelSheet") -> pl.DataFrame:
    """A formula that failed reads as `#ERROR`, so that it does not pass for an empty cell."""
    batch, errors = sheet.to_arrow_with_errors()
    columns = pl.DataFrame(batch).get_columns()
    failed: dict[int, list[int]] = {}
    for error in errors.errors if errors else ():
        if "Error(NA)" not in error.detail:
            row, column = error.offset_position
            failed.setdefault(column, []).append(row)
    for column, rows in failed.items():
        columns[column].scatter(rows, "#ERROR")
    return pl.DataFrame(columns)


def _with_iso_dates(column: pl.Series) -> pl.Series:
    """A workbook keeps every date as a moment. Those of a column that has only midnights are dates."""
    moments = column.filter(column.str.contains(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"))
    if moments.is_empty():
        return column
    if moments.str.ends_with(" 00:00:00").all():
        return column.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
    return column.str.replace(r"^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?)$", "${1}T$2")
