"""Families of blocking keys, derived from the rules so that no pair that reaches a threshold is missed."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from math import prod

import numpy as np
import polars as pl

from semhub.matching.matcher import Keys
from semhub.matching.rules.checks import Check
from semhub.matching.rules.combinations import Combinations, Way
from semhub.matching.rules.ragged import Features, Ragged, hashes, mix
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


def keys_of(families: Sequence[Family], features: Features, cap: int) -> Iterator[Keys]:
    height = features.frame.height
    formats = hashes(features.frame.get_column("format"))

    @cache
    def distinct_keys(check: Check) -> Ragged:
        rows, keys = check.keys(features)
        if (rows[1:] <= rows[:-1]).any():
            first = pl.Series(mix(keys, rows.astype(np.uint64))).arg_unique().to_numpy()
            order = first[np.argsort(rows[first], kind="stable")]
            rows, keys = rows[order], keys[order]
        return Ragged.grouped(pl.Series(keys), rows, height)

    for family in families:
        name = " + ".join(check.term.name for check in family)
        parts = [distinct_keys(check) for check in family]
        _check_size(name, parts)
        rows, keys = np.arange(height), formats
        for part in parts:
            owners, positions = part.of_rows(rows)
            rows, keys = rows[owners], mix(keys[owners], part.numbers[positions])
        yield Keys(name, rows.astype(np.uint32), keys, cap, [check.term.column for check in family])


def _check_size(name: str, parts: Sequence[Ragged]) -> None:
    if prod(part.longest for part in parts) > MAX_KEYS:
        sizes = np.prod([part.lengths for part in parts], axis=0, dtype=np.float64)
        if sizes.max() > MAX_KEYS:
            raise LimitError(
                f"the values of {name} in one record make over {MAX_KEYS:,} combinations",
                "Split the record, or match on fewer many-valued properties at once.",
            )
