"""Merges records under options that may not be saved, with nothing written."""

from collections.abc import Sequence

import polars as pl

from semhub.hub.entities.entities import records_in_order
from semhub.hub.mastering.golden import merger_for
from semhub.hub.session import Session
from semhub.model.documents import Documents
from semhub.project.project import Project


def in_order(session: Session, entity_type: str, keys: Sequence[str]) -> Documents:
    """Records as plain documents, so that they can stand beside ones that are not records yet."""
    return Documents.from_columns(records_in_order(session, entity_type, keys).frame)


def trial_merge(
    session: Session, project: Project, entity_type: str, records: Documents, entity_id: str
) -> Documents:
    """The golden record, as a batch of one. A record that is given twice counts once."""
    records = records.filter(pl.struct("source", "source_id").is_first_distinct())
    members = pl.DataFrame({"entity_id": [entity_id] * len(records)}).with_row_index("row")
    with session.running_hooks():
        merged = merger_for(project, entity_type).merge(records, members)
        for failure in merged.failures.values():
            raise failure  # In here, so that a reader who is not cleared is told no more than that.
    return merged.golden
