"""What a column's value counts tell: its placeholders, and how much each value's agreement is worth."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from semhub.matching.learned import sketches
from semhub.matching.learned.cleaning import BLANKS, words
from semhub.matching.learned.features import Cleaned, field_features
from semhub.matching.learned.statistics import NO_EVIDENCE, RARITY_STEPS, SCHEMA, FieldStatistics
from semhub.model.learned import WORDY, LearnedField, Role

_SELDOM_SHARED = frozenset({Role.IDENTIFIER, Role.PHONE, Role.EMAIL, Role.ADDRESS, Role.BIRTH_DATE})
_MADE_UP = re.compile(
    r"(\d)\1{5,}|x{3,}|123456(?:7(?:8(?:90?)?)?)?|234567890|987654321|(?:0001|1900|9999)(?:0101|1231)|189912\d\d"
    r"|(?:no|none|no-?e?mail|no-?reply|na|unknown|test)@.*"
)
_USUAL_RANK = 15
_OUTLIER = 5
_OWN_RECORDS = 5
"""About so many of a value's records may be one entity's, which does not make the value common."""
_TRIGRAM_VALUES = 100_000


@dataclass(frozen=True, slots=True)
class Measured:
    statistics: FieldStatistics
    placeholders: tuple[str, ...]
    """The spellings that plainly stand for "unknown"."""
    overused: dict[str, int]
    """The count of each value that may be real, like a head office's phone, but tells no records apart."""
    features: list[pl.Series]


def measure(table: pl.DataFrame, field: LearnedField) -> Measured:
    cleaned = Cleaned.of(table.get_column(field.property), field)
    spellings = pl.DataFrame({"value": cleaned.values, "count": np.bincount(cleaned.places)})
    counts = spellings.drop_nulls().group_by("value").agg(pl.sum("count"))
    made_up: list[str] = []
    overused: dict[str, int] = {}
    placeholders: tuple[str, ...] = ()
    if field.role in _SELDOM_SHARED:
        made_up, overused = _outliers(counts)
        overused = {value: n for value, n in overused.items() if _unrelated(table, cleaned, value)}
        counts = counts.filter(~pl.col("value").is_in([*made_up, *overused]))
        invented = cleaned.values.is_in(made_up).arg_true()
        unread = cleaned.spellings.filter(cleaned.values.is_null() & (cleaned.spellings != ""))
        blank = unread.filter(words(unread, "").str.contains(f"^(?:1?0+|{'|'.join(BLANKS)})$"))
        placeholders = tuple(sorted({*cleaned.spellings.gather(invented), *blank}))
        cleaned.values.scatter(invented, None)
    statistics = _statistics(field, counts, list(overused))
    return Measured(statistics, placeholders, overused, field_features([cleaned], {field.name: statistics}))


def _outliers(counts: pl.DataFrame) -> tuple[list[str], dict[str, int]]:
    """The repeated values that are plainly made up, and the others that are far commoner than is usual."""
    repeated = counts.filter(pl.col("count") > 1).top_k(4 * _USUAL_RANK, by=["count", "value"])
    top: dict[str, int] = dict(repeated.sort("count", "value", descending=True).rows())
    usual = list(top.values())[_USUAL_RANK] if len(top) > _USUAL_RANK else 2
    made_up = [value for value in top if _MADE_UP.fullmatch(value)]
    least = _OUTLIER * usual if len(counts) > 4 * _USUAL_RANK else np.inf
    return made_up, {value: count for value, count in top.items() if count >= least and value not in made_up}


def _unrelated(table: pl.DataFrame, cleaned: Cleaned, value: str) -> bool:
    """Whether the records that share a value are many things, and not one that has many records."""
    holders = table.filter(pl.Series((cleaned.values == value).fill_null(False).to_numpy()[cleaned.places]))
    return sum(column.n_unique() > len(holders) ** 0.75 for column in holders) * 4 >= table.width


def _statistics(field: LearnedField, counts: pl.DataFrame, overused: list[str]) -> FieldStatistics:
    sizes = counts["count"].to_numpy()
    typical = (sizes * (sizes - 1)).sum() / max(sizes.sum(), 1)

    def weights(count: np.typing.NDArray[np.int64]) -> np.typing.NDArray[np.int8]:
        rarity = np.log2((typical + _OWN_RECORDS) / (count - 1 + _OWN_RECORDS))
        return (rarity * RARITY_STEPS).round().clip(-127, 127).astype(np.int8)  # type: ignore[no-any-return]

    common = counts.filter(pl.col("count") > _OWN_RECORDS).sort("value")
    parts = [
        SCHEMA.to_frame(),
        pl.DataFrame({"weight": weights(np.array([_OWN_RECORDS // 2]))}),
        pl.DataFrame({"value": common["value"], "weight": weights(common["count"].to_numpy())}),
        pl.DataFrame(
            {"value": overused, "weight": [NO_EVIDENCE] * len(overused)},
            {"value": pl.String, "weight": pl.Int8},
        ),
    ]
    if field.role in WORDY:
        parts.append(_trigram_weights(counts["value"]))
    return FieldStatistics(pl.concat(parts, how="diagonal", rechunk=True))


def _trigram_weights(values: pl.Series) -> pl.DataFrame:
    if len(values) > _TRIGRAM_VALUES:
        values = values.gather(values.hash().arg_sort().head(_TRIGRAM_VALUES))
    counts = np.bincount(sketches.trigrams(values)[1])
    seen = np.flatnonzero(counts)
    weights = np.log2((len(values) + 2) / (counts[seen] + 1)) * 6
    return pl.DataFrame({"trigram": seen.astype(np.uint16), "weight": weights.clip(1, 127).astype(np.int8)})
