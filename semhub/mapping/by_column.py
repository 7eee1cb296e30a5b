"""The route for plain paths and literals over flat JSON, with no loop over documents.

It writes the same bytes as the other route, to which it leaves every row that is at all unusual: one that is
not flat, does not cast, lacks a required property or has no URI.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import polars as pl

from semhub.mapping.outputs import Outputs
from semhub.mapping.plan import EntityPlan, Plan, PropertyPlan
from semhub.mapping.writing import EnvelopeWriter
from semhub.model.documents import Documents, Format
from semhub.model.mapping import SOURCE_URI, Validation
from semhub.paths.datatypes import cast_column
from semhub.paths.envelopes import envelopes
from semhub.paths.nodes import root
from semhub.paths.parsing import dump_json
from semhub.paths.path import INSTANCE, Constant, Keys, Path
from semhub.paths.scanning import envelope_heads, flat_columns, flat_root


@dataclass(frozen=True, slots=True)
class _Column:
    name: str | None
    """None stands for the source's URI."""


_Text: TypeAlias = Sequence[str | _Column]
"""Literals and columns, to be joined."""


class _NotPlainError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class _PlainEntity:
    entity: EntityPlan
    uri: _Text
    values: Sequence[tuple[PropertyPlan, _Text]]


def map_by_column(plan: Plan, documents: Documents, stamp: str, user: str) -> tuple[list[Outputs], pl.Series]:
    """The outputs, and the rows that are left to do."""
    rows = pl.int_range(len(documents), dtype=pl.UInt32, eager=True).alias("row")
    at = flat_root(documents)
    try:
        entities = _Reader(plan, at).entities()
    except _NotPlainError:
        return [], rows
    texts = [text for plain in entities for text in (plain.uri, *(text for _, text in plain.values))]
    names = {
        part.name for text in texts for part in text if isinstance(part, _Column) and part.name is not None
    }
    source, unread = flat_columns(documents, at, names or {""})
    heads, positions = envelope_heads(documents)
    unusual = positions.is_null().scatter(unread, True)

    tables = []
    for plain in entities:
        table, unfit = _table(plain, source, documents, plan.spec.validation)
        tables.append(table)
        unusual |= unfit

    writers = [EnvelopeWriter(plan.spec, head, root(head), stamp, user) for head in heads]
    headers = _per_row([dump_json(writer.headers()) for writer in writers], positions)
    triples = _per_row([dump_json(writer.triples()) for writer in writers], positions)
    attachments = pl.lit(documents.frame["content"]) if plan.spec.attach_source else None
    left = unusual.arg_true()
    if len(left) == len(rows):
        return [], rows
    outputs = []
    for plain, table in zip(entities, tables, strict=True):
        content, flat = envelopes(plain.entity.entity_type, table, headers, triples, attachments)
        sole = pl.lit(plain is entities[0])
        frame = pl.DataFrame([rows, table["#uri"].alias("uri"), content]).with_columns(sole=sole)
        if len(left):
            frame, flat = (
                frame.filter(~unusual),
                flat and replace(flat, columns=flat.columns.filter(~unusual)),
            )
        outputs.append(Outputs(plain.entity, frame, flat))
    return outputs, left


@dataclass(frozen=True, slots=True)
class _Reader:
    """Finds the columns that answer a mapping, where the flat objects are at `root`."""

    plan: Plan
    root: Keys

    def entities(self) -> list[_PlainEntity]:
        if self.plan.spec.format is not Format.JSON:
            raise _NotPlainError
        found = []
        for entity in self.plan.entities:
            context = self._context(entity.context, ())
            values = list(self._values(entity.properties, context))
            if not {plan.dotted for plan, _ in values} <= entity.entity_type.leaves().keys():
                raise _NotPlainError
            found.append(_PlainEntity(entity, self._text(entity.uri, context), values))
        return found

    def _context(self, path: Path, above: Keys) -> Keys:
        """It must select exactly one node of every flat document."""
        keys = path.keys(above)
        if keys is None or self.root[: len(self._whole(keys))] != self._whole(keys):
            raise _NotPlainError
        return keys

    def _whole(self, keys: Keys) -> Keys:
        return keys if self.plan.spec.entire_record else (*INSTANCE, *keys)

    def _values(self, plans: Sequence[PropertyPlan], context: Keys) -> Iterator[tuple[PropertyPlan, _Text]]:
        for plan in plans:
            if plan.target.structure:
                yield from self._values(plan.properties, self._context(plan.path, context))
            else:
                yield plan, self._text(plan.path, context)

    def _text(self, path: Path, context: Keys) -> _Text:
        if isinstance(path, Constant):
            return [str(path.value)]
        if path.text.strip() == f"${SOURCE_URI}":
            return [_Column(None)]
        if operands := path.concatenated():
            return [part for operand in operands for part in self._text(operand, context)]
        keys = path.keys(context)
        if not keys or self._whole(keys)[:-1] != self.root:
            raise _NotPlainError
        return [_Column(keys[-1])]


def _table(
    plain: _PlainEntity, source: pl.DataFrame, documents: Documents, validation: Validation
) -> tuple[pl.DataFrame, pl.Series]:
    """The canonical text of each property and the URI, and the rows that are unfit for this route."""
    uris = documents.frame["uri"]
    uri = _joined(plain.uri, source, uris)
    if not uri.str.ends_with("json").all(ignore_nulls=False):
        suffixed = uri.str.strip_suffix(".xml") + ".json"
        uri = uri.zip_with(uri.str.ends_with("json") | (uri.str.strip_chars() == ""), suffixed)
    unfit = uri.str.ends_with("json").fill_null(False).not_()
    columns = {"#uri": uri}
    for plan, text in plain.values:
        written = _joined(text, source, uris)
        columns[plan.dotted] = canonical = cast_column(written, plan.target.datatype)
        if canonical.null_count() > written.null_count():
            unfit |= (canonical.is_null() & (written != "")).fill_null(False)
    table = pl.DataFrame(columns)
    if validation is not Validation.OFF:
        # Erring on the safe side: a required part of a structure counts even if the structure is absent.
        for path, chain in plain.entity.entity_type.leaves().items():
            if any(step.required for step in chain):
                unfit |= (table[path] == "").fill_null(True) if path in table else True
    return table, unfit


def _joined(text: _Text, source: pl.DataFrame, uris: pl.Series) -> pl.Series:
    parts = [p if isinstance(p, str) else uris if p.name is None else source[p.name] for p in text]
    if len(parts) == 1 and isinstance(parts[0], pl.Series):
        return parts[0]
    joined = pl.concat_str([pl.lit(part) for part in parts], ignore_nulls=True)
    return uris.to_frame("text").with_columns(text=joined).to_series()


def _per_row(texts: list[str], positions: pl.Series) -> str | pl.Expr:
    return texts[0] if len(set(texts)) == 1 else pl.lit(pl.Series(texts, dtype=pl.String).gather(positions))
