"""The rows that a template gives, and the values that it refuses."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from semhub.model.documents import Documents
from semhub.model.templates import ColumnRule, RowRule
from semhub.paths.columns import extract_items, roots
from semhub.paths.datatypes import is_text
from semhub.paths.nodes import Item, text_of
from semhub.paths.path import ExpressionError
from semhub.paths.scanning import FEW
from semhub.views.rules import Rules
from semhub.views.values import typed_column

_SEVERAL = "has several values"
_CELL = pl.Schema({"text": pl.String(), "problem": pl.String()})


@dataclass(frozen=True, slots=True)
class Candidates:
    """What one row rule found, before it is typed."""

    rule: RowRule
    rows: pl.Series
    """The document of each."""
    cells: Sequence[pl.DataFrame]
    """For each column, its `text`, or else the `problem` that left it with none."""

    def typed(self, owners: pl.Series) -> pl.DataFrame:
        """Bad values count as missing. A row that lacks a value which it must have is left out."""
        columns = [
            _value(column, cell["text"]) for column, cell in zip(self.rule.columns, self.cells, strict=True)
        ]
        frame = pl.DataFrame([*columns, owners[self.rows]])
        needed = [
            column.name
            for column in self.rule.columns
            if not column.nullable and frame[column.name].has_nulls()
        ]
        return frame.drop_nulls(needed) if needed else frame

    def refusals(self) -> Iterator[tuple[int, str]]:
        for column, cell in zip(self.rule.columns, self.cells, strict=True):
            lacking = (
                typed_column(cell["text"], column.datatype).is_null().arg_true() if column.rejects else ()
            )
            for index in lacking:
                if problem := _problem(column, *cell.row(index)):
                    yield self.rows[index], f"the column {self.rule.view}.{column.name} {problem}"


def candidates(rules: Rules, documents: Documents) -> list[Candidates]:
    rows = rules.scope(documents)
    if not len(rows):
        return []
    chosen = documents if len(rows) == len(documents) else documents.take(rows)
    return list((_by_column if rules.is_plain and len(rows) > FEW else _by_node)(rules, chosen, rows))


def _by_column(rules: Rules, documents: Documents, rows: pl.Series) -> Iterator[Candidates]:
    if not rules.rows:
        return
    items, _, *lists = extract_items(
        documents, rules.context, [path for _, paths in rules.rows for path in paths]
    )
    several = pl.first().list.len() > 1
    cell = {
        "text": pl.when(~several).then(pl.first().list.first()),
        "problem": pl.when(several).then(pl.lit(_SEVERAL)),
    }
    cells = (texts.to_frame().select(**cell) for texts in lists)
    for rule, _ in rules.rows:
        yield Candidates(rule, rows[items], [next(cells) for _ in rule.columns])


def _by_node(rules: Rules, documents: Documents, rows: pl.Series) -> Iterator[Candidates]:
    found: dict[RowRule, list[tuple[object, ...]]] = defaultdict(list)
    for row, document in zip(rows, roots(documents), strict=True):
        for match in rules.matches(document):
            for rule, paths in match.rules.rows:
                found[rule].append((row, *(_cell(match.select(path)) for path in paths)))
    for rule, listed in found.items():
        owners, *columns = zip(*listed, strict=True)
        cells = [
            pl.DataFrame(dict(zip(_CELL, zip(*column, strict=True), strict=True)), _CELL)
            for column in columns
        ]
        yield Candidates(rule, pl.Series(owners, dtype=pl.UInt32), cells)


def _cell(items: Sequence[Item] | ExpressionError) -> tuple[str | None, str | None]:
    if isinstance(items, ExpressionError):
        return None, f"cannot be computed: {items.problem}"
    if len(items) > 1:
        return None, _SEVERAL
    return text_of(items[0]) if items else None, None


def _value(column: ColumnRule, text: pl.Series) -> pl.Series:
    value = typed_column(text, column.datatype)
    if column.default is not None and value.has_nulls():
        value = typed_column(
            text.clone().scatter(value.is_null().arg_true(), column.default), column.datatype
        )
    return value.alias(column.name)


def _problem(column: ColumnRule, text: str | None, problem: str | None) -> str | None:
    """Why a cell that gave no value is refused, if it is. It never quotes the value, which may be personal."""
    if problem:
        return problem
    if text and text.strip() and not is_text(column.datatype):
        return f"has a value that is not a valid {column.datatype}"
    return None if column.nullable or column.default is not None else "has no value"
