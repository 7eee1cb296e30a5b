"""What a column holds, judged by its values. Its header only settles what they leave open."""

import re
from dataclasses import dataclass
from functools import cache, cached_property

import polars as pl

from semhub.matching.comparators import nicknames
from semhub.matching.learned.cleaning import clean, words
from semhub.model.learned import LearnedField, Part, Role

_MOST = 0.7
_LONG_TEXT_CHARACTERS = 110
_ADULTS_BORN_BEFORE = 2015

_YEAR, _MONTH, _DAY = r"(?:1[5-9]|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_DATE = (
    rf"^(?:{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}|{_YEAR}(?:0[1-9]|1[0-2])[0-3]\d|{_DAY}[-/.]{_DAY}[-/.](?:{_YEAR}|\d\d)"
    rf"|{_DAY}[a-z]{{0,2}}[- ][a-z]{{3,9}}\.?[-, ]+{_YEAR}|[a-z]{{3,9}}\.? {_DAY}[a-z]{{0,2}},? {_YEAR})(?:$|[t ]\d)"
)
_DIALLED = r"^\+?(?:[-(). /]{0,3}\d){7,15}(?:\s*(?:x|ext)\D{0,3}\d+)?$"
_PHONE_STYLE = r"^\+|\(|^(?:1[-. ])?\d{3}[-./ ]+\d{3}[-. ]\d{4}|^\d{3}-\d{4}$|^0\d{1,4}[-/. ]\d"
_POSTCODE = r"^(?:\d{4,6}|\d{5}-?\d{3,4}|[a-z]{1,2}\d[a-z\d]? ?\d[a-z][a-z\d]|\d{4} ?[a-z]{2})(?:\.0)?$"
_QUANTITY = r"^(?:[^\w\s]|[a-z]{3} ?)?-?\d[\d.,]* ?(?:[^\w\s]|[a-z]{1,3})?$|^\d+:\d\d$"
_STREET = (
    r"^\d+[a-z]?,? +\S*\p{L}|\b(?:street|st|road|rd|avenue|ave|drive|lane|court|place|crescent|close|way|blvd)\b"
    r"|(?:strasse|straße|str\.|weg|platz|straat|laan|gatan|vägen) ?\d|^(?:rue|via|calle|rua|avenida) "
)
_ORGANISATION = r"\b(?:inc|llc|llp|ltd|limited|plc|corp|corporation|company|gmbh|university|institute)\b"

_WHOLE_NAME = r"(full|person|contact|patient|employee|student)name"
_HINTS = {
    Role.GIVEN_NAME: r"(first|given|fore|middle|christian)name|name(first|given|middle)$"
    r"|^(first|given|fname|vorname|prenom|nombre)$",
    Role.SURNAME: r"(last|family|sur)name|name(last|family)$|^(last|lname|nachname|apellidos?)$",
    Role.BIRTH_DATE: r"birth|born|^dob$|geburt|naissance|nacimiento",
    Role.PHONE: r"phone|mobile|^tel|fax",
    Role.ADDRESS: r"street|addr|strasse",
}


@dataclass(frozen=True)
class Sample:
    """Some filled values of one column."""

    name: str
    values: pl.Series

    @cached_property
    def lower(self) -> pl.Series:
        return self.values.str.to_lowercase().str.strip_chars()

    @cached_property
    def words(self) -> pl.Series:
        return words(self.values).str.split(" ")

    @cached_property
    def mean_words(self) -> float:
        return mean(self.words.list.len())

    @cached_property
    def mean_characters(self) -> float:
        return mean(self.values.str.len_chars())

    @cached_property
    def collision(self) -> float:
        """The chance that two records have the same value."""
        counts, size = self.lower.unique_counts().cast(pl.Int64), len(self.values)
        return float((counts * (counts - 1)).sum()) / max(size * (size - 1), 1)

    def share(self, pattern: str) -> float:
        return mean(self.lower.str.contains(pattern))

    def hints(self, role: Role) -> bool:
        return self.says(_HINTS[role])

    def says(self, pattern: str) -> bool:
        """Whether the header does, without its case and punctuation."""
        return bool(re.search(pattern, re.sub(r"[\W_]+", "", self.name.lower())))

    def cleaned(self, role: Role, part: Part = Part.ALL) -> pl.Series:
        return clean(self.values, LearnedField(self.name, self.name, role, part=part))


def mean(values: pl.Series) -> float:
    return float(values.sum()) / max(values.count(), 1)


def role_of(sample: Sample) -> Role:
    if sample.share("@.+\\.") >= _MOST:
        return Role.EMAIL
    if sample.share(_DATE) >= _MOST:
        return Role.DATE
    if sample.collision >= 0.1 and len(sample.values) >= 5 * sample.lower.n_unique():
        return Role.CATEGORY
    if sample.share(r"\d") >= _MOST and (role := _numeric_role(sample)):
        return role
    if sample.mean_characters <= 3:
        return Role.GIVEN_NAME if sample.hints(Role.GIVEN_NAME) else Role.CATEGORY
    if sample.mean_characters > _LONG_TEXT_CHARACTERS:
        return Role.LONG_TEXT
    if sample.mean_words <= 10 and sample.share(_STREET) >= (0.25 if sample.hints(Role.ADDRESS) else 0.5):
        return Role.ADDRESS
    if sample.share(r"^(?:https?://|www\.)") >= _MOST:
        return Role.IDENTIFIER
    if sample.mean_words > 1.5:
        return Role.ORGANISATION if sample.share(_ORGANISATION) >= 0.15 else Role.TEXT
    if sample.hints(Role.SURNAME):
        return Role.SURNAME
    known = _known_share(sample.cleaned(Role.GIVEN_NAME))
    return Role.GIVEN_NAME if sample.hints(Role.GIVEN_NAME) or known >= 0.3 else Role.NAME


def is_whole_name(sample: Sample) -> bool:
    """Whether each value names one person."""
    return is_name_shaped(sample) and (
        sample.says(_WHOLE_NAME) or _known_share(sample.cleaned(Role.GIVEN_NAME, Part.FIRST)) >= 0.35
    )


def is_name_shaped(sample: Sample) -> bool:
    return 1.5 < sample.mean_words <= 3.6 and sample.share(rf"\d|&| and |{_ORGANISATION}") <= 0.1


def lists_people(cleaned: pl.Series) -> bool:
    """Whether the words of a text are often given names or initials."""
    found = cleaned.str.split(" ").explode(empty_as_null=False)
    return mean(found.is_in(_given_names().implode()) | found.str.contains("^[b-z]$")) >= 0.2


def holds_years(sample: Sample) -> bool:
    return sample.share(rf"^{_YEAR}(?:\.0)?$") >= _MOST


def is_timestamp(sample: Sample) -> bool:
    times = sample.values.str.extract(r"[T ](\d\d?:\d\d)").drop_nulls()
    return len(times) >= _MOST * len(sample.values) and times.n_unique() > min(24, len(times) // 2)


def spans_lifetimes(sample: Sample) -> bool:
    """Whether dates are spread over a generation and mostly long ago, unlike those of joining or buying."""
    years = sample.cleaned(Role.DATE).str.head(4).cast(pl.Int32, strict=False)
    early, late = (years.quantile(share) or 0 for share in (0.1, 0.9))
    return late - early >= 20 and late < _ADULTS_BORN_BEFORE


def is_day_first(sample: Sample) -> bool:
    over_twelve = r"(?:1[3-9]|[23]\d)"
    day_first = sample.share(rf"^{over_twelve}\D\d\d?\D\d{{4}}")
    month_first = sample.share(rf"^\d\d?\D{over_twelve}\D\d{{4}}")
    return day_first > month_first or (day_first == month_first and sample.share(r"^\d\d?\.\d") >= _MOST)


def _numeric_role(sample: Sample) -> Role | None:
    if sample.share(_DIALLED) >= _MOST and sample.share(r"^\d+\.\d+$") < _MOST:
        return (
            Role.PHONE if sample.hints(Role.PHONE) or sample.share(_PHONE_STYLE) >= 0.2 else Role.IDENTIFIER
        )
    if holds_years(sample):
        return Role.CATEGORY
    one_width = mean((widths := sample.lower.str.len_chars()) == widths.median()) >= 0.8
    if sample.share(_POSTCODE) >= 0.8 and (one_width or sample.share(r"^\d+(?:\.0)?$") < 0.9):
        return Role.POSTCODE
    if sample.share(_QUANTITY) >= 0.8 and not (one_width and sample.share("[a-z]") >= _MOST):
        return Role.NUMBER
    return Role.IDENTIFIER if sample.share(r"\s") <= 0.3 else None


def _known_share(names: pl.Series) -> float:
    return mean(names.filter(names.str.len_chars() > 1).is_in(_given_names().implode()))


@cache
def _given_names() -> pl.Series:
    return pl.Series(list(set(nicknames()).union(*nicknames().values())))
