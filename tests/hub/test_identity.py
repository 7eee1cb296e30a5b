"""Entities and their ids, as records come, change and go."""

from itertools import permutations

import pytest

from semhub.model.errors import NotFoundError, RetiredError
from tests.support.scenario import Scenario

ALDER = {"name": "Alder", "phone": "100"}
BRIDGE = {"erp/1": {"tax": "T1"}, "crm/1": ALDER, "web/1": ALDER | {"tax": "T1"}}
CHAIN = {
    "erp/1": ALDER | {"email": "a@alder.example", "tax": "T1"},
    "crm/1": ALDER | {"email": "a@alder.example"},
    "web/1": ALDER | {"tax": "T2"},
}
TIE = {"erp/1": ALDER | {"tax": "T1"}, "erp/2": ALDER | {"tax": "T2"}, "web/1": ALDER}


def load_singly(scenario, records):
    for key, values in records.items():
        scenario.load({key: values})


def test_s1_a_rerun_changes_nothing(scenario):
    records = {
        "erp/1": {"name": "Alder", "tax": "T1"},
        "crm/1": {"name": "Alder", "tax": "T1"},
        "web/1": {"name": "Birch"},
    }
    scenario.load(records)
    entities, commit = scenario.hub.entities(["E1", "E2"]), scenario.hub.commit

    scenario.load(records)
    scenario.hub.rebuild()

    assert scenario.groups() == [["crm/1", "erp/1"], ["web/1"]]
    assert scenario.hub.entities(["E1", "E2"]) == entities
    assert scenario.hub.commit == commit


def test_s2_a_late_duplicate_joins(scenario):
    unrelated = {f"erp/u{n}": {"name": f"Firm {n}", "tax": f"U{n}"} for n in range(10_000)}
    scenario.load({"erp/5": {"tax": "T1"}, "web/5": {"tax": "T1"}} | unrelated)
    first = scenario.id_of("erp/5")

    outcome = scenario.load({"crm/0": {"tax": "T1"}}).outcome

    assert scenario.hub.entity(first).members == ("crm/0", "erp/5", "web/5")
    assert outcome.comparisons <= 2
    assert outcome.events["entity_id"].to_list() == [first]


def test_s3_a_bridge_joins_two_entities(scenario):
    load_singly(scenario, BRIDGE)

    entity = scenario.hub.entity("E2")
    assert (entity.id, entity.redirected_from, len(entity.members)) == ("E1", "E2", 3)
    assert scenario.hub.sql("SELECT old_id, entity_id FROM semhub.redirects").rows() == [("E2", "E1")]
    events = scenario.hub.changes()
    assert [(e.entity_id, e.other_id) for e in events if e.kind == "merged"] == [("E2", "E1")]
    replayed = {event.entity_id: event.members for event in events}
    assert {key: home for home, keys in replayed.items() for key in keys} == scenario.crosswalk()


@pytest.mark.parametrize("records", [BRIDGE, CHAIN, TIE], ids=["bridge", "chain", "tie"])
def test_s4_order_does_not_matter(scenario, tmp_path_factory, records):
    scenario.load(records)
    for order in permutations(records):
        other = Scenario(tmp_path_factory.mktemp("order"))
        load_singly(other, {key: records[key] for key in order})
        assert other.state() == scenario.state(), order
        other.hub.close()


def test_s5_a_correction_splits_and_rejoins(scenario):
    load_singly(scenario, {"erp/1": {"name": "Alder", "tax": "T1"}, "crm/1": {"tax": "T1", "phone": "100"}})

    scenario.load({"crm/1": {"tax": "T2", "phone": "100"}})
    assert scenario.crosswalk() == {"erp/1": "E1", "crm/1": "E2"}
    assert "phone" not in scenario.values("E1")
    assert [(e.entity_id, e.other_id) for e in scenario.hub.changes() if e.kind == "split"] == [("E2", "E1")]

    scenario.load({"crm/1": {"tax": "T1", "phone": "100"}})
    assert scenario.crosswalk() == {"erp/1": "E1", "crm/1": "E1"}
    assert scenario.id_of("E2") == "E1"


def test_sparql_follows_a_redirect_until_the_id_is_live_again(scenario):
    query = "SELECT ?former ?entity { GRAPH graph:provenance { ?former hub:redirectsTo ?entity } }"
    load_singly(scenario, BRIDGE)
    assert scenario.hub.sparql(query).rows() == [("urn:semhub:entity:E2", "urn:semhub:entity:E1")]

    scenario.hub.delete("web/1")
    assert scenario.hub.sparql(query).rows() == []


def test_s6_deletes_propagate(scenario):
    load_singly(scenario, BRIDGE)

    scenario.hub.delete("web/1")
    assert scenario.crosswalk() == {"erp/1": "E1", "crm/1": "E2"}

    scenario.hub.delete("crm/1")
    scenario.load({"web/2": {"name": "Cedar"}})
    assert scenario.crosswalk() == {"erp/1": "E1", "web/2": "E3"}
    with pytest.raises(RetiredError):
        scenario.hub.entity("E2")
    assert [version.kind for version in scenario.hub.history("E2")] == [
        "created",
        "merged",
        "split",
        "retired",
    ]


def test_an_id_outlives_the_record_that_it_was_issued_for(scenario):
    load_singly(scenario, {"erp/1": {"tax": "T1"}, "crm/1": {"tax": "T1"}})
    scenario.hub.delete("erp/1")
    assert scenario.crosswalk() == {"crm/1": "E1"}


def test_a_record_that_returns_takes_its_id_back(scenario):
    scenario.load({"erp/1": {"tax": "T1"}})
    scenario.hub.delete("erp/1")
    scenario.load({"erp/1": {"tax": "T1"}})
    assert scenario.crosswalk() == {"erp/1": "E1"}


def test_an_id_that_was_never_issued_is_not_found(scenario):
    scenario.load({"erp/1": {"tax": "T1"}})
    with pytest.raises(NotFoundError, match="E7"):
        scenario.hub.entity("E7")


@pytest.mark.parametrize("id", ["a b", "<x>", 'q"\\', "ü%20#?", "..", "007", "\\u0041"])
def test_any_text_can_be_an_id_or_a_value(scenario, id):
    scenario.load({f"erp/{id}": {"name": f"{id}\n{id}"}})
    scenario.load({f"erp/{id}": {"name": f"{id}\r\n."}})
    assert scenario.hub.entity(f"erp/{id}").members == (f"erp/{id}",)
    assert scenario.values(f"erp/{id}")["name"].startswith(id)


def test_the_feed_resumes_from_a_cursor(scenario):
    scenario.load({f"erp/{n}": {"tax": f"T{n}"} for n in range(3)})
    scenario.load({"erp/9": {"tax": "T9"}})
    first = scenario.hub.changes(limit=2)
    assert [event.entity_id for event in first + scenario.hub.changes(first[-1].cursor)] == [
        "E1",
        "E2",
        "E3",
        "E4",
    ]


def test_each_property_has_a_history(scenario):
    load_singly(scenario, {"crm/1": {"tax": "T1", "phone": "100"}, "erp/1": {"tax": "T1", "phone": "200"}})
    changes = scenario.hub.property_history("E1", "phone")
    assert [(change.old, change.new) for change in changes] == [(None, "100"), ("100", "200")]
