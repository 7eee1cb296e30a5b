"""The roles that only make sense in a table of people, and take more than one column to judge."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from semhub.learning import roles
from semhub.learning.roles import Sample, mean
from semhub.model.learned import CONTACTS, LearnedField, Part, Role

_PLACE_CHARACTERS = 22
_HOUSEHOLDS = 20
"""So many pairs that share a contact are enough to see which name they do not share."""


def of_people(
    fields: Sequence[LearnedField], samples: Mapping[str, Sample], rows: pl.DataFrame
) -> list[LearnedField]:
    """If these are people: one name is the surname, one date may be the birth date, and phrases are places."""
    full = [field for field in fields if rows[field.property].count() * 2 > len(rows)]
    born = birth_date(samples, [field.property for field in fields if field.role is Role.DATE])
    known = [field for field in full if field.role is Role.GIVEN_NAME and field.part is not Part.MIDDLE]
    given = known[0] if known else _unfamiliar_given_name(full, rows, born is not None)
    if given is None:
        return list(fields)
    given_names = samples[given.property].cleaned(Role.GIVEN_NAME, given.part).drop_nulls().implode()

    def likeness_to_surnames(field: LearnedField) -> tuple[bool, float]:
        """Surnames are often given names too, or are typed in their place."""
        sample = samples[field.property]
        shared = mean(sample.cleaned(field.role).unique().is_in(given_names))
        return field.role is Role.SURNAME, mean(
            rows[field.property].is_not_null()
        ) + shared - sample.collision - sample.mean_words / 10

    names = [field for field in full if field.role in (Role.NAME, Role.SURNAME) and field is not given]
    surname = max(names, key=likeness_to_surnames, default=None)

    def revised(field: LearnedField) -> LearnedField:
        if field is given:
            return replace(field, role=Role.GIVEN_NAME, swaps_with=surname.name if surname else None)
        if field is surname:
            return replace(field, role=Role.SURNAME, swaps_with=given.name)
        if field.property == born:
            return replace(field, role=Role.BIRTH_DATE)
        if field.role is Role.TEXT and samples[field.property].mean_characters <= _PLACE_CHARACTERS:
            return replace(field, role=Role.NAME)
        return field

    return list(map(revised, fields))


def birth_date(samples: Mapping[str, Sample], dates: Sequence[str]) -> str | None:
    """The column, among those of dates, that holds dates of birth."""
    likely = [name for name in dates if samples[name].hints(Role.BIRTH_DATE)]
    return next(iter(likely or [name for name in dates if roles.spans_lifetimes(samples[name])]), None)


def _unfamiliar_given_name(
    full: Sequence[LearnedField], rows: pl.DataFrame, born: bool
) -> LearnedField | None:
    """In a language whose names are not known: of several one-word names, the one that a household shares least."""
    names = [field for field in full if field.role in (Role.NAME, Role.SURNAME)]
    contacts = [field for field in full if field.role in CONTACTS]
    titled = any(field.role in (Role.TEXT, Role.ORGANISATION) for field in full)
    if len(names) < 2 or not (contacts or born) or (titled and not (born and contacts)):
        return None
    candidates = [field for field in names if field.role is Role.NAME]
    if not candidates:
        return None

    def sharing(field: LearnedField) -> pl.Series:
        alike = [pl.Series(dtype=pl.Boolean)]
        for contact in contacts:
            both = pl.DataFrame(
                {"contact": rows[contact.property], "name": rows[field.property]}
            ).drop_nulls()
            both = both.select(pl.all().str.to_lowercase()).sort("contact", maintain_order=True)
            alike.append(
                (both["name"] == both["name"].shift()).filter(both["contact"] == both["contact"].shift())
            )
        return pl.concat(alike)

    shared = {field: sharing(field) for field in candidates}
    if min(map(len, shared.values())) >= _HOUSEHOLDS:
        return min(candidates, key=lambda field: mean(shared[field]))
    # Surnames are the most varied.
    return sorted(candidates, key=lambda field: -rows[field.property].n_unique())[:2][-1]
