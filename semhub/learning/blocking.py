"""Blocking keys: try many on a sample, and keep the few that find its matches most cheaply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semhub.matching.learned.features import STARTS
from semhub.matching.learned.keys import PartHashes, combine, part_hashes
from semhub.matching.matcher import Keys
from semhub.model.arrays import Mask, Scores, pack, ranges, runs, unpack
from semhub.model.learned import WORDY, BlockingKey, Cut, KeyPart, LearnedField, Role

Packed = NDArray[np.uint64]
"""Pairs of rows, each as one number."""

MAX_KEYS = 20
_MAX_PARTS = 14
_COPY_FIELDS = 5
_CAP = 30
_WIDEST_CAP = 1000
"""For a key whose blocks are nearly all matches, since an entity may have hundreds of records."""
_PAIRS_PER_MATCH = 150
"""A key is worth keeping while it finds one more match for about this many comparisons."""
_FREE_PAIRS = 300_000
"""So many comparisons take no noticeable time, so a small table can afford wider keys."""


_IMAGINED = 400
_SURVIVES = {Cut.WHOLE: 0.75, Cut.START: 0.85, Cut.WORD_PAIRS: 0.9, Cut.WORDS: 0.97}
"""How often each cut of a value is presumed to be the same in two records of one entity."""


@dataclass(frozen=True, slots=True)
class Trial:
    key: BlockingKey
    pairs: Packed
    """What it proposes in the sample."""
    withheld: int
    """How many more pairs it would propose there under the widest cap."""
    imagined: Mask
    """Which of some imagined matches it would find. Later loads bring kinds of duplicate that the sample lacks."""


def try_keys(features: pl.DataFrame, fields: Sequence[LearnedField], records: int) -> list[Trial]:
    """`features` is a sample of all the `records`."""
    parts = {part: part_hashes(features, part) for field in fields for part in _parts_of(field)}
    filled = {field.name: features.get_column(field.name).count() / len(features) for field in fields}
    crowds = {part: _crowd(hashes, len(features)) for part, hashes in parts.items()}
    generator = np.random.default_rng(0)
    damage = {name: generator.random(_IMAGINED) for name in filled}
    trials = []
    for key in _promising(crowds, filled, records):
        pairs, withheld, capped = _pairs(
            combine(key, [parts[part] for part in key.parts]), len(features) / records
        )
        intact = [damage[part.field] < filled[part.field] * _SURVIVES[part.cut] for part in key.parts]
        trials.append(
            Trial(key, pairs, withheld, np.all(intact, axis=0) & (generator.random(_IMAGINED) >= capped))
        )
    return trials


def choose_keys(
    trials: Sequence[Trial], sample: Packed, matches: Scores, records: int, share: float
) -> tuple[BlockingKey, ...]:
    """`matches` is how many each pair of the `sample` stands for, among a `share` of the `records`."""
    likely = matches > 0.05
    pairs, matches = pl.Series(sample[likely]), matches[likely]
    seen = np.array([pairs.is_in(pl.Series(trial.pairs).implode()).to_numpy() for trial in trials])
    own = seen @ matches
    finds = np.hstack([seen, [trial.imagined for trial in trials]]).astype(np.float32)
    # The imagined matches stand for one record in a hundred having a duplicate.
    unfound = np.append(matches, [0.01 * records * share**2 / _IMAGINED] * _IMAGINED).astype(np.float32)
    negligible = unfound.sum() / 5000
    # A match that two keys propose is scored once. Making a key costs about a comparison for every four records.
    costs = np.array([len(trial.pairs) for trial in trials]) - 0.9 * own
    costs = costs.clip(0) + records * share**2 / 4
    budget = _FREE_PAIRS + min(6 * records, 2 * _FREE_PAIRS)
    chosen: list[int] = []
    while len(chosen) < MAX_KEYS:
        gains = (finds @ unfound).round(2)
        worth = gains * (gains > negligible) / costs
        best = int(worth.argmax())
        dear = costs[[*chosen, best]].sum() / share**2 > budget and worth[best] * _PAIRS_PER_MATCH < 1
        if chosen and (dear or not worth[best]):
            break
        chosen.append(best)
        unfound *= 1 - finds[best]
    return tuple(_widened(trials[place], own[place], share) for place in chosen)


def _promising(
    crowds: Mapping[KeyPart, float], filled: Mapping[str, float], records: int
) -> list[BlockingKey]:
    """Each telling part alone, each two of the others together, and the fullest fields all at once."""
    cap = int(np.clip(_FREE_PAIRS / records, _CAP, 200))
    keys = [
        BlockingKey((part,), cap) for part in crowds if part.cut.is_many or crowds[part] * records < 8 * cap
    ]
    crowded = [part for part in crowds if crowds[part] * records > cap / 8 and part.cut is not Cut.WORD_PAIRS]
    crowded.sort(key=lambda part: filled[part.field] ** 2 * np.log2(crowds[part]))
    for one, other in combinations(crowded[:_MAX_PARTS], 2):
        apart = one.field != other.field and not (one.cut.is_many and other.cut.is_many)
        if apart and crowds[one] * crowds[other] * records < _CAP:
            keys.append(BlockingKey((one, other), cap))
    # Copies of one record meet here, however common each of its values is.
    wholes = sorted((part for part in crowds if part.cut is Cut.WHOLE), key=lambda part: -filled[part.field])
    fullest = [part for part in wholes[:_COPY_FIELDS] if filled[part.field] >= filled[wholes[0].field] / 2]
    return [*keys, BlockingKey(tuple(fullest), _WIDEST_CAP)]


def _widened(trial: Trial, matches: float, share: float) -> BlockingKey:
    precise = matches >= 0.8 * len(trial.pairs) > 0
    affordable = trial.withheld / share**2 <= 10 * _FREE_PAIRS
    return replace(trial.key, cap=_WIDEST_CAP) if precise and affordable else trial.key


def _pairs(keys: Keys, share: float) -> tuple[Packed, int, float]:
    """A key's pairs, the number withheld, and the share of its rows over the cap. Caps shrink with the sample."""
    # Short hashes sort faster, and are enough for a trial.
    blocks, rows = unpack(np.sort(pack(keys.hashes >> np.uint64(32), keys.rows)))
    starts, sizes = runs(blocks)
    cap, widest = (round(2 + (limit - 2) * share) for limit in (keys.cap, _WIDEST_CAP))
    over = sizes[(sizes > cap) & (sizes <= widest)]
    usable = (sizes > 1) & (sizes <= cap)
    members, firsts = ranges(starts[usable], sizes[usable]), np.repeat(starts[usable], sizes[usable])
    earlier = members - firsts
    pairs = pack(np.repeat(rows[members], earlier), rows[ranges(firsts, earlier)])
    return pairs, int((over * (over - 1) // 2).sum()), sizes[sizes > cap].sum() / max(len(rows), 1)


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
