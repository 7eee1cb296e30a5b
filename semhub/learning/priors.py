"""What is believed of each role before any pair is seen."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from semhub.learning.pairs import PairSample
from semhub.learning.roles import lists_people
from semhub.matching.learned.points import BANDS
from semhub.matching.matcher import Scores
from semhub.model.learned import LEVELS, WORDY, Band, LearnedField, Part, Role

_WORDY_MATCHES = (0.3, 0.2, 0.13, 0.1, 0.08, 0.06, 0.04, 0.03, 0.02, 0.02, 0.02)


def match_shares(role: Role) -> Scores:
    """How the pairs of one entity spread over the role's levels."""
    if role in WORDY:
        return np.array(_WORDY_MATCHES)
    between = len(LEVELS[role]) - 2
    different = 0.03 if role in (Role.GIVEN_NAME, Role.BIRTH_DATE, Role.IDENTIFIER) else 0.1
    shares = np.array([0.8, *(0.15 * 0.5**n for n in range(1, between + 1)), different])
    return shares / shares.sum()  # type: ignore[no-any-return]


def find_anchors(
    fields: Sequence[LearnedField], features: pl.DataFrame, sample: PairSample | None = None
) -> frozenset[str]:
    """The fields that tell an entity from its relatives: a person from a household, a song from an album.

    Nothing in unlabelled pairs says which of the two is wanted, so this is the one thing taken from the roles.
    """
    values = {field.name: features.get_column(field.name) for field in fields}
    full = [field for field in fields if values[field.name].count() * 2 >= len(features)]
    titles = [field for field in full if field.role in (Role.TEXT, Role.ORGANISATION)]
    given = [field for field in full if field.role is Role.GIVEN_NAME and field.part is not Part.MIDDLE]
    born = [field for field in fields if field.role is Role.BIRTH_DATE]
    variety = {field.name: values[field.name].n_unique() for field in full}
    # A title that is more varied than the people beside it is the subject, and they are its authors.
    people = max(
        (variety[field.name] for field in full if field.role in (Role.GIVEN_NAME, Role.SURNAME)), default=0
    )
    if given and (born or all(t.role is Role.ORGANISATION or variety[t.name] < 1.5 * people for t in titles)):
        return frozenset(f.name for f in (next((f for f in given if f.swaps_with), given[0]), *born))

    def telling(field: LearnedField) -> tuple[float, ...]:
        """A title is nearly always there, is not a list of people, and seldom resembles another."""
        column = values[field.name]
        titular = column.count() >= 0.9 * len(features), not lists_people(column.drop_nulls().head(500))
        if sample is None or field.role not in WORDY:
            return (*titular, variety[field.name])
        graded = sample.fields[field.name]
        known = graded.bands < len(BANDS)
        return (
            *titular,
            -sample.weights[graded.bands < BANDS.index(Band.DIFFERENT)].sum()
            / (sample.weights[known].sum() + 1),
        )

    named = titles or [field for field in full if field.role in (Role.NAME, Role.LONG_TEXT)]
    places = [field for field in full if field.role is Role.ADDRESS]
    chosen = [max(kind, key=telling) for kind in (named, places) if kind]
    codes = [f for f in fields if f.role is Role.CODES and any(f.property == c.property for c in chosen)]
    return frozenset(field.name for field in (*chosen, *codes))
