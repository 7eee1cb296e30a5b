"""Records are documents of an entity type, with a source and an id. Together those two are the record key."""

import polars as pl

from semhub.model.documents import Documents

RECORD_KEY = pl.concat_str(
    # The first slash of a key ends its source, so a source's own slashes are escaped.
    pl.col("source").str.replace_many({"%": "%25", "/": "%2F"}),
    pl.col("source_id"),
    separator="/",
).alias("key")
"""`SOURCE/ID`, unique within an entity type. Ties everywhere break on its text order."""

_PARTS = pl.col("key").str.splitn("/", 2).struct
SOURCE_OF_KEY = _PARTS[0].str.replace_many({"%2F": "/", "%25": "%"}).alias("source")
SOURCE_ID_OF_KEY = _PARTS[1].alias("source_id")

REJECT_SCHEMA = pl.Schema(
    {"file": pl.String(), "line": pl.Int64(), "reason": pl.String(), "row": pl.String()}
)
"""What was set aside. `row` is the input as it was read, so that nothing is lost."""


def record_keys(records: Documents) -> pl.Series:
    return records.frame.select(RECORD_KEY).to_series()
