"""Families of blocking keys, derived from the rules so that no pair that reaches a threshold is missed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from semhub.matching.matcher import Keys
from semhub.matching.rules.checks import Check
from semhub.matching.rules.combinations import Combinations, Way
from semhub.matching.rules.ragged import Features, Positions, hashes, mix
from semhub.model.arrays import Hashes, Integers, firsts, pack, ranges
from semhub.model.errors import LimitError
from semhub.model.linking import Linking

Family = tuple[Check, ...]
"""A record's keys are every way of taking one key from each check."""

MAX_KEYS = 1_000_000
"""Of one record in one family."""

_COVER_SIZE = 24
_MERGE_COVER_SIZE = 8
# About how many keys a record may have, in one family and in a cover. With two sound-alike names, 36 keys
# in place of 6 spare a million people five in six of their comparisons.
_FAMILY_FAN_OUT = 36
_COVER_FAN_OUT = 288
_CACHED_ROWS = 4096
"""The keys of this many records are combined at a time, which keeps them in the processor's cache."""


def derive_families(checks: Mapping[Way, Sequence[Check]], linking: Linking) -> list[Family]:
    def cover(score: float, size: int) -> list[Family]:
        combinations = Combinations(list(checks), score).cover(size)
        fan_out = min(_FAMILY_FAN_OUT, _COVER_FAN_OUT // max(1, len(combinations)))
        needs = ([check for way in ways for check in checks[way]] for ways in combinations)
        return [family for needed in needs for family in _families(needed, fan_out)]

    if not linking.thresholds:
        return []
    families = cover(linking.thresholds[0].score, _COVER_SIZE)
    # One property alone is the likeliest key to pass the cap, and a pair that should merge must outlive that.
    sturdy = [set(family) for family in families if len(family) > 1]
    merging = cover(linking.merge_score, _MERGE_COVER_SIZE)
    families += [f for f in merging if len(f) > 1 and not any(other <= set(f) for other in sturdy)]
    return list({frozenset(family): family for family in families}.values())


def _families(checks: Sequence[Check], fan_out: int) -> list[Family]:
    """One family that misses no pair. If that leaves checks out, also a finer one for its capped blocks."""
    complete = _affordable([check for check in checks if not check.approximate] or checks, fan_out)
    finer = _affordable([check.narrowed for check in checks], fan_out)
    return [complete, finer] if len(finer) > len(complete) else [complete]


def _affordable(checks: Sequence[Check], fan_out: int) -> Family:
    """As many checks, one to a field, as keep a record's keys few. Leaving one out only widens a block."""
    chosen: dict[str, Check] = {}
    keys = 1
    for check in sorted(checks, key=lambda check: check.fan_out):
        if check.term.name not in chosen and (len(chosen) < 2 or keys * check.fan_out <= fan_out):
            chosen[check.term.name] = check
            keys *= check.fan_out
    return tuple(chosen.values())


@dataclass(frozen=True, slots=True)
class _KeyLists:
    """Each row's distinct keys for one check."""

    keys: Hashes
    starts: Positions
    counts: Positions

    @classmethod
    def of(cls, check: Check, features: Features) -> "_KeyLists":
        rows, keys = check.keys(features)
        if (rows[1:] <= rows[:-1]).any():
            order = pack(rows, keys ^ (keys >> np.uint64(32))).argsort(kind="stable")
            rows, keys = rows[order], keys[order]
            fresh = firsts(rows, keys)
            rows, keys = rows[fresh], keys[fresh]
        counts = np.bincount(rows, minlength=features.frame.height)
        return cls(keys, counts.cumsum() - counts, counts)


def keys_of(families: Sequence[Family], features: Features, cap: int) -> Iterator[Keys]:
    formats = hashes(features.frame.get_column("format"))
    checks = {check: _KeyLists.of(check, features) for check in set().union(*families)}
    for family in families:
        name, parts = " + ".join(check.term.name for check in family), [checks[check] for check in family]
        counts = np.multiply.reduce([part.counts for part in parts], dtype=np.float64)
        if counts.max(initial=0) > MAX_KEYS:
            raise LimitError(
                f"the values of {name} in one record make over {MAX_KEYS:,} combinations",
                "Split the record, or match on fewer many-valued properties at once.",
            )
        keyed = counts.nonzero()[0]
        batches = (keyed[start : start + _CACHED_ROWS] for start in range(0, len(keyed) + 1, _CACHED_ROWS))
        keys = np.concatenate([_combined(parts, rows, formats[rows]) for rows in batches])
        rows = np.arange(len(counts), dtype=np.uint32).repeat(counts.astype(np.intp))
        yield Keys(name, rows, keys, cap, [check.term.column for check in family])


def _combined(parts: Sequence[_KeyLists], rows: Positions, keys: Hashes) -> Hashes:
    """Row by row, every way of mixing one key of each part into the row's own. Each has some in each."""
    for part in parts:
        places: Integers = part.starts[rows]
        if len(rows) < (counts := part.counts[rows]).sum():
            places, rows, keys = ranges(places, counts), rows.repeat(counts), keys.repeat(counts)
        keys = mix(keys, part.keys[places])
    return keys
