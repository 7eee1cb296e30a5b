"""Masters files or data frames with no project and no store."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from semhub.hub.dedupe.inputs import Records, is_file, named_inputs, read_records
from semhub.hub.dedupe.matching import (
    Matching,
    given_matching,
    learned_matching,
    options_text,
    resources_beside,
)
from semhub.hub.dedupe.review import as_decisions, read_decided, review_table
from semhub.hub.scale_out import on_cluster
from semhub.ingest.spreadsheet import write_csv
from semhub.learning.learner import LABEL_SCHEMA, STATISTICS_FILE
from semhub.matching.clustering.groups import Clustering, Population, cluster
from semhub.matching.links import FoundLinks, find_links
from semhub.model.columns import Columns, columns_of
from semhub.model.errors import InputError, suggest, unwritable
from semhub.model.progress import Progress, silent

if TYPE_CHECKING:
    from semhub.model.hooks import Resources
    from semhub.model.merge_options import MergeOptions

File = str | PathLike[str]
Frame = Any
"""A Polars, pandas or Arrow table: the kind that was passed in, or else Polars."""

CLUSTERS, GOLDEN, REVIEW, REJECTS, OPTIONS, REPORT = (
    "clusters.csv", "golden.csv", "review.csv", "rejects.csv", "match-options.json", "report.html",
)  # fmt: skip


@dataclass(frozen=True)
class Deduplicated:
    """The tables are made when they are first read."""

    records: Records
    matching: Matching
    found: FoundLinks
    clustering: Clustering
    decided: pl.DataFrame
    merging: Callable[[], tuple[MergeOptions, Resources | None]]
    to_frame: Callable[[pl.DataFrame], Frame]

    @property
    def clusters(self) -> Frame:
        """The `source`, `id` and `entity_id` of each record."""
        return self.to_frame(self._clusters)

    @property
    def golden(self) -> Frame:
        """The `entity_id` and the surviving values of each entity."""
        return self.to_frame(self._golden)

    @property
    def review(self) -> Frame:
        """The pairs left to a person. Fill in its `decision` column and pass it back as `decisions`."""
        return self.to_frame(self._review)

    @property
    def rejects(self) -> Frame:
        return self.to_frame(self.records.rejects)

    @property
    def match_options(self) -> str:
        from semhub.project.match_options.writer import write_match_options

        return write_match_options(self.matching.options, "step")

    @property
    def report(self) -> str:
        """A page of HTML that needs no other file."""
        from semhub.hub.report.page import render_report

        return render_report(self, self._clusters["entity_id"])

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.records.notes, *self.matching.notes)

    @property
    def entities(self) -> int:
        return int((self.clustering.labels == np.arange(len(self.records))).sum())

    @property
    def open_reviews(self) -> int:
        return len(self._review) - len(self.decided)

    def merge(self) -> None:
        """Makes the golden records now, and not when they are first read."""
        self._golden  # noqa: B018

    def write(self, out: File, clusters_only: bool = False) -> None:
        folder = Path(out)
        tables = {CLUSTERS: self._clusters}
        files: dict[str, bytes | None] = {}
        if len(self.records.rejects):
            tables[REJECTS] = self.records.rejects
        if not clusters_only:
            tables |= {GOLDEN: self._golden, REVIEW: self._review}
            files = {OPTIONS: self.match_options.encode(), STATISTICS_FILE: self.matching.statistics}
            files[REPORT] = self.report.encode(errors="replace")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / REJECTS).unlink(missing_ok=True)
            for name, content in files.items():
                if content is not None:
                    (folder / name).write_bytes(content)
        except OSError as error:
            raise unwritable(error, error.filename or folder, "Name a folder.") from error
        for name, table in tables.items():
            write_csv(table, folder / name)

    @cached_property
    def _clusters(self) -> pl.DataFrame:
        """Entities are numbered by their first record's key, so the order of the rows changes no id."""
        labels = self.clustering.labels
        in_key_order = labels[self.records.by_key]
        leaders = pl.Series(in_key_order).unique(maintain_order=True).to_numpy()
        numbers = np.zeros(len(labels), np.uint32)
        numbers[leaders] = np.arange(1, len(leaders) + 1)
        ids = "E" + pl.Series(numbers[labels]).cast(pl.String)
        return self.records.about.select("source", id="source_id", entity_id=ids)

    @cached_property
    def _golden(self) -> pl.DataFrame:
        from semhub.merging.tables import merge_table

        rows, values = self.records.by_key, self.records.values
        members = self.records.about.select("source", "updated", entity_id=self._clusters["entity_id"])
        options = self.matching.options
        placeholders = {name: frozenset(options.placeholders_of(name)) for name in values.columns}
        values = values.rename({"entity_id": "entity_id_value"}, strict=False)
        return merge_table(values[rows], members[rows], *self.merging(), placeholders)

    @cached_property
    def _review(self) -> pl.DataFrame:
        return review_table(self.records, self._clusters, self.found.links, self.clustering, self.decided)


def dedupe(
    data: Any,
    out: File | None = None,
    *,
    id: str | Mapping[str, str] | None = None,
    source: str | None = None,
    updated: str | Mapping[str, str] | None = None,
    unique_per_source: bool = False,
    columns: Columns | None = None,
    map: Mapping[str, str] | None = None,
    match_options: File | None = None,
    merge_options: File | None = None,
    trust: Sequence[str] = (),
    decisions: File | Frame | None = None,
    clusters_only: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Deduplicated:
    """Finds the records that are the same entity, and writes the results to the folder `out` if one is given.

    `data` is a file or a data frame, a list of them, or a mapping of source names to them. `id` and `updated`
    name a column, or a column for each source. `columns` says all that and more, in their place. `map` corrects
    the alignment of their headers, as in `{"crm.Surname": "last_name"}`.
    `scheduler` is the address of a Dask scheduler to spread the work over.
    """
    inputs = named_inputs(data)
    if out is not None:
        _check_not_overwritten([Path(item) for _, item in inputs if is_file(item)], Path(out))
    columns = columns or columns_of(id, source, updated, unique_per_source)
    progress("reading", 0, None)
    records = read_records(inputs, columns, map)
    merging = _merging(merge_options, trust, records)
    decided = LABEL_SCHEMA.to_frame() if decisions is None else read_decided(decisions, records)
    sources, keys = records.about["source"], records.about["key"]
    if columns.unique_per_source and sources.n_unique() == 1:
        problem = f"all the records are from {sources[0]}, which is declared to hold no duplicates"
        raise InputError(
            problem, "Name the column of sources with --source, or leave out --unique-per-source."
        )

    with on_cluster(scheduler):
        if match_options is None:
            matching = learned_matching(records, columns.unique_per_source, progress)
        else:
            matching = given_matching(records, columns.unique_per_source, Path(match_options))
        matcher, features = matching.matcher, matching.features
        found = find_links(matcher, features, keys=keys, progress=progress)
        progress("clustering", 0, None)
        population = Population.of(matcher, features, keys, sources)
        clustering = cluster(population, found.links, matcher.linking, as_decisions(decided, records))

        result = Deduplicated(
            records, matching, found, clustering, decided, merging, _converter(inputs[0][1])
        )
        if out is not None:
            progress("writing", 0, None)
            result.write(out, clusters_only)
        elif scheduler and not clusters_only:
            result.merge()
    return result


def _merging(
    file: File | None, trust: Sequence[str], records: Records
) -> Callable[[], tuple[MergeOptions, Resources | None]]:
    """Checks now what can be checked, and leaves the import of the merge engine to those who merge."""
    if file is not None:
        from semhub.project.merge_options.reader import read_merge_options

        if trust:
            raise InputError("both merge options and an order of trust are given", "Keep one of them.")
        options = read_merge_options(options_text(Path(file)), {}, Path(file), False)
        return lambda: (options, resources_beside(Path(file)))
    known = records.about["source"].unique().to_list() if trust else []
    for name in trust:
        if name not in known:
            raise InputError(f"there is no source {name!r} to trust", suggest(name, known))

    def trusted() -> tuple[MergeOptions, None]:
        from semhub.model.merge_options import trusting

        return trusting(None, trust), None

    return trusted


def _check_not_overwritten(files: Sequence[Path], out: Path) -> None:
    outputs = {(out / name).resolve() for name in (CLUSTERS, GOLDEN, REVIEW, REJECTS, OPTIONS, REPORT)}
    for file in files:
        if file.resolve() in outputs:
            raise InputError("the results would overwrite this input", "Name another folder for them.", file)


def _converter(given: object) -> Callable[[pl.DataFrame], Frame]:
    library = type(given).__module__.partition(".")[0]
    return {"pandas": pl.DataFrame.to_pandas, "pyarrow": pl.DataFrame.to_arrow}.get(
        library, pl.DataFrame.clone
    )
