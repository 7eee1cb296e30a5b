"""The bars of the report's plots. Its template draws them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from semhub.model.arrays import Integers, Mask, Scores

_SCORE_BARS, _BESIDE_THRESHOLD = 36, 3
_SIZES = (1, 2, 3, 4, 5, 6, 11, 21, 51, 101)


@dataclass(frozen=True, slots=True)
class Bar:
    label: str
    count: int
    doubtful: int = 0
    """How many of them were not merged."""


@dataclass(frozen=True, slots=True)
class Plot:
    bars: Sequence[Bar]
    mark: int | None = None
    """The bar at whose left edge the merge threshold is."""

    @property
    def highest(self) -> int:
        return max((bar.count for bar in self.bars), default=0)

    def height(self, count: int) -> float:
        """From 0 to 1. The scale is the square root, since the few doubtful cases are the ones to look at."""
        return math.sqrt(count / (self.highest or 1))


def score_plot(scores: Scores, merged: Mask, threshold: float) -> Plot:
    """A bar starts at the merge threshold, which is infinite if the options never merge."""
    if not len(scores):
        return Plot(())
    edge = threshold if math.isfinite(threshold) else float(scores.min())
    width = _round_step(max(max(scores.max(), edge) - min(scores.min(), edge), 1) / _SCORE_BARS)
    places = np.floor((scores - edge) / width).astype(np.int64)
    first, last = min(int(places.min()), -_BESIDE_THRESHOLD), max(int(places.max()), _BESIDE_THRESHOLD)
    counts, apart = (
        np.bincount(own - first, minlength=last - first + 1) for own in (places, places[~merged])
    )
    bars = [
        Bar(f"{edge + (first + n) * width:.4g}", int(counts[n]), int(apart[n])) for n in range(len(counts))
    ]
    return Plot(bars, -first if edge == threshold else None)


def size_plot(sizes: Integers) -> Plot:
    counts = np.bincount(np.searchsorted(_SIZES, sizes, side="right") - 1, minlength=4)
    labels = [str(a) if b == a + 1 else f"{a}–{b - 1}" for a, b in pairwise(_SIZES)]
    labels.append(f"{_SIZES[-1]}+")
    return Plot([Bar(label, int(count)) for label, count in zip(labels, counts, strict=False)])


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
