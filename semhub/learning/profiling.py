"""Which fields a table has: each column's role, its placeholders, and the columns that add nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import polars as pl

from semhub.learning import roles
from semhub.learning.people import birth_date, of_people
from semhub.learning.roles import Sample, mean
from semhub.learning.sampling import content_order
from semhub.matching.learned.cleaning import clean
from semhub.model.arrays import Rows
from semhub.model.learned import CONTACTS, WORDY, LearnedField, Part, Role

MAX_FIELDS = 40
"""Of a wider table, only so many of the fullest columns are compared."""

_SAMPLE_ROWS = 1000
_KNOWN_ROWS = 20_000
_DISTINCTIVE = 14
"""A value of no more characters than this turns up in other texts by chance."""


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
        entire = table.get_column(column.name)
        sparse = column.count() < 100 and len(rows) < len(table)
        sample = Sample(
            column.name, (entire.gather(order) if sparse else column).drop_nulls().head(_SAMPLE_ROWS)
        )
        if reason := _why_noise(sample, entire) or (len(samples) == MAX_FIELDS and "fuller columns are used"):
            ignored[column.name] = reason
        else:
            samples[column.name] = sample
    found = {name: roles.role_of(sample) for name, sample in samples.items()}
    whole = _whole_names(samples, found)
    fields = [
        f
        for name, role in found.items()
        for f in _fields_of(samples[name], role, name in whole, table.columns)
    ]
    fields, repeats = _without_repeats(fields, rows)
    ignored |= {name: f"it repeats {other}" for name, other in repeats.items()}
    known = table[order[:_KNOWN_ROWS]]
    fields = of_people(fields, samples, known)
    fields = [replace(field, may_hold=_strays(field, fields, known)) for field in fields]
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


def _whole_names(samples: Mapping[str, Sample], found: Mapping[str, Role]) -> list[str]:
    """The columns that name one person. Beside a birth date, a text of the right shape does so in any language."""
    texts = [name for name, role in found.items() if role is Role.TEXT]
    known = [name for name in texts if roles.is_whole_name(samples[name])]
    dates = [name for name, role in found.items() if role is Role.DATE]
    personal = birth_date(samples, dates) and any(role in CONTACTS for role in found.values())
    if (
        known
        or not personal
        or Role.GIVEN_NAME in found.values()
        or list(found.values()).count(Role.NAME) > 2
    ):
        return known
    shaped = [
        name for name in texts if roles.is_name_shaped(samples[name]) and samples[name].collision < 0.002
    ]
    return sorted(shaped, key=lambda name: samples[name].collision)[:1]


def _fields_of(sample: Sample, role: Role, whole_name: bool, taken: Sequence[str]) -> Iterator[LearnedField]:
    def derived(what: str, role: Role, part: Part = Part.ALL) -> LearnedField:
        name = f"{sample.name} ({what})"
        while name in taken:
            name += "'"
        return LearnedField(name, sample.name, role, part=part)

    if whole_name:
        yield derived("first", Role.GIVEN_NAME, Part.FIRST)
        yield derived("last", Role.SURNAME, Part.LAST)
        if mean(sample.words.list.len() > 2) >= 0.05:
            yield derived("middle", Role.GIVEN_NAME, Part.MIDDLE)
        return
    yield LearnedField(
        sample.name,
        sample.name,
        role,
        day_first=role is Role.DATE and roles.is_day_first(sample),
        forgives_slips=role in (Role.TEXT, Role.ORGANISATION),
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


def _strays(host: LearnedField, fields: Sequence[LearnedField], rows: pl.DataFrame) -> tuple[str, ...]:
    """The fields whose known values turn up within the host's, in records that lack them more than in others."""
    found = []
    for field in fields if host.role in WORDY else ():
        own = rows.get_column(field.property)
        if (
            field is not host
            and field.role in (Role.TEXT, Role.ORGANISATION)
            and 0.05 < mean(own.is_null()) < 0.8
        ):
            known = clean(own.unique(), field).drop_nulls()
            if not (distinctive := known.filter(known.str.len_chars() > _DISTINCTIVE).to_list()):
                continue
            holds = clean(rows.get_column(host.property).head(_SAMPLE_ROWS), host).str.contains_any(
                distinctive
            )
            lacking = own.head(_SAMPLE_ROWS).is_null()
            if holds.filter(lacking).sum() >= 3 and mean(holds.filter(lacking)) > 2 * mean(
                holds.filter(~lacking)
            ):
                found.append(field.name)
    return tuple(found)
