"""Survivorship over a wide table of text, with a row per member and a column per property."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from semhub.merging.custom import Hooks, Origin
from semhub.merging.encoding import encoded
from semhub.merging.entries import Entry, Offer
from semhub.merging.members import microseconds, read_times
from semhub.merging.ranked import RankedTable
from semhub.merging.ranking import ELIGIBLE
from semhub.merging.rulebook import Rulebook
from semhub.merging.scoring import NO_TIME, Column, Sources, chunks
from semhub.model.arrays import firsts
from semhub.model.errors import ConfigError, Faults, suggest
from semhub.model.hooks import Resources
from semhub.model.merge_options import DocumentPath, MergeOptions, NamedProperty
from semhub.model.spreading import spread


def merge_table(
    columns: pl.DataFrame,
    members: pl.DataFrame,
    options: MergeOptions,
    resources: Resources | None = None,
    placeholders: Mapping[str, frozenset[str]] | None = None,
) -> pl.DataFrame:
    """`entity_id` and the top value of each text column, with entities in order of first appearance.

    `members` has the `entity_id`, `source` and perhaps `updated` of each row. Ties go to the earlier row.
    """
    options = _for_table(options, columns.columns)
    rulebook, hooks = Rulebook(options, None, placeholders or {}), Hooks(options, resources)
    entity, entity_ids = encoded(members["entity_id"])
    source, source_names = encoded(members["source"].fill_null(""))
    times = microseconds(members["updated"]) if "updated" in members else np.full(len(entity), NO_TIME)
    if options.timestamp and (stamp := _last_step(options.timestamp)) in columns:
        found = microseconds(read_times(columns[stamp]))
        times = np.where(found == NO_TIME, times, found)

    order = np.argsort(entity, kind="stable")
    alone = np.bincount(entity)[entity[order]] == 1
    several = order[~alone] if columns.width else order[:0]
    parts, names = [columns[order[alone]]], [(name,) for name in source_names]
    grouped = columns[several]
    batches = (
        (grouped[chunk], entity[rows], Sources(names, source[rows], times[rows]))
        for chunk in chunks(entity[several])
        for rows in [several[chunk]]
    )
    parts += spread(partial(_top_values, rulebook, hooks), batches)
    if not columns.width:
        return entity_ids.to_frame()
    place = np.argsort(np.concatenate([entity[order[alone]], np.unique(entity[several])]))
    merged: pl.DataFrame = pl.concat(parts)
    return merged[place].insert_column(0, entity_ids)


def _top_values(
    rulebook: Rulebook, hooks: Hooks, batch: tuple[pl.DataFrame, Column, Sources]
) -> pl.DataFrame:
    columns, entity, sources = batch
    table = RankedTable.of(columns, np.cumsum(firsts(entity)) - 1, sources, rulebook)
    top = table.served()
    return top.with_columns(_hooked_columns(table, top, sources, hooks))


def _hooked_columns(
    table: RankedTable, top: pl.DataFrame, sources: Sources, hooks: Hooks
) -> Iterator[pl.Series]:
    candidates = table.candidates
    for number, field in enumerate(candidates.fields):
        if (hook := hooks.of(field)) is None:
            continue
        rows = np.flatnonzero((candidates.field == number) & np.isin(table.ranking.outcome, ELIGIBLE))
        offers: dict[int, list[Offer]] = {}
        for row, text in zip(rows, candidates.text.gather(rows), strict=True):
            offers.setdefault(candidates.entity[row], []).append(
                (candidates.member[row], Entry(field.name, text))
            )
        values: list[str | None] = [None] * top.height
        for entity, offered in offers.items():
            origins = {
                m: Origin(f"#{m}", sources.names[sources.codes[m]], int(sources.times[m])) for m, _ in offered
            }
            values[entity] = next((e.text for e in hooks.merge_values(hook, field, offered, origins)), None)
        yield pl.Series(field.name, values, pl.String)


def _for_table(options: MergeOptions, names: Collection[str]) -> MergeOptions:
    """A table has no envelopes, so a path stands for the column that it ends in."""
    properties = {
        name: NamedProperty(_last_step(target)) if isinstance(target, DocumentPath) else target
        for name, target in options.properties.items()
    }
    faults = Faults()
    for name in dict.fromkeys((*options.rules, *(p for group in options.groups for p in group.properties))):
        column = properties[name].localname if name in properties else name
        if column not in names and not isinstance(options.properties.get(name), DocumentPath):
            faults.add(
                ConfigError(
                    f"the merge options name {column!r}, which is not a column", suggest(column, names)
                )
            )
    faults.raise_any()
    return replace(options, properties=properties, triple_merge=None, events={})


def _last_step(path: DocumentPath) -> str:
    return re.split("[/:]", path.text)[-1]
