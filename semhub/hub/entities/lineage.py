"""Where each golden value comes from. It is a join of an entity with its records, so it costs no storage."""

import polars as pl

from semhub.hub.mastering.ids import age
from semhub.hub.mastering.pinning import pins_by_entity, stored_overrides
from semhub.hub.session import Session
from semhub.model.documents import Documents
from semhub.paths.instances import leaf_values
from semhub.store.shelves import shelves_of
from semhub.store.statements import golden

STEWARD = "steward"
"""The source of a pinned value that no record has."""

LINEAGE_SCHEMA = pl.Schema(
    {
        **dict.fromkeys(
            ("entity_id", "property", "value", "source", "source_id", "entity_type"), pl.String()
        ),
        "rank": pl.Int64(),
    }
)


def lineage_of(session: Session, entity_type: str, entities: pl.DataFrame) -> pl.DataFrame:
    """A row per value of these live entities and record that has it. Rank 1 is the value that is served."""
    workspace = session.workspace
    model = session.models.get(entity_type)
    members = entities.select(key="members", entity_id="key").explode("key")
    records = workspace.store.rows(shelves_of(entity_type).records, members["key"])
    # In one batch, since for a page most of the cost is that of setting up the scan.
    values = leaf_values(Documents.concat([Documents.from_columns(records), golden(entities)]), model)

    owners = records.select("key", "source", "source_id").with_row_index("row").join(members, on="key")
    held = (
        values.join(owners, on="row").select("entity_id", "property", "value", "source", "source_id").unique()
    )
    kept = values.join(entities.select(entity_id="key").with_row_index("row", records.height), on="row")
    kept = kept.group_by("entity_id", "property", "value").agg(rank=pl.col("position").min() + 1)
    rows = kept.join(held, on=["entity_id", "property", "value"], how="left")

    pins = pins_by_entity(
        *stored_overrides(workspace.decisions, workspace.store, entity_type, members["key"])
    )
    if pinned := [f" {entity_id} {path}." for entity_id, values in pins.items() for path in values]:
        # A pinned structure holds for each value below it.
        is_pinned = pl.format(" {} {}.", "entity_id", "property").str.contains_any(pinned)
        rows = rows.with_columns(source=pl.coalesce("source", pl.when(is_pinned).then(pl.lit(STEWARD))))
    rows = session.visible_values(rows, entity_type).with_columns(entity_type=pl.lit(entity_type))
    rows = rows.select(LINEAGE_SCHEMA.names()).cast(LINEAGE_SCHEMA)
    return rows.sort(age("entity_id"), "property", "rank", "source", "source_id")
