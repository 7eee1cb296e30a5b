"""Points without labels: expectation maximisation over a weighted sample of pairs.

Each round guesses which pairs are matches, then counts how often each level occurs among matches and among
the rest; a level's points are the logarithm of the ratio. The textbook method takes the fields to be
independent, and so counts a household's surname, street and phone as three coincidences. Here each field is
counted within its context, which `dependence` finds.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from semhub.learning.dependence import find_contexts
from semhub.learning.pairs import PairSample
from semhub.learning.priors import match_shares
from semhub.learning.rivals import Rivals
from semhub.matching.learned.points import BANDS, PointsTable, bands_of_levels, contexts_held
from semhub.matching.matcher import Scores
from semhub.model.learned import LEVELS, WORDY, Band, LearnedField, Points, Role

_ROUNDS = 12
_RESTRUCTURE = (0, 2, 5)
_PRIOR_PAIRS = 10
"""What is believed beforehand weighs as much as this many pairs."""
_LEAST_STRANGERS = 0.03
"""No level is taken to be rarer among non-matches than this many for each match, so none decides alone."""
_ANCHOR_DIFFERS = 0.25
_DIFFERENT = BANDS.index(Band.DIFFERENT)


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
    decided = ~np.isnan(labels)
    banded = {name: graded.bands for name, graded in sample.fields.items()}
    probabilities = _first_guess(fields, anchors, sample)
    if rivals:
        probabilities = rivals.share_out(probabilities / (1 - probabilities + 1e-6) * 20)
    held: Mapping[str, NDArray[np.uint16]] = {}
    for round_ in range(_ROUNDS):
        probabilities[decided] = labels[decided]
        matches = sample.weights * probabilities * sample.candidates
        others = sample.weights * (1 - probabilities)
        if round_ in _RESTRUCTURE:
            fields = find_contexts(fields, anchors, sample, probabilities)
            held = {field.name: contexts_held(field, banded) for field in fields}
        fields = [_weighed(f, f.name in anchors, sample, held[f.name], matches, others) for f in fields]
        scores = np.zeros(len(matches))
        for field in fields:
            graded = sample.fields[field.name]
            scores += PointsTable(field).points(graded.grades, held[field.name], graded.rarities)
        unmatched = rivals.unmatched_pairs(matches) if rivals else others.sum()
        even_odds = float(np.log2((unmatched + 1) / (matches.sum() + 0.5)))
        odds = np.exp2((scores - even_odds).clip(-40, 40))
        probabilities = rivals.share_out(odds) if rivals else odds / (1 + odds)
    return Trained(tuple(fields), even_odds, probabilities)


def _first_guess(fields: Sequence[LearnedField], anchors: Collection[str], sample: PairSample) -> Scores:
    """A vote: a pair is a match if most of what it has agrees, and that is enough to single it out."""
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
    majority = (votes / np.maximum(voters, 1e-9) - 0.65) * 30
    singled_out = (surprise - np.log2(sample.records / 50)) * 2
    guess: Scores = 1 / (1 + np.exp2(-np.minimum(majority, singled_out)))
    return guess


def _agreement(role: Role) -> Scores:
    """From 0 to 1 for each level, and then 0 for a missing value."""
    if role in WORDY:
        return np.array([1, 1, 1, 0.9, 0.8, 0.7, 0.55, 0.4, 0.25, 0.1, 0, 0])
    return np.array([1, 0.8, 0, 0]).take(bands_of_levels(role))


def _weighed(
    field: LearnedField,
    anchor: bool,
    sample: PairSample,
    held: NDArray[np.uint16],
    matches: Scores,
    others: Scores,
) -> LearnedField:
    role, width = field.role, len(LEVELS[field.role]) + 1
    cells = held.astype(np.intp) * width + sample.fields[field.name].levels
    shape = (len(field.contexts) + 1, width)
    same, other = (
        np.bincount(cells, w, shape[0] * width).astype(float).reshape(shape)[:, :-1]
        for w in (matches, others)
    )
    agreeing = np.array([False, *(context.band is not Band.DIFFERENT for context in field.contexts)])

    usual = _smoothed(same.sum(axis=0), match_shares(role), _PRIOR_PAIRS)
    among_matches = _smoothed(same, usual, _PRIOR_PAIRS)
    if anchor:
        among_matches = _anchored(role, among_matches)
    strangers = other[~agreeing].sum(axis=0) + 0.5
    strangers = np.maximum(strangers, _LEAST_STRANGERS * usual * same.sum())
    strangers[1:] = np.maximum(strangers[1:], strangers[0] / 4)
    strangers[-1] += 1
    among_others = np.where(
        agreeing[:, None], _smoothed(other, strangers / strangers.sum(), 3), strangers / strangers.sum()
    )

    rows = [_in_order(role, m, u) for m, u in zip(among_matches, among_others, strict=True)]
    contexts = tuple(replace(c, points=points) for c, points in zip(field.contexts, rows[1:], strict=True))
    return replace(field, points=rows[0], contexts=contexts)


def _smoothed(counts: Scores, belief: Scores, strength: float) -> Scores:
    return (counts + strength * belief) / (counts.sum(axis=-1, keepdims=True) + strength)  # type: ignore[no-any-return]


def _anchored(role: Role, shares: Scores) -> Scores:
    """Matches mostly agree on an anchor. What would not is left out, so that relatives cannot pass for matches."""
    shares = shares.copy()
    if role in WORDY:
        shares[:, 3:] = np.minimum(shares[:, 3:], shares[:, :3].sum(axis=1, keepdims=True))
    differs = bands_of_levels(role)[:-1] == _DIFFERENT
    allowed = shares[:, ~differs].sum(axis=1) * _ANCHOR_DIFFERS / (1 - _ANCHOR_DIFFERS)
    shares[:, differs] *= np.minimum(allowed / shares[:, differs].sum(axis=1), 1)[:, None]
    return shares


def _in_order(role: Role, matches: Scores, others: Scores) -> Points:
    """Points by level. Neighbouring levels are pooled where the worse would earn more than the better."""
    pools: list[tuple[float, float, int]] = []
    last = len(matches) - 1
    for level, (match, other) in enumerate(zip(matches.tolist(), others.tolist(), strict=True)):
        pool = (match, other, 1)
        ranked = (role in WORDY and level > 1) or level == last
        while ranked and len(pools) > (role in WORDY) and pool[0] * pools[-1][1] > pools[-1][0] * pool[1]:
            above = pools.pop()
            pool = (pool[0] + above[0], pool[1] + above[1], pool[2] + above[2])
        pools.append(pool)
    points = np.log2([match / other for match, other, size in pools for _ in range(size)]).round(2)
    if role in WORDY:
        points[0] = points[:2].max()
    points = points.clip(points[-1], points[0])
    return dict(zip(LEVELS[role], points.tolist(), strict=True))
