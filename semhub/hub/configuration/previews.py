"""What a change of options would do to all the data, with nothing written."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.configuration.guards import edited_project
from semhub.hub.mastering.ids import age
from semhub.hub.outcome import Outcome
from semhub.hub.session import Session
from semhub.model.access import Role
from semhub.model.entity_types import EntityType
from semhub.paths.instances import leaf_values
from semhub.project.project import Project
from semhub.store.statements import served

if TYPE_CHECKING:
    from semhub.hub.mastering.planner import Plan
    from semhub.hub.mastering.revision import Revision

_VALUES = pl.Schema(dict.fromkeys(("entity_type", "entity_id", "property", "old", "new"), pl.String()))
_REVIEWS = pl.Schema(
    {**dict.fromkeys(("entity_type", "left", "right", "reason"), pl.String()), "score": pl.Float64()}
)


@dataclass(frozen=True, slots=True)
class Preview:
    outcome: Outcome
    """Its events are the merges, splits and updates."""
    new_reviews: pl.DataFrame
    changed_values: pl.DataFrame
    """[entity_type, entity_id, property, old, new], for the entities that live on."""


class Previews(Session):
    def preview(self, edits: Mapping[str, str | None] | None = None) -> Preview:
        """The effect of the project's files as they are now, with these `edits` (text by path) laid over them."""
        project = edited_project(self, edits) if edits else None
        with self.drafting("preview", Role.STEWARD, project=project) as draft:
            return preview_of(self, draft.project, draft.plan())


def preview_of(session: Session, project: Project, plan: Plan) -> Preview:
    reviews, values = [pl.DataFrame(schema=_REVIEWS)], [pl.DataFrame(schema=_VALUES)]
    for name, part in plan.types.items():
        model, named = project.models.get(name), pl.lit(name).alias("entity_type")
        if part.tasks:
            reviews.append(part.tasks.rows.filter("fresh").with_columns(named).select(_REVIEWS.names()))
        for revision in part.revisions:
            changed = _changed_values(model, revision).with_columns(named).select(_VALUES.names())
            values.append(session.visible_values(changed, name))
    return Preview(
        session.told(plan.outcome),
        pl.concat(reviews).sort(-pl.col("score"), "left", "right"),
        pl.concat(values).sort(age("entity_id"), "property"),
    )


def _changed_values(model: EntityType | None, revision: Revision) -> pl.DataFrame:
    old = revision.superseded.drop_nulls("members")
    new = revision.rows.drop_nulls("members").join(old, on="key", how="semi")
    old = old.join(new, on="key", how="semi")

    def listed(rows: pl.DataFrame, name: str) -> pl.DataFrame:
        values = leaf_values(served(rows), model).sort("position")
        values = values.with_columns(entity_id=rows["key"][values["row"]])
        return values.group_by("entity_id", "property").agg(pl.col("value").str.join("; ").alias(name))

    both = listed(old, "old").join(
        listed(new, "new"), on=["entity_id", "property"], how="full", coalesce=True
    )
    return both.filter(pl.col("old").ne_missing(pl.col("new")))
