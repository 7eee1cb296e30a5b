"""Matching generated people by rules: how the cost grows with the rows, and the cost of one record."""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from benchmarks.timing import SHARED, Row, people, report, seconds
from semhub.matching.compile import compile_matcher
from semhub.matching.links import find_links
from semhub.matching.matcher import Matcher
from semhub.model.documents import Documents
from semhub.model.entity_types import Definition, EntityType, Property
from semhub.paths.envelopes import envelopes
from semhub.project.match_options.reader import read_match_options
from semhub.project.resources import ProjectResources


def prepare(rows: int) -> tuple[Matcher, Documents]:
    table = pl.read_csv(people(rows, seed=1) / "records.csv", infer_schema=False)
    person = EntityType("Person", {"Person": Definition("Person", {n: Property(n) for n in table.columns})})
    content, flat = envelopes(person, table, "{}")
    file = SHARED / "bench" / "people-rules.json"
    options = read_match_options(file.read_bytes(), {"Person": person}, file, in_step=True)
    matcher = compile_matcher(options, person, ProjectResources(file.parent))
    return matcher, Documents.from_columns(table.select(uri="id", content=content), flat)


def stages(matcher: Matcher, records: Documents) -> dict[str, Callable[[], object]]:
    features = matcher.features(records)
    return {
        "Features": partial(matcher.features, records),
        "Keys": lambda: list(matcher.keys(features)),
        "Features, keys, blocking and scores": lambda: find_links(matcher, matcher.features(records)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    matcher, tenth = prepare(rows // 10)
    small, large = stages(matcher, tenth), stages(*prepare(rows))
    table = [
        Row(f"{what}, {rows:,} rows", seconds(large[what], 3), "A tenth of them", seconds(small[what], 3), 13)
        for what in large
    ]

    features, probe = matcher.features(tenth.take(slice(0, 6))), tenth.take([0])
    left, right = np.zeros(5, np.uint32), np.arange(1, 6, dtype=np.uint32)
    floor = seconds(lambda: features.select(pl.all().hash()), 200)
    one = {
        "One record's features and keys": lambda: list(matcher.keys(matcher.features(probe))),
        "One record against five": partial(matcher.score, features, left, right),
    }
    report([*table, *(Row(what, seconds(job, 200), "One Polars query", floor) for what, job in one.items())])


if __name__ == "__main__":
    main()
