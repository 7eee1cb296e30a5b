"""Golden values, and foreign keys that follow their targets."""

import pytest

from tests.support.suppliers import SOURCES, set_merging, write_orders

TRUST = {"rankBy": ["trust", "newest"], "priorityOrder": {"sources": SOURCES}}
JOIN = 'SELECT s.name, o.number FROM Supplier s JOIN "Order" o ON o.supplier = s.code ORDER BY 2'
BY_ID = (
    'SELECT s.name, o.number FROM Supplier s JOIN "Order" o ON o.supplier_entity_id = s._entity_id ORDER BY 2'
)
PATH = """
    PREFIX s: <http://example.org/Supplier-1.0.0/Supplier/> PREFIX o: <http://example.org/Order-1.0.0/Order/>
    SELECT ?name ?number { ?order o:number ?number; o:supplier/s:name ?name } ORDER BY ?number
"""


def orders(scenario):
    found = scenario.hub.sql(JOIN).rows()
    assert scenario.hub.sql(BY_ID).rows() == scenario.hub.sparql(PATH).rows() == found
    return found


def test_s16_groups_priorities_and_lists(scenario):
    rules = [
        {"entityPropertyPath": "status", "maxValues": 1, "valuePriority": ["blocked", "active"]},
        {"entityPropertyPath": "phone", "maxValues": 2, **TRUST},
    ]
    set_merging(
        scenario.folder, mergeRules=rules, mergeGroups=[{"name": "address", "properties": ["street", "city"]}]
    )
    scenario.load(
        {
            "erp/1": {"tax": "T1", "city": "Eastby", "status": "active", "phone": "100"},
            "crm/1": {"tax": "T1", "street": "9 Dock Rd", "city": "Norby", "phone": "100"},
            "web/1": {"tax": "T1", "status": "blocked", "phone": "200"},
        }
    )
    values = scenario.values("E1")
    assert (values["street"], values["city"], values["status"]) == ("9 Dock Rd", "Norby", "blocked")
    phones = scenario.hub.lineage(["E1"]).filter(property="phone").select("rank", "value", "source").rows()
    assert phones == [(1, "100", "crm"), (1, "100", "erp"), (2, "200", "web")]


def test_s17_stale_updates_and_overrides(scenario):
    def phone():
        return scenario.values("erp/1")["phone"]

    scenario.load({"erp/1": {"phone": "200", "at": "2026-03-02"}})
    assert scenario.load({"erp/1": {"phone": "100", "at": "2026-03-01"}}).tally.stale == 1
    assert phone() == "200"
    scenario.hub.pin("erp/1", "phone", "300")
    scenario.load({"erp/1": {"phone": "400", "at": "2026-03-03"}})
    assert phone() == "300"
    scenario.hub.unpin("erp/1", "phone")
    assert phone() == "400"


def test_s18_references_follow_merge_and_unmerge(scenario):
    scenario.load({"erp/1": {"name": "Alder", "code": "A"}, "crm/1": {"name": "Birch", "code": "B"}})
    scenario.load(
        {f"erp/{n}": {"number": n, "supplier": code} for n, code in (("O1", "A"), ("O2", "B"), ("O3", "C"))},
        "Order",
    )

    scenario.hub.merge("erp/1", "crm/1")
    assert orders(scenario) == [("Alder", "O1"), ("Alder", "O2")]
    assert scenario.hub.records("Order", ["erp/O2"])["erp/O2"].values["supplier"] == "B"

    scenario.hub.unmerge("crm/1")
    assert orders(scenario) == [("Alder", "O1"), ("Birch", "O2")]
    assert scenario.hub.sql("SELECT value FROM semhub.links WHERE target_entity_id IS NULL").rows() == [
        ("C",)
    ]

    scenario.load({"web/9": {"name": "Cedar", "code": "C"}})
    assert orders(scenario) == [("Alder", "O1"), ("Birch", "O2"), ("Cedar", "O3")]


@pytest.mark.parametrize(
    ("order", "target", "problem"),
    [
        pytest.param("crm/O1", "crm/1", None, id="its own source first"),
        pytest.param("web/O1", None, "ambiguous", id="never guessed"),
    ],
)
def test_a_key_that_two_sources_use(scenario, order, target, problem):
    scenario.load({"erp/1": {"name": "Alder", "code": "7"}, "crm/1": {"name": "Birch", "code": "7"}})
    outcome = scenario.load({order: {"number": "O1", "supplier": "7"}}, "Order").outcome
    assert any(
        "several entities have the same Supplier.code ('7')" in warning for warning in outcome.warnings
    )
    [reference] = scenario.hub.entity(order).references
    assert (reference.target, reference.problem) == (target and scenario.id_of(target), problem)


def test_a_key_whose_target_is_deleted_is_unresolved_again(scenario):
    scenario.load({"erp/1": {"name": "Alder", "code": "A"}})
    scenario.load({"erp/O1": {"number": "O1", "supplier": "A"}}, "Order")
    outcome = scenario.hub.delete("erp/1").outcome
    assert orders(scenario) == []
    assert "1 unresolved" in outcome.warnings[0]


def targets(scenario):
    return scenario.hub.sql("SELECT property, target_entity_id FROM semhub.links ORDER BY 1, 2").rows()


def test_text_that_spells_a_number_its_own_way_follows_the_number(scenario):
    write_orders(scenario.folder)
    scenario.load({"erp/O1": {"account": "007"}}, "Order")
    scenario.load({"erp/1": {"account": "7"}})
    assert targets(scenario) == [("account", scenario.id_of("erp/1"))]

    scenario.hub.delete("erp/1")
    assert targets(scenario) == [("account", None)]


def test_keys_in_pinned_lists_and_structures_follow_their_targets(scenario):
    write_orders(scenario.folder)
    scenario.load({"erp/O1": {"number": "O1"}}, "Order")
    scenario.hub.pin("erp/O1", "backups", ["A"])
    scenario.hub.pin("erp/O1", "shipping", {"carrier": "A"})
    scenario.load({"erp/1": {"code": "A"}})

    assert targets(scenario) == [("backups", "E2"), ("shipping.carrier", "E2")]
    assert scenario.hub.lineage(["E1"]).filter(value="A")["source"].to_list() == ["steward"] * 2


def test_entities_are_listed_oldest_first(scenario):
    scenario.load({f"erp/{number}": {"name": f"Firm {number}"} for number in range(30)})
    for view, column in (("Supplier", "_entity_id"), ("semhub.crosswalk", "entity_id")):
        assert scenario.hub.sql(f"SELECT {column} FROM {view}").rows() == [(f"E{n + 1}",) for n in range(30)]
