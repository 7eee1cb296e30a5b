"""Normalisers: each turns a value into the form in which it is compared, or into "" if it holds nothing."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from datetime import date, datetime
from decimal import Decimal

import polars as pl
from anyascii import anyascii

from semhub.model.match_options import Normaliser
from semhub.model.person_names import HONOURS, TITLES

Normalise = Callable[[str], str]

STREET_WORDS = {
    "street": "st", "saint": "st", "road": "rd", "avenue": "ave", "av": "ave", "boulevard": "blvd",
    "drive": "dr", "lane": "ln", "court": "ct", "place": "pl", "square": "sq", "terrace": "ter",
    "highway": "hwy", "parkway": "pkwy", "circle": "cir", "crescent": "cres", "apartment": "apt",
    "suite": "ste", "floor": "fl", "building": "bldg", "north": "n", "south": "s", "east": "e", "west": "w",
    "northeast": "ne", "northwest": "nw", "southeast": "se", "southwest": "sw", "strasse": "str",
}  # fmt: skip
_APOSTROPHES = re.compile("['’`]")
_EXTENSION = re.compile(r"(?:x|ext|#)[a-z.: ]*\d+\s*$", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/. ](\d\d?)[-/. ](\d\d?)|(\d\d)(\d\d))(?:$|[T Z+-])")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})(?:$|[T ])")
_NUMBER = re.compile(r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d*)?(?:[eE][-+]?\d{1,2})?")


class _Folding(dict[int, str]):
    """What `str.translate` makes of each character, worked out when it is first met."""

    def __missing__(self, point: int) -> str:
        character = chr(point)
        category = unicodedata.category(character)
        if 0x300 <= point <= 0x36F or category == "Cf":  # Other scripts' marks are vowels, and stay.
            folded = ""
        elif category[0] in "PSZC":
            folded = " "
        elif unicodedata.name(character, "").startswith("LATIN"):  # Such as ø and ł, which do not decompose.
            folded = anyascii(character).lower()
        else:
            folded = character
        self[point] = folded
        return folded


_FOLDING = _Folding()
_ASCII_FOLDING = bytes(ord(_FOLDING[point]) for point in range(128)).ljust(256)


def text(value: str) -> str:
    """Without case, diacritics or punctuation. Word breaks remain."""
    if value.isascii():  # Bytes translate several times faster.
        return " ".join(value.encode().translate(_ASCII_FOLDING).decode().split())
    return " ".join(unicodedata.normalize("NFKD", value).casefold().translate(_FOLDING).split())


def verbatim(value: str) -> str:
    return value.strip()


def identifier(value: str) -> str:
    """Letters and digits alone, so that `12-34` is `1234`."""
    return text(value).replace(" ", "")


def name(value: str) -> str:
    """A person's name in Latin letters, given name first, without titles."""
    parts = [text(anyascii(_APOSTROPHES.sub("", part))) for part in value.split(",")]
    parts = [part for part in parts if part.replace(" ", "") not in HONOURS] or parts
    if len(parts) > 1 and parts[1] not in ("jr", "sr", "ii", "iii", "iv"):
        parts[:2] = parts[1], parts[0]
    words = " ".join(parts).split()
    while len(words) > 1 and words[0] in TITLES:
        del words[0]
    while len(words) > 2 and words[-1] in HONOURS:
        del words[-1]
    return " ".join(words)


def company(value: str) -> str:
    """Without its legal form, unless that is all there is."""
    from cleanco import basename

    def words(written: str) -> list[str]:
        folded = text(_APOSTROPHES.sub("", written).replace(".", ""))
        return [word for word in folded.split() if word not in ("the", "and")]

    return " ".join(words(basename(value)) or words(value))


def address(value: str) -> str:
    return " ".join(STREET_WORDS.get(word, word) for word in text(_APOSTROPHES.sub("", value)).split())


def phone(value: str, region: str = "") -> str:
    """The national number's digits. Given the `region` of numbers that name none, the country code too."""
    number = _EXTENSION.sub("", value).strip()
    digits = "".join(filter(str.isdecimal, number))
    if not region and digits.startswith("00"):
        number = f"+{digits[2:]}"
    if region or "+" in number:
        import phonenumbers

        try:
            parsed = phonenumbers.parse(number, region or None)
        except phonenumbers.NumberParseException:
            return digits.lstrip("0")
        return f"{parsed.country_code if region else ''}{parsed.national_number}"
    # What is dialled before a national number: 1 in North America, and 0 nearly everywhere else.
    return digits[1:] if len(digits) == 11 and digits[0] == "1" else digits.lstrip("0")


def email(value: str) -> str:
    """In lower case, without a display name or a `+tag`. Text that is no address is nothing."""
    bare = value.lower().rpartition("<")[2].strip("> \t\r\n").removeprefix("mailto:")
    mailbox, _, domain = bare.rpartition("@")
    mailbox = mailbox.partition("+")[0] or mailbox
    if domain in ("gmail.com", "googlemail.com"):  # Gmail ignores dots.
        mailbox, domain = mailbox.replace(".", ""), "gmail.com"
    return f"{mailbox}@{domain}" if mailbox and domain else ""


def day(value: str) -> str:
    """The ISO date. One that could be read in two ways, such as 03/04/1990, stays text."""
    value = value.strip()
    try:
        if found := _YEAR_FIRST.match(value):
            return date(*(int(part) for part in found.groups() if part)).isoformat()
        if found := _YEAR_LAST.match(value):
            first, second, year = int(found[1]), int(found[3]), int(found[4])
            if first > 12 or first == second or found[2] == ".":
                return date(year, second, first).isoformat()
            if second > 12:
                return date(year, first, second).isoformat()
        elif re.search("[A-Za-z]{3}", value):
            return _day_in_words(value)
    except (ValueError, OverflowError):
        pass
    return text(value)


def _day_in_words(value: str) -> str:
    from dateutil.parser import parse

    # The parser fills in what is missing, so a whole date is one that two defaults agree on.
    one, other = (parse(value, default=datetime(n, n, n), ignoretz=True).date() for n in (1, 3))
    return one.isoformat() if one == other else text(value)


def number(value: str) -> str:
    """Its shortest decimal spelling, so that `7.0` is `7` and `-7` is not."""
    written = value.strip()
    if not _NUMBER.fullmatch(written) or not re.match(r"[-+.]*\d", written):
        return text(value)
    digits = format(Decimal(written.replace(",", "")) or Decimal(0), "f")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


NORMALISERS: Mapping[Normaliser, Normalise] = {
    Normaliser.TEXT: text,
    Normaliser.VERBATIM: verbatim,
    Normaliser.IDENTIFIER: identifier,
    Normaliser.NAME: name,
    Normaliser.COMPANY: company,
    Normaliser.ADDRESS: address,
    Normaliser.PHONE: phone,
    Normaliser.EMAIL: email,
    Normaliser.DATE: day,
    Normaliser.NUMBER: number,
}


def map_distinct(values: pl.Series, function: Callable[[str], object], dtype: pl.DataType) -> pl.Series:
    """The function of each text, called once for each distinct one. Nulls stay null."""
    encoded = values.rechunk().to_arrow().dictionary_encode()
    results = pl.Series(values.name, list(map(function, pl.Series(encoded.dictionary).to_list())), dtype)
    return results[pl.Series(encoded.indices)]
