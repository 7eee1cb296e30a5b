"""Review tasks as a spreadsheet, and the verdicts that a steward types into it."""

import polars as pl

from semhub.ingest.table import Table
from semhub.model.columns import find_header
from semhub.model.errors import InputError

DECISION = "decision"

_SAME = ("same", "yes", "y", "true", "1", "x", "merge", "match", "accept")
_NOT_SAME = (
    "not same",
    "notsame",
    "not the same",
    "no",
    "n",
    "false",
    "0",
    "different",
    "distinct",
    "reject",
)
_UNDECIDED = ("skip", "unsure", "?")


def sheet(about: pl.DataFrame, left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    """An empty decision, the columns of `about`, then each column of the two sides next to each other."""
    sides = (("left", left), ("right", right))
    paired = [frame[name].alias(f"{side}_{name}") for name in left.columns for side, frame in sides]
    empty = pl.Series(DECISION, dtype=pl.String).clear(about.height)
    return pl.DataFrame([empty, *about, *(column for column in paired if column.name not in about.columns)])


def column(table: Table, name: str) -> pl.Series:
    header = find_header(name, table.columns.columns)
    if header is None:
        raise InputError(
            f"there is no column {name!r}", "Edit the exported file, and keep its columns.", table.file
        )
    return table.columns[header]


def verdicts(table: Table) -> pl.Series:
    """For each row: true for same, false for not the same, and null if it was left open."""
    if table.rejects.height:
        line, reason = table.rejects.select("line", "reason").row(0)
        raise InputError(reason, "Mend the row; no decision was taken.", table.file, f"line {line}")
    typed = column(table, DECISION)
    words = typed.str.to_lowercase().str.replace_all(r"[-_\s]+", " ")
    for row in (~words.is_in([*_SAME, *_NOT_SAME, *_UNDECIDED])).arg_true():
        problem, place = f"{typed[row]!r} is not a decision", f"line {table.lines[row]}"
        raise InputError(problem, "Write same or not-same, or leave it empty.", table.file, place)
    return words.replace_strict(dict.fromkeys(_SAME, True) | dict.fromkeys(_NOT_SAME, False), default=None)
