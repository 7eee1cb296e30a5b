"""Keeps the next run of a flow from undoing what is written or deleted with no flow."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.intake import mapped_from
from semhub.hub.outcome import Tally
from semhub.model.documents import Database
from semhub.store.quad_reader import Texts

if TYPE_CHECKING:
    from semhub.hub.draft import Draft


def delete_records(draft: Draft, entity_type: str, keys: Texts, times: pl.Series | None = None) -> Tally:
    records = draft.records(entity_type)
    origins = records.get(keys).frame["origin"]
    tally = records.delete(keys, times)
    release_origins(draft, origins)
    return tally


def release_origins(draft: Draft, origins: pl.Series) -> None:
    """Removes those of these staged documents that no record comes from any more."""
    if len(origins := origins.drop_nulls().unique()):
        for name in draft.entity_types:
            origins = origins.filter(~origins.is_in(mapped_from(draft, name, origins)["origin"].implode()))
        remove_staged(draft, origins)


def remove_staged(draft: Draft, uris: Texts) -> None:
    """The steps that staged them do not read their files again until those change."""
    from semhub.hub.flows.overtaken import OwnInput

    staging = draft.documents(Database.STAGING)
    collections = [set(names) for names in staging.get(uris).frame["collections"].unique().to_list()]
    staging.remove(uris)
    for step in draft.project.steps.values():
        if step.ingestion and any(names.issuperset(step.collections) for names in collections):
            OwnInput(draft, step).was_overtaken()
