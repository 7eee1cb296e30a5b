"""Merging generated people by their true entities, beside a bare group-by over the same table."""

import argparse
from functools import partial

import polars as pl

from benchmarks.timing import Row, people, report, seconds
from semhub.merging.merger import Merger
from semhub.merging.tables import merge_table
from semhub.model.documents import Documents
from semhub.model.entity_types import Definition, EntityType, Property
from semhub.model.merge_options import MergeOptions, trusting
from semhub.paths.envelopes import envelopes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    folder = people(parser.parse_args().rows, seed=1)
    table = pl.read_csv(folder / "records.csv", infer_schema=False)
    entity_ids = pl.read_csv(folder / "truth.csv", infer_schema=False)[:, -1].alias("entity_id")
    columns = table.drop("source", "id")
    person = EntityType("Person", {"Person": Definition("Person", {n: Property(n) for n in columns.columns})})
    content, flat = envelopes(
        person, table, pl.concat_str(pl.lit('{"sources":[{"name":"'), "source", pl.lit('"}]}'))
    )
    described = table.select("source", uri=pl.format("/{}/{}.json", "source", "id"), content=content)
    records = Documents.from_columns(described, flat)
    members = entity_ids.to_frame().with_row_index("row")

    trusted = trusting(person, table["source"].unique().sort().to_list())
    by_trust, keeping_all = Merger(trusted, person, None), Merger(MergeOptions(), person, None)
    jobs = {
        "Plain table": partial(merge_table, columns, table.select("source", entity_ids), trusted),
        "Envelopes, one value": partial(by_trust.merge, records, members),
        "Envelopes, all values": partial(keeping_all.merge, records, members),
        "Stored envelopes, one value": partial(by_trust.merge, Documents(records.frame), members),
    }
    grouped = columns.with_columns(entity_ids)
    floor = seconds(lambda: grouped.group_by("entity_id").agg(pl.all().unique()), repeat=3)
    rows = [Row(what, seconds(job), "Distinct values by entity", floor) for what, job in jobs.items()]

    three, one = Documents(records.frame.head(3)), pl.DataFrame({"row": [0, 1, 2], "entity_id": "E1"})
    small = grouped.head(3)
    floor = seconds(lambda: small.group_by("entity_id").agg(pl.all().unique()), repeat=200)
    took = seconds(partial(by_trust.merge, three, one), repeat=200)
    report([*rows, Row("One entity of three", took, "Distinct values by entity", floor)])


if __name__ == "__main__":
    main()
