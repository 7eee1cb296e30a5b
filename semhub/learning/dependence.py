"""Which fields tell the same story, so that it is counted once.

Non-matches that share a street often share a surname, and always a town: there the second agreement is no
news. Matches that differ in street have moved, and often differ in town: there the second difference is none.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from semhub.learning.pairs import Graded, PairSample
from semhub.matching.learned.points import ALIKE_BAND, BANDS, DIFFERENT_BAND, SAME_BAND, bands_of_levels
from semhub.model.arrays import Scores
from semhub.model.learned import CONTACTS, DIFFERENT, SAME, WORDY, Band, Context, LearnedField, Points, Role

_LEAST_PAIRS = 2
_LEAST_LIFT = 2
_LEAST_JOINT_GAIN = 1.5
_RARITY = 1
"""A limit a little above a field's points still holds back its rare values."""
_PRIOR_PAIRS = 5
_STRANGERS = 0.1
"""So many strangers for each match are added to what was seen, so that a few odd matches cannot pass for relatives."""
_PERSONAL = {Role.GIVEN_NAME: 5.0, Role.BIRTH_DATE: 6.0}
"""What an anchor is worth within a household, which may hold a junior or twins, until the pairs show otherwise."""

_SECOND_CONTACT = 4.0

Together = NDArray[np.float64]
"""By field, field, the first's band and the second's: the weight of the pairs that are in both."""


class Dependence:
    """A field depends only on more telling ones, so that a story is counted at the field that tells it best."""

    def __init__(self, fields: Sequence[LearnedField], anchors: Collection[str], sample: PairSample) -> None:
        self.fields, self._anchors, self._graded = fields, anchors, sample.fields
        columns = [sample.fields[field.name].bands == band for field in fields for band in range(len(BANDS))]
        self._flags = np.array(columns, np.float32).T.copy()
        self._same = self._flags[:, SAME_BAND :: len(BANDS)].copy()
        self._several = self._same.sum(axis=1) > 1
        pairs = (sample.weights.astype(np.float32) @ self._flags).reshape(len(fields), len(BANDS))
        # For each field: how often any two values are the same, and how often at least alike.
        self._chances = (pairs.cumsum(axis=1)[:, :DIFFERENT_BAND] + 1) / (
            pairs.sum(axis=1, keepdims=True) + 2
        )
        order = sorted(
            range(len(fields)), key=lambda n: (_rank(fields[n], anchors), self._chances[n, SAME_BAND])
        )
        places = np.argsort(order)
        self._earlier = places[:, None] < places

    def contexts(self, points: Sequence[Points], matches: Scores, others: Scores) -> dict[str, list[Context]]:
        """By field, from how many matches and how many non-matches each pair stands for."""
        stakes = np.stack(
            [_stakes(f, self._graded[f.name], own) for f, own in zip(self.fields, points, strict=True)]
        )
        (same,), (other, variance) = self._together(stakes, matches, 1), self._together(stakes, others, 1, 2)
        own = (matches.astype(np.float32) @ self._flags).reshape(len(self.fields), len(BANDS))
        agreeing = own.cumsum(axis=1)[:, :DIFFERENT_BAND] + 0.8 * _PRIOR_PAIRS
        agreeing /= own.sum(axis=1, keepdims=True) + _PRIOR_PAIRS

        # By parent, child, the parent's band, and whether the child is the same or at least alike.
        shared, spread = (
            each[:, :, :DIFFERENT_BAND].cumsum(axis=3)[..., :DIFFERENT_BAND] for each in (other, variance)
        )
        total = (other + _STRANGERS * same)[:, :, :DIFFERENT_BAND].sum(axis=3, keepdims=True) + 1
        # One sampled pair may stand for thousands, and must not pass for a pattern.
        surely, chance = shared - np.sqrt(spread), self._chances[None, :, None]
        lifted = (surely >= _LEAST_PAIRS) & (surely * (1 - chance) >= _LEAST_LIFT * chance * (total - surely))
        limits = np.log2(agreeing[None, :, None] * total / (shared + 1e-9)).clip(0)

        found = [self._presumed(child) for child in range(len(self.fields))]
        for parent, child, band in np.argwhere(lifted.any(axis=3) & self._earlier[..., None]).tolist():
            name, field = self.fields[parent].name, self.fields[child]
            loose = field.role in WORDY or not lifted[parent, child, band, SAME_BAND]
            limit = float(limits[parent, child, band, ALIKE_BAND if loose else SAME_BAND])
            found[child][name, BANDS[band]] = max(limit, self._least_limit(field))
            follows = (
                band == SAME_BAND
                and shared[parent, child, band, ALIKE_BAND] >= total[parent, child, band, 0] / 2
            )
            if follows and field.name not in self._anchors and name not in self._anchors:
                found[child][name, Band.DIFFERENT] = _floor(
                    *(each[parent, child, DIFFERENT_BAND] for each in (same, other))
                )
        contexts = [
            [Context(name, band, round(limit, 2)) for (name, band), limit in own.items()] for own in found
        ]
        for child, context in self._joint(matches, others, agreeing[:, SAME_BAND]):
            singly = [
                c.limit
                for c in contexts[child]
                if c.band is Band.SAME and not c.also and c.field in (context.field, context.also)
            ]
            if singly and context.limit < min(singly) - _LEAST_JOINT_GAIN:
                contexts[child].append(context)
        return {field.name: own for field, own in zip(self.fields, contexts, strict=True)}

    def _joint(self, matches: Scores, others: Scores, agreeing: Scores) -> Iterator[tuple[int, Context]]:
        """The limit on each field while two earlier ones are both the same."""
        counted = np.flatnonzero((others > 1e-3) & self._several)
        flags = self._flags.take(counted, axis=0).reshape(len(counted), len(self.fields), len(BANDS))
        same, known, weights = (
            flags[..., SAME_BAND].copy(),
            flags.sum(axis=2),
            others[counted].astype(np.float32),
        )
        strangers = _STRANGERS * (self._same.T * matches.astype(np.float32)) @ self._same
        for child, field in enumerate(self.fields):
            sharing = weights * same[:, child]
            total, shared, spread = (
                (same.T * w) @ same for w in (weights * known[:, child], sharing, sharing**2)
            )
            earlier = self._earlier[:, child]
            sure = np.triu(shared - np.sqrt(spread) >= _LEAST_PAIRS, 1) & earlier & earlier[:, None]
            for one, other in np.argwhere(sure).tolist():
                rate = shared[one, other] / (total[one, other] + strangers[one, other] + 1)
                limit = max(float(np.log2(agreeing[child] / rate)), self._least_limit(field))
                yield (
                    child,
                    Context(self.fields[one].name, Band.SAME, round(limit, 2), self.fields[other].name),
                )

    def _least_limit(self, field: LearnedField) -> float:
        """Relatives seldom share what is personal, so more of that means that matches were taken for relatives."""
        return max(_PERSONAL.get(field.role, 0) - 1, 0) if field.name in self._anchors else 0

    def _presumed(self, child: int) -> dict[tuple[str, Band], float]:
        """What holds in any table of people, though a small one has too few households to show it."""
        field = self.fields[child]
        if field.name in self._anchors and field.role in _PERSONAL:
            return {(f.name, Band.SAME): _PERSONAL[field.role] for f in self.fields if f.role in CONTACTS}
        if field.role not in CONTACTS or not any(
            f.role in _PERSONAL and f.name in self._anchors for f in self.fields
        ):
            return {}
        earlier = compress(self.fields, self._earlier[:, child])
        shared = [f for f in earlier if f.role in CONTACTS or f.role is Role.IDENTIFIER]
        return {(f.name, band): _SECOND_CONTACT for f in shared for band in (Band.SAME, Band.ALIKE)}

    def _together(self, stakes: NDArray[np.float32], weights: Scores, *powers: int) -> Iterator[Together]:
        counted = np.flatnonzero(weights > 1e-3)
        flags, shape = self._flags.take(counted, axis=0), (len(self.fields), len(BANDS))
        staked = (
            np.repeat(stakes.take(counted, axis=1) * weights[counted].astype(np.float32), len(BANDS), axis=0)
            * flags.T
        )
        for power in powers:
            yield (staked**power @ flags).astype(np.float64).reshape(*shape, *shape).transpose(0, 2, 1, 3)


def _stakes(field: LearnedField, graded: Graded, points: Points) -> NDArray[np.float32]:
    """How much each pair counts towards what its band teaches: its odds, against the best of the band.

    Many strangers live on nearly the same street, and would hide the few who share a rare one exactly.
    """
    if field.role in WORDY:
        return np.ones(len(graded.levels), np.float32)
    by_level, bands = np.array([*points.values(), 0]), bands_of_levels(field.role)
    best = np.array([by_level[bands == band].max() for band in bands])
    lowered = (by_level - best).take(graded.levels) + graded.rarities.clip(max=0) * (graded.levels == 0)
    return np.asarray(np.exp2(lowered * (graded.bands < DIFFERENT_BAND)), np.float32)


def binding(contexts: Sequence[Context], points: Points) -> tuple[Context, ...]:
    """The contexts that change the points enough to be worth reading, the tightest first."""

    def change(context: Context) -> float:
        return (
            context.limit - points[DIFFERENT]
            if context.band is Band.DIFFERENT
            else points[SAME] + _RARITY - context.limit
        )

    kept = [context for context in contexts if change(context) > 0.5]
    return tuple(sorted(kept, key=lambda context: (context.band is Band.DIFFERENT, abs(context.limit))))


def _floor(matches: Scores, others: Scores) -> float:
    """The points of differing, from the pairs in each band."""
    among_matches = (matches[DIFFERENT_BAND] + 0.1 * _PRIOR_PAIRS) / (matches.sum() + _PRIOR_PAIRS)
    among_others = (others[DIFFERENT_BAND] + _PRIOR_PAIRS) / (others.sum() + _PRIOR_PAIRS)
    return min(float(np.log2(among_matches / among_others)), 0)


def _rank(field: LearnedField, anchors: Collection[str]) -> int:
    """A title comes first, since the other fields elaborate it. What is personal comes after what is shared."""
    if field.name in anchors and field.role is not Role.ADDRESS:
        return 0 if field.role in WORDY else 2
    return 3 if field.role is Role.CATEGORY else 1
