"""Whole columns cleaned into the form in which their role compares them. What holds nothing becomes null."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import polars as pl

from semhub.matching import normalisers
from semhub.model.learned import LearnedField, Part, Role
from semhub.model.person_names import ENDINGS, TITLES

MAX_CHARACTERS = 300
"""Only the start of a longer value is compared."""

BLANKS = ("", "n a", "na", "nan", "nil", "none", "null", "unknown", "unk", "tbd", "missing")

_UNIT_WORDS = ("apartment", "apt", "suite", "ste", "unit", "flat", "no")
_NAME_ENDINGS = "|".join(sorted(ENDINGS))
_LEGAL_FORMS = "inc|incorporated|llc|llp|ltd|limited|plc|corp|corporation|co|company|gmbh|ag|sa|bv|pty"
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_DATES = (Role.DATE, Role.BIRTH_DATE)


def clean(values: pl.Series, field: LearnedField, placeholders: Sequence[str] = ()) -> pl.Series:
    cleaned = _cleaned(values, field.role, field.part, field.day_first)
    blanks = _blanks(tuple(placeholders), field.role, field.part, field.day_first)
    return cleaned.set(blank, None) if (blank := cleaned.is_in(blanks)).any() else cleaned


def words(values: pl.Series, separator: str = " ") -> pl.Series:
    """`normalisers.text`, for a column."""
    return _folded(values).to_frame("value").select(_words(pl.first(), separator)).to_series()


def _cleaned(values: pl.Series, role: Role, part: Part, day_first: bool) -> pl.Series:
    """Python sees only the unusual values. The rest is one query, since one record pays for each that is made."""
    values = values.alias("value")
    if role in _DATES:
        values = _by_python(values, values.str.contains("^.{0,20}[A-Za-z]{3}"), normalisers.day)
    elif role is Role.EMAIL:
        values = _by_python(values, values.str.contains("(?i)[+<:]|@(?:gmail|googlemail)"), normalisers.email)
    elif role not in (Role.PHONE, Role.NUMBER):
        values = _folded(values)
    return values.to_frame().select_seq(_expression(role, part, day_first)).to_series()


@lru_cache(maxsize=256)
def _blanks(placeholders: tuple[str, ...], role: Role, part: Part, day_first: bool) -> pl.Series:
    cleaned = _cleaned(pl.Series(placeholders, dtype=pl.String), role, part, day_first)
    return pl.Series([[*BLANKS, *cleaned.drop_nulls()]])


@lru_cache(maxsize=256)
def _expression(role: Role, part: Part, day_first: bool) -> pl.Expr:
    value = pl.first().str.head(MAX_CHARACTERS)
    if part is not Part.ALL:
        value = _name_part(value, part)
    return _date(value, day_first) if role in _DATES else _CLEANERS[role](value)


def _by_python(values: pl.Series, chosen: pl.Series, change: Callable[[str], str]) -> pl.Series:
    if not chosen.any():
        return values
    rows = chosen.arg_true()
    return values.clone().scatter(rows, [change(value[:MAX_CHARACTERS]) for value in values.gather(rows)])


def _folded(values: pl.Series) -> pl.Series:
    """Without what is beyond ASCII, save the letters of other scripts."""

    def fold(value: str) -> str:
        # The letters around each run keep a space at its edge from being trimmed.
        return _BEYOND_ASCII.sub(lambda run: normalisers.text(f"a{run[0]}a")[1:-1], value.replace("’", "'"))

    return _by_python(values, values.str.contains(_BEYOND_ASCII.pattern), fold)


def _words(value: pl.Expr, separator: str = " ") -> pl.Expr:
    spaced = value.str.to_lowercase().str.replace_all(r"[\x00-/:-`{-\x7f]+", separator)
    return spaced.str.strip_chars() if separator else spaced


def _squeezed(value: pl.Expr) -> pl.Expr:
    return _words(value, "")


def _given_name(value: pl.Expr) -> pl.Expr:
    return _untitled(_words(value)).str.replace_all(" ", "", literal=True)


def _untitled(name: pl.Expr) -> pl.Expr:
    return name.str.replace(rf"^(?:(?:{'|'.join(sorted(TITLES))})(?: |$))+", "")


def _name_part(value: pl.Expr, part: Part) -> pl.Expr:
    bare = value.str.replace(rf"(?i)[, ]+(?:{_NAME_ENDINGS})\.?\s*$", "").str.replace_all("['-]", "")
    name = _untitled(_words(bare.str.replace("^([^,]+),(.+)$", "$2 $1")))
    patterns = {Part.FIRST: r"^(\S+) ", Part.MIDDLE: r" (.+) ", Part.LAST: r"(\S+)$"}
    return name.str.extract(patterns[part])


def _identifier(value: pl.Expr) -> pl.Expr:
    """Spreadsheets drop leading zeros and add `.0`, so neither counts."""
    return _squeezed(value.str.strip_suffix(".0")).str.strip_chars_start("0")


def _phone(value: pl.Expr) -> pl.Expr:
    """The last nine digits, which are the same with and without a country code or a trunk prefix."""
    number = value.str.strip_suffix(".0").str.replace_all(r"[xX#][A-Za-z.: ]*[0-9]+\s*$|[^0-9]", "")
    return number.str.tail(9).str.strip_chars_start("0")


def _email(value: pl.Expr) -> pl.Expr:
    return value.str.to_lowercase().str.strip_chars()


def _address(value: pl.Expr) -> pl.Expr:
    short = {**normalisers.STREET_WORDS, **dict.fromkeys(_UNIT_WORDS, "")}
    padded = " " + _words(value.str.replace_all("'", "", literal=True), "  ") + " "
    replaced = padded.str.replace_many({f" {long} ": f" {word} " for long, word in short.items()})
    return replaced.str.replace_all(" +", " ").str.strip_chars()


def _date(value: pl.Expr, day_first: bool) -> pl.Expr:
    """Eight digits, year first. A mistyped date stays as it was typed, to be compared digit by digit."""
    padded = value.str.strip_chars().str.replace(r"[T ]\d\d?:.*", "").str.replace_all(r"\b(\d)\b", "0${1}")
    # A number over 12 is a day, whatever the column's habit.
    for pattern, order in (
        (r"^(1[3-9]|[23]\d)\D(\d\d)\D(\d{4})$", "$3$2$1"),
        (r"^(\d\d)\D(1[3-9]|[23]\d)\D(\d{4})$", "$3$1$2"),
        (r"^(\d\d)\D(\d\d)\D(\d{4})$", "$3$2$1" if day_first else "$3$1$2"),
    ):
        padded = padded.str.replace(pattern, order)
    return padded.str.replace_all("[^0-9]+", "")


def _number(value: pl.Expr) -> pl.Expr:
    """Without its currency or unit. A time such as 3:45 is in seconds."""
    digits = value.str.extract(r"(-?[0-9][0-9.,]*)")
    plain = pl.when(digits.str.contains(",[0-9][0-9]?$")).then(digits.str.replace_many({".": "", ",": "."}))
    number = plain.otherwise(digits.str.replace_all(",", "")).cast(pl.Float64, strict=False)
    minutes, seconds = (value.str.extract("^([0-9]+):([0-9][0-9])$", n).cast(pl.Float64) for n in (1, 2))
    return pl.coalesce(minutes * 60 + seconds, number).cast(pl.String).str.strip_suffix(".0")


def _text(value: pl.Expr) -> pl.Expr:
    """Marks inside a word that holds a digit are dropped, so that `SC-PT960` is `scpt960`."""
    joined = value.str.replace_all("'|([0-9])[-/.]", "$1")
    return _words(joined.str.replace_all(r"[-/.]([A-Za-z]*[0-9])", "$1"))


def _organisation(value: pl.Expr) -> pl.Expr:
    return _text(value).str.replace(f"(?: (?:{_LEGAL_FORMS}))+$", "").str.replace_all("^the | and( )", "$1")


def _codes(value: pl.Expr) -> pl.Expr:
    return _text(value).str.extract_all("[^ ]*[0-9][^ ]*").list.unique().list.sort().list.join(" ")


_CLEANERS: Mapping[Role, Callable[[pl.Expr], pl.Expr]] = {
    Role.GIVEN_NAME: _given_name,
    Role.SURNAME: _squeezed,
    Role.NAME: _squeezed,
    Role.IDENTIFIER: _identifier,
    Role.PHONE: _phone,
    Role.EMAIL: _email,
    Role.POSTCODE: _identifier,
    Role.ADDRESS: _address,
    Role.ORGANISATION: _organisation,
    Role.TEXT: _text,
    Role.LONG_TEXT: _text,
    Role.CODES: _codes,
    Role.NUMBER: _number,
    Role.CATEGORY: _squeezed,
}
