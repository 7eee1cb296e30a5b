"""The fields that tell an entity from its relatives: a person from a household, a song from an album.

Nothing in unlabelled pairs says which of the two is wanted, so this is the one thing taken from the roles.
"""

from collections.abc import Collection, Sequence

import polars as pl

from semhub.learning.pairs import PairSample
from semhub.learning.roles import Sample, holds_years, lists_people
from semhub.model.learned import CONTACTS, WORDY, LearnedField, Part, Role


def find_anchors(
    fields: Sequence[LearnedField], features: pl.DataFrame, sample: PairSample | None = None
) -> frozenset[str]:
    values = {field.name: features.get_column(field.name) for field in fields}
    full = [field for field in fields if values[field.name].count() * 2 >= len(features)]
    variety = {field.name: values[field.name].n_unique() for field in full}
    titles = [field for field in full if field.role in (Role.TEXT, Role.ORGANISATION)]
    given = [field for field in full if field.role is Role.GIVEN_NAME and field.part is not Part.MIDDLE]
    if sample and any(field.role in CONTACTS for field in full):
        # Beside an address, a text that never agrees is a remark, if something else can be the name.
        idle = [title for title in titles if sample.is_idle(title.name)]
        rest = [title for title in titles if title not in idle]
        if given or any(variety[title.name] * 3 >= variety[other.name] for title in rest for other in idle):
            titles = rest

    born = [field for field in fields if field.role is Role.BIRTH_DATE]
    # A title that is more varied than the people beside it is the subject, and they are its authors or contacts.
    people = max((variety[f.name] for f in full if f.role in (Role.GIVEN_NAME, Role.SURNAME)), default=0)
    if given and (born or all(variety[title.name] < 1.5 * people for title in titles)):
        first = next((field for field in given if field.swaps_with), given[0])
        return frozenset(field.name for field in (first, *born))

    def telling(field: LearnedField) -> tuple[float, ...]:
        """A title is nearly always there, is not a list of people, and seldom resembles another."""
        column = values[field.name]
        titular = column.count() >= 0.9 * len(features), not lists_people(column.drop_nulls().head(500))
        return *titular, -sample.resemblance(field.name) if sample and field.role in WORDY else variety[
            field.name
        ]

    varied = [field for field in full if variety[field.name] * 2 > len(features)]
    named = titles or [field for field in varied if field.role in (Role.NAME, Role.LONG_TEXT)]
    places = [field for field in full if field.role is Role.ADDRESS]
    chosen = [max(kind, key=telling) for kind in (named, places) if kind]
    codes = [f for f in fields if f.role is Role.CODES and any(f.property == c.property for c in chosen)]
    return frozenset(field.name for field in (*chosen, *codes))


def edition_years(
    fields: Sequence[LearnedField], features: pl.DataFrame, anchors: Collection[str]
) -> frozenset[str]:
    """The years of works that are known by a title. They tell a sequel or a recurring column from a copy."""
    titled = any(field.role is Role.TEXT and field.name in anchors for field in fields)
    if not titled or any(field.role in CONTACTS for field in fields):
        return frozenset()
    return frozenset(
        field.name
        for field in fields
        if field.role is Role.CATEGORY and holds_years(Sample(field.name, features[field.name].drop_nulls()))
    )
