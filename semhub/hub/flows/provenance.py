"""How a step last wrote a document, put together from its metadata, its commit and its job."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson

from semhub.hub.flows.writing import BY_STEP
from semhub.model.documents import Database
from semhub.model.errors import NotFoundError
from semhub.store.lookups import Lookups
from semhub.store.reader import Reader
from semhub.store.shelves import COMMITS, DOCUMENTS, JOBS, shelves_of


@dataclass(frozen=True, slots=True)
class Generation:
    """PROV's `wasGeneratedBy` and `wasDerivedFrom`."""

    uri: str
    step: str
    flow: str | None
    job: str | None
    user: str
    time: datetime
    derived_from: str | None
    """The URI of its source document, or else its file."""
    properties: Mapping[str, Any]
    """What a custom step at the level `fine` said of each property."""


def generation_of(store: Reader, database: Database, uri: str, types: Iterable[str]) -> Generation | None:
    row = _stored(store, database, uri, types)
    metadata = orjson.loads(row["metadata"] or "{}")
    if (step := metadata.get("metadataValues", {}).get(BY_STEP)) is None:
        return None
    time, user, first_job = store.rows(COMMITS, [str(row["commit"])]).select("time", "author", "job").row(0)
    flow, job = _job_with(store, step, first_job) if first_job else (None, None)
    source = row["origin"] or row["file"]
    return Generation(uri, step, flow, job, user, time, source, metadata.get("provenance", {}))


def _stored(store: Reader, database: Database, uri: str, types: Iterable[str]) -> dict[str, Any]:
    found = [store.rows(DOCUMENTS[database], [uri])]
    for name in types if database is Database.FINAL else ():
        keys = Lookups(store, name).keys_with_uri([uri])["key"]
        found.append(store.rows(shelves_of(name).records, keys))
    for rows in found:
        if rows.height:
            return rows.row(0, named=True)
    raise NotFoundError(f"{database} has no document {uri}", "Check the URI and the database.")


def _job_with(store: Reader, step: str, first_job: str) -> tuple[str | None, str]:
    """A commit names only the first job of its run."""
    jobs = store.rows(JOBS)
    for report in map(orjson.loads, jobs.filter(jobs["key"].str.starts_with(first_job))["content"]):
        if any(response["stepName"] == step for response in report["stepResponses"].values()):
            return report["flow"], report["jobId"]
    return None, first_job
