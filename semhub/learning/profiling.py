"""Which fields a table has: each column's role, its placeholders, and the columns that add nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import polars as pl

from semhub.learning import roles
from semhub.learning.roles import Sample, mean
from semhub.learning.sampling import content_order
from semhub.matching.learned.cleaning import clean
from semhub.matching.matcher import Rows
from semhub.model.learned import WORDY, LearnedField, Part, Role

MAX_FIELDS = 40
"""Of a wider table, only so many of the fullest columns are compared."""

_SAMPLE_ROWS = 1000
_KNOWN_ROWS = 20_000
_BIRTH_YEARS = 20
_PLACE_CHARACTERS = 22


@dataclass(frozen=True, slots=True)
class Profile:
    fields: tuple[LearnedField, ...]
    """Without points, in an order that depends on the values alone."""
    ignored: Mapping[str, str]
    """Why each other column is no evidence."""


def profile(table: pl.DataFrame, order: Rows | None = None) -> Profile:
    """`table` is all text. `order` is its `content_order`, for a caller that has it already."""
    order = content_order(table) if order is None else order
    rows = table[order[:_SAMPLE_ROWS]]
    ignored: dict[str, str] = {}
    samples: dict[str, Sample] = {}
    for column in sorted(rows, key=lambda column: (column.null_count(), int(column.hash().sum()))):
        whole = table.get_column(column.name)
        sparse = column.count() < 100 and len(rows) < len(table)
        sample = Sample(
            column.name, (whole.gather(order) if sparse else column).drop_nulls().head(_SAMPLE_ROWS)
        )
        if reason := _why_noise(sample, whole) or (len(samples) == MAX_FIELDS and "fuller columns are used"):
            ignored[column.name] = reason
        else:
            samples[column.name] = sample
    fields = [field for sample in samples.values() for field in _fields_of(sample, table.columns)]
    fields, repeats = _without_repeats(fields, rows)
    ignored |= {name: f"it repeats {other}" for name, other in repeats.items()}
    if any(
        f.role is Role.GIVEN_NAME and f.part is not Part.MIDDLE and rows[f.property].count() * 2 > len(rows)
        for f in fields
    ):
        fields = _of_people(fields, samples)
    fields = [replace(field, may_hold=_strays(field, fields, table, order)) for field in fields]
    used = {field.property for field in fields}
    return Profile(tuple(fields), {name: why for name, why in ignored.items() if name not in used})


def _why_noise(sample: Sample, whole: pl.Series) -> str:
    if sample.values.is_empty():
        return "it is empty"
    if len(whole) > 20 and sample.collision == 1 and whole.drop_nulls().n_unique() == 1:
        return "it has one value"
    if sample.collision == 0 and len(whole) > 2 and sample.share(r"^[a-z]{0,8}[-_]?\d{1,15}$") == 1:
        numbers = whole.str.extract(r"(\d+)$").cast(pl.Int64, strict=False).drop_nulls().sort()
        if len(numbers) > 2 and numbers.diff().median() == 1 and whole.drop_nulls().is_unique().all():
            return "it numbers the rows"
    return "it is a timestamp" if roles.is_timestamp(sample) else ""


def _fields_of(sample: Sample, taken: Sequence[str]) -> Iterator[LearnedField]:
    def derived(what: str, role: Role, part: Part = Part.ALL) -> LearnedField:
        name = f"{sample.name} ({what})"
        while name in taken:
            name += "'"
        return LearnedField(name, sample.name, role, part=part)

    role = roles.role_of(sample)
    if role is Role.TEXT and roles.is_whole_name(sample):
        yield derived("first", Role.GIVEN_NAME, Part.FIRST)
        yield derived("last", Role.SURNAME, Part.LAST)
        if mean(sample.words.list.len() > 2) >= 0.05:
            yield derived("middle", Role.GIVEN_NAME, Part.MIDDLE)
        return
    yield LearnedField(
        sample.name, sample.name, role, day_first=role is Role.DATE and roles.is_day_first(sample)
    )
    if role is Role.TEXT and sample.share(r"\d") >= 0.15:
        yield derived("codes", Role.CODES)


def _without_repeats(
    fields: Sequence[LearnedField], rows: pl.DataFrame
) -> tuple[list[LearnedField], dict[str, str]]:
    """The fields that no other repeats, and for each dropped one's column the column that it repeats."""
    values = {field.name: clean(rows.get_column(field.property), field) for field in fields}
    dropped: dict[str, LearnedField] = {}
    varied = [field for field in fields if values[field.name].n_unique() > min(10, len(rows) // 2)]
    for kept, other in combinations(sorted(varied, key=lambda field: field.part is not Part.ALL), 2):
        if kept.name not in dropped and other.name not in dropped:
            same = (values[kept.name] == values[other.name]).sum()
            if same >= 0.85 * values[other.name].count():
                dropped[other.name] = kept
    repeats = {field.property: dropped[field.name].property for field in fields if field.name in dropped}
    return [field for field in fields if field.name not in dropped], repeats


def _strays(
    host: LearnedField, fields: Sequence[LearnedField], table: pl.DataFrame, order: Rows
) -> tuple[str, ...]:
    """The fields whose known values turn up within the host's, in records that lack them, more than in others."""
    found = []
    for field in fields if host.role in WORDY else ():
        own = table.get_column(field.property).gather(order[:_SAMPLE_ROWS])
        if (
            field is not host
            and field.role in (Role.TEXT, Role.ORGANISATION)
            and 0.05 < mean(own.is_null()) < 0.8
        ):
            known = clean(
                table.get_column(field.property).gather(order[:_KNOWN_ROWS]).drop_nulls().unique(), field
            )
            holds = clean(
                table.get_column(host.property).gather(order[:_SAMPLE_ROWS]), host
            ).str.contains_any(known.filter(known.str.len_chars() > 8).to_list())
            lacking, having = holds.filter(own.is_null()), holds.filter(own.is_not_null())
            if lacking.sum() >= 3 and mean(lacking) > 2 * mean(having):
                found.append(field.name)
    return tuple(found)


def _of_people(fields: Sequence[LearnedField], samples: Mapping[str, Sample]) -> list[LearnedField]:
    """In a table of people one name is the surname, one date may be the birth date, and phrases are places."""
    changed: dict[str, LearnedField] = {}
    given = next(field for field in fields if field.role is Role.GIVEN_NAME and field.part is not Part.MIDDLE)
    given_names = samples[given.property].cleaned(given.role, given.part).drop_nulls().implode()

    def likeness_to_surnames(field: LearnedField) -> tuple[bool, float]:
        """Surnames are often given names too, or are typed in their place."""
        sample = samples[field.property]
        shared = mean(sample.cleaned(field.role).unique().is_in(given_names))
        return field.role is Role.SURNAME, shared - sample.collision - (sample.mean_words - 1) / 10

    if names := [field for field in fields if field.role in (Role.NAME, Role.SURNAME)]:
        surname = max(names, key=likeness_to_surnames)
        changed[surname.name] = replace(surname, role=Role.SURNAME, swaps_with=given.name)
        changed[given.name] = replace(given, swaps_with=surname.name)
    dates = {
        field.name: (
            samples[field.property].hints(Role.BIRTH_DATE),
            roles.year_spread(samples[field.property]),
        )
        for field in fields
        if field.role is Role.DATE
    }
    for field in fields:
        if field.name in dates and dates[field.name] == max(dates.values()) >= (False, _BIRTH_YEARS):
            changed[field.name] = replace(field, role=Role.BIRTH_DATE)
        elif field.role is Role.TEXT and samples[field.property].mean_characters <= _PLACE_CHARACTERS:
            changed[field.name] = replace(field, role=Role.NAME)
    return [changed.get(field.name, field) for field in fields]
