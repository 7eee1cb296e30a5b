"""Tells a table's header and rows from the titles, units and totals that people put around them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import polars as pl

from semhub.ingest.table import Table
from semhub.model.errors import InputError, LimitError

MAX_COLUMNS = 5000
SAMPLE_ROWS = 200

_LETTER = re.compile(r"[^\W\d_]")
_VALUE = re.compile(r"\S+@\S+\.\w+|\d{4}-\d\d-\d\d[T ]\d\d:\S+")
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum|summe|gesamt)\s*:?")
_UNIT = re.compile(r"\(.*\)|\[.*\]|[^\w\s]+")

Row = tuple[int, Sequence[str]]
"""The line on which a row starts, and its cells."""


@dataclass(frozen=True, slots=True)
class Header:
    row: int
    """Its position in the sample."""
    names: tuple[str, ...]
    unnamed: frozenset[str]
    notes: tuple[str, ...]


def find_header_row(sample: Sequence[Row], line: int | None, file: str) -> Header:
    """The header among a file's first rows: the one at `line`, or the first that is not a title."""
    filled = [n for n, (_, cells) in enumerate(sample) if any(cell.strip() for cell in cells)]
    if not filled:
        raise InputError("there is no header, and no row", "Check the export that made it.", file)
    if line is not None and not (filled := [n for n in filled if sample[n][0] >= line]):
        raise InputError(f"no header is found at line {line}", "Check --header-line.", file)
    width = Counter(len(sample[n][1]) for n in reversed(filled)).most_common(1)[0][0]
    body = [sample[n][1] for n in filled if len(sample[n][1]) == width]
    row = filled[0]
    if line is None:
        used = len({position for cells in body for position, cell in enumerate(cells) if cell.strip()})
        usual = median(map(_filled, body))
        full = next((n for n in filled if not _is_title(sample[n][1], used, usual)), row)
        row = full if _is_labels(sample[full][1]) else row
    start, cells = sample[row][0], [unicodedata.normalize("NFC", cell.strip()) for cell in sample[row][1]]
    if line is None and (value := next(filter(_VALUE.fullmatch, cells), None)):
        problem = f"the first row holds data ({value}), where the names of the columns should be"
        raise InputError(problem, "Add a header, or name its line with --header-line.", file, f"line {start}")
    # Some programs end the header, or every row but the header, with a separator.
    if not any(cell.strip() for each in (cells, *body) for cell in each[min(width, len(cells)) :]):
        cells = (cells + [""] * width)[:width]
    if len(cells) > MAX_COLUMNS:
        raise LimitError(f"it has more than {MAX_COLUMNS:,} columns", "Check its line ends.", file)
    names = unique_names(cells)
    notes = []
    if row != filled[0]:
        notes.append(f"{file}: took line {start} as the header. If it is not, give --header-line.")
    elif line is None and not _is_labels(cells):
        notes.append(f"{file}: took line {start} as the header, though it looks like data.")
    unnamed = frozenset(name for name, cell in zip(names, cells, strict=True) if not cell)
    return Header(row, names, unnamed, tuple(notes))


def unique_names(cells: Sequence[str]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        name = " ".join(cell.split()) or f"column_{position}"
        while name in names:
            name = f"{name}_{position}"
        names[name] = None
    return tuple(names)


def without_furniture(table: Table, header: Header, first: bool, last: bool) -> Table:
    """Sets aside repeated headers, a first row of units and a last row of totals."""
    empty = [name for name in header.unnamed if table.columns[name].null_count() == len(table)]
    table = replace(table, columns=table.columns.drop(empty), notes=(*table.notes, *header.notes))
    if not len(table):
        return table
    columns, reasons = table.columns, {}
    if len(named := [name for name in header.names if name not in header.unnamed]) > 1:
        repeats = ((columns[named[0]] == named[0]) & (columns[named[-1]] == named[-1])).arg_true()
        reasons = dict.fromkeys(repeats, "this row repeats the header")
    if first and all(_UNIT.fullmatch(cell) for cell in columns.row(0) if cell):
        reasons[0] = "this row gives units, and is no record"
    label, *figures = (cell for cell in columns.row(-1) if cell)
    if last and figures and _TOTAL.fullmatch(label) and not any(map(_LETTER.search, figures)):
        reasons[len(table) - 1] = "this row gives totals, and is no record"
    if not reasons:
        return table
    blank = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    return table.set_aside(blank.scatter(list(reasons), list(reasons.values())))


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_title(cells: Sequence[str], used: int, usual: float) -> bool:
    """`used` counts the columns in which any row has a value, and `usual` the values of a typical row."""
    filled = _filled(cells)
    if (
        filled >= max(usual, 2) and filled >= used - 1
    ):  # A remark beside some row makes no title of the header.
        return False
    if filled >= used or (filled == used - 1 and not cells[0].strip()):  # Index columns have no name.
        return False
    return filled <= max(2, used / 2)


def _is_labels(cells: Sequence[str]) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip()]
    wordless = sum(not _LETTER.search(cell) for cell in filled)
    return wordless * 3 < len(filled) and not any(map(_VALUE.fullmatch, filled))
