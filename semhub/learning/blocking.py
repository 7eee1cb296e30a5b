"""Blocking keys: try many on a sample, and keep the few that find its matches most cheaply."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semhub.matching.arrays import distinct, pack, ranges, runs, unpack
from semhub.matching.learned.features import STARTS
from semhub.matching.learned.keys import PartHashes, combine, part_hashes
from semhub.matching.matcher import Keys, Scores
from semhub.model.learned import WORDY, BlockingKey, Cut, KeyPart, LearnedField, Role

Packed = NDArray[np.uint64]
"""Pairs of rows, each as one number."""

MAX_KEYS = 20
_MAX_PARTS = 14
_CAP = 30
_PAIRS_PER_MATCH = 150
"""A key is worth keeping while it finds one more match for about this many comparisons."""
_FREE_PAIRS = 300_000
"""So many comparisons take no noticeable time, so a small table can afford wider keys."""


@dataclass(frozen=True, slots=True)
class Trial:
    key: BlockingKey
    pairs: Packed
    """What it proposes in the sample."""


def try_keys(features: pl.DataFrame, fields: Sequence[LearnedField], records: int) -> list[Trial]:
    """Each promising part alone, and each two together. `features` is a sample of all the `records`."""
    parts = {part: part_hashes(features, part) for field in fields for part in _parts_of(field)}
    crowds = {part: _crowd(hashes, len(features)) for part, hashes in parts.items()}
    filled = {f.name: features.get_column(f.name).count() / max(len(features), 1) for f in fields}

    def promise(part: KeyPart) -> float:
        return float(filled[part.field] ** 2 * -np.log2(crowds[part]))

    wide = int(np.clip(_FREE_PAIRS / max(records, 1), _CAP, 200))
    keys = [
        BlockingKey((part,), wide) for part in parts if part.cut.is_many or crowds[part] * records < 8 * wide
    ]
    crowded = [part for part in parts if crowds[part] * records > wide / 8 and part.cut is not Cut.WORD_PAIRS]
    for one, other in combinations(sorted(crowded, key=promise, reverse=True)[:_MAX_PARTS], 2):
        apart = one.field != other.field and not (one.cut.is_many and other.cut.is_many)
        if apart and crowds[one] * crowds[other] * records < _CAP:
            keys.append(BlockingKey((one, other), _CAP))
    share = len(features) / max(records, 1)
    return [
        Trial(
            key, pairs_within(combine(key, [parts[p] for p in key.parts]), round(2 + (key.cap - 2) * share))
        )
        for key in keys or [BlockingKey((part,), wide) for part in parts]
    ]


def choose_keys(
    trials: Sequence[Trial], pairs: Packed, matches: Scores, share: float
) -> tuple[BlockingKey, ...]:
    """`matches` is how many matches each of the ascending `pairs` stands for, in a `share` of the records."""
    likely = matches > 0.05
    pairs, unfound = pairs[likely], matches[likely]
    finds = [np.flatnonzero(pl.Series(pairs).is_in(pl.Series(t.pairs).implode()).to_numpy()) for t in trials]
    # Scoring a match twice costs little, since repeats are dropped first; making the key costs about a pair a record.
    upkeep = 0.5 * share * len(distinct(np.concatenate(unpack(pairs))))
    costs = np.array(
        [
            max(len(t.pairs) - 0.9 * unfound[found].sum(), 0) + upkeep + 1
            for t, found in zip(trials, finds, strict=True)
        ]
    )
    chosen: list[int] = []
    while len(chosen) < min(MAX_KEYS, len(trials)):
        # The small constant prefers cheap keys once the sample's matches are all found: later loads bring others.
        gains = np.array([unfound[found].sum() + 1e-3 for found in finds])
        worth = gains / costs
        worth[chosen] = -1
        best = int(worth.argmax())
        spent = costs[[*chosen, best]].sum() / share**2
        if chosen and spent > _FREE_PAIRS and worth[best] * _PAIRS_PER_MATCH < 1:
            break
        chosen.append(best)
        unfound[finds[best]] = 0
    return tuple(trials[place].key for place in chosen)


def pairs_within(keys: Keys, cap: int) -> Packed:
    """The pairs of each block of at most `cap` records. Short hashes sort faster, and are enough for a trial."""
    blocks, rows = unpack(np.sort(pack(keys.hashes >> np.uint64(32), keys.rows)))
    starts, sizes = runs(blocks)
    usable = (sizes > 1) & (sizes <= cap)
    starts, sizes = starts[usable], sizes[usable]
    members = ranges(starts, sizes)
    firsts = np.repeat(starts, sizes)
    earlier = members - firsts
    return pack(np.repeat(rows[members], earlier), rows[ranges(firsts, earlier)])


def _parts_of(field: LearnedField) -> list[KeyPart]:
    if field.role in WORDY:
        cuts = [Cut.WHOLE, Cut.WORDS, Cut.WORD_PAIRS]
    elif field.role is Role.CODES:
        cuts = [Cut.WORDS]
    else:
        cuts = [Cut.WHOLE, Cut.START] if field.role in STARTS else [Cut.WHOLE]
    return [KeyPart(field.name, cut) for cut in cuts]


def _crowd(part: PartHashes, records: int) -> float:
    """The share of the records that are in the same block as a typical one."""
    sizes = runs(np.sort(part.hashes[part.hashes != 0]))[1]
    if not len(sizes):
        return 1.0
    return float(np.exp((sizes * np.log(sizes - 0.9)).sum() / sizes.sum()) / records)
