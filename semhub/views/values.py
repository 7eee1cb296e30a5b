"""Text to the typed columns of views."""

from collections.abc import Mapping

import polars as pl

from semhub.paths.datatypes import cast_column, dtype_of, is_text, typed

MAX_PLACES = 18
_MAX_WHOLE_DIGITS = 38 - MAX_PLACES


def column_dtype(datatype: str) -> pl.DataType:
    """A decimal column starts with no places, and gains those that its values have."""
    return pl.Decimal(38, 0) if datatype == "decimal" else dtype_of(datatype)


def schema_of(datatypes: Mapping[str, str]) -> pl.Schema:
    return pl.Schema({name: column_dtype(datatype) for name, datatype in datatypes.items()})


def typed_column(text: pl.Series, datatype: str) -> pl.Series:
    """Null where the text does not cast."""
    if is_text(datatype):
        return text
    if datatype == "decimal":
        return _decimals(cast_column(text, datatype))
    if (dtype := dtype_of(datatype)).is_numeric():
        return cast_column(text, datatype).cast(dtype, strict=False)
    return text.to_frame().select(typed(pl.first(), datatype)).to_series().alias(text.name)


def _decimals(canonical: pl.Series) -> pl.Series:
    text = pl.first()
    whole_digits = text.str.find(".", literal=True).fill_null(text.str.len_bytes()) - text.str.starts_with(
        "-"
    )
    fitting, places = canonical.to_frame().select(
        pl.when(whole_digits <= _MAX_WHOLE_DIGITS).then(text),
        __places=(text.str.len_bytes() - text.str.find(".", literal=True) - 1).max().fill_null(0),
    )
    return fitting.cast(pl.Decimal(38, min(places[0] if len(places) else 0, MAX_PLACES)), strict=False)
