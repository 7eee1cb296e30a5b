"""The first guess at which pairs are matches, and the bounds that later guesses must keep.

Unlabelled pairs fall into several classes: one entity, relatives, neighbours, strangers. Left alone, training
takes the largest class that agrees on anything for the matches. The anchors say which class is wanted.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from semhub.learning.pairs import PairSample
from semhub.matching.learned.points import ALIKE_BAND, BANDS, DIFFERENT_BAND, SAME_BAND, bands_of_levels
from semhub.model.arrays import Mask, Scores
from semhub.model.learned import CONTACTS, LEVELS, WORDY, LearnedField, Role

_NEARLY_ALL, _MAJORITY, _GENEROUS_MAJORITY = 0.9, 0.8, 0.65
_COPIED_FIELDS = 3
_MOST_DIFFERENT = {Role.ADDRESS: 0.02, Role.CODES: 0.03}
"""For each match that agrees on an anchor, how many may differ on it. Of other anchors it is a tenth."""
_NEW_SURNAMES = 0.2
"""Likewise for a surname. It is no anchor, as relatives share it, but only so many people change theirs."""
_MOST_ALIKE = 0.4
"""For each match whose title is nearly the same, how many may have one that is only alike."""


@dataclass(frozen=True, slots=True)
class Guess:
    probabilities: Scores
    apart: Mask
    """Whether something tells the pair apart, so that it could be a pair of relatives."""
    bounds: tuple[Bound, ...]
    final: bool
    """Whether there is nothing to check it against, so that more rounds would only drift."""


@dataclass(frozen=True, slots=True)
class Bound:
    """The matches among some pairs may be at most a share of those among some better ones."""

    pairs: np.typing.NDArray[np.intp]
    better: Scores
    """The weight of each better pair, and 0 for any other."""
    share: float

    def enforce(self, probabilities: Scores, weights: Scores) -> None:
        """Lowers all the pairs' odds alike, so that the strongest remain."""
        allowed = self.share * (self.better * probabilities).sum()
        places = self.pairs[probabilities[self.pairs] > 1e-3]
        found, weights = probabilities[places], weights[places]
        if (weights * found).sum() > allowed:
            odds, low, high = found / (1 - found + 1e-13), 0.0, 60.0
            for _ in range(10):
                middle = (low + high) / 2
                found = odds / (odds + 2**middle)
                low, high = (middle, high) if (weights * found).sum() > allowed else (low, middle)
            probabilities[places] = found


def first_guess(
    fields: Sequence[LearnedField], anchors: Collection[LearnedField], sample: PairSample, competing: bool
) -> Guess:
    """A pair is a match if most of what it has agrees, that is enough to single it out, and no anchor differs.

    The guess is more generous where candidates are `competing`, since the best takes the place of the rest.
    """
    share, surprise = _vote(fields, {anchor.name for anchor in anchors}, sample)
    weights = sample.weights * sample.candidates
    mentions = _are_mentions(fields, sample)
    generous = competing or mentions
    conflict, loose = (np.zeros(len(weights), np.bool_) for _ in range(2))
    bounds = []
    for anchor in anchors:
        bands = sample.fields[anchor.name].bands
        differs = bands == DIFFERENT_BAND
        if anchor.role is Role.ADDRESS:
            # A branch has the name of its chain. A firm that has moved has its own number, too.
            moved = differs & _any_same(_own_numbers(fields), sample)
            share, differs = np.where(moved, share + 0.3, share), differs & ~moved
        conflict |= differs
        most = _MOST_DIFFERENT.get(anchor.role, 0.1)
        bounds.append(Bound(np.flatnonzero(differs), weights * (bands < DIFFERENT_BAND), most))
        if anchor.role in WORDY and not generous:
            # A slip changes much of a short name. Variants differ elsewhere too, and copies do not.
            copies = (sample.telling >= _COPIED_FIELDS) & (share >= _NEARLY_ALL)
            variants = (bands == ALIKE_BAND) & ~copies
            loose |= variants
            bounds.append(
                Bound(np.flatnonzero(variants), weights * ((bands < DIFFERENT_BAND) & ~variants), _MOST_ALIKE)
            )
    for surname in (field for field in fields if field.role is Role.SURNAME):
        bands = sample.fields[surname.name].bands
        bounds.append(
            Bound(np.flatnonzero(bands == DIFFERENT_BAND), weights * (bands < DIFFERENT_BAND), _NEW_SURNAMES)
        )
    margin = np.minimum(
        (share - (_GENEROUS_MAJORITY if generous else _MAJORITY)) * 30,
        (surprise + (6 if generous else 3)) * 2,
    )
    # A lone anchor cannot tell apart two records that it names alike, so then the other fields have to.
    doubtful = (share < _NEARLY_ALL) | (surprise < 3) if len(anchors) < 2 else loose
    return Guess(~conflict / (1 + np.exp2(-margin)), conflict | doubtful, tuple(bounds), final=mentions)


def _vote(
    fields: Sequence[LearnedField], anchors: Collection[str], sample: PairSample
) -> tuple[Scores, Scores]:
    """The share of each pair that agrees, and by how many bits that is rarer than one record in all."""
    votes, voters, surprise = (np.zeros(len(sample.weights)) for _ in range(3))
    for field in fields:
        if field.name not in anchors and field.role not in CONTACTS and sample.is_idle(field.name):
            continue
        graded = sample.fields[field.name]
        counts = np.bincount(graded.levels, sample.weights, len(LEVELS[field.role]) + 1)[:-1]
        bits = np.append(-np.log2((counts.cumsum() + 1) / (counts.sum() + 1)), 0)
        agreement = _agreement(field.role)
        say = min(bits[agreement > 0.5].min(), 6) * (3 if field.name in anchors else 1)
        votes += (say * agreement).take(graded.levels)
        voters += say * (graded.bands < len(BANDS))
        surprise += bits.take(graded.levels)
    return votes / np.maximum(voters, 1e-9), surprise - np.log2(sample.records)


def _agreement(role: Role) -> Scores:
    """From 0 to 1 for each level, and then 0 for a missing value."""
    if role in WORDY:
        return np.array([1, 1, 1, 0.9, 0.8, 0.7, 0.55, 0.4, 0.25, 0.1, 0, 0])
    return np.array([1, 0.8, 0, 0]).take(bands_of_levels(role))


def _are_mentions(fields: Sequence[LearnedField], sample: PairSample) -> bool:
    """Whether the table is one column of text that names a few things many times, and so in many ways."""
    if len({field.property for field in fields}) > 1:
        return False
    near = _any_same([field for field in fields if field.role in WORDY], sample)
    weights = sample.weights * near
    identical = np.all(
        [sample.fields[field.name].levels == 0 for field in fields if field.role in WORDY], axis=0
    )
    return bool(
        (sample.degrees(weights) > 0).mean() > 2 / 3 and (weights * identical).sum() < weights.sum() / 4
    )


def _own_numbers(fields: Sequence[LearnedField]) -> list[LearnedField]:
    """Unless a phone was recognised, a bare number may be one, and branches share their head office's."""
    phoned = any(field.role is Role.PHONE for field in fields)
    return [field for field in fields if field.role is Role.IDENTIFIER and phoned]


def _any_same(fields: Sequence[LearnedField], sample: PairSample) -> Mask:
    same = np.zeros(len(sample.weights), np.bool_)
    for field in fields:
        same |= sample.fields[field.name].bands == SAME_BAND
    return same
