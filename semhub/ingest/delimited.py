"""CSV and its kin. Polars reads each block that is regular, and the `csv` module each one that is not."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import polars as pl

from semhub.ingest.headers import SAMPLE_ROWS, Header, Row, find_header_row, without_furniture
from semhub.ingest.table import COMBINING, Table, rejects_of, tidied
from semhub.ingest.text import UTF8, blocks, encoding_of, suffix_of
from semhub.model.columns import Layout
from semhub.model.errors import InputError

_SEPARATORS = ",;\t|"
_BY_SUFFIX = {".tsv": "\t", ".tab": "\t", ".psv": "|"}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_SAMPLE_BYTES = 1 << 20
_PLAIN = b"\n" + bytes(range(0x20, 0x80))


def read_delimited(path: Path, file: str, layout: Layout) -> Iterator[Table]:
    encoding = layout.encoding or encoding_of(path, file)
    parts = blocks(path, file, encoding, quoted=True)
    block = next(parts, b"")
    sample = block[:_SAMPLE_BYTES].decode(errors="ignore").split("\n")[: SAMPLE_ROWS * 5]
    if declared := _SEPARATOR_LINE.fullmatch(sample[0]):
        sample[0] = ""
    given = layout.separator and layout.separator.replace("\\t", "\t")[0]
    separator = declared[1] if declared else _separator(sample, given, suffix_of(path))
    if not separator.isascii() or separator in '"\r\n':
        raise InputError(f"{separator!r} cannot separate fields", "Use a comma, a tab or the like.", file)
    rows = list(islice(_rows(sample, separator, 1), SAMPLE_ROWS))
    header = find_header_row([(line, cells or ()) for line, cells, _ in rows], layout.header_line, file)
    if encoding != UTF8 and not layout.encoding and not encoding.lower().startswith("utf"):
        note = f"{file}: read as {encoding}, since it is not UTF-8. If letters look wrong, give --encoding."
        header = replace(header, notes=(*header.notes, note))
    start, _, names = rows[header.row]
    first = line = start + names.count("\n") + 1
    block = b"".join(block.split(b"\n", line - 1)[line - 1 :])
    while True:
        following = next(parts, None)
        text = pl.Series([block]).cast(pl.String)
        breaks = block.count(b"\n")
        if (table := _regular(block, text, breaks, header, separator, line)) is None:
            table = tidied(_irregular(block, header, separator, line, file))
        table = replace(table, file=file)
        yield without_furniture(table, header, first=line == first, last=following is None)
        if following is None:
            return
        line, block = line + breaks, following


def _separator(sample: Sequence[str], given: str | None, suffix: str) -> str:
    """The one that splits most rows into the same number of fields.

    Steps name the comma whatever their files hold, so only another separator is taken on trust.
    """
    usual = given or _BY_SUFFIX.get(suffix, ",")
    text = "\n".join(sample[:SAMPLE_ROWS])
    if given and given != "," and given in text:
        return given

    def evenness(separator: str) -> tuple[int, int, bool]:
        rows = islice(_rows(sample, separator, 1), SAMPLE_ROWS)
        widths = Counter(len(cells) for _, cells, _ in rows if cells and any(map(str.strip, cells)))
        width, count = max(widths.items(), key=lambda seen: seen[::-1], default=(1, 0))
        return (count, width, separator == usual) if width > 1 else (0, 0, separator == usual)

    return max((each for each in _SEPARATORS if each in text or each == usual), key=evenness, default=usual)


def _regular(
    block: bytes, text: pl.Series, breaks: int, header: Header, separator: str, line: int
) -> Table | None:
    """None unless every row has as many fields as the header.

    `text` is the block as one string. Searching that is several times quicker than searching the cells.
    """
    quoted = b'"' in block
    if quoted and text.str.contains(f'{separator} "', literal=True)[0]:
        return None
    rows = block.rstrip(b"\n") if block.endswith(b"\n\n") else block
    try:
        columns = pl.read_csv(
            rows, has_header=False, separator=separator, schema=dict.fromkeys(header.names, pl.String)
        )
    except pl.exceptions.PolarsError:
        return None
    within = text.str.extract_all('"[^"]*"').explode() if quoted else text.clear()
    filled_up = columns.to_series(-1).has_nulls()  # As Polars does to a short row.
    if filled_up and block.count(separator.encode()) - _count(within, separator) != columns.height * (
        columns.width - 1
    ):
        return None
    lines = pl.int_range(line, line + columns.height, eager=True)
    if breaks + (not block.endswith(b"\n")) != columns.height:
        inner = columns.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series()
        lines += inner.cum_sum().shift(fill_value=0)
    rare = pl.Series([block.translate(None, _PLAIN + separator.encode()).decode()])
    padded = (
        rare.str.contains(r"\s")[0]
        or b" " in (block[:1], block[-1:])
        or _has_padding(text, within, separator)
    )
    return tidied(Table(columns, lines), trim=padded, compose=rare.str.contains(COMBINING)[0])


def _has_padding(text: pl.Series, quoted: pl.Series, separator: str) -> bool:
    edges = [f" {separator}", f"{separator} ", "\n ", " \n"]
    everywhere, in_quotes = (each.str.extract_many(edges).list.len().sum() for each in (text, quoted))
    return everywhere > in_quotes or bool(quoted.str.contains(r'^"[\s"]|\s"$').any())


def _count(text: pl.Series, part: str) -> int:
    return int(text.str.count_matches(part, literal=True).sum())


def _irregular(block: bytes, header: Header, separator: str, first: int, file: str) -> Table:
    width = len(header.names)
    good: list[Row] = []
    bad: list[tuple[int, str, str]] = []
    for line, cells, text in _rows(block.decode(errors="replace").split("\n"), separator, first):
        if cells is None:
            bad.append((line, "a quote is not closed, or text follows a closing quote", text))
        elif len(cells) == width:
            good.append((line, cells))
        elif any(map(str.strip, cells)):
            excess = "many" if len(cells) > width else "few"
            bad.append((line, f"too {excess} columns: {len(cells)}, where the header has {width}", text))
    schema = dict.fromkeys(header.names, pl.String)
    columns = pl.DataFrame([cells for _, cells in good], schema=schema, orient="row")
    lines = pl.Series([line for line, _ in good], dtype=pl.Int64)
    table = Table(columns, lines)
    return replace(table, rejects=rejects_of(file, *map(list, zip(*bad, strict=True)))) if bad else table


def _rows(lines: Sequence[str], separator: str, first: int) -> Iterator[tuple[int, list[str] | None, str]]:
    """Each row's line, cells and text. A line with a faulty quote has no cells, and harms no other line."""
    start = 0
    while start < len(lines):
        base = start
        ended = (f"{lines[n]}\n" for n in range(base, len(lines)))
        reader = csv.reader(ended, delimiter=separator, skipinitialspace=separator != " ", strict=True)
        try:
            for cells in reader:
                yield first + start, cells, "\n".join(lines[start : base + reader.line_num])
                start = base + reader.line_num
        except csv.Error:
            yield first + start, None, lines[start]
            start += 1
