"""Typed tables and records, as tables of text."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, time
from typing import Any
from unicodedata import normalize

import polars as pl

from semhub.ingest.headers import MAX_COLUMNS, unique_names
from semhub.ingest.table import Table, rejects_of, tidied
from semhub.model.errors import InputError, LimitError
from semhub.paths.parsing import dump_json


def table_of(frame: Any, file: str | None = None, first_line: int = 1) -> Table:
    """From a Polars, pandas or Arrow table, or a list of dicts. A row's line is its number."""
    if isinstance(frame, list | tuple):
        return table_of_records(list(enumerate(frame, first_line)), file)
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, pl.DataFrame):
        frame = _polars(frame)
    if not frame.width:
        raise InputError("the table has no columns", "Pass the table that holds the records.", file)
    names = unique_names(frame.columns)
    texts = [text_column(column).alias(name) for name, column in zip(names, frame, strict=True)]
    nested = frozenset(name for name, dtype in zip(names, frame.dtypes, strict=True) if dtype.is_nested())
    lines = pl.int_range(first_line, first_line + frame.height, eager=True)
    return tidied(Table(pl.DataFrame(texts), lines, file, nested=nested))


def table_of_records(records: Sequence[tuple[int, Any]], file: str | None) -> Table:
    """From JSON objects, each with its line."""
    good = [(line, record) for line, record in records if isinstance(record, Mapping) and record]
    keys = dict.fromkeys(key for _, record in good for key in record)
    if len(keys) > MAX_COLUMNS:
        raise LimitError(
            f"the records have more than {MAX_COLUMNS:,} keys", "Make each record one object.", file
        )
    columns, nested = {}, set()
    for key, name in zip(keys, unique_names([str(key) for key in keys]), strict=True):
        values = [record.get(key) for _, record in good]
        if any(isinstance(value, dict | list | tuple) for value in values):
            nested.add(name)
            columns[name] = [None if value is None else _json(value) for value in values]
        else:
            columns[name] = list(map(text_of, values))
    frame = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    table = Table(
        frame, pl.Series([line for line, _ in good], dtype=pl.Int64), file, nested=frozenset(nested)
    )
    if len(good) == len(records):
        return table
    bad = {line: _json(record) for line, record in records if not (isinstance(record, Mapping) and record)}
    reasons = ["this is not an object with values"] * len(bad)
    return replace(table, rejects=rejects_of(file, list(bad), reasons, list(bad.values())))


def text_of(value: Any) -> str | None:
    """One scalar as a cell."""
    if isinstance(value, str):
        return normalize("NFC", value.strip()).encode(errors="replace").decode() or None
    if value is None or value != value:  # NaN stands for an empty cell.
        return None
    if isinstance(value, bool):
        return str(value).lower()
    if type(value) is float and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _json(value: Any) -> str:
    try:
        return dump_json(value)
    except (TypeError, RecursionError) as error:
        raise InputError("a record holds a value that JSON cannot", "Pass text in its place.") from error


def _polars(frame: Any) -> pl.DataFrame:
    if type(frame).__module__.startswith("pandas"):
        # A column of objects may mix types, which Arrow refuses.
        columns = []
        for name, (_, column) in zip(unique_names(list(map(str, frame.columns))), frame.items(), strict=True):
            if column.dtype == object and not any(isinstance(value, dict | list) for value in column):
                cells = [
                    None if empty else text_of(v) for v, empty in zip(column, column.isna(), strict=True)
                ]
                columns.append(pl.Series(name, cells, pl.String))
            else:
                columns.append(pl.Series(name, column))
        return pl.DataFrame(columns)
    if not hasattr(frame, "__arrow_c_stream__") and not hasattr(frame, "__arrow_c_array__"):
        fix = "Pass a path, a Polars, pandas or Arrow table, or a list of dicts."
        raise InputError(f"a {type(frame).__name__} is not a table", fix)
    return pl.DataFrame(frame)


def text_column(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if dtype.is_nested():
        member = column.alias("").to_frame().to_struct().struct.json_encode()
        return member.str.slice(len('{"":')).str.head(-1).replace("null", None)
    if dtype.is_float():
        # pandas turns whole numbers into floats as soon as one is missing.
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(dtype, pl.Datetime):
        return column.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + ("%:z" if dtype.time_zone else ""))
    if dtype in (pl.Duration, pl.Time):
        return column.dt.to_string("iso")
    if dtype == pl.Binary:
        return column.bin.encode("base64")
    if dtype == pl.Object:
        return pl.Series(list(map(text_of, column)), dtype=pl.String)
    return column.cast(pl.String)
