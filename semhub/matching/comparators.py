"""Comparators: each measures two aligned columns of normalised text, and gives NaN where it cannot."""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np
import polars as pl
from anyascii import anyascii
from doublemetaphone import doublemetaphone
from numpy.typing import NDArray
from rapidfuzz.distance import OSA, JaroWinkler
from rapidfuzz.process import cpdist

from semhub.model.match_options import Measure

Measures = NDArray[np.float64]
Comparator = Callable[[pl.Series, pl.Series], Measures]


def jaro_winkler(left: pl.Series, right: pl.Series) -> Measures:
    return _pairwise(JaroWinkler.normalized_similarity, left, right)


def edit_distance(left: pl.Series, right: pl.Series) -> Measures:
    """Swapping two neighbours is one edit, as it is one slip."""
    return _pairwise(OSA.distance, left, right)


def token_set(left: pl.Series, right: pl.Series) -> Measures:
    """The share of all their distinct words that both have."""
    ours, theirs = pl.col("left").str.split(" "), pl.col("right").str.split(" ")
    share = ours.list.set_intersection(theirs).list.len() / ours.list.set_union(theirs).list.len()
    return pl.DataFrame({"left": left, "right": right}).select(share).to_series().to_numpy()


def days_apart(left: pl.Series, right: pl.Series) -> Measures:
    return np.abs(days(left) - days(right))


def difference(left: pl.Series, right: pl.Series) -> Measures:
    return np.abs(numbers(left) - numbers(right))


COMPARATORS: Mapping[Measure, Comparator] = {
    Measure.JARO_WINKLER: jaro_winkler,
    Measure.TOKEN_SET: token_set,
    Measure.EDIT_DISTANCE: edit_distance,
    Measure.DATE: days_apart,
    Measure.NUMBER: difference,
}


def days(values: pl.Series) -> Measures:
    return values.str.to_date("%Y-%m-%d", strict=False).to_physical().cast(pl.Float64).to_numpy()


def numbers(values: pl.Series) -> Measures:
    read = values.cast(pl.Float64, strict=False).to_numpy()
    return np.where(np.isfinite(read), read, np.nan)


def sounds(value: str, length: int | None = 4) -> tuple[str, str]:
    """The primary and the alternate Double Metaphone key. Both are empty if nothing is pronounced."""
    primary, alternate = doublemetaphone(anyascii(value))
    return (primary or alternate)[:length], (alternate or primary)[:length]


@cache
def nicknames() -> Mapping[str, frozenset[str]]:
    """The nicknames of each formal English name. Two nicknames of one name need not be related."""
    from nicknames import NickNamer

    return {formal: frozenset(short) for formal, short in NickNamer().nickname_lookup.items()}


def _pairwise(scorer: Callable[..., float], left: pl.Series, right: pl.Series) -> Measures:
    texts = (side.fill_null("").to_list() for side in (left, right))
    measures: Measures = cpdist(*texts, scorer=scorer, dtype=np.float64)
    if left.has_nulls() or right.has_nulls():
        measures[(left.is_null() | right.is_null()).to_numpy()] = np.nan
    return measures
