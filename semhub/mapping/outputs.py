"""What the two routes of a mapping give, and how that becomes records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from semhub.mapping.plan import EntityPlan, Plan
from semhub.model.documents import Documents, Flat
from semhub.paths.parsing import dump_json

OUTPUT_SCHEMA = pl.Schema(
    {"row": pl.UInt32(), "uri": pl.String(), "content": pl.String(), "sole": pl.Boolean()}
)
"""`sole` marks a source document's only main instance, which takes over its id."""

FAILURE_SCHEMA = pl.Schema({"row": pl.UInt32(), "kind": pl.String(), "reason": pl.String()})


@dataclass(frozen=True, slots=True)
class Outputs:
    """Instances of one entity mapping."""

    entity: EntityPlan
    frame: pl.DataFrame
    flat: Flat | None = None


@dataclass(frozen=True, slots=True)
class Mapped:
    records: Mapping[str, Documents]
    """By entity type, in the order of their source documents. Every type of the mapping is there."""
    rows: Mapping[str, pl.Series]
    """The row of each record's source document."""
    failures: pl.DataFrame
    """The source documents that gave nothing, as `FAILURE_SCHEMA`."""


def assemble(plan: Plan, sources: Documents, outputs: Sequence[Outputs], failures: pl.DataFrame) -> Mapped:
    records, rows = {}, {}
    for name in dict.fromkeys(entity.entity_type.name for entity in plan.entities):
        parts = [part for part in outputs if part.entity.entity_type.name == name and len(part.frame)]
        records[name] = Documents.concat(_records(plan, sources, part) for part in parts)
        rows[name] = pl.concat([pl.Series("row", dtype=pl.UInt32), *(part.frame["row"] for part in parts)])
        if len(parts) > 1:
            order = rows[name].to_frame().select(pl.arg_sort_by("row", maintain_order=True)).to_series()
            records[name], rows[name] = records[name].take(order), rows[name].gather(order)
    return Mapped(records, rows, failures)


def _records(plan: Plan, sources: Documents, outputs: Outputs) -> Documents:
    mapping, made = outputs.entity.mapping, outputs.frame
    collections = pl.lit(list(mapping.collections), pl.List(pl.String))
    if plan.spec.inherit_collections:
        collections = pl.concat_list("collections", collections).list.unique(maintain_order=True)
    permissions = [{"role-name": role, "capabilities": may} for role, may in mapping.permissions.items()]
    # With one instance for each source, in order, there is nothing to gather.
    one_each = len(made) == len(sources) and made["sole"].all()
    frame = (sources.frame if one_each else sources.frame[made["row"]]).with_columns(
        uri=made["uri"],
        content=made["content"],
        format=pl.lit(plan.spec.format.value),
        collections=collections,
        metadata=pl.lit(dump_json({"permissions": permissions}) if permissions else None, pl.String),
        source=pl.col("source").fill_null(plan.spec.name),
        source_id=pl.coalesce(pl.when(made["sole"]).then("source_id"), made["uri"]),
        origin="uri",
    )
    return Documents(frame, outputs.flat)
