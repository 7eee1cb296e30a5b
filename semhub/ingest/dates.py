"""Dates and times as people type them. The order of day and month is decided for a whole column."""

import polars as pl

from semhub.model.columns import DateOrder
from semhub.paths.datatypes import MONTHS

_MONTH_NUMBERS = {name[:length]: str(n) for n, name in enumerate(MONTHS, 1) for length in (3, 4, 9)}
_CLOCK = (
    r"(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2})(?:[.,](?P<fraction>[0-9]+))?)?"
    r"\s*(?P<half>[ap])?(?:\.?m\.?)?\s*(?P<zone>z|utc|gmt|[+-][0-9]{2}(?::?[0-9]{2})?)?"
)
_PARTS = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
    r"(?P<a>[0-9]{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(?P<b>[0-9]{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+"
    rf"(?P<c>[0-9]{{1,4}})\.?(?:(?:t|,?\s+(?:at\s+)?|-){_CLOCK})?$"
)
_A, _B, _C = pl.col("a"), pl.col("b"), pl.col("c")


def order_evidence(text: pl.Series) -> dict[DateOrder | None, str]:
    """A date that proves each order, and under None one that reads differently in the two."""
    typed = text.filter(text.str.contains(r"^[0-9]{1,2}[-/. ]+[0-9]{1,2}[-/. ]+[0-9]{4}")).unique().sort()
    parts = _parts(typed).select(_A.cast(pl.Int32, strict=False), _B.cast(pl.Int32, strict=False))
    a, b = parts["a"], parts["b"]
    shown: dict[DateOrder | None, pl.Series] = {
        DateOrder.DAY_FIRST: a.is_between(13, 31) & b.is_between(1, 12),
        DateOrder.MONTH_FIRST: b.is_between(13, 31) & a.is_between(1, 12),
        None: a.is_between(1, 12) & b.is_between(1, 12) & (a != b),
    }
    return {order: typed.filter(rows)[0] for order, rows in shown.items() if rows.any()}


def iso_dates(text: pl.Series, order: DateOrder | None, with_time: bool = False) -> pl.Series:
    """In ISO 8601's spelling, or null. Whether the day exists is left to the cast.

    With no `order`, only a number above 12 is known to be the day. A year needs four digits.
    """
    year_first = _A.str.contains("^[0-9]{4}$")
    if order is None:
        day_first = _A.cast(pl.Int32, strict=False) > 12
    else:
        day_first = pl.lit(order is DateOrder.DAY_FIRST) & _A.str.contains("^[0-9]")
    day_first = day_first.fill_null(False) | _B.str.contains("^[a-z]")
    year = pl.when(year_first).then(_A).when(_C.str.len_bytes() == 4).then(_C)
    month = pl.when(year_first | day_first).then(_B).otherwise(_A).replace(_MONTH_NUMBERS)
    day = pl.when(year_first).then(_C).when(day_first).then(_A).otherwise(_B)
    pieces = [year, pl.lit("-"), month.str.zfill(2), pl.lit("-"), day.str.zfill(2)]
    if with_time:
        pieces += [pl.lit("T"), _clock()]
    return _parts(text).select(pl.concat_str(pieces)).to_series()


def iso_times(text: pl.Series) -> pl.Series:
    parts = text.str.to_lowercase().str.extract_groups(f"^{_CLOCK}$").struct.unnest()
    return parts.select(pl.when(pl.col("hour").is_not_null()).then(_clock())).to_series()


def _parts(text: pl.Series) -> pl.DataFrame:
    spaced = (
        text.str.to_lowercase()
        .str.replace(r"^([0-9]{8})[t ]?([0-9]{2})([0-9]{2})([0-9]{2})(z?)$", "$1 $2:$3:$4$5")
        .str.replace(r"^((?:1[89]|2[0-9])[0-9]{2})([0-9]{2})([0-9]{2})($| )", "$1-$2-$3$4")
        .str.replace(r"^([0-9]{1,2})([a-z]{3})([0-9]{4})", "$1 $2 $3")
    )
    return spaced.str.extract_groups(_PARTS).struct.unnest()


def _clock() -> pl.Expr:
    hour, half, zone = pl.col("hour").cast(pl.Int32).fill_null(0), pl.col("half"), pl.col("zone")
    hour = pl.when(half.is_null() | (hour > 12)).then(hour).otherwise(hour % 12 + (half == "p") * 12)
    with_minutes = zone.str.replace(r"^([+-][0-9]{2})$", "${1}00")
    offset = with_minutes.str.replace(r"^([+-][0-9]{2})([0-9]{2})$", "$1:$2")
    return pl.concat_str(
        hour.cast(pl.String).str.zfill(2),
        ":" + pl.col("minute").fill_null("00"),
        ":" + pl.col("second").fill_null("00"),
        "." + pl.col("fraction"),
        offset.str.replace("^[a-z]+$", "Z"),
        ignore_nulls=True,
    )
