"""Pairs on which a user's hook fails, though it works on each of their records.

Such a pair becomes a link above every threshold. The index then keeps it, and groups its records, like any
other link, so the hub finds the same failures however the records were batched, and holds those groups back.
"""

import numpy as np
import polars as pl

from semhub.matching.matcher import Matcher
from semhub.model.arrays import Rows, Scores
from semhub.model.errors import HookError

FAILED = 2.0**100
"""The score of such a link."""


def score_or_mark(matcher: Matcher, features: pl.DataFrame, left: Rows, right: Rows) -> Scores:
    """A batch that fails is halved until the pairs at fault are found."""
    try:
        return matcher.score(features, left, right)
    except HookError:
        if len(left) == 1:
            return np.array([FAILED])
    halves = slice(len(left) // 2), slice(len(left) // 2, None)
    return np.concatenate([score_or_mark(matcher, features, left[half], right[half]) for half in halves])


def failure_of(matcher: Matcher, pair: pl.DataFrame) -> HookError:
    """What the features of a marked pair raise."""
    try:
        matcher.score(pair, np.zeros(1, np.uint32), np.ones(1, np.uint32))
    except HookError as failure:
        return failure
    return HookError("a match hook failed on a pair that it now accepts", "Run `semhub rebuild`.")
