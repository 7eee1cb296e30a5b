"""Points without labels: expectation maximisation over a weighted sample of pairs.

Each round guesses which pairs are matches, then counts how often each level occurs among matches and among
the rest. The textbook method takes the fields to be independent, and so counts a household's surname, street
and phone as three coincidences. Here each field is counted within its context, which `dependence` finds.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from semhub.learning.dependence import Dependence, binding
from semhub.learning.guesses import first_guess
from semhub.learning.pairs import PairSample
from semhub.learning.rivals import Rivals
from semhub.learning.weights import level_points
from semhub.matching.learned.points import PointsTable
from semhub.model.arrays import Scores
from semhub.model.learned import LearnedField

_ROUNDS = 8
_UNLIKELY = 0.2
"""Relatives below this count for nothing. They are so many that their small chances would add up, and grow."""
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
    guess = first_guess(
        core, [field for field in fields if field.name in anchors], sample, rivals is not None
    )
    probabilities = guess.probabilities
    if rivals:
        probabilities = rivals.share_out(probabilities / (1 - probabilities + 1e-6) * 20)
    steering = Dependence(core, anchors, sample)
    final = steering if len(core) == len(fields) else Dependence(fields, anchors, sample)
    for dependence in [steering] * (0 if guess.final else _ROUNDS - 1) + [final]:
        for bound in guess.bounds:
            bound.enforce(probabilities, sample.weights * sample.candidates)
        probabilities[guess.apart & (probabilities < _UNLIKELY)] = 0
        probabilities = np.where(np.isnan(labels), probabilities, labels)
        matches, others = sample.split(probabilities)
        fair = sample.by_record(matches)
        learned = [level_points(f.role, sample.fields[f.name], fair, others) for f in dependence.fields]
        # Only plain non-matches show what relatives share. Doubtful matches would teach that they share everything.
        relatives = others * ((probabilities < 0.5) & (guess.apart | (labels == 0)))
        contexts = dependence.contexts(learned, matches, relatives)
        weighed, scores = [], np.zeros(len(matches), np.float32)
        for field, points in zip(dependence.fields, learned, strict=True):
            graded = sample.fields[field.name]
            weighed.append(replace(field, points=points, contexts=binding(contexts[field.name], points)))
            scores += PointsTable(weighed[-1]).points(graded.grades, graded.rarities, banded)
        unmatched = rivals.unmatched_pairs(matches) if rivals else others.sum()
        even_odds = float(np.log2((unmatched + 1) / (matches.sum() + 0.5)))
        odds = np.exp2((scores - even_odds).clip(-40, 40), dtype=np.float64)
        probabilities = rivals.share_out(odds) if rivals else odds / (1 + odds)
    return Trained(tuple(weighed), even_odds, np.where(np.isnan(labels), probabilities, labels))
