"""The datatype of a new property: text, unless every value is plainly something else and loses nothing by it."""

import re
from collections.abc import Sequence
from contextlib import suppress

import polars as pl

from semhub.ingest.values import BLANKS, faults, read_values, settled
from semhub.learning.alignment.headers import meaning_of
from semhub.learning.roles import Sample, role_of
from semhub.model.columns import ColumnFormat, Columns
from semhub.model.errors import InputError
from semhub.model.learned import Role
from semhub.paths.datatypes import dtype_of, is_text

TEXT = ColumnFormat()

_MONEY = re.compile(
    "amount|amt|total|price|cost|balance|revenue|salary|fee|tax|value|rate|sum|weight|betrag|preis"
)
_COUNT = re.compile("quantity|qty|count|units|age|year|points|employees|score")
_WHOLE = r"^(?:0|-?[1-9][0-9]{0,14})$"
_NOT_A_NUMBER = r"^[-(]?0[0-9]|^\+|[0-9]{16}|[a-df-zA-DF-Z]|^[0-9]+[eE][0-9]"
_FLAG = r"(?i)^(?:true|false|yes|no)$"
_CLOCK = r"[0-9]:[0-9]{2}"
_MIDNIGHT = r"[T ]0?0:00(?::00(?:\.0+)?)?$"


def likely_datatype(name: str, columns: Sequence[pl.Series]) -> str:
    """What the values look like. `format_for` tells whether they all fit."""
    values = pl.concat(map(_filled, columns)).unique().sort()
    if values.is_empty():
        return TEXT.datatype
    meaning, role = meaning_of(name), role_of(Sample(name, values.gather_every(len(values) // 1000 + 1)))
    if values.str.contains(_FLAG).all():
        return "boolean"
    if meaning.is_key:
        return TEXT.datatype
    if role is Role.DATE:
        return "dateTime" if _has_times(values) else "date"
    money, count = (any(map(words.fullmatch, meaning.words)) for words in (_MONEY, _COUNT))
    if not (money or count or role in (Role.NUMBER, Role.CATEGORY)):
        return TEXT.datatype
    # Sums of money may be whole today, and not tomorrow.
    return "integer" if values.str.contains(_WHOLE).all() and not money else "decimal"


def format_for(column: pl.Series, datatype: str, given: Columns) -> ColumnFormat | None:
    """How to read the column as this datatype. None if a value does not fit, or would lose something."""
    if is_text(datatype):
        return ColumnFormat(datatype)
    filled, dtype = _filled(column), dtype_of(datatype)
    if dtype.is_numeric() and (filled.str.contains(_NOT_A_NUMBER).any() or _currencies(filled) > 1):
        return None
    if dtype == pl.Date and _has_times(filled):
        return None
    with suppress(InputError):
        asked = (None, given.decimal_mark) if dtype.is_numeric() else (given.date_order, None)
        found = settled(column, ColumnFormat(datatype, *asked))
        reasons = faults(column, read_values(column, found), datatype)
        return found if reasons is None or not reasons.count() else None
    return None


def doubt(column: pl.Series, datatype: str, given: Columns) -> str | None:
    """Why a column that mostly looks like this datatype is not read as it."""
    try:
        found = settled(column, ColumnFormat(datatype, given.date_order, given.decimal_mark))
    except InputError as fault:
        return f"{fault.problem}. {fault.fix}"
    reasons = faults(column, read_values(column, found), datatype)
    if reasons is None or not 0 < reasons.count() <= column.count() / 2:
        return None
    return f"{reasons.drop_nulls()[0]}."


def _filled(column: pl.Series) -> pl.Series:
    return column.filter(~column.str.to_lowercase().is_in(BLANKS)).str.normalize("NFKC")


def _has_times(values: pl.Series) -> bool:
    return bool((values.str.contains(_CLOCK) & ~values.str.contains(_MIDNIGHT)).any())


def _currencies(values: pl.Series) -> int:
    return values.str.extract(r"\p{Sc}", 0).drop_nulls().n_unique()
