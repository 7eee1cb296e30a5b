"""Writes CSV that is safe to open in a spreadsheet."""

from pathlib import Path
from typing import IO

import polars as pl

from semhub.model.errors import unwritable

_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_NUMBER_OR_PHONE = r"(?i)^(?:[+-][0-9 ()./,-]*(?:e[+-]?[0-9]+|(?:x|ext\.?) ?[0-9]+)?)$"


def write_csv(frame: pl.DataFrame, target: Path | IO[bytes]) -> None:
    """Text that would run as a formula gets a leading apostrophe. Lists and structs become JSON."""
    try:
        inert_frame(frame).write_csv(target)
    except OSError as error:
        if not isinstance(target, Path):
            raise  # Whoever opened the stream knows what to call it.
        raise unwritable(error, target) from error


def inert_frame(frame: pl.DataFrame) -> pl.DataFrame:
    names = inert(pl.Series(frame.columns, dtype=pl.String))
    return pl.DataFrame([_cells(column).alias(name) for column, name in zip(frame, names, strict=True)])


def inert(text: pl.Series) -> pl.Series:
    """Numbers and phone numbers, which can do no harm, stay as they are."""
    rows = text.str.contains(_FORMULA).arg_true()
    rows = rows.filter(~text.gather(rows).str.contains(_NUMBER_OR_PHONE))
    return text.clone().scatter(rows, "'" + text.gather(rows)) if len(rows) else text


def revived(text: pl.Series) -> pl.Series:
    """The reverse of `inert`, for files that were written here and come back edited."""
    return text.str.replace(f"^'({_FORMULA[1:]})", "$1")


def _cells(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Categorical, pl.Enum):
        from semhub.ingest.frames import text_column

        column = text_column(column)
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
        return column.dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
    return inert(column) if column.dtype == pl.String else column
