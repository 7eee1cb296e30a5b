"""How matching by rules, merging and the match index scale, on generated people. No store is involved."""

import argparse
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from benchmarks.timing import SHARED, Row, people, report, seconds
from semhub.matching.compile import compile_matcher
from semhub.matching.index import MatchIndex
from semhub.matching.resolution import resolve
from semhub.merging.merger import Merger
from semhub.model.documents import Documents
from semhub.model.entity_types import Definition, EntityType, Property
from semhub.model.merge_options import trusting
from semhub.model.records import record_keys
from semhub.paths.envelopes import envelopes
from semhub.project.match_options.reader import read_match_options
from semhub.project.resources import ProjectResources

RULES = SHARED / "bench" / "people-rules.json"
SINGLES = 100


@dataclass(frozen=True)
class Times:
    full: float
    batch: float
    upsert: float
    search: float
    load: float


def person_records(rows: int) -> tuple[EntityType, Documents]:
    table = pl.read_csv(people(rows, seed=1) / "records.csv", infer_schema=False)
    values = table.drop("id", "source", "updated", strict=False)
    model = EntityType(
        "Person", {"Person": Definition("Person", {name: Property(name) for name in values.columns})}
    )
    content, flat = envelopes(model, values, "{}")
    frame = table.select(
        "source", source_id="id", uri=pl.format("/{}/{}.json", "source", "id"), content=content
    )
    return model, Documents.from_columns(frame, flat)


def add(index: MatchIndex, records: Documents) -> pl.DataFrame:
    """The clusters that these records touch."""
    change = index.update(records, pl.repeat(True, len(records), eager=True))
    return resolve([index], change.touched, [], lambda keys: keys.is_not_null()).members


def measure(rows: int) -> Times:
    model, records = person_records(rows)
    resources = ProjectResources(RULES.parent)
    matcher = compile_matcher(
        read_match_options(RULES.read_bytes(), {}, RULES, in_step=True), model, resources
    )
    merger = Merger(trusting(model, sorted(records.frame["source"].unique())), model, resources)
    ends = len(records) - SINGLES - rows // 100, len(records) - SINGLES
    first, batch = records.take(slice(ends[0])), records.take(slice(*ends))
    singles = [records.take([row]) for row in range(ends[1], len(records))]
    index = MatchIndex(matcher)

    def match_and_merge() -> None:
        members = add(index, first).join(record_keys(first).to_frame().with_row_index("row"), on="key")
        merger.merge(first, members.select("row", entity_id=pl.format("E{}", "cluster")))

    full = seconds(match_and_merge)
    with tempfile.TemporaryDirectory() as folder:
        index.save(Path(folder), 1)
        load = seconds(lambda: MatchIndex.load(matcher, Path(folder)), repeat=3)
        saved, _ = MatchIndex.load(matcher, Path(folder))
        search = statistics.median(seconds(lambda one=one: saved.search(one)) for one in singles)
        upsert = statistics.median(seconds(lambda one=one: add(saved, one)) for one in singles)
        return Times(full, seconds(lambda: add(saved, batch)), upsert, search, load)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="people in the larger run")
    rows = parser.parse_args().rows
    measure(1_000)  # So that neither run pays for imports.
    small, large = measure(rows // 10), measure(rows)
    tenth = f"{rows // 10:,} people"
    report(
        [
            Row(f"Match and merge {rows:,} people", large.full, tenth, small.full, target=13),
            Row("Index and cluster one more", large.upsert, tenth, small.upsert, target=2),
            Row("Search for one", large.search, tenth, small.search, target=2),
            Row("Index and cluster 1% more", large.batch, "the full run", large.full, target=0.05),
            Row("Open the saved index", large.load, "the full run", large.full),
        ]
    )


if __name__ == "__main__":
    main()
