"""Whole columns cleaned into the form in which their role compares them. What holds nothing becomes null."""

from collections.abc import Callable, Mapping, Sequence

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

Cleaner = Callable[[pl.Series], pl.Series]


def clean(values: pl.Series, field: LearnedField, placeholders: Sequence[str] = ()) -> pl.Series:
    cleaned = _clean(values, field)
    blanks = [*BLANKS, *(_clean(pl.Series(placeholders), field).drop_nulls() if placeholders else ())]
    return cleaned.scatter(cleaned.is_in(blanks).arg_true(), None)


def words(values: pl.Series, separator: str = " ") -> pl.Series:
    """`normalisers.text` for a column. Only values beyond ASCII need Python."""
    if (foreign := (values.str.len_bytes() != values.str.len_chars()).arg_true()).len():
        values = values.clone().scatter(
            foreign, [normalisers.text(value) for value in values.gather(foreign)]
        )
    spaced = values.str.to_lowercase().str.replace_all(r"[\x00-/:-`{-\x7f]+", separator)
    return spaced.str.strip_chars() if separator else spaced


def _clean(values: pl.Series, field: LearnedField) -> pl.Series:
    values = values.str.head(MAX_CHARACTERS)
    if field.part is not Part.ALL:
        values = _name_part(values, field.part)
    if field.role in (Role.DATE, Role.BIRTH_DATE):
        return _date(values, field.day_first)
    return _CLEANERS[field.role](values)


def _squeezed(values: pl.Series) -> pl.Series:
    return words(values, "")


def _given_name(values: pl.Series) -> pl.Series:
    return _untitled(words(values)).str.replace_all(" ", "", literal=True)


def _untitled(names: pl.Series) -> pl.Series:
    return names.str.replace(rf"^(?:(?:{'|'.join(sorted(TITLES))})(?: |$))+", "")


def _name_part(values: pl.Series, part: Part) -> pl.Series:
    bare = values.str.replace(rf"(?i)[, ]+(?:{_NAME_ENDINGS})\.?\s*$", "").str.replace_all("['’-]", "")
    names = _untitled(words(bare.str.replace("^([^,]+),(.+)$", "$2 $1")))
    patterns = {Part.FIRST: r"^(\S+) ", Part.MIDDLE: r" (.+) ", Part.LAST: r"(\S+)$"}
    return names.str.extract(patterns[part])


def _identifier(values: pl.Series) -> pl.Series:
    """Spreadsheets drop leading zeros and add `.0`, so neither counts."""
    return _squeezed(values.str.strip_suffix(".0")).str.strip_chars_start("0")


def _phone(values: pl.Series) -> pl.Series:
    """The last nine digits, which are the same with and without a country code or a trunk prefix."""
    number = values.str.strip_suffix(".0").str.replace_all(r"[xX#][A-Za-z.: ]*[0-9]+\s*$|[^0-9]", "")
    return number.str.tail(9).str.strip_chars_start("0")


def _email(values: pl.Series) -> pl.Series:
    address = values.str.to_lowercase().str.strip_chars()
    odd = address.str.contains_any(["+", "<", ":", "@gmail.", "@googlemail."]).arg_true()
    if odd.len():
        address = address.scatter(odd, [normalisers.email(value) for value in address.gather(odd)])
    return address


def _address(values: pl.Series) -> pl.Series:
    short = {**normalisers.STREET_WORDS, **dict.fromkeys(_UNIT_WORDS, "")}
    padded = " " + words(values.str.replace_all("['’]", ""), "  ") + " "
    replaced = padded.str.replace_many({f" {long} ": f" {word} " for long, word in short.items()})
    return replaced.str.replace_all(" +", " ").str.strip_chars()


def _date(values: pl.Series, day_first: bool) -> pl.Series:
    """Eight digits, year first. A mistyped date stays as it was typed, to be compared digit by digit."""
    values = values.str.strip_chars()
    if (worded := values.str.contains("[A-Za-z]{3}").arg_true()).len():
        values = values.scatter(worded, [normalisers.day(value) for value in values.gather(worded)])
    padded = values.str.replace(r"[T ]\d\d?:.*", "").str.replace_all(r"\b(\d)\b", "0${1}")
    # A number over 12 is a day, whatever the column's habit.
    for pattern, order in (
        (r"^(1[3-9]|[23]\d)\D(\d\d)\D(\d{4})$", "$3$2$1"),
        (r"^(\d\d)\D(1[3-9]|[23]\d)\D(\d{4})$", "$3$1$2"),
        (r"^(\d\d)\D(\d\d)\D(\d{4})$", "$3$2$1" if day_first else "$3$1$2"),
    ):
        padded = padded.str.replace(pattern, order)
    return padded.str.replace_all(r"\D+", "")


def _number(values: pl.Series) -> pl.Series:
    """Without its currency or unit. A time such as 3:45 is in seconds."""
    value = pl.first()
    digits = value.str.extract(r"(-?\d[\d.,]*)")
    decimal_comma = digits.str.contains(r",\d\d?$")
    plain = pl.when(decimal_comma).then(digits.str.replace_many({".": "", ",": "."}))
    number = plain.otherwise(digits.str.replace_all(",", "")).cast(pl.Float64, strict=False)
    minutes, seconds = (
        value.str.extract(r"^\s*(\d+):(\d\d)\s*$", n).cast(pl.Float64, strict=False) for n in (1, 2)
    )
    read = pl.coalesce(minutes * 60 + seconds, number).cast(pl.String).str.strip_suffix(".0")
    return values.to_frame().select(read).to_series()


def _text(values: pl.Series) -> pl.Series:
    """Marks inside a word that holds a digit are dropped, so that `SC-PT960` is `scpt960`."""
    joined = values.str.replace_all(r"['’]|([0-9])[-/.]", "$1")
    return words(joined.str.replace_all(r"[-/.]([A-Za-z]*[0-9])", "$1"))


def _organisation(values: pl.Series) -> pl.Series:
    return _text(values).str.replace(f"(?: (?:{_LEGAL_FORMS}))+$", "").str.replace_all("^the | and( )", "$1")


def _codes(values: pl.Series) -> pl.Series:
    return _text(values).str.extract_all(r"\S*[0-9]\S*").list.unique().list.sort().list.join(" ")


_CLEANERS: Mapping[Role, Cleaner] = {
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
