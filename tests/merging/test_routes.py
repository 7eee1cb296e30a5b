"""A large batch of flat records is merged on columns, and a small one by parsing. The two must agree."""

import random
from dataclasses import replace
from decimal import Decimal

import polars as pl
import pytest

from semhub.merging.tables import merge_table
from semhub.model.documents import Documents
from semhub.model.errors import ConfigError
from semhub.model.merge_options import Criterion, MergeOptions, Settings, trusting
from semhub.paths import nodes
from semhub.paths.instances import instance_of
from tests.support.merging import SUPPLIER, TRUST, merge, merger_of, step, supplier, weights

TEXTS = ["Fir", "fir", "Fir Ltd", 'say "hi"', "a\\b\n", "Ål 森", " ", "n/a", '"name":"x"}}']
CHOICES = {
    **dict.fromkeys(("name", "street", "city"), TEXTS),
    "changed": ["2024-03-02", "2024-03-04T10:00:00Z", "never"],
    "staff": [0, 10, -3, 10**25],
    "credit": [1, Decimal("1.0"), Decimal("1.50"), Decimal("1.5"), Decimal("100.00")],
    "active": [True, False],
}
ODDITIES = [{"name": ""}, {"name": None}, {"name": 7}, {"staff": "7"}, {"tags": ["t"]}, {"other": 1}]
PLACEHOLDERS = {"name": frozenset({"N/A"}), "street": frozenset({"n/a"})}


def random_settings(rng):
    said = {
        "maxValues": rng.randint(1, 3),
        "maxSources": rng.randint(1, 3),
        "retainDuplicateValues": True,
        "rankBy": rng.sample([criterion.value for criterion in Criterion], 2),
        "valuePriority": ["fir ltd", "Ål 森"],
    }
    order = weights(*(rng.choice([None, 2, 5]) for _ in "lt"), erp=rng.randint(0, 5), crm=2, alias=4)
    return order | {key: value for key, value in said.items() if rng.random() < 0.35}


def random_options(rng):
    extras = {
        "mergeGroups": [
            {"name": "g", "properties": ["street", "city"], "prefer": rng.choice(["rank", "complete"])}
        ],
        "lastUpdatedLocation": {"documentXPath": "/envelope/instance/Supplier/changed"},
        "conventions": "smart-mastering",
    }
    rules = {name: random_settings(rng) for name in ("name", "credit")}
    return step(
        random_settings(rng), rules, **{key: value for key, value in extras.items() if rng.random() < 0.5}
    )


def random_record(rng, number, plain=False):
    instance = {name: rng.choice(choices) for name, choices in CHOICES.items() if rng.random() < 0.7}
    headers = {}
    if not plain:
        instance |= rng.choice(ODDITIES) if rng.random() < 0.05 else {}
        headers = rng.choice([{}, {"sources": [{"name": "alias"}]}, {"id": 1, "by": ["x", "y"]}, {"by": "y"}])
    key = f"{rng.choice(['erp', 'crm', 'web'])}/{number}" + rng.choice(["", '"é'])
    return supplier(key, rng.choice([None, 1, 3, 5]), headers, collections=rng.sample("abc", 2), **instance)


def random_entities(rng, **more):
    return [[random_record(rng, f"{e}-{n}", **more) for n in range(rng.randint(1, 5))] for e in range(35)]


@pytest.mark.parametrize("seed", range(20))
def test_a_batch_gives_the_same_bytes_as_its_entities_one_by_one(seed):
    rng = random.Random(seed)
    merger, entities = merger_of(random_options(rng), placeholders=PLACEHOLDERS), random_entities(rng)

    together = merge(merger, *entities, properties=CHOICES)

    offset = 0
    for number, (records, golden, served) in enumerate(
        zip(entities, together.golden, together.served, strict=True)
    ):
        entity_id = f"E{number + 1}"
        members = pl.DataFrame({"row": range(len(records)), "entity_id": entity_id})
        alone = merger.merge(Documents.of(records), members, properties=CHOICES)
        assert ([golden], [served]) == (list(alone.golden), list(alone.served))
        origins = together.origins.filter(entity_id=entity_id).with_columns(pl.col("row") - offset)
        by_property = {"by": "property", "maintain_order": True}
        assert origins.sort(**by_property).rows() == alone.origins.sort(**by_property).rows()
        offset += len(records)


@pytest.mark.parametrize("seed", range(5))
def test_pins_give_the_same_bytes_in_a_batch(seed):
    rng = random.Random(seed)
    merger, entities = merger_of(random_options(rng), placeholders=PLACEHOLDERS), random_entities(rng)
    choices = {"name": [None, *TEXTS], "city": [None, "", *TEXTS], "staff": [3]}
    pins = {
        f"E{number}": {
            name: rng.choice(choices[name]) for name in rng.sample(sorted(choices), rng.randrange(3))
        }
        for number, _ in enumerate(entities, 1)
    }

    together = merge(merger, *entities, pins=pins)

    for entity_id, records, *written in zip(pins, entities, together.golden, together.served, strict=True):
        members = pl.DataFrame({"row": range(len(records)), "entity_id": entity_id})
        alone = merger.merge(Documents.of(records), members, pins)
        assert written == [*alone.golden, *alone.served]


def test_flat_records_are_not_parsed_one_by_one(monkeypatch):
    parsed, parse = [], nodes.parse
    monkeypatch.setattr(nodes, "parse", lambda document: parsed.append(document) or parse(document))
    entities = [[supplier(f"{source}/{n}", name=source) for source in ("web", "erp")] for n in range(200)]

    merged = merge(merger_of(step(TRUST)), *entities)

    assert merged.served.flat.columns["name"].to_list() == ["erp"] * 200
    assert len(parsed) == 2  # The headers of each source.


@pytest.mark.parametrize("seed", range(8))
def test_a_plain_table_gives_the_served_values(seed):
    rng = random.Random(seed)
    merger, entities = (
        merger_of(random_options(rng), placeholders=PLACEHOLDERS),
        random_entities(rng, plain=True),
    )
    names = ["name", "street", "city", "changed"]

    def table(documents):
        return pl.DataFrame([instance_of(d, SUPPLIER) for d in documents], dict.fromkeys(names, pl.String))

    records = Documents.of(record for members in entities for record in members)
    ids = pl.Series([f"E{n}" for n, members in enumerate(entities, start=1) for _ in members])
    options = replace(merger.options, rules={"name": merger.options.rules["name"]})
    found = merge_table(
        table(records), records.frame.with_columns(entity_id=ids), options, None, PLACEHOLDERS
    )

    assert found.drop("entity_id").rows() == table(merge(merger, *entities).served).rows()


def test_a_table_may_interleave_its_entities():
    members = pl.DataFrame({"entity_id": list("BACB"), "source": ["web", "web", "web", "erp"]})
    columns = pl.DataFrame({"name": ["b", "a", None, "B"], "city": ["x", None, "z", None]})
    merged = merge_table(columns, members, trusting(None, ["erp"]))
    assert merged.rows() == [("B", "B", "x"), ("A", "a", None), ("C", None, "z")]
    assert merge_table(columns.clear(), members.clear(), MergeOptions()).columns == merged.columns


def test_a_rule_for_a_column_that_is_not_there_is_refused():
    members = pl.DataFrame({"entity_id": ["A"], "source": "erp"})
    with pytest.raises(ConfigError, match="Did you mean phone"):
        merge_table(pl.DataFrame({"phone": ["1"]}), members, MergeOptions(rules={"phoen": Settings()}))
