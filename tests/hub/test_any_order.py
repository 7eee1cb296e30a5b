"""The promise: after any steps, in any order, the hub equals a rebuild from its facts."""

import os
import random
from contextlib import suppress
from itertools import count

import pytest

from semhub import Hub
from semhub.hub.mastering import chunks
from semhub.model.errors import InputError, RetiredError
from semhub.store.store import Store
from tests.support import flows
from tests.support.scenario import Scenario
from tests.support.suppliers import set_matching, write, write_orders

SEEDS = int(os.environ.get("SEMHUB_TEST_SEEDS", "2"))
KEYS = [f"{source}/{number}" for source in ("erp", "crm", "web") for number in range(4)]
CODES = "WXYZ"
CHOICES = {
    "Supplier": {
        "name": "ABCD",
        "tax": "123",
        "phone": "1234",
        "email": "abc",
        "city": "MN",
        "code": CODES,
        "account": "123",
        "parent": CODES,
    },
    "Order": {
        "number": "123",
        "supplier": CODES,
        "account": ["1", "02", "x"],
        "backups": [["W"], ["X", "Y"]],
        "shipping": [{"carrier": code} for code in CODES],
    },
    "Line": {"order": "123", "supplier": CODES},
}
ACTIONS = [*["load"] * 5, "delete", "merge", "unmerge", "apart", "pin", "review", "revoke", "reopen", "rules"]


def record(rng, entity):
    choices = CHOICES[entity]
    return {name: rng.choice(choices[name]) for name in rng.sample(sorted(choices), len(choices) * 2 // 3)}


def step(scenario, rng):
    entity = rng.choice(["Supplier"] * 4 + ["Order"] * 2 + ["Line"])
    hub, homes, action = scenario.hub, scenario.crosswalk(entity), rng.choice(ACTIONS)
    live = [f"{entity}:{key}" for key in sorted(homes)]
    if action == "load" or len(live) < 3:
        scenario.load({key: record(rng, entity) for key in rng.sample(KEYS, rng.randint(1, 4))}, entity)
    elif action == "delete":
        hub.delete(rng.choice(live))
    elif action == "merge":
        hub.merge(*rng.sample(live, rng.randint(2, 3)))
    elif action == "unmerge":
        key = rng.choice(live)
        hub.unmerge(rng.choice([key, scenario.id_of(key)]), last=rng.random() < 0.3, block=rng.random() < 0.5)
    elif action == "apart":
        with suppress(InputError):
            hub.not_same(*rng.sample(live, 2))
    elif action == "pin":
        hub.pin(rng.choice(live), *record(rng, entity).popitem())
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


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_hub_equals_a_rebuild_after_every_step(scenario, seed, monkeypatch):
    if seed % 2:  # As a large job is written.
        monkeypatch.setattr(chunks, "UPDATE_ROWS", 2)
    write_orders(scenario.folder)
    rng, issued = random.Random(seed), set()
    for _ in range(25):
        step(scenario, rng)
        scenario.check()
        homes = set(scenario.crosswalk().values())
        issued |= homes
        for entity_id in issued - homes:
            with suppress(RetiredError):
                assert scenario.hub.entity(entity_id).id in homes


@pytest.mark.parametrize("commits", [1, 3])
def test_a_load_that_fails_between_its_commits_is_completed_by_repeating_it(scenario, monkeypatch, commits):
    scenario.load({f"erp/{n}": {"tax": f"T{n}", "code": f"A{n}"} for n in range(4)})
    scenario.load({f"erp/O{n}": {"supplier": f"B{n}"} for n in range(4)}, "Order")
    rows = [{"id": str(n), "tax": f"T{n}", "code": f"B{n}"} for n in range(4)]
    commit, made = Store.commit, count()

    def unless_due(changes):
        if next(made) == commits:
            raise KeyboardInterrupt
        return changes

    with monkeypatch.context() as patched:
        patched.setattr(chunks, "UPDATE_ROWS", 2)
        patched.setattr(
            Store, "commit", lambda store, activity, due: commit(store, activity, map(unless_due, due))
        )
        with pytest.raises(KeyboardInterrupt):
            scenario.hub.load(rows, "Supplier", as_source="crm", id="id")
    scenario.reopen()
    scenario.check()

    scenario.hub.load(rows, "Supplier", as_source="crm", id="id")
    assert scenario.groups() == [[f"crm/{n}", f"erp/{n}"] for n in range(4)]
    assert scenario.hub.sql('SELECT supplier FROM "Order" ORDER BY 1').rows() == [
        (f"A{n}",) for n in range(4)
    ]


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


@pytest.mark.parametrize("seed", range(SEEDS))
def test_records_that_share_uris_equal_a_rebuild_after_every_step(tmp_path, seed):
    """Records claim few URIs, and decisions part the claimants, which their entities then no longer tie."""
    folder, rng, rows = flows.write_flow_project(tmp_path), random.Random(seed), {}
    tax = {"tax": {"sourcedFrom": "name"}}
    flows.set_step(
        folder, flows.MAP, uriExpression="concat('/s/', since)", properties=flows.MAP["properties"] | tax
    )
    with Hub.open(folder) as hub:
        for _ in range(15):
            action = rng.choice(["run", "run", "apart", "merge", "revoke"]) if len(rows) > 3 else "run"
            keys = [f"erp/{number}" for number in rows]
            if action == "run":
                rows |= {
                    n: f"{n},{rng.choice('ABCDEF')},2020-01-1{rng.randrange(3)},\n"
                    for n in rng.sample(range(8), 2)
                }
                write(folder, "input/erp.csv", flows.HEADER + "".join(rows.values()))
                hub.run()
            elif action == "revoke" and (bundles := hub.decisions()):
                hub.revoke(rng.choice(bundles).number)
            elif action != "revoke":
                (hub.not_same if action == "apart" else hub.merge)(*rng.sample(keys, 2))
            assert hub.verify() == []
        assert len({hub.entity(key).id for key in keys}) < len(keys)
