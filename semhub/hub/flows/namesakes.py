"""Keeps apart the files of different sources that have one name, and so would have one URI."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import quote

import polars as pl

from semhub.hub.intake import Counts, mapped_from
from semhub.model.documents import Database, Documents
from semhub.model.flows import Step
from semhub.project.readings import mapped_types
from semhub.store.reader import among

if TYPE_CHECKING:
    from semhub.hub.draft import Draft

# Mapping to the other format changes a URI's suffix, so `1.json` and `1.xml` can end as one.
_TWIN = (
    pl.when(pl.col("uri").str.ends_with(".xml"))
    .then(pl.col("uri").str.strip_suffix(".xml") + ".json")
    .otherwise(pl.col("uri").str.strip_suffix(".json") + ".xml")
)


def kept_apart(documents: Documents, draft: Draft, step: Step, counts: Counts) -> Documents:
    """A file whose name another source has taken gets the URI `/SOURCE/NAME`, and keeps it from then on."""
    ingestion = step.ingestion
    if not ingestion or ingestion.uri_prefix or ingestion.uri_replacements or not len(documents):
        return documents
    files = documents.frame.filter(pl.col("line").is_null()).select("uri", "file")
    folder = f"/{quote(ingestion.source, '')}/"
    moved_before = _held(draft, step, folder + files["uri"])["uri"].str.strip_prefix(folder)
    taken = pl.concat([moved_before, _taken(files, draft, step, ingestion.source)]).unique().sort()
    if taken.is_empty():
        return documents
    counts.warn(
        [f"Another source has files of the same name, so {taken[0]} and its like are below {folder}."]
    )
    for name in draft.entity_types:  # What this source's files gave while they had the shared URIs.
        draft.records(name).remove(mapped_from(draft, name, taken).filter(source=ingestion.source)["key"])
    return documents.with_columns(
        uri=pl.when(among("uri", taken)).then(folder + pl.col("uri")).otherwise("uri")
    )


def _taken(files: pl.DataFrame, draft: Draft, step: Step, source: str) -> pl.Series:
    project, types = draft.project, mapped_types(step, draft.project)
    rivals = [
        other.ingestion.source
        for other in project.steps.values()
        if other.ingestion and types & mapped_types(other, project)
    ]
    names = pl.concat([files.with_columns(at="uri"), files.with_columns(at=_TWIN)])
    both = names.join(_held(draft, step, names["at"].unique()), left_on="at", right_on="uri")
    is_foreign = (pl.col("source") != source) & (pl.col("file_right") != pl.col("file"))
    is_own = (pl.col("at") == pl.col("uri")) & (pl.col("source") == source)
    collides = (pl.col("at") == pl.col("uri")) | among("source", rivals)
    return both.filter(is_foreign, collides, ~is_own.any().over("uri"))["uri"]


def _held(draft: Draft, step: Step, uris: pl.Series) -> pl.DataFrame:
    """The source and the file of what the step's database has at these URIs."""
    found = [draft.documents(step.target_database).get(uris)]
    for name in draft.entity_types if step.target_database is Database.FINAL else ():
        records = draft.records(name)
        found.append(records.get(records.with_uri(uris)["key"]))
    return pl.concat(each.frame.select("uri", "source", "file") for each in found)
