"""Flags that are edited by hand, so that the files and the stored configuration disagree."""

import json

import pytest

from semhub.model.errors import ConfigError, ForbiddenError
from tests.support.api import ask
from tests.support.scenario import Scenario
from tests.support.suppliers import write

MARK = "zq7marker"
MODEL = "entities/Supplier.entity.json"
READS = {
    "entity": lambda hub: hub.entity("erp/1"),
    "records": lambda hub: hub.records("Supplier", ["erp/1"]),
    "explanation": lambda hub: hub.explain("erp/1"),
    "decisions": lambda hub: hub.decisions(),
    "lineage": lambda hub: hub.sql("SELECT * FROM semhub.lineage").rows(),
    "view": lambda hub: hub.sql("SELECT * FROM Supplier").rows(),
    "graphql": lambda hub: ask(hub, "{ suppliers { nodes { values envelope } } }"),
}


def edit_supplier(folder, *, pii, without=None):
    model = json.loads((folder / MODEL).read_text())
    model["definitions"]["Supplier"]["pii"] = pii
    model["definitions"]["Supplier"]["properties"].pop(without, None)
    write(folder, MODEL, model)


@pytest.fixture
def start(tmp_path):
    """Gives the scenario, and the hub of a steward who lacks the pii right."""
    scenarios = []

    def started(pii):
        scenarios.append(scenario := Scenario(tmp_path, pii=pii))
        scenario.load({"erp/1": {"name": "Alder", "email": MARK}})
        scenario.load({"erp/o1": {"number": "1"}}, "Order")
        scenario.hub.pin("erp/1", "email", f"{MARK} pinned")
        return scenario, scenario.hub.sign_in(scenario.hub.add_user("kim", "steward"))

    yield started
    scenarios[0].hub.close()


def showing(hub):
    return {name for name, read in READS.items() if MARK in str(read(hub))}


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda folder: write(folder, "steps/x.step.json", "{"), id="a broken step"),
        pytest.param(lambda folder: (folder / "entities/Order.entity.json").unlink(), id="a lost model"),
    ],
)
def test_a_new_flag_holds_while_another_file_is_at_fault(start, damage):
    scenario, uncleared = start([])
    assert showing(uncleared) == set(READS)
    edit_supplier(scenario.folder, pii=["email"])
    damage(scenario.folder)
    assert showing(uncleared) == set()
    assert showing(scenario.hub) == set(READS)
    with pytest.raises(ConfigError):
        uncleared.sparql("SELECT ?o { ?s ?p ?o }")
    with pytest.raises(ConfigError):
        scenario.hub.sign_in(scenario.hub.add_user("lee", "reader"))


@pytest.mark.parametrize("pii", [[], ["city"]])
def test_a_removed_flag_holds_until_the_next_write(start, pii):
    scenario, uncleared = start(["email"])
    edit_supplier(scenario.folder, pii=pii)
    assert showing(uncleared) == set()
    with pytest.raises(ForbiddenError):
        uncleared.upsert("Supplier", [{"id": "2", "email": MARK}], id="id", as_source="crm")
    scenario.load({"erp/2": {"name": "Birch"}})
    assert showing(uncleared) == set(READS)


def test_a_flagged_property_that_leaves_the_model_stays_hidden(start):
    scenario, uncleared = start(["phone"])
    scenario.load({"erp/1": {"name": "Alder", "phone": f"{MARK} phone"}})
    edit_supplier(scenario.folder, pii=[], without="phone")
    assert f"{MARK} phone" not in str(uncleared.entity("erp/1"))
