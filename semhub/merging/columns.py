"""Merges the records of a model without parsing them, to the same bytes as the tree route."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from semhub.merging.encoding import encoded
from semhub.merging.envelopes import Envelope
from semhub.merging.framing import JsonFraming, XmlFraming
from semhub.merging.members import ORIGIN_SCHEMA, Members
from semhub.merging.ranked import RankedTable
from semhub.merging.rulebook import Rulebook
from semhub.merging.scoring import Sources
from semhub.model.arrays import firsts
from semhub.model.documents import Documents, Flat, Format, Shape
from semhub.model.entity_types import EntityType
from semhub.paths.datatypes import UNQUOTED, is_text
from semhub.paths.parsing import dump_json
from semhub.paths.path import INSTANCE
from semhub.paths.scanning import Objects

_TEXT = r'"(?:[^"\\]|\\.)+"'
_BARE = r"(?:true|false|0|-?[1-9][0-9]*|-?(?:0|[1-9][0-9]*)\.[0-9]+)"


@dataclass(frozen=True, slots=True)
class Written:
    golden: pl.Series
    served: pl.Series
    flat: Flat | None
    """Of the served envelopes."""
    origins: pl.DataFrame


class ColumnRoute:
    """For the records of one format. It takes those that carry their columns, and any that are flat JSON."""

    def __init__(self, entity_type: EntityType, rulebook: Rulebook, format_: Format) -> None:
        self._entity_type, self._rulebook, self.format = entity_type, rulebook, format_
        self._shape = Shape((*INSTANCE, entity_type.name), entity_type, format_)
        self._framing = (JsonFraming if format_ is Format.JSON else XmlFraming)(entity_type)
        scalars = [p for p in entity_type.root.properties.values() if not p.many and not p.structure]
        scalars = [p for p in scalars if dump_json(p.name) == f'"{p.name}"' and format_ is Format.JSON]
        self._scalars = [p.name for p in scalars]
        self._texts = {p.name for p in scalars if is_text(p.datatype)}
        members = "|".join(
            f'"{pl.escape_regex(p.name)}":{_BARE if p.datatype in UNQUOTED else _TEXT}' for p in scalars
        )
        self._flat_body = rf'^(?:(?:{members}),?)*\}}\}}(?:\}}\}}$|,"attachments":)'

    def headers(self, records: Documents, properties: Collection[str]) -> pl.Series:
        """The text of each record's headers, or null if it has anything that this route would not keep."""
        headers, body = self._framing.split(records.frame["content"])
        if records.flat and records.flat.shape == self._shape:
            fit = self._fit(records.flat, body, properties)
        elif self._scalars:
            fit = (records.frame["format"] == self.format.value) & body.str.contains(self._flat_body)
        else:
            return headers.clear(len(headers))
        return pl.select(pl.when(fit).then(headers)).to_series()

    def can_pin(self, pins: Mapping[str, Any], properties: Collection[str]) -> bool:
        """Whether these pins only set or blank plain text, whose origin is not asked for."""
        return all(
            name in self._texts
            and name not in properties
            and (value is None or (isinstance(value, str) and value))
            for name, value in pins.items()
        )

    def merge(
        self,
        members: Members,
        headers: pl.Series,
        pins: Mapping[str, Mapping[str, Any]],
        properties: Collection[str],
    ) -> Written:
        records, entity = members.records, np.cumsum(firsts(members.entity)) - 1
        entity_ids = members.entity_ids.gather(members.entities)
        # Records of one source and load have the same headers, so each kind is parsed once.
        kinds = pl.concat_str(pl.lit(headers), "source", separator="\n", ignore_nulls=True)
        codes, _ = encoded(records.frame.select(kinds).to_series())
        leaders = np.unique(codes, return_index=True)[1]
        heads = [
            Envelope.read(self._framing.head(text, source), None)
            for text, source in zip(
                headers.gather(leaders), records.frame["source"].gather(leaders), strict=True
            )
        ]
        sources = Sources(
            [head.source_names for head in heads], codes, members.times(self._rulebook.timestamp)
        )
        table = RankedTable.of(self._columns(records), entity, sources, self._rulebook, self.format)

        merged = self._framing.headers(entity_ids, entity, records.frame["uri"], codes, heads)
        pinned = [pins.get(entity_id, {}) for entity_id in entity_ids] if pins else []
        served, flat = self._framing.envelopes(_with_pins(table.served(), pinned), merged)
        golden = served
        if table.keeps_more_than_is_served:
            golden, _ = self._framing.envelopes(_with_pins(table.golden(), pinned), merged)
        credits = table.credits(properties)
        origins = credits.with_columns(
            entity_id=entity_ids.gather(credits["entity"]), row=members.row[credits["member"].to_numpy()]
        )
        return Written(golden, served, flat, origins.select(ORIGIN_SCHEMA.names()).cast(ORIGIN_SCHEMA))

    def _columns(self, records: Documents) -> pl.DataFrame:
        if records.flat and records.flat.shape == self._shape:
            return Objects(records).columns(self._entity_type.root.properties)
        return Objects(Documents(records.frame), self._shape.root).columns(self._scalars)

    def _fit(self, flat: Flat, body: pl.Series, properties: Collection[str]) -> pl.Series:
        """Of the records that carry columns, all but those with structures that only trees can merge."""
        columns, rulebook = flat.columns, self._rulebook
        fit = flat.knows() & self._framing.can_write(columns)
        own = self._entity_type.root.properties
        structured = [name for name in columns.columns if own[name].structure]
        if not structured:
            return fit
        plain = columns.select(pl.all_horizontal(pl.col(structured).is_null())).to_series()
        reaches_inside = any(name not in own for name in (*rulebook.grouped, *properties))
        if reaches_inside or rulebook.options.conventions.fuse_structures:
            return fit & plain
        return fit & (plain | ~body.str.contains("predicate", literal=True))  # A structure may be a triple.


def _with_pins(table: pl.DataFrame, pins: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    """`pins` are those of each row. Empty text is left out of an envelope, so it stands for a blank."""
    for name in {name for own in pins for name in own}:
        pinned = pl.lit(
            pl.Series([(own[name] or "") if name in own else None for own in pins], dtype=pl.String)
        )
        value = pinned if table[name].dtype == pl.String else pl.concat_list(pinned)
        table = table.with_columns(pl.when(pinned.is_null()).then(name).otherwise(value).alias(name))
    return table
