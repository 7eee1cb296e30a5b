"""Terms: the values of a field, read from records and normalised, as the columns that rules compare."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from semhub.matching.normalisers import Normalise, map_distinct
from semhub.matching.rules.places import Place
from semhub.matching.rules.ragged import Ragged
from semhub.model.documents import Documents
from semhub.model.errors import LimitError
from semhub.paths.columns import extract, extract_items
from semhub.paths.nesting import places
from semhub.paths.path import Path

MAX_VALUES = 1000
"""Of one field in one record. Two such records already make a million comparisons."""


@dataclass(frozen=True, eq=False)
class Term:
    column: str
    name: str
    place: Place
    normalise: Normalise
    ignored: frozenset[str] = frozenset()
    """Placeholders and excluded values, normalised."""
    codes: dict[str, Callable[[str], int]] = field(default_factory=dict)
    """Further columns, each with a number per value that is too slow to work out for every pair."""

    @property
    def items_column(self) -> str:
        return f"{self.column}:items"

    def clean(self, value: str) -> str:
        normalised = self.normalise(value)
        return "" if normalised in self.ignored else normalised

    def columns(self, raw: Ragged, items: pl.Series | None) -> dict[str, pl.Series]:
        cleaned = Ragged(map_distinct(raw.values, self.clean, pl.String()), raw.lengths)
        filled = (cleaned.values != "").to_numpy()
        kept = cleaned.keeping(filled)
        beside = {name: map_distinct(kept.values, code, pl.UInt64()) for name, code in self.codes.items()}
        if items is not None:
            beside[self.items_column] = items.filter(pl.Series(filled))
        lists = {name: Ragged(values, kept.lengths).to_lists() for name, values in beside.items()}
        return {self.column: kept.to_lists(), **lists}


def read_terms(terms: Iterable[Term], records: Documents) -> dict[str, pl.Series]:
    by_context: Mapping[Path | None, list[Term]] = defaultdict(list)
    for term in terms:
        by_context[term.place.context].append(term)
    columns: dict[str, pl.Series] = {}
    for context, sharing in by_context.items():
        paths = list(dict.fromkeys(term.place.path for term in sharing))
        found = _in_items(records, context, paths) if context else _in_records(records, paths)
        for term in sharing:
            raw, items = found[paths.index(term.place.path)]
            if raw.longest > MAX_VALUES:
                raise LimitError(
                    f"{term.name} has {raw.longest:,} values, and at most {MAX_VALUES:,} can be matched",
                    "Split the record, or match on another property.",
                    records.frame.item(int(raw.lengths.argmax()), "uri"),
                )
            columns |= term.columns(raw, items)
    return columns


def _in_records(records: Documents, paths: list[Path]) -> list[tuple[Ragged, pl.Series | None]]:
    return [(Ragged.of(lists), None) for lists in extract(records, paths)]


def _in_items(records: Documents, context: Path, paths: list[Path]) -> list[tuple[Ragged, pl.Series | None]]:
    """Each path's values, with the number of the item, within its record, that holds each."""
    items = extract_items(records, context, paths).sort("row", "item")
    rows = items.get_column("row").to_numpy().astype(np.intp)
    numbers = pl.Series(places(rows), dtype=pl.UInt32)
    by_item = [Ragged.of(items.get_column(str(position))) for position in range(len(paths))]
    return [(Ragged.grouped(v.values, rows[v.rows], len(records)), numbers[v.rows]) for v in by_item]
