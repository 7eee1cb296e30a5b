"""The pairs that `dedupe` leaves to a person, and that person's decisions when the sheet comes back."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from semhub.hub.dedupe.inputs import Records, as_table
from semhub.hub.stewardship import review_sheet
from semhub.ingest.spreadsheet import revived
from semhub.learning.learner import LABEL_SCHEMA
from semhub.matching.clustering.groups import Clustering
from semhub.matching.links import Links
from semhub.model.decisions import NotSame, Same
from semhub.model.entity_types import UNTYPED
from semhub.model.errors import InputError
from semhub.model.records import RECORD_KEY


def read_decided(sheet: Any, records: Records) -> pl.DataFrame:
    """The pairs of rows that an edited sheet decides, in its order."""
    table = as_table(sheet)
    same = review_sheet.verdicts(table)
    table, rows = table.filter(same.is_not_null()), {}
    for side in ("left", "right"):
        source, id_ = (revived(review_sheet.column(table, f"{side}_{name}")) for name in ("source", "id"))
        keys = pl.DataFrame({"source": source, "source_id": id_}).select(RECORD_KEY)
        rows[side] = keys.join(
            records.about.select("key").with_row_index(), on="key", how="left", maintain_order="left"
        )["index"]
        for row in rows[side].is_null().arg_true():
            fix = "Use the files and the columns that the sheet was made from, or clear this decision."
            raise InputError(
                f"there is no record {keys.item(row, 0)}", fix, table.file, f"line {table.lines[row]}"
            )
    return pl.DataFrame({**rows, "same": same.drop_nulls()}, LABEL_SCHEMA)


def as_decisions(decided: pl.DataFrame, records: Records) -> Sequence[Same | NotSame]:
    lefts, rights = (records.about["key"].gather(decided[side]) for side in ("left", "right"))
    return [
        Same(UNTYPED, (left, right)) if same else NotSame(UNTYPED, (left,), (right,))
        for left, right, same in zip(lefts, rights, decided["same"], strict=True)
    ]


def review_table(
    records: Records, clusters: pl.DataFrame, links: Links, clustering: Clustering, decided: pl.DataFrame
) -> pl.DataFrame:
    """The best open link between each two entities, best first, and then the pairs already decided.

    Those stay in the sheet so that it holds every decision when it comes back again.
    """
    ranks = np.empty(len(records), np.uint32)
    ranks[records.by_key] = np.arange(len(records))

    def entities(pairs: pl.DataFrame) -> pl.Series:
        one, other = (
            clustering.labels[pairs[side].to_numpy()].astype(np.uint64) for side in ("left", "right")
        )
        return pl.Series("entities", np.minimum(one, other) * len(records) + np.maximum(one, other))

    found = links.take(clustering.open)
    ends = np.sort([ranks[found.left], ranks[found.right]], axis=0)
    reasons = pl.Series([refusal.reason for refusal in clustering.refusals], dtype=pl.String)
    pairs = pl.DataFrame(
        {
            "left": records.by_key[ends[0]],
            "right": records.by_key[ends[1]],
            "score": found.scores,
            "reason": reasons,
        }
    )
    pairs = pairs[np.lexsort((ends[1], ends[0], -found.scores))]
    between = entities(pairs)
    pairs = pairs.filter(between.is_first_distinct() & ~between.is_in(entities(decided).implode()))
    pairs = pl.concat([pairs, decided], how="diagonal")

    named = clusters.rename({"entity_id": "entity"})
    taken = set(named.columns)
    sides = named.hstack(records.values.rename(lambda name: f"{name}_value" if name in taken else name))
    sheet = review_sheet.sheet(
        pairs.select(pl.col("score").round(2), "reason"), sides[pairs["left"]], sides[pairs["right"]]
    )
    verdicts = pairs["same"].replace_strict(
        {True: "same", False: "not-same"}, default=None, return_dtype=pl.String
    )
    return sheet.with_columns(verdicts.alias(review_sheet.DECISION))
