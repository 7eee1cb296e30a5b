"""Whole columns of dates, numbers and booleans, from how people type them to canonical text."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from semhub.ingest.dates import iso_dates, iso_times, order_evidence
from semhub.ingest.numbers import mark_evidence, plain_numbers
from semhub.model.columns import ColumnFormat
from semhub.model.errors import InputError
from semhub.paths.datatypes import cast_column, cast_text, dtype_of, is_text

BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "x", "on", "wahr", "ja", "vrai", "oui"), "true"),
    **dict.fromkeys(("false", "f", "no", "n", "0", "off", "falsch", "nein", "faux", "non"), "false"),
}
BLANKS = ("n/a", "na", "#n/a", "null", "none", "nan", "nat", "\\n", "-", "--", "0000-00-00")
"""What exports write for a missing date, number or boolean."""


@dataclass(slots=True)
class Survey:
    """Settles what a format leaves open, from all the parts of a column."""

    given: ColumnFormat
    column: str
    evidence: dict[Any, str] = field(default_factory=dict)

    def see(self, text: pl.Series) -> None:
        dtype = dtype_of(self.given.datatype)
        if dtype in (pl.Date, pl.Datetime) and _any_match(text, r"^[0-9]{1,2}[-/. ]"):
            self.evidence = order_evidence(text) | self.evidence
        elif dtype.is_numeric() and _any_match(text, "[.,]"):
            self.evidence = mark_evidence(text) | self.evidence

    def settle(self, file: str | None) -> ColumnFormat:
        """The column's own values outrank what was given, which is for when they prove nothing."""
        if not self.evidence:
            return self.given
        proven = [choice for choice in self.evidence if choice is not None]
        choice = proven[0] if len(proven) == 1 else None
        if dtype_of(self.given.datatype).is_numeric():
            choice = choice or self.given.decimal_mark or (None if proven else self._usual_mark())
            settled = replace(self.given, decimal_mark=choice)
            doubt, fix = "the decimal mark", "Give --decimal-mark . or , (decimalMark in a step)."
        else:
            settled = replace(self.given, date_order=(choice := choice or self.given.date_order))
            doubt, fix = "the order of day and month", "Give --date-order DMY or MDY (dateOrder in a step)."
        if choice is not None:
            return settled
        if proven:
            problem = f"{' and '.join(self.evidence[each] for each in proven)} disagree on {doubt}"
        else:
            problem = f"{self.evidence[None]} is ambiguous, and no other value shows {doubt}"
        raise InputError(problem, fix, file, f"column {self.column}")

    def _usual_mark(self) -> str | None:
        """`1.234` is a fraction, and `1,234` a thousand where fractions cannot be. The rest is for the user."""
        whole = dtype_of(self.given.datatype).is_integer()
        return "." if ("," in self.evidence[None]) == whole else None


def settled(text: pl.Series, given: ColumnFormat, file: str | None = None) -> ColumnFormat:
    """The format of a column that is all in memory."""
    survey = Survey(given, text.name)
    survey.see(text)
    return survey.settle(file)


def read_values(text: pl.Series, format: ColumnFormat) -> pl.Series:
    """Canonical text, or null where a cell is no value of the datatype. The format must be settled."""
    if is_text(format.datatype):
        return text
    standard = format.decimal_mark != "," or not dtype_of(format.datatype).is_numeric()
    values = cast_column(text, format.datatype) if standard else text.clear(len(text))
    if values.null_count() == text.null_count():
        return values
    typed = text.filter(values.is_null()).drop_nulls().unique()
    read = cast_column(_respelt(typed, format), format.datatype)
    return values.fill_null(text.replace_strict(typed, read, default=None, return_dtype=pl.String))


def read_value(text: str, format: ColumnFormat, name: str) -> str | None:
    """As `read_values`, for a value that has no column to settle its format. An ambiguous one is a fault."""
    canonical = cast_text(text, format.datatype)
    if canonical is None and ("," not in text or not dtype_of(format.datatype).is_numeric()):
        cell = pl.Series(name, [text])
        canonical = read_values(cell, settled(cell, format))[0]
    return canonical


def faults(text: pl.Series, values: pl.Series, datatype: str) -> pl.Series | None:
    """Why each cell that is not blank has no value. None if all have one."""
    if values.null_count() == text.null_count():
        return None
    cell, dtype = pl.lit(text), dtype_of(datatype)
    hint = pl.lit("")
    if dtype in (pl.Date, pl.Datetime):
        hint = (
            pl.when(cell.str.contains(r"^[0-9]{5}([.,][0-9]+)?$"))
            .then(pl.lit(": it looks like a spreadsheet's serial number, so format the column as dates"))
            .when(cell.str.contains(r"^[0-9]{1,2}[-/. ]\w+[-/. ][0-9]{2}\b"))
            .then(pl.lit(": its year has two digits, so its century is unknown"))
            .otherwise(hint)
        )
    elif dtype.is_integer():
        rounded = cell.str.contains(r"[eE]\+?[1-9][0-9]$")
        hint = pl.when(rounded).then(pl.lit(": a spreadsheet has rounded it")).otherwise(hint)
    reason = pl.concat_str(
        pl.lit(f"{text.name}: '"), cell.str.head(80), pl.lit(f"' is not a valid {datatype}"), hint
    )
    bad = pl.lit(values).is_null() & ~cell.str.to_lowercase().is_in(BLANKS)
    return pl.select(pl.when(bad).then(reason)).to_series()


def _respelt(text: pl.Series, format: ColumnFormat) -> pl.Series:
    dtype = dtype_of(format.datatype)
    if dtype.is_numeric():
        return plain_numbers(text, format.decimal_mark or ".", dtype.is_integer())
    if dtype in (pl.Date, pl.Datetime):
        return iso_dates(text.str.normalize("NFKC"), format.date_order, with_time=dtype == pl.Datetime)
    if dtype == pl.Time:
        return iso_times(text)
    if dtype == pl.Boolean:
        words = text.str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
        return words.replace_strict(BOOLEANS, default=None)
    return text


def _any_match(text: pl.Series, pattern: str) -> bool:
    return bool(text.str.contains(pattern).any())
