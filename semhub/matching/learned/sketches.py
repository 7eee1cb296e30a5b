"""Numbers that stand in for text, so that most comparisons never touch a string."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semhub.model.arrays import distinct

TRIGRAMS = 1 << 16
"""How many trigram numbers there are. Latin letters and digits get one each; other scripts share."""

_SPACE = ord(" ")
_BATCH = 20_000


def hashes(values: pl.Series) -> NDArray[np.uint32]:
    """Zero for null, and for nothing else."""
    hashed: NDArray[np.uint32] = (values.hash().to_numpy() >> np.uint64(32)).astype(np.uint32)
    np.maximum(hashed, 1, out=hashed)
    if values.has_nulls():
        hashed[values.is_null().to_numpy()] = 0
    return hashed


def signatures(values: pl.Series) -> NDArray[np.uint64]:
    """A bit for each pair of neighbouring characters. Values a few edits apart share most of their bits."""
    found = [np.empty(0, np.uint64)]
    for start in range(0, len(values), _BATCH):
        points, starts = _code_points(values.slice(start, _BATCH))
        mixed = (points[:-1] * np.uint32(0x9E3779B1) + points[1:]) * np.uint32(0x85EBCA6B)
        found.append(np.bitwise_or.reduceat(np.uint64(1) << (mixed >> np.uint32(26)), starts))
    return np.concatenate(found)


def trigrams(values: pl.Series) -> tuple[NDArray[np.int64], NDArray[np.uint16]]:
    """The row and the number of each distinct trigram of each value's words, in order."""
    found = [np.empty(0, np.int64)]
    for start in range(0, len(values), _BATCH):
        points, starts = _code_points(values.slice(start, _BATCH))
        letter = np.where(points > 57, points - 86, np.maximum(points, 47) - 47)  # Space, 0-9, a-z: 0 to 36.
        numbers = ((letter[:-2] * 37 + letter[1:-1]) * 37 + letter[2:]) % TRIGRAMS
        rows = np.repeat(np.arange(start, start + len(starts)), np.diff(starts, append=len(numbers) + 1))
        found.append(distinct((rows[:-1] * TRIGRAMS + numbers)[points[1:-1] != _SPACE]))
    packed = np.concatenate(found)
    return packed >> 16, packed.astype(np.uint16)


def weighted_trigrams(values: pl.Series, weights: NDArray[np.uint8]) -> tuple[pl.Series, NDArray[np.float32]]:
    """Each value's trigrams, with their weights in the low byte, and the length of that vector."""
    rows, numbers = trigrams(values)
    weight = weights[numbers]
    lengths = np.sqrt(np.bincount(rows, np.square(weight, dtype=np.float64), len(values)))
    flat = pl.DataFrame({"row": rows, "trigram": numbers.astype(np.uint32) << np.uint32(8) | weight})
    lists = flat.set_sorted("row").group_by("row", maintain_order=True).agg("trigram")
    places = pl.Series(np.searchsorted(lists["row"].to_numpy(), np.arange(len(values))))
    return lists["trigram"].gather(places.set(pl.Series(lengths == 0), None)), lengths.astype(np.float32)


def _code_points(values: pl.Series) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """All the values with a space around each, and where each one's leading space is."""
    filled = values.fill_null("") if values.has_nulls() else values
    sizes = filled.str.len_chars().to_numpy().astype(np.int64) + 1
    joined = f" {filled.str.join(' ').item()} "
    return np.frombuffer(joined.encode("utf-32-le"), np.uint32), np.cumsum(sizes) - sizes
