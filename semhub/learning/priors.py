"""What is believed of each role before any pair is seen."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from semhub.matching.matcher import Scores
from semhub.model.learned import LEVELS, WORDY, LearnedField, Part, Role

_WORDY_MATCHES = (0.3, 0.2, 0.13, 0.1, 0.08, 0.06, 0.04, 0.03, 0.02, 0.02, 0.02)


def match_shares(role: Role) -> Scores:
    """How the pairs of one entity spread over the role's levels."""
    if role in WORDY:
        return np.array(_WORDY_MATCHES)
    between = len(LEVELS[role]) - 2
    different = 0.03 if role in (Role.GIVEN_NAME, Role.BIRTH_DATE, Role.IDENTIFIER) else 0.1
    shares = np.array([0.8, *(0.15 * 0.5**n for n in range(1, between + 1)), different])
    return shares / shares.sum()  # type: ignore[no-any-return]


def find_anchors(fields: Sequence[LearnedField], features: pl.DataFrame) -> frozenset[str]:
    """The fields that tell an entity from its relatives: a person's from a household's, a song's from an album's.

    Nothing in unlabelled pairs says which of the two is wanted, so this is the one thing taken from the roles.
    """
    full = [field for field in fields if features.get_column(field.name).count() * 2 >= len(features)]
    variety = {field.name: features.get_column(field.name).n_unique() for field in full}
    titles = [field for field in full if field.role in (Role.TEXT, Role.ORGANISATION)]
    given = [field for field in full if field.role is Role.GIVEN_NAME and field.part is not Part.MIDDLE]
    if given and not any(variety[title.name] > 0.4 * len(features) for title in titles):
        first = next((field for field in given if field.swaps_with), given[0])
        return frozenset({first.name, *(field.name for field in fields if field.role is Role.BIRTH_DATE)})
    named = titles or [field for field in full if field.role in (Role.NAME, Role.LONG_TEXT)]
    places = [field for field in full if field.role is Role.ADDRESS]
    chosen = [max(kind, key=lambda field: variety[field.name]) for kind in (named, places) if kind]
    codes = [f for f in fields if f.role is Role.CODES and any(f.property == c.property for c in chosen)]
    return frozenset(field.name for field in (*chosen, *codes))
