"""Puts what a step made where it belongs: among plain documents, or among the records of a type."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.flows.selection import MERGED
from semhub.hub.intake import Counts, mapped_from
from semhub.model.documents import Database, Documents
from semhub.model.flows import Provenance, Step, StepKind
from semhub.model.records import RECORD_KEY, record_keys
from semhub.paths.instances import entity_type_of
from semhub.paths.parsing import dump_json, parse_json
from semhub.store.reader import among

if TYPE_CHECKING:
    from semhub.hub.draft import Draft

Outputs = Mapping[str | None, Documents]
"""By entity type. Those under None may be of any type, or of none."""

BY_STEP = "datahubCreatedByStep"


def stamped(documents: Documents, step: Step, collections: bool) -> Documents:
    """With the step's permissions, its provenance and, if asked, its collections."""
    if not len(documents):
        return documents
    stored = documents.frame["metadata"].unique()
    metadata = pl.col("metadata").replace_strict(
        stored, [_metadata(each, step) for each in stored], return_dtype=pl.String
    )
    documents = documents.with_columns(metadata=metadata, source=pl.col("source").fill_null(step.name))
    if not collections:
        return documents
    own = pl.lit(list(step.collections), pl.List(pl.String))
    if documents.frame["collections"].list.len().sum():
        own = pl.concat_list("collections", own).list.unique(maintain_order=True)
    return documents.with_columns(collections=own)


def _metadata(stored: str | None, step: Step) -> str | None:
    metadata = parse_json(stored) if stored else {}
    if step.permissions and (step.kind is not StepKind.MAPPING or "permissions" not in metadata):
        metadata["permissions"] = [
            {"role-name": r, "capabilities": may} for r, may in step.permissions.items()
        ]
    if step.provenance is not Provenance.OFF:
        metadata["metadataValues"] = {**metadata.get("metadataValues", {}), BY_STEP: step.title}
    if step.provenance is not Provenance.FINE:
        metadata.pop("provenance", None)
    return dump_json(metadata) if metadata else None


class Writer:
    def __init__(self, draft: Draft, step: Step, counts: Counts, probe: bool) -> None:
        self._draft, self._step, self._counts, self._probe = draft, step, counts, probe

    def write(self, outputs: Outputs, origins: pl.Series) -> None:
        """A mapping's outputs replace all that it made of these `origins` before."""
        draft, step = self._draft, self._step
        for name, documents in outputs.items():
            if step.target_database is Database.STAGING:
                self._counts.tally += draft.put_documents(Database.STAGING, documents)
            elif name is None:
                self._write_final(documents)
            else:
                self._write_mapped(name, as_records(documents), origins)

    def _write_mapped(self, name: str, made: Documents, origins: pl.Series) -> None:
        draft, step, keys = self._draft, self._step, record_keys(made)
        if keys.n_unique() < len(keys):
            versions = made.frame.select(key=keys, content="content").unique(maintain_order=True)["key"]
            if len(lost := versions.filter(~versions.is_first_distinct())):
                problem = f"{len(lost):,} {name} instances were replaced by others with the same URI, such as {lost[0]}"
                self._counts.warn([f"{problem}. Make the uriExpression of {step.title} tell them apart."])
        # Marked as the type's matching steps would, a record that a flow has stored is no change to a load.
        matching = draft.project.mastering(name).matching if self._probe else {}
        self._counts.tally += draft.put_records(
            name, made, probe=self._probe and not matching, step=step.name
        )
        for each in matching:
            draft.records(name).mark(keys, each, column="probes")
        gone = mapped_from(draft, name, origins, but=keys).filter(pl.col("step") == step.name)["key"]
        if len(gone):
            self._counts.absent += draft.records(name).remove(gone).deleted

    def _write_final(self, documents: Documents) -> None:
        draft, step = self._draft, self._step
        overwrites = (pl.col("source") == MERGED) & (pl.col("uri") == pl.col("source_id"))
        if len(kept := documents.filter(~overwrites.fill_null(False))) < len(documents):
            self._counts.warn(
                ["Merged documents follow from their records, so edits to them were not stored."]
            )
        for name in draft.entity_types:
            kept = self._edit_records(name, kept)
        if (step.main or step.ingestion) and len(kept):
            claimed = entity_type_of(kept, draft.project.models).set(kept.frame["source"] == MERGED, None)
            for name in claimed.drop_nulls().unique().sort():
                own = as_records(kept.filter(claimed.eq_missing(name)))
                self._counts.tally += draft.put_records(name, own, probe=self._probe, step=step.name)
            kept = kept.filter(claimed.is_null())
        if len(kept):
            self._counts.tally += draft.put_documents(Database.FINAL, kept)

    def _edit_records(self, entity_type: str, documents: Documents) -> Documents:
        """A document at the URI of a record is that record's next version. Gives back the others."""
        records = self._draft.records(entity_type)
        if not len(documents) or not (claims := records.with_uri(documents.frame["uri"])).height:
            return documents
        stored = records.get(claims["key"]).frame.select(
            "uri", "key", "source", "source_id", "origin", "step", "stamp"
        )
        both = (
            documents.frame.with_row_index("row")
            .with_columns(own=RECORD_KEY)
            .drop("source", "source_id", "origin")
        )
        # Of several records at one URI, the edit is to the one that it was made from.
        both = both.join(stored, on="uri").sort(pl.col("own").ne_missing(pl.col("key")), "key")
        both = both.unique("row", keep="first").sort("row")
        # Edited content still spells the time at which the record was mapped, so it keeps that stamp.
        is_fresh = pl.col("content").str.contains(self._draft.stamp, literal=True)
        both = both.with_columns(stamp=pl.when(is_fresh).then(pl.lit(self._draft.stamp)).otherwise("stamp"))
        for (step, stamp), rows in both.partition_by("step", "stamp", as_dict=True).items():
            self._counts.tally += records.upsert(Documents.from_columns(rows), stamp, step, self._probe)
        return documents.filter(~among("uri", claims["uri"]))


def as_records(documents: Documents) -> Documents:
    """In a flow, a document whose source gave it no id is known by its URI."""
    return documents.with_columns(source_id=pl.coalesce("source_id", "uri"))
