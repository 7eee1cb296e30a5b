"""The route for large batches. A document is parsed once at most, and values are cast and written by column.

It writes the same bytes as the other route, to which it leaves every document that fails or lacks a required
property, since that needs a report.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import polars as pl

from semhub.mapping.focus import FlatFocus, Focus, NotFlatError, ParsedFocus
from semhub.mapping.instances import source_root
from semhub.mapping.outputs import Outputs
from semhub.mapping.plan import Plan
from semhub.mapping.tables import URI, Instances, instances
from semhub.mapping.writing import EnvelopeWriter
from semhub.model.arrays import Integers
from semhub.model.documents import Document, Documents, Flat, Format
from semhub.model.errors import InputError
from semhub.model.mapping import SOURCE_URI
from semhub.paths.conversion import holds_what_xml_cannot
from semhub.paths.envelopes import envelopes
from semhub.paths.nodes import Node, root, tree
from semhub.paths.path import INSTANCE, Variables
from semhub.paths.scanning import Objects, envelope_heads
from semhub.paths.selections import holding_trees, in_chunks
from semhub.paths.writing import Piece
from semhub.paths.xml_envelopes import xml_envelopes, xml_info, xml_surround

T = TypeVar("T")

_HEAD_SCHEMA = pl.Schema({"headers": pl.String(), "triples": pl.String()})


@dataclass(frozen=True, slots=True)
class ColumnRoute:
    plan: Plan
    variables: Variables
    stamp: str
    user: str

    def map(self, documents: Documents) -> tuple[list[Outputs], Integers]:
        """The outputs, and the rows that are left to do."""
        rows: Integers = np.arange(len(documents), dtype=np.uint32)
        outputs: list[Outputs] = []
        with suppress(NotFlatError):
            outputs, rows = self._flat(documents, rows)
        left = [rows[:0]]
        for chunk in in_chunks(documents, rows):
            more, failed = self._parsed(documents.take(pl.Series(chunk)), chunk)
            outputs += more
            left.append(failed)
        return outputs, np.concatenate(left)

    def _flat(self, documents: Documents, numbers: Integers) -> tuple[list[Outputs], Integers]:
        spec, objects, frame = self.plan.spec, Objects(documents), documents.frame
        if objects.shape.format is not Format.JSON or (spec.attach_source and spec.format is not Format.JSON):
            raise NotFlatError
        focus = FlatFocus(frame["uri"], numbers, set(), objects, () if spec.entire_record else INSTANCE)
        found = [instances(entity, spec, focus) for entity in self.plan.entities]
        if len(objects.unread) == len(documents):
            raise NotFlatError
        focus.fail(objects.unread.to_numpy())
        carried = self._heads(documents, None)
        if spec.attach_source:
            carried = carried.with_columns(attachments=frame["content"])
        return self._written(found, focus, carried, numbers)

    @holding_trees()
    def _parsed(self, documents: Documents, numbers: Integers) -> tuple[list[Outputs], Integers]:
        spec, failed, sources = self.plan.spec, set[int](), list(documents)
        roots = [_root(document, row, failed) for row, document in enumerate(sources)]
        variables = [{**self.variables, SOURCE_URI: document.uri} for document in sources]
        focus = ParsedFocus.of(
            documents.frame["uri"], [source_root(r, spec) for r in roots], variables, failed
        )
        found = [instances(entity, spec, focus) for entity in self.plan.entities]

        def writer(row: int) -> EnvelopeWriter:
            return EnvelopeWriter(spec, sources[row], roots[row], self.stamp, self.user)

        carried = self._heads(documents, writer)
        if spec.attach_source:
            texts = [None if row in failed else _tried(writer(row).attachment) for row in range(len(sources))]
            carried = carried.with_columns(attachments=pl.Series(texts, dtype=pl.String))
        return self._written(found, focus, carried, numbers)

    def _heads(self, documents: Documents, writer: Callable[[int], EnvelopeWriter] | None) -> pl.DataFrame:
        """The headers and triples for each document's instances. Few differ, so each is written once."""
        heads, positions = envelope_heads(documents)
        writers = [EnvelopeWriter(self.plan.spec, head, root(head), self.stamp, self.user) for head in heads]
        if writer and len(others := positions.is_null().arg_true()):
            positions = positions.scatter(others, np.arange(len(others)) + len(writers))
            writers += map(writer, others)
        written = [_tried(each.head) or (None, None) for each in writers]
        return pl.DataFrame(written, _HEAD_SCHEMA, orient="row").select(pl.all().gather(positions))

    def _written(
        self, found: Sequence[Instances], source: Focus, carried: pl.DataFrame, numbers: Integers
    ) -> tuple[list[Outputs], Integers]:
        """`carried` has the text that envelopes take from each document, and `numbers` its row in the batch."""
        for part in carried:
            source.fail(part.is_null())
        written = [self._envelopes(each, source, carried) for each in found]
        outputs, failed = [], np.array(sorted(source.failed), dtype=np.intp)
        for each, (content, flat) in zip(found, written, strict=True):
            sole = (np.bincount(each.rows)[each.rows] == 1) & (each is found[0])
            frame = pl.DataFrame(
                {"row": numbers[each.rows], "uri": each.columns[URI], "content": content, "sole": sole}
            )
            if len(failed):
                kept = pl.Series(np.flatnonzero(~np.isin(each.rows, failed)))
                frame, flat = frame[kept], flat and flat.take(kept)
            outputs.append(Outputs(each.entity, frame, flat))
        return outputs, numbers[failed]

    def _envelopes(
        self, found: Instances, source: Focus, carried: pl.DataFrame
    ) -> tuple[pl.Series, Flat | None]:
        entity_type = found.entity.entity_type
        headers, triples, *attached = (_per_instance(part, found.rows) for part in carried)
        if self.plan.spec.format is Format.JSON:
            return envelopes(entity_type, found.columns, headers, triples, *attached)
        before, after = xml_surround(headers, triples, *attached)
        content, flat = xml_envelopes(entity_type, found.columns, [*before, xml_info(entity_type)], after)
        source.fail(found.rows[holds_what_xml_cannot(content).to_numpy()])
        return content, flat


def _root(document: Document, row: int, failed: set[int]) -> Node:
    try:
        return root(document)
    except InputError:
        failed.add(row)
        return tree({})


def _tried(write: Callable[[], T]) -> T | None:
    """None if XML cannot hold it."""
    try:
        return write()
    except ValueError:
        return None


def _per_instance(texts: pl.Series, rows: Integers) -> Piece:
    """Null, which only a failed document has, becomes empty."""
    return (texts[0] or "") if texts.eq_missing(texts[0]).all() else pl.lit(texts.gather(rows).fill_null(""))
