"""The collections that mastering gives records. No merge edits a record, so they are worked out on reading."""

import polars as pl

from semhub.hub.mastering.golden import merger_for
from semhub.hub.workspace import Workspace
from semhub.model.documents import Documents
from semhub.store.lookups import Lookups
from semhub.store.shelves import shelves_of


def event_collections(workspace: Workspace, entity_type: str, records: Documents) -> pl.Series:
    """For rows of the records' shelf: archived if merged or retired, unmatched if tried and alone, else their own."""
    frame, state = records.frame, workspace.activation.types.get(entity_type)
    if not (frame.height and state and state.mastered):
        return frame["collections"]
    homes = Lookups(workspace.store, entity_type).entity_ids(frame["key"])
    entities = workspace.store.rows(shelves_of(entity_type).entities, homes["entity_id"].unique())
    homes = homes.join(
        entities.select(entity_id="key", size=pl.col("members").list.len(), alone="collections"),
        on="entity_id",
    )
    frame = frame.join(homes, on="key", how="left", maintain_order="left")
    decided = {key for key in homes["key"] if workspace.decisions.naming(entity_type, [key])}
    tried = (pl.col("probes").list.len() > 0) | pl.col("key").is_in(list(decided))
    is_archived = (pl.col("size") > 1) | (pl.col("size").is_null() & pl.col("commit").is_not_null())
    shown = pl.when(tried & (pl.col("size") == 1)).then("alone").otherwise("collections")
    if frame.select(is_archived.any()).item():
        archived = merger_for(workspace.active, entity_type).archived(records)
        shown = pl.when(is_archived).then(archived).otherwise(shown)
    return frame.select(collections=shown).to_series()
