"""The promise: after any steps, in any order, the hub equals a rebuild from its facts."""

import random
from contextlib import suppress

import pytest

from semhub.model.errors import InputError, RetiredError
from tests.support.scenario import Scenario
from tests.support.suppliers import set_matching

KEYS = [f"{source}/{number}" for source in ("erp", "crm", "web") for number in range(4)]
CHOICES = {"name": "ABCD", "tax": "123", "phone": "1234", "email": "abc", "code": "WXYZ", "city": "MN"}


def supplier(rng):
    return {"street": "1 Mill Rd"} | {
        name: rng.choice(values) for name, values in CHOICES.items() if rng.random() < 0.6
    }


def step(scenario, rng):
    hub, live = scenario.hub, sorted(scenario.crosswalk())
    action = rng.choice(
        ["load"] * 5
        + ["order", "delete", "merge", "unmerge", "apart", "pin", "review", "revoke", "reopen", "rules"]
    )
    if action == "load" or len(live) < 2:
        scenario.load({key: supplier(rng) for key in rng.sample(KEYS, rng.randint(1, 4))})
    elif action == "order":
        scenario.load(
            {f"{rng.choice(['erp', 'shop'])}/O{rng.randrange(3)}": {"supplier": rng.choice("WXYZ")}}, "Order"
        )
    elif action == "delete":
        hub.delete(rng.choice(live))
    elif action == "merge":
        hub.merge(*rng.sample(live, 2))
    elif action == "unmerge":
        key = rng.choice(live)
        hub.unmerge(rng.choice([key, scenario.id_of(key)]), last=rng.random() < 0.3, block=rng.random() < 0.5)
    elif action == "apart":
        with suppress(InputError):
            hub.not_same(*rng.sample(live, 2))
    elif action == "pin":
        hub.pin(rng.choice(live), rng.choice(["city", "code"]), rng.choice("WXQ"))
    elif action == "review" and (reviews := hub.reviews().reviews):
        hub.decide(rng.choice(reviews).verdict(same=rng.random() < 0.5))
    elif action == "revoke" and (bundles := hub.decisions()):
        hub.revoke(rng.choice(bundles).number)
    elif action == "reopen":
        scenario.reopen()
    elif action == "rules":
        tuning = {"blockCap": rng.choice([3, 100]), "maxScan": rng.choice([2, 100])}
        set_matching(scenario.folder, merge_at=rng.choice([60, 90]), tuning=tuning)
        hub.rebuild()


@pytest.mark.parametrize("seed", range(3))
def test_the_hub_equals_a_rebuild_after_every_step(scenario, seed):
    rng, issued = random.Random(seed), set()
    for _ in range(30):
        step(scenario, rng)
        scenario.check()
        homes = set(scenario.crosswalk().values())
        issued |= homes
        for entity_id in issued - homes:
            with suppress(RetiredError):
                assert scenario.hub.entity(entity_id).id in homes


def test_batches_large_enough_for_several_commits_equal_one_load(scenario, tmp_path_factory):
    rng = random.Random(1)
    records = {
        f"{rng.choice(['erp', 'crm'])}/{n}": {
            name: f"{name}{rng.randrange(9000)}" for name in ("name", "tax", "phone")
        }
        for n in range(6000)
    }
    scenario.load(records)
    batched, keys = Scenario(tmp_path_factory.mktemp("batched")), rng.sample(sorted(records), len(records))
    for start in range(3):
        batched.load({key: records[key] for key in keys[start::3]})

    for query in (
        "SELECT name, tax, phone FROM Supplier ORDER BY 1, 2, 3",
        "SELECT count(*), sum(score) FROM semhub.reviews",
    ):
        assert batched.hub.sql(query).rows() == scenario.hub.sql(query).rows()
    assert batched.hub.verify() == []
    batched.hub.close()
