"""How many points above even odds a merge needs.

Training always finds some class of pairs to call the matches. In a table with no duplicates that is the
relatives or near variants, and it shows: they are few, or they shade into the other pairs where real
duplicates stand clear of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semhub.learning.pairs import PairSample
from semhub.learning.training import Trained
from semhub.matching.learned.points import SAME_BAND, PointsTable
from semhub.model.learned import LearnedField

_USUAL = 1
"""A wrong merge costs more than a missed one, so a merge needs odds of 2 to 1."""
_SCARCE, _SCARCE_CAUTION = 0.005, 5
"""With fewer matches a record than this, the few that were found may all be mistakes, so merging takes more."""
_CLEAR, _BLURRED, _BLURRED_CAUTION = 0.85, 0.55, 7
"""The mean probability of matches that stand clear of the other pairs, and of those that do not at all."""
_IDENTICAL_SLACK = 0.5
_NOTABLE = 2


@dataclass(frozen=True, slots=True)
class Caution:
    points: float
    notes: tuple[str, ...]
    is_blurred: bool


def choose_caution(trained: Trained, sample: PairSample, records: int, competing: bool) -> Caution:
    """`records` counts the whole table. Candidates that are `competing` hold each other in check."""
    matches, _ = sample.split(trained.probabilities)
    duplicated = matches.sum() * records / sample.records**2
    scarce = _SCARCE_CAUTION / (1 + (duplicated / _SCARCE) ** 2)
    fair = sample.by_record(matches)
    clarity = (fair * trained.probabilities).sum() / (fair.sum() + 1e-9)
    blurred = 0 if competing else np.interp(clarity, (_BLURRED, _CLEAR), (_BLURRED_CAUTION, 0))
    # Blurred matches cast no doubt on records that are the same throughout.
    room = _identical_score(trained.fields) - _IDENTICAL_SLACK - trained.even_odds - _USUAL
    note = (
        "Few records are clear duplicates, so only the surest pairs are merged. Others are left for review."
    )
    notes = (note,) if max(scarce, blurred) >= _NOTABLE else ()
    return Caution(float(_USUAL + max(scarce, min(blurred, room))), notes, bool(blurred >= _NOTABLE))


def _identical_score(fields: Sequence[LearnedField]) -> float:
    grades, rarity = np.zeros(1, np.uint8), np.zeros(1, np.float32)
    banded = {field.name: np.full(1, SAME_BAND, np.uint8) for field in fields}
    return sum(float(PointsTable(field).points(grades, rarity, banded)[0]) for field in fields)
