"""Which fields tell the same story, so that it is counted once.

Non-matches that share a street often share a surname, and always a town: there the second agreement is no
news. Matches that differ in street have moved, and often differ in town: there the second difference is none.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from semhub.learning.pairs import PairSample
from semhub.matching.learned.points import BANDS
from semhub.matching.matcher import Scores
from semhub.model.learned import WORDY, Band, Context, LearnedField, Role

_SAME, _ALIKE, _DIFFERENT = (BANDS.index(band) for band in (Band.SAME, Band.ALIKE, Band.DIFFERENT))
_LEAST_PAIRS = 3
_LEAST_LIFT = 3
_MOST_DIFFERING = 2


def find_contexts(
    fields: Sequence[LearnedField], anchors: Collection[str], sample: PairSample, probabilities: Scores
) -> list[LearnedField]:
    """Each field with its contexts, as yet without points. A field depends only on more telling ones."""
    flags = np.array(
        [sample.fields[field.name].bands == band for field in fields for band in range(len(BANDS))],
        np.float32,
    )

    def together(weights: Scores) -> NDArray[np.float64]:
        """By field, band, field and band: the weight of the pairs that are in both."""
        counts = (flags * weights.astype(np.float32)) @ flags.T
        return counts.astype(np.float64).reshape(len(fields), len(BANDS), len(fields), len(BANDS))

    others, seen = together(sample.weights * (1 - probabilities)), together(1 - probabilities)
    matches = together(sample.weights * probabilities * sample.candidates)
    own = np.einsum("abab->ab", others + matches)
    chance = (own[:, :_DIFFERENT].sum(axis=1) + 1) / (own.sum(axis=1) + 2)
    sameness = (own[:, _SAME] + 1) / (own.sum(axis=1) + 2)
    order = sorted(range(len(fields)), key=lambda n: (_rank(fields[n], anchors), sameness[n]))

    found = list(fields)
    for position, child in enumerate(order):
        agreeing, differing = [], []
        for parent in order[:position]:
            for band in (_SAME, _ALIKE):
                row = others[parent, band, child]
                rate = row[:_DIFFERENT].sum() / (row.sum() + 1)
                lift = max(_odds(rate) / _odds(chance[child]), row[_SAME] / (row.sum() + 1) / sameness[child])
                if lift >= _LEAST_LIFT and seen[parent, band, child, :_DIFFERENT].sum() >= _LEAST_PAIRS:
                    agreeing.append((rate, Context(fields[parent].name, BANDS[band], {})))
            if fields[parent].name not in anchors and fields[child].name not in anchors:
                both = matches[parent, :, child]
                after_agreeing = both[:_DIFFERENT, _DIFFERENT].sum() / (both[:_DIFFERENT].sum() + 1)
                gain = both[_DIFFERENT, _DIFFERENT] / (both[_DIFFERENT].sum() + 10) - after_agreeing
                if gain >= 0.2:
                    differing.append((gain, Context(fields[parent].name, Band.DIFFERENT, {})))
        ranked = [*_strongest(agreeing), *_strongest(differing)[:_MOST_DIFFERING]]
        found[child] = replace(fields[child], contexts=tuple(ranked))
    return found


def _odds(share: float) -> float:
    return share / (1 - share)


def _rank(field: LearnedField, anchors: Collection[str]) -> int:
    """A title comes first, since the other fields elaborate it. What is personal comes after what is shared."""
    if field.name in anchors:
        return 0 if field.role in WORDY else 2
    return 3 if field.role is Role.CATEGORY else 1


def _strongest(contexts: list[tuple[float, Context]]) -> list[Context]:
    return [context for _, context in sorted(contexts, key=lambda scored: -round(scored[0], 3))]
