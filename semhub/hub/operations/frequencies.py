"""Takes erased values out of a learned model's statistics, which list the values that were common."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from semhub.durable import replacing
from semhub.hub.folders import STATISTICS
from semhub.hub.operations.subjects import former_envelopes, former_versions
from semhub.model.documents import Documents
from semhub.model.entity_types import EntityType
from semhub.model.learned import LearnedField
from semhub.model.match_options import Field
from semhub.paths.columns import extract
from semhub.store.reader import among

if TYPE_CHECKING:
    from semhub.hub.draft import Draft


def scrub_frequencies(draft: Draft, entity_type: str, keys: set[str]) -> None:
    """A value that other records hold too stays, so the model changes only if it must."""
    from semhub.matching.learned.statistics import FieldStatistics, read_statistics, write_statistics

    project = draft.project
    models = [own.learned for own in project.mastering(entity_type).matching.values() if own.learned]
    if not models or not keys:
        return
    records, model = draft.records(entity_type).get(), project.models.get(entity_type)
    is_erased, former = among("key", list(keys)), former_envelopes(former_versions(draft, entity_type, keys))
    erased, others = records.filter(is_erased), records.filter(~is_erased)
    unheld = {
        field.name: list(
            (_values(erased, field, model) | _values(former, field, model)) - _values(others, field, model)
        )
        for learned in models
        for field in learned.fields
    }
    named = (project.resources.candidates(learned.statistics) for learned in models if learned.statistics)
    files = {
        *(file for found in named for file in found),
        *(draft.workspace.data / STATISTICS).glob("*.arrow"),
    }
    for file in files:
        before = read_statistics(file.read_bytes(), str(file)) if file.is_file() else {}
        after = {
            name: FieldStatistics(own.frame.remove(pl.col("value").is_in(unheld.get(name, []))))
            for name, own in before.items()
        }
        if any(after[name].frame.height < own.frame.height for name, own in before.items()):
            with replacing(file) as stream:
                stream.write(write_statistics(after))


def _values(records: Documents, field: LearnedField, model: EntityType | None) -> set[str]:
    from semhub.matching.learned.features import Cleaned
    from semhub.matching.rules.places import field_path

    (texts,) = extract(records, [field_path(Field.of(field.property), model)])
    return set(Cleaned.of(texts.list.first(), field).values.drop_nulls())
