"""One field's points: the logarithm of how much commoner each level is among matches than among other pairs."""

import numpy as np

from semhub.learning.pairs import Graded
from semhub.learning.priors import match_shares
from semhub.model.arrays import Scores
from semhub.model.learned import LEVELS, WORDY, Points, Role

_PRIOR_PAIRS = 10
"""What is believed beforehand weighs as much as this many pairs."""
_PRIOR_SHARE = 0.02
"""And as this share of the matches besides, so that a level that training overlooked is never ruled out."""
_LEAST_STRANGERS = 0.03
"""No level is taken to be rarer among non-matches than this many for each match, so none decides alone."""
_LEAST_SLOPE = 0.1
"""More overlap always earns a little more, or a record's best candidates would tie."""


def level_points(role: Role, graded: Graded, matches: Scores, others: Scores) -> Points:
    """The arrays give how many matches and how many other pairs each pair stands for."""
    same, other = (
        np.bincount(graded.levels, w, len(LEVELS[role]) + 1)[:-1].astype(float) for w in (matches, others)
    )
    belief = _PRIOR_PAIRS + _PRIOR_SHARE * same.sum()
    among_matches = (same + belief * match_shares(role)) / (same.sum() + belief)
    strangers = np.maximum(other + 0.5, _LEAST_STRANGERS * same)
    # Between two sources a value may never be spelt alike, which does not make it rare.
    strangers[0] = max(strangers[0], _LEAST_STRANGERS * graded.collision * other.sum())
    strangers[1:] = np.maximum(strangers[1:], strangers[0] / 4)
    return _in_order(role, among_matches, strangers / strangers.sum())


def _in_order(role: Role, matches: Scores, others: Scores) -> Points:
    """Points by level. Neighbouring levels are pooled where the worse would earn more than the better."""
    wordy, last = role in WORDY, len(matches) - 1
    pools: list[tuple[float, float, int]] = []
    for level, (match, other) in enumerate(zip(matches.tolist(), others.tolist(), strict=True)):
        pool = (match, other, 1)
        while (wordy or level == last) and pools and pool[0] * pools[-1][1] > pools[-1][0] * pool[1]:
            above = pools.pop()
            pool = (pool[0] + above[0], pool[1] + above[1], pool[2] + above[2])
        pools.append(pool)
    points = np.concatenate(
        [
            np.log2(match / other) - wordy * _LEAST_SLOPE * (np.arange(size) - (size - 1) / 2)
            for match, other, size in pools
        ]
    )
    return dict(zip(LEVELS[role], points.clip(points[-1], points[0]).round(2).tolist(), strict=True))
