"""XML Schema datatypes. One table of lexical rules serves whole columns and single values."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import polars as pl

from semhub.paths.parsing import Numeral

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)

_SPACE = " \t\r\n"
_LEAP_YEAR = r"(?:[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)"
_MONTH = "(?:0[1-9]|1[0-2])"
_DAY = "(?:0[1-9]|[12][0-9]|3[01])"
_MONTH_DAY = rf"(?:{_MONTH}-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
_DATE = rf"(?:[0-9]{{4}}-{_MONTH_DAY}|{_LEAP_YEAR}-02-29)"
_TIME = r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?"
_OFFSET = r"(?:Z|[+-](?:(?:0[0-9]|1[0-3]):[0-5][0-9]|14:00))"
_DECIMAL = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_SECONDS = r"[0-9]+(?:\.[0-9]+)?S"
_HOURS = rf"T(?:[0-9]+H(?:[0-9]+M)?(?:{_SECONDS})?|[0-9]+M(?:{_SECONDS})?|{_SECONDS})"
_DAYS = rf"(?:[0-9]+D(?:{_HOURS})?|{_HOURS})"
_YEARS = r"(?:[0-9]+Y(?:[0-9]+M)?|[0-9]+M)"

_Rewrites = tuple[tuple[str, str], ...]
_NUMBER: _Rewrites = (
    (r"^(?:\+|(-))?0*([0-9])", "${1}${2}"),
    (r"^(?:\+|(-))?\.", "${1}0."),
    (r"(?:\.0*|(\.[0-9]*[1-9])0+)([eE]|$)", "${1}${2}"),
    (r"^-0$", "0"),
)
_CLOCK: _Rewrites = ((r"(?:\.0+|(\.[0-9]*[1-9])0+)([Z+-]|$)", "${1}${2}"), (r"[+-]00:00$", "Z"))
_WHOLE = "0|-?[1-9][0-9]{0,99}"
_FRACTION = r"0|-?(?:[1-9][0-9]*|(?:0|[1-9][0-9]*)\.[0-9]*[1-9])"
_WHOLE_SECONDS = r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]Z?"


@dataclass(frozen=True, slots=True)
class Datatype:
    lexical: str | None = None
    """What text may be cast, once trimmed. None takes any text as it is."""
    usual: str = ""
    """Text that needs no rewrite, which most is."""
    rewrites: _Rewrites = ()
    dtype: pl.DataType = field(default_factory=pl.String)
    lowest: int | None = None
    highest: int | None = None


def _integer(
    lowest: int | None = None, highest: int | None = None, dtype: pl.DataType | None = None
) -> Datatype:
    # A fraction of zeros loses nothing, and is how spreadsheets and JSON often write whole numbers.
    lexical = r"[+-]?[0-9]{1,100}(?:\.0*)?"
    return Datatype(lexical, _WHOLE, _NUMBER, dtype or pl.Int64(), lowest, highest)


def _pattern(lexical: str) -> Datatype:
    return Datatype(lexical, lexical)


_TEXT = Datatype()
# JSON cannot hold INF or NaN, so they do not cast.
_DOUBLE = Datatype(rf"{_DECIMAL}(?:[eE][+-]?[0-9]{{1,3}})?", _FRACTION, _NUMBER, pl.Float64())

DATATYPES: Mapping[str, Datatype] = {
    **dict.fromkeys(("string", "normalizedString", "token", "language", "anyURI", "iri", "IRI"), _TEXT),
    "boolean": Datatype("true|false|1|0", "true|false", (("^1$", "true"), ("^0$", "false")), pl.Boolean()),
    "decimal": Datatype(_DECIMAL, _FRACTION, _NUMBER, pl.Float64()),
    "double": _DOUBLE,
    "float": _DOUBLE,
    "integer": _integer(),
    "long": _integer(-(2**63), 2**63 - 1),
    "int": _integer(-(2**31), 2**31 - 1),
    "short": _integer(-(2**15), 2**15 - 1),
    "byte": _integer(-(2**7), 2**7 - 1),
    "unsignedLong": _integer(0, 2**64 - 1, pl.UInt64()),
    "unsignedInt": _integer(0, 2**32 - 1),
    "unsignedShort": _integer(0, 2**16 - 1),
    "unsignedByte": _integer(0, 2**8 - 1),
    "positiveInteger": _integer(lowest=1),
    "nonNegativeInteger": _integer(lowest=0),
    "negativeInteger": _integer(highest=-1),
    "nonPositiveInteger": _integer(highest=0),
    "date": Datatype(f"{_DATE}{_OFFSET}?", _DATE, _CLOCK, pl.Date()),
    "time": Datatype(f"{_TIME}{_OFFSET}?", _WHOLE_SECONDS, _CLOCK, pl.Time()),
    "dateTime": Datatype(
        f"{_DATE}T{_TIME}{_OFFSET}?", f"{_DATE}T{_WHOLE_SECONDS}", _CLOCK, pl.Datetime("us", "UTC")
    ),
    "duration": _pattern(f"-?P(?:{_YEARS}{_DAYS}?|{_DAYS})"),
    "dayTimeDuration": _pattern(f"-?P{_DAYS}"),
    "yearMonthDuration": _pattern(f"-?P{_YEARS}"),
    "gYear": _pattern(f"[0-9]{{4}}{_OFFSET}?"),
    "gYearMonth": _pattern(f"[0-9]{{4}}-{_MONTH}{_OFFSET}?"),
    "gMonth": _pattern(f"--{_MONTH}{_OFFSET}?"),
    "gMonthDay": _pattern(f"--(?:{_MONTH_DAY}|02-29){_OFFSET}?"),
    "gDay": _pattern(f"---{_DAY}{_OFFSET}?"),
    "hexBinary": _pattern("(?:[0-9a-fA-F]{2})+"),
    "base64Binary": _pattern("[A-Za-z0-9+/ \r\n]+={0,2}"),
}

UNQUOTED = frozenset(
    name for name, rules in DATATYPES.items() if rules.dtype.is_numeric() or rules.dtype == pl.Boolean
)
"""The datatypes that JSON writes bare."""


def dtype_of(datatype: str | None) -> pl.DataType:
    return _rules(datatype).dtype


def is_text(datatype: str | None) -> bool:
    """Whether any text is a value of this datatype."""
    return _rules(datatype).lexical is None


def cast(text: pl.Expr, datatype: str | None) -> pl.Expr:
    """Canonical text, or null where it does not cast."""
    if is_text(datatype):
        return text
    return text.map_batches(lambda column: cast_column(column, datatype), pl.String, is_elementwise=True)


def cast_column(text: pl.Series, datatype: str | None) -> pl.Series:
    rules = _rules(datatype)
    if rules.lexical is None:
        return text
    if len(text) < 50:  # Compiling the patterns would cost more than the work.
        return pl.Series(text.name, [cast_text(each, datatype) if each else None for each in text], pl.String)
    unusual = text.str.contains(f"^(?:{rules.usual})$").not_().arg_true()
    if len(unusual):
        rest = text.gather(unusual).str.strip_chars(_SPACE).str.extract(f"^(?:{rules.lexical})$", 0)
        for pattern, replacement in rules.rewrites:
            rest = rest.str.replace(pattern, replacement)
        text = text.clone().scatter(unusual, rest)
    if rules.lowest is None and rules.highest is None:
        return text
    # Beyond 128 bits only the sign matters.
    number = pl.first().str.head(38).cast(pl.Int128)
    low = pl.lit(True) if rules.lowest is None else number >= pl.lit(rules.lowest, pl.Int128)
    high = pl.lit(True) if rules.highest is None else number <= pl.lit(rules.highest, pl.Int128)
    return text.to_frame().select(pl.when(low & high).then(pl.first())).to_series()


def cast_text(text: str, datatype: str | None) -> str | None:
    """As `cast`, for one value."""
    rules = _rules(datatype)
    if rules.lexical is None:
        return text
    if not _compiled(rules.usual).fullmatch(text):
        if not _compiled(rules.lexical).fullmatch(text := text.strip(_SPACE)):
            return None
        for pattern, replacement in rules.rewrites:
            text = _compiled(pattern).sub(_template(replacement), text, count=1)
    if rules.lowest is not None and int(text) < rules.lowest:
        return None
    return None if rules.highest is not None and int(text) > rules.highest else text


def json_value(canonical: str, datatype: str | None) -> Any:
    """The JSON value of text that has been cast."""
    if datatype not in UNQUOTED:
        return canonical
    if datatype == "boolean":
        return canonical == "true"
    return int(canonical) if _compiled(_WHOLE).fullmatch(canonical) else Numeral(canonical)


def lenient_value(text: str, datatype: str | None) -> Any:
    """The JSON value of any text: typed where it casts, and otherwise as it is."""
    canonical = cast_text(text, datatype)
    return text if canonical is None else json_value(canonical, datatype)


def typed(text: pl.Expr, datatype: str | None) -> pl.Expr:
    """Values of `dtype_of(datatype)`, or null where the text does not cast. A time with no zone is in UTC."""
    canonical, dtype = cast(text, datatype), dtype_of(datatype)
    if dtype == pl.Boolean:
        return canonical == "true"
    if dtype == pl.Date:
        return canonical.str.head(10).str.to_date("%Y-%m-%d", strict=False)
    if dtype == pl.Time:
        return canonical.str.replace(f"{_OFFSET}$", "").str.to_time("%H:%M:%S%.f", strict=False)
    if dtype == pl.Datetime:
        zoned = canonical.str.replace(r"(T[0-9:.]+)Z?$", "${1}+00:00")
        return zoned.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%:z", time_unit="us", time_zone="UTC", strict=False)
    return canonical.cast(dtype, strict=False)


def _rules(datatype: str | None) -> Datatype:
    return DATATYPES.get(datatype or "string", _TEXT)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


@cache
def _template(replacement: str) -> str:
    return re.sub(r"\$\{(\d)\}", r"\\g<\1>", replacement)
