"""The ranking on columns, against the manual's steps written out for one property of one entity."""

import random

import pytest

from semhub.paths.instances import instance_of
from tests.support.merging import SUPPLIER, merge, merger_of, step, supplier, weights

TRUST = {"erp": 4, "crm": 2, "web": 0}


def by_the_manual(records, length_weight, time_weight, max_sources, max_values):
    """A record is a source, a day (0 for none) and its tags."""
    days = sorted({day for _, day, _ in records})

    def time_score(day):
        return day and time_weight * (days.index(day) + 1) / len(days)

    def source_order(number):
        source, day, _ = records[number]
        return *sorted((TRUST[source], time_score(day)), reverse=True), day

    def value_order(tag):
        summed = sum(TRUST[records[number][0]] for number in holders[tag])
        newest = max(records[number][1] for number in holders[tag])
        longest = len(tag) == max(map(len, holders))
        return max(summed, longest * length_weight, time_score(newest)), summed, newest

    holders = {}
    for number, (_, _, tags) in enumerate(records):
        for tag in tags:
            holders.setdefault(tag, set()).add(number)
    selected = set(sorted(range(len(records)), key=source_order, reverse=True)[:max_sources])
    return sorted((tag for tag in holders if holders[tag] & selected), key=value_order, reverse=True)[
        :max_values
    ]


@pytest.mark.parametrize("seed", range(20))
def test_weights_and_limits_follow_the_manual(seed):
    rng = random.Random(seed)
    length, time, max_sources, max_values = (
        rng.choice([0, 3, 5]),
        rng.choice([0, 4, 9]),
        *rng.choices([1, 2, 9], k=2),
    )
    merger = merger_of(
        step({"maxSources": max_sources, "maxValues": max_values, **weights(length, time, **TRUST)})
    )

    def record():
        return (
            rng.choice(list(TRUST)),
            rng.randint(0, 3),
            rng.choices(["a", "b", "cc", "dd"], k=rng.randint(1, 3)),
        )

    entities = [[record() for _ in range(rng.randint(2, 6))] for _ in range(25)]

    merged = merge(merger, *([supplier(f"{s}/1", day or None, tags=t) for s, day, t in e] for e in entities))

    found = [instance_of(document, SUPPLIER)["tags"] for document in merged.golden]
    assert found == [by_the_manual(records, length, time, max_sources, max_values) for records in entities]
