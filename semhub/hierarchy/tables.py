"""The tables that a hierarchy merge reads and writes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

Tables = Mapping[str, pl.DataFrame]


@dataclass(frozen=True, slots=True)
class Shape:
    sql_schema: str
    columns: tuple[str, ...]
    dtypes: Mapping[str, pl.DataType] = field(default_factory=dict)
    """Of the columns that are not text."""

    @property
    def schema(self) -> pl.Schema:
        return pl.Schema({name: self.dtypes.get(name, pl.String()) for name in self.columns})

    def empty(self) -> pl.DataFrame:
        return pl.DataFrame(schema=self.schema)

    def fit(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.select(self.columns).cast(self.schema)


def _shape(sql_schema: str, columns: str) -> Shape:
    numbers = dict.fromkeys(("base", "multiplier", "confidence"), pl.Int64())
    return Shape(sql_schema, tuple(columns.split()), {**numbers, "is_winner": pl.Boolean()})


INPUTS = {
    "top_level_matches": _shape("merge_utilities", "masterid non_masterid"),
    "duplicate_keys": _shape("merge_utilities", "migrationid duplicate_key"),
    "remap_instructions": _shape("merge_utilities", "objectid object_type column_name new_value"),
    "to_smart_delete_exclude": _shape("utilities", "id"),
    "confidence_functions": _shape("merge_utilities", "source object_type function"),
    "source_confidence": _shape("merge_utilities", "source base"),
    "field_groups": _shape("merge_utilities", "object_type group column_name"),
}

OUTPUTS = {
    "matched_rows": _shape("merge_utilities", "top_masterid object_type masterid non_masterid duplicate_key"),
    "record_pairs_w_source": _shape(
        "merge_scoring", "object_type masterid master_source non_masterid non_master_source"
    ),
    "confidence_multiplier": _shape("merge_scoring", "rowid object_type column_name multiplier"),
    "confidence_multiplier_expanded": _shape("merge_scoring", "rowid object_type column_name multiplier"),
    "confidence_calculated": _shape(
        "merge_scoring", "masterid rowid object_type column_name value base multiplier confidence is_winner"
    ),
    "merge_instructions": _shape(
        "merge_utilities", "objectid object_type column_name old_value new_value from_rowid reason"
    ),
    "to_smart_delete": _shape("utilities", "id"),
    "marked": _shape("utilities", "id object_type replaced_by"),
    "problems": _shape("merge_utilities", "severity code id message"),
}

SHAPES = INPUTS | OUTPUTS

TREES = pl.Schema(
    {
        **dict.fromkeys(("top", "root", "id", "parent", "object_type", "key"), pl.String()),
        "depth": pl.Int64(),
        "is_master": pl.Boolean(),
    }
)
"""The listed trees after remapping, for drawing them. `top` is the master root, and `key` a record key."""

LARGEST_FACTOR = 10**9
"""Of a base or a multiplier, so that their product is still a 64-bit integer."""


def folded(text: pl.Expr) -> pl.Expr:
    """A duplicate key as it is compared: trimmed and case-folded, and null if blank."""
    # Going through upper case folds ß with ss, which lower-casing alone does not.
    trimmed = text.str.strip_chars().str.to_uppercase().str.to_lowercase()
    return pl.when(trimmed != "").then(trimmed)
