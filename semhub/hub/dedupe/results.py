"""What `dedupe` found, as tables and as files."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from semhub.hub.dedupe.inputs import Records
from semhub.hub.dedupe.matching import (
    Matching,
)
from semhub.hub.dedupe.review import review_table
from semhub.ingest.spreadsheet import write_csv
from semhub.learning.learner import STATISTICS_FILE
from semhub.matching.clustering.groups import Clustering
from semhub.matching.links import FoundLinks
from semhub.model.errors import unwritable

if TYPE_CHECKING:
    from semhub.model.hooks import Resources
    from semhub.model.merge_options import MergeOptions

File = str | PathLike[str]
Frame = Any
"""A Polars, pandas or Arrow table: the kind that was passed in, or else Polars."""

OUTPUTS = CLUSTERS, GOLDEN, REVIEW, REJECTS, OPTIONS, REPORT = (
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
