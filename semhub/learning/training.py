"""Points without labels: expectation maximisation over a weighted sample of pairs.

Each round guesses which pairs are matches, then counts how often each level occurs among matches and among
the rest. The textbook method takes the fields to be independent, and so counts a household's surname, street
and phone as three coincidences. Here each field is counted within its context, which `dependence` finds.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from semhub.learning.dependence import Dependence, binding
from semhub.learning.pairs import PairSample
from semhub.learning.rivals import Rivals
from semhub.learning.weights import level_points
from semhub.matching.learned.grading import Flags
from semhub.matching.learned.points import BANDS, PointsTable, bands_of_levels
from semhub.matching.matcher import Scores
from semhub.model.learned import LEVELS, WORDY, Band, LearnedField, Role

_ROUNDS = 8
_SPARSE = 1 / 3
"""A field that fewer records fill is weighed once, on the others' verdicts: it has too few pairs to steer by."""


@dataclass(frozen=True, slots=True)
class Trained:
    fields: tuple[LearnedField, ...]
    even_odds: float
    """The score at which a pair is as likely a match as not."""
    probabilities: Scores


def train(
    fields: Sequence[LearnedField],
    anchors: Collection[str],
    sample: PairSample,
    labels: Scores,
    rivals: Rivals | None,
) -> Trained:
    """`labels` holds 1 or 0 for each pair that a steward decided, and NaN for the others."""
    banded = {name: graded.bands for name, graded in sample.fields.items()}
    fullest = max(graded.filled for graded in sample.fields.values())
    core = [field for field in fields if sample.fields[field.name].filled >= _SPARSE * fullest]
    probabilities, apart = _first_guess(core, anchors, sample)
    if rivals:
        probabilities = rivals.share_out(probabilities / (1 - probabilities + 1e-6) * 20)
    steering, all_ = Dependence(core, anchors, sample), Dependence(fields, anchors, sample)
    for dependence in [steering] * (_ROUNDS - 1) + [all_]:
        probabilities = np.where(np.isnan(labels), probabilities, labels)
        matches, others = sample.split(probabilities)
        # Only plain non-matches show what relatives share. Doubtful matches would teach that they share everything.
        contexts = dependence.contexts(matches, others * ((probabilities < 0.5) & (apart | (labels == 0))))
        weighed, scores = [], np.zeros(len(matches), np.float32)
        for field in dependence.fields:
            graded = sample.fields[field.name]
            points = level_points(field.role, field.name in anchors, graded.levels, matches, others)
            weighed.append(replace(field, points=points, contexts=binding(contexts[field.name], points)))
            scores += PointsTable(weighed[-1]).points(graded.grades, graded.rarities, banded)
        unmatched = rivals.unmatched_pairs(matches) if rivals else others.sum()
        even_odds = float(np.log2((unmatched + 1) / (matches.sum() + 0.5)))
        odds = np.exp2((scores - even_odds).clip(-40, 40), dtype=np.float64)
        probabilities = rivals.share_out(odds) if rivals else odds / (1 + odds)
    return Trained(tuple(weighed), even_odds, np.where(np.isnan(labels), probabilities, labels))


def _first_guess(
    fields: Sequence[LearnedField], anchors: Collection[str], sample: PairSample
) -> tuple[Scores, Flags]:
    """A vote: a pair is a match if most of what it has agrees, and that is enough to single it out.

    Also which pairs could be relatives, since something tells them apart.
    """
    votes, voters, surprise = (np.zeros(len(sample.weights)) for _ in range(3))
    for field in fields:
        graded = sample.fields[field.name]
        counts = np.bincount(graded.levels, sample.weights, len(LEVELS[field.role]) + 1)[:-1]
        bits = np.append(-np.log2((counts.cumsum() + 1) / (counts.sum() + 1)), 0)
        agreement = _agreement(field.role)
        say = min(bits[:-1][agreement[:-1] > 0.5].min(), 6) * (3 if field.name in anchors else 1)
        votes += say * agreement.take(graded.levels)
        voters += say * (graded.bands < len(BANDS))
        surprise += bits.take(graded.levels)
    share = votes / np.maximum(voters, 1e-9)
    surprise -= np.log2(sample.records)
    guess = 1 / (1 + np.exp2(-np.minimum((share - 0.65) * 30, (surprise + 5.6) * 2)))
    if len(anchors) < 2:
        return guess, (share < 0.9) | (surprise < 3)
    return guess, np.any(
        [sample.fields[name].bands == BANDS.index(Band.DIFFERENT) for name in anchors], axis=0
    )


def _agreement(role: Role) -> Scores:
    """From 0 to 1 for each level, and then 0 for a missing value."""
    if role in WORDY:
        return np.array([1, 1, 1, 0.9, 0.8, 0.7, 0.55, 0.4, 0.25, 0.1, 0, 0])
    return np.array([1, 0.8, 0, 0]).take(bands_of_levels(role))
