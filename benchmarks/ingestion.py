"""Reading a clean CSV file with all its checks, beside Polars alone."""

import argparse

import polars as pl

from benchmarks.timing import Row, people, report, seconds
from semhub.ingest.tables import read_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    file = people(rows, seed=1) / "records.csv"
    floor = seconds(lambda: pl.read_csv(file, infer_schema=False), repeat=3)
    ours = seconds(lambda: read_table(file), repeat=3)
    report([Row(f"read_table, {rows:,} rows", ours, "polars.read_csv", floor)])


if __name__ == "__main__":
    main()
