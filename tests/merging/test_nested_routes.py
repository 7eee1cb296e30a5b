"""Nested records that carry their columns are merged on them. Parsing them must give the same."""

import random
from dataclasses import replace

import polars as pl
import pytest

from semhub.model.documents import Documents
from semhub.model.merge_options import Criterion
from semhub.paths import nodes, recovery
from semhub.paths.instances import leaf_values
from tests.support.mapping import MODELS
from tests.support.merging import TRUST, merger_of, step, weights
from tests.support.nested import mapped_readers, only_parsing

READER = MODELS["Reader"]
RULED = ["name", "tags", "home", "visits", "home.city", "visits.street", "Place.floor", "fines"]


@pytest.fixture(autouse=True)
def recovering_small_batches(monkeypatch):
    monkeypatch.setattr(recovery, "QUICKER_PARSED", 0)


def random_settings(rng):
    said = {
        "maxValues": rng.randint(1, 3),
        "maxSources": rng.randint(1, 3),
        "retainDuplicateValues": True,
        "rankBy": rng.sample([criterion.value for criterion in Criterion], 2),
        "valuePriority": ["ash lane", "Ash Ål 森"],
    }
    order = weights(rng.choice([None, 2, 5]), erp=rng.randint(0, 5), crm=2)
    return order | {key: value for key, value in said.items() if rng.random() < 0.3}


def random_merger(rng, model):
    group = {
        "name": "g",
        "properties": rng.choice([["phone", "home"], ["phone", "tags"], ["home.street", "phone"]]),
    }
    rules = {name: random_settings(rng) for name in rng.sample(RULED, rng.randrange(3))}
    extras = (
        {"mergeGroups": [group]} if rng.random() < 0.3 and not set(rules) & set(group["properties"]) else {}
    )
    extras |= {"conventions": "smart-mastering"} if rng.random() < 0.1 else {}
    options = step(random_settings(rng), rules, targetEntityType="Reader", **extras)
    return merger_of(
        options, model, placeholders={"home.city": frozenset({"n/a"}), "tags": frozenset({"n/a"})}
    )


def with_primary_key(records, key):
    place = replace(READER.definitions["Place"], primary_key=key)
    model = replace(READER, definitions={**READER.definitions, "Place": place})
    flat = replace(records.flat, shape=replace(records.flat.shape, entity_type=model))
    return replace(records, flat=flat), model


def outcome(merged):
    order = merged.entity_ids.arg_sort()
    origins = merged.origins.sort("entity_id", "property", maintain_order=True)
    return list(merged.golden.take(order)), list(merged.served.take(order)), origins.rows()


@pytest.mark.parametrize("seed", range(18))
def test_columns_give_the_same_bytes_as_trees(seed):
    rng = random.Random(seed)
    records, model = with_primary_key(
        mapped_readers(rng, ["json", "xml"][seed % 2]), rng.choice([None, "street"])
    )
    members = pl.DataFrame({"entity_id": [f"E{rng.randrange(30)}" for _ in records]}).with_row_index("row")
    merger, pins = random_merger(rng, model), {"E1": {"name": "Pinned"}, "E2": {"home.city": "Pinned"}}

    merged = merger.merge(records if seed % 3 else Documents(records.frame), members, pins, ["tags", "card"])

    def leaves():
        return [
            sorted(leaf_values(Documents.concat([d] * 3), model).rows())
            for d in (merged.golden, merged.served)
        ]

    with only_parsing():
        expected, parsed = outcome(merger.merge(records, members, pins, ["tags", "card"])), leaves()
    assert (outcome(merged), leaves()) == (expected, parsed)


@pytest.mark.parametrize("format_", ["json", "xml"])
def test_nested_records_are_not_parsed(format_, monkeypatch):
    records = mapped_readers(random.Random(1), format_)
    parsed, parse = [], nodes.parse
    monkeypatch.setattr(nodes, "parse", lambda document: parsed.append(document.uri) or parse(document))
    members = pl.DataFrame({"entity_id": [f"E{n // 3}" for n in range(len(records))]}).with_row_index("row")

    merged = merger_of(step(TRUST, {"home.city": TRUST}, targetEntityType="Reader"), READER).merge(
        records, members
    )

    assert len(merged.served) == 30
    assert not any(parsed)
