"""Scores a table of clusters against the true ones."""

from typing import Any

import polars as pl

from semhub.hub.dedupe.inputs import as_table
from semhub.ingest.spreadsheet import revived
from semhub.ingest.table import Table
from semhub.learning.evaluation import Evaluation, compare
from semhub.model.columns import find_header
from semhub.model.errors import InputError

_IDS = ("id", "source_id", "record_id", "unique_id")
_LABELS = ("entity_id", "cluster", "cluster_id", "entity")


def evaluate(clusters: Any, truth: Any) -> Evaluation:
    """Each is a file or a frame with an id and a cluster, and a source if ids repeat between sources.

    Only the records of `truth` count, so it may be a labelled sample. One that `clusters` lacks is alone.
    """
    tables = as_table(clusters), as_table(truth)
    with_source = all(find_header("source", table.columns.columns) for table in tables)
    found, true = (_labels(table, with_source) for table in tables)
    joined = true.join(found, on="key", how="left", suffix="_found")
    if not true["key"].is_in(found["key"].implode()).any():
        raise InputError(
            "none of its ids is among the clusters", "Pass the same --id to dedupe.", tables[1].file
        )
    return compare(joined["label_found"], joined["label"])


def _labels(table: Table, with_source: bool) -> pl.DataFrame:
    if len(table.rejects):
        line, reason = table.rejects.select("line", "reason").row(0)
        raise InputError(reason, "Mend the row.", table.file, f"line {line}")
    keys = revived(_column(table, _IDS))
    if with_source:
        keys = revived(_column(table, ("source",))) + "/" + keys
    for row in (~keys.is_first_distinct() | keys.is_null()).arg_true():
        problem = f"the id {keys[row]!r} appears twice" if keys[row] else "the row has no id"
        fix = "Give each record one row, and both tables a source column if ids repeat between sources."
        raise InputError(problem, fix, table.file, f"line {table.lines[row]}")
    return pl.DataFrame({"key": keys, "label": _column(table, _LABELS)})


def _column(table: Table, names: tuple[str, ...]) -> pl.Series:
    for name in names:
        if header := find_header(name, table.columns.columns):
            return table.columns[header]
    raise InputError(
        f"there is no column {names[0]!r}", f"Name it {' or '.join(names)}.", table.file, "the header"
    )
