"""Writes by a principal who may not read pii values. What a guessed value merged with would tell if it was right."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from semhub.hub.session import Session
from semhub.model.access import not_cleared
from semhub.model.documents import Documents
from semhub.model.entity_types import EntityType
from semhub.model.errors import ForbiddenError
from semhub.model.records import record_keys
from semhub.paths.instances import leaf_values, replace_values

if TYPE_CHECKING:
    from semhub.hub.draft import Draft


def refuse_guesses(session: Session, model: EntityType, records: Documents) -> None:
    if session.hides(model.name):
        for path in _personal(session, model, records)["property"].head(1):
            raise ForbiddenError(
                f"{path} is personal data", "Leave it out, or ask an admin for the pii right."
            )


def with_hidden_kept(session: Session, draft: Draft, model: EntityType, records: Documents) -> Documents:
    """New versions of records, with the stored values that their writer could not see and so did not send."""
    if not session.hides(model.name) or not len(records):
        return records
    refuse_guesses(session, model, records)
    keys = record_keys(records)
    stored = draft.records(model.name).get(keys.unique())
    kept = _personal(session, model, stored)
    for path in kept["property"].unique():
        step, *below = model.chain(path)
        if below or step.many:  # Nothing says which member of the new version each would belong to.
            raise not_cleared(f"replacing a record would lose its {path}")
    kept = kept.select(
        "property", key=stored.frame["key"][kept["row"]], old=pl.lit(None, pl.String), new="value"
    )
    return replace_values(records, model, kept.join(keys.to_frame().with_row_index("row"), on="key"))


def _personal(session: Session, model: EntityType, records: Documents) -> pl.DataFrame:
    values, flagged = leaf_values(records, model), session.hidden.paths(model.name)
    hidden = [path for path in values["property"].unique() if path in flagged or model.is_pii(path)]
    return values.filter(pl.col("property").is_in(hidden))
