"""Merges flat JSON records of a model without parsing them, to the same bytes as the tree route."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from semhub.merging.encoding import encoded
from semhub.merging.entries import to_json
from semhub.merging.envelopes import Envelope, merged_headers
from semhub.merging.members import ORIGIN_SCHEMA, Members
from semhub.merging.rulebook import Rulebook
from semhub.merging.scoring import Column, Sources, starts
from semhub.merging.tables import RankedTable
from semhub.model.documents import Document, Flat, Format
from semhub.model.entity_types import EntityType
from semhub.paths.datatypes import UNQUOTED, is_text
from semhub.paths.envelopes import envelopes, info_of, json_escaped
from semhub.paths.parsing import dump_json
from semhub.paths.path import INSTANCE
from semhub.paths.scanning import flat_columns

_TEXT = r'"(?:[^"\\]|\\.)+"'
_BARE = r"(?:true|false|0|-?[1-9][0-9]*|-?(?:0|[1-9][0-9]*)\.[0-9]+)"
_START = '{"envelope":{"headers":'


@dataclass(frozen=True, slots=True)
class Written:
    golden: pl.Series
    served: pl.Series
    flat: Flat | None
    """Of the served envelopes."""
    origins: pl.DataFrame


class ColumnRoute:
    def __init__(self, entity_type: EntityType, rulebook: Rulebook) -> None:
        self._entity_type, self._rulebook = entity_type, rulebook
        scalars = [p for p in entity_type.root.properties.values() if not p.many and not p.structure]
        self._names = [p.name for p in scalars if dump_json(p.name) == f'"{p.name}"']
        self._unquoted = frozenset(p.name for p in scalars if p.datatype in UNQUOTED)
        self._texts = {p.name for p in scalars if is_text(p.datatype)}.intersection(self._names)
        info, name = dump_json(info_of(entity_type)), dump_json(entity_type.name)
        self._middle = f',"triples":[],"instance":{{"info":{info},{name}:{{'
        members = "|".join(
            f'"{pl.escape_regex(name)}":{_BARE if name in self._unquoted else _TEXT}' for name in self._names
        )
        self._body = rf'^(?:(?:{members}),?)*\}}\}}(?:\}}\}}$|,"attachments":)'

    def headers(self, members: Members) -> pl.Series:
        """The text of each record's headers, or null if it has anything that this route would not keep."""
        parts = pl.col("content").str.splitn(self._middle, 2)
        head, body = pl.col("field_0"), pl.col("field_1")
        plain = (
            (pl.col("format") == Format.JSON.value)
            & head.str.starts_with(_START + "{")
            & ~head.str.contains_any(['"predicate"', '"instance"', '"attachments"'])
            & body.str.contains(self._body)
            & bool(self._names)
        )
        frame = members.records.frame.select("format", parts.struct.unnest())
        return frame.select(pl.when(plain).then(head.str.strip_prefix(_START))).to_series()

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
        records, entity = members.records, np.cumsum(starts(members.entity)) - 1
        entity_ids = members.entity_ids.gather(members.entities)
        # Records of one source and load have the same headers, so each kind is parsed once.
        kinds = pl.concat_str(pl.lit(headers), "source", separator="\n", ignore_nulls=True)
        codes, _ = encoded(records.frame.select(kinds).to_series())
        firsts = np.unique(codes, return_index=True)[1]
        heads = [
            Envelope.read(Document("", f"{_START}{text}}}}}", source=source), None)
            for text, source in zip(
                headers.gather(firsts), records.frame["source"].gather(firsts), strict=True
            )
        ]
        sources = Sources(
            [head.source_names for head in heads], codes, members.times(self._rulebook.timestamp)
        )
        columns, _ = flat_columns(records, (*INSTANCE, self._entity_type.name), self._names)
        table = RankedTable(columns, entity, sources, self._rulebook, self._unquoted)

        merged = pl.lit(_merged_headers(entity_ids, entity, records.frame["uri"], codes, heads))
        pinned = [pins.get(entity_id, {}) for entity_id in entity_ids] if pins else []
        served, flat = envelopes(self._entity_type, _with_pins(table.top(), pinned), merged)
        several = table.ranking.rank[table.ranking.kept].any()
        golden = (
            envelopes(self._entity_type, _with_pins(table.all(), pinned), merged)[0] if several else served
        )
        credits = table.credits(properties)
        origins = credits.with_columns(
            entity_id=entity_ids.gather(credits["entity"]), row=members.row[credits["member"].to_numpy()]
        )
        return Written(golden, served, flat, origins.select(ORIGIN_SCHEMA.names()).cast(ORIGIN_SCHEMA))


def _with_pins(table: pl.DataFrame, pins: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    """`pins` are those of each row. Empty text is left out of an envelope, so it stands for a blank."""
    for name in {name for own in pins for name in own}:
        pinned = pl.lit(
            pl.Series([(own[name] or "") if name in own else None for own in pins], dtype=pl.String)
        )
        value = pinned if table[name].dtype == pl.String else pl.concat_list(pinned)
        table = table.with_columns(pl.when(pinned.is_null()).then(name).otherwise(value).alias(name))
    return table


def _merged_headers(
    entity_ids: pl.Series, entity: Column, uris: pl.Series, codes: Column, heads: list[Envelope]
) -> pl.Series:
    members = pl.DataFrame({"entity": pl.Series(entity).set_sorted(), "uri": uris, "head": codes})
    kinds = members.group_by("entity", maintain_order=True).agg(
        pl.col("head").unique(maintain_order=True).cast(pl.String).str.join(" ")
    )
    places, distinct = encoded(kinds["head"])
    unions = [merged_headers([heads[int(code)] for code in kind.split()], Format.JSON) for kind in distinct]
    others = pl.Series(["," + dump_json(to_json(union))[1:] if union.children else "}" for union in unions])

    ordered = members.sort("entity", "uri")
    ordered = ordered.filter((pl.col("uri") != pl.col("uri").shift()) | pl.Series(starts(entity)))
    listed = ordered.with_columns(json_escaped(ordered["uri"])).group_by("entity", maintain_order=True)
    merges = listed.agg(pl.col("uri").str.join('"},{"document-uri":"'))["uri"]
    return (
        '{"id":"'
        + json_escaped(entity_ids)
        + '","merges":[{"document-uri":"'
        + merges
        + '"}]'
        + others.gather(places)
    )
