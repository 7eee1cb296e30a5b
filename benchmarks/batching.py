"""Loads generated people at once and in shuffled batches, and checks that both give the same entities."""

import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.projects import ENTITY, people_rules, write_project
from benchmarks.timing import people, sized
from semhub import Hub

_ENTITIES = f"""
    SELECT m.members, p.* FROM {ENTITY} p JOIN (
        SELECT entity_id, string_agg(source || '/' || source_id, ' ' ORDER BY source, source_id) AS members
        FROM semhub.crosswalk GROUP BY entity_id
    ) m ON m.entity_id = p._entity_id ORDER BY 1
"""
_REVIEWS = "SELECT record, other_record, score, reason FROM semhub.reviews ORDER BY 1, 2"


def loaded(folder: Path, records: Path, batches: list[pl.DataFrame]) -> list[pl.DataFrame]:
    with Hub.open(write_project(folder, records, people_rules())) as hub:
        for batch in batches:
            hub.load(batch, ENTITY, id="id", source="source", updated="updated_at")
        return [hub.sql(_ENTITIES).to_polars().drop("_entity_id"), hub.sql(_REVIEWS).to_polars()]


def main() -> None:
    arguments = sized(__doc__, 20_000).parse_args()
    records = people(arguments.rows, arguments.seed) / "records.csv"
    table = pl.read_csv(records, infer_schema=False)
    shuffled = table.sample(fraction=1, shuffle=True, seed=arguments.seed)
    with tempfile.TemporaryDirectory() as scratch:
        once = loaded(Path(scratch, "once"), records, [table])
        batched = loaded(Path(scratch, "batched"), records, [shuffled[start::10] for start in range(10)])
    agree = all(one.equals(other) for one, other in zip(once, batched, strict=True))
    verdict = "agree" if agree else "DIFFER"
    print(f"{once[0].height:,} entities and {once[1].height:,} reviews: ten shuffled batches {verdict}.")
    sys.exit(not agree)


if __name__ == "__main__":
    main()
