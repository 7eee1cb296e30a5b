"""Records, decisions, reviews and the feed."""

import pytest

from tests.support.api import ask, ask_one, refusal
from tests.support.scenario import Scenario

UPSERT = """mutation ($r: [JSON!]!) { upsertRecords(records: $r) {
    added updated unchanged recordIds rejects { index reason } entities { id } outcome { created merged } } }"""
ACME = [
    {"source": "erp", "id": "1", "code": "A", "name": "Acme", "tax": "T1", "city": "Leeds"},
    {"source": "crm", "id": "1", "code": "B", "name": "Acme", "phone": "1"},
]


@pytest.fixture
def hub(scenario):
    ask(scenario.hub, UPSERT, r=ACME)
    return scenario.hub


def twice(hub, text, **variables):
    """Sends a mutation again, as a client does that lost the answer. That must change nothing."""
    first, commit = ask_one(hub, text, **variables), hub.commit
    ask_one(hub, text, **variables)
    assert hub.commit == commit
    return first


def test_upsert_and_delete_say_what_happened_and_can_be_retried(hub):
    rows = [{"source": "web", "id": "9", "tax": "T1"}, {"source": "web", "name": "No id"}, ACME[1]]
    result = twice(hub, UPSERT, r=rows)
    assert (result["added"], result["unchanged"], result["recordIds"]) == (1, 1, ["web/9", "crm/1"])
    assert [reject["index"] for reject in result["rejects"]] == [1]
    assert [entity["id"] for entity in result["entities"]] == [
        hub.entity(key).id for key in ("erp/1", "crm/1")
    ]
    deleted = twice(hub, 'mutation { deleteRecords(ids: ["web/9", "web/0"]) { deleted unknown } }')
    assert deleted == {"deleted": 1, "unknown": 1}


def test_a_records_id_defaults_to_its_primary_key(demo):
    text = """mutation { upsertRecords(source: "crm", records: {customerId: 302, lastName: "Renamed"}) {
        updated recordIds } }"""
    assert ask_one(demo, text) == {"updated": 1, "recordIds": ["crm/302"]}


def test_a_record_is_matched_before_it_is_created(hub):
    text = "query ($r: JSON) { match(record: $r) { totalCount nodes { score record { id } entity { values } } } }"
    commit, found = hub.commit, ask_one(hub, text, r={"Name": "Acme", "tax": "T1"})
    assert [(hit["record"]["id"], hit["score"]) for hit in found["nodes"]] == [("erp/1", 90), ("crm/1", 30)]
    assert ask_one(hub, '{ match(id: "crm/1") { nodes { recordId } } }')["nodes"] == [{"recordId": "erp/1"}]
    pair = ask_one(
        hub, '{ explain(id: "erp/1", other: "crm/1") { pair { score steps { evidence { outcome } } } } }'
    )
    assert pair["pair"]["score"] == 30
    assert {"outcome": "AGREES"} in pair["pair"]["steps"][0]["evidence"]
    assert hub.commit == commit


def test_ids_relations_and_history_follow_a_merge_and_an_unmerge(hub):
    hub.upsert(
        "Order",
        [{"number": "1", "supplier": "A"}, {"number": "2", "supplier": "B"}],
        id="number",
        as_source="shop",
    )
    orders = '{ supplier(id: "E2") { id redirectedFrom orders { totalCount } history { kind commit { action } } } }'
    preview = ask_one(hub, '{ mergePreview(ids: ["E1", "E2"]) { values records { id } } }')
    merged = twice(
        hub,
        'mutation { merge(ids: ["E1", "E2"], reason: "one firm") { decision { reason } entities { values } } }',
    )
    assert merged == {"decision": {"reason": "one firm"}, "entities": [{"values": preview["values"]}]}
    assert ask_one(hub, orders) == {
        "id": "E1",
        "redirectedFrom": "E2",
        "orders": {"totalCount": 2},
        "history": [
            {"kind": "CREATED", "commit": {"action": "upsert"}},
            {"kind": "UPDATED", "commit": {"action": "merge"}},
        ],
    }
    twice(hub, 'mutation { unmerge(id: "erp/1") { entityIds } }')
    assert ask_one(hub, orders)["orders"] == {"totalCount": 1}


def test_a_pin_holds_until_it_is_revoked(hub):
    text = (
        'mutation { pin(id: "erp/1", property: "city", value: "York") { decision { number details }'
        ' entities { lineage(property: "city") { value source } } } }'
    )
    pinned = twice(hub, text)
    assert pinned["entities"][0]["lineage"][0] == {"value": "York", "source": "steward"}
    twice(
        hub,
        "mutation ($n: Int!) { revokeDecision(number: $n) { entityIds } }",
        n=pinned["decision"]["number"],
    )
    found = ask(
        hub, '{ supplier(id: "erp/1") { valueHistory(property: "city") { new } } decisions { revoked } }'
    )
    assert [change["new"] for change in found["supplier"]["valueHistory"]] == ["Leeds", "York", "Leeds"]
    assert found["decisions"] == [{"revoked": True}]


def test_a_review_is_decided_only_as_it_was_seen(hub):
    queue = "{ reviews { nodes { id seen read entities { id } records { id } } } }"
    decide = """mutation ($id: ID!, $seen: Int!) {
        decideReview(id: $id, same: true, seen: $seen) { outcome { merged } } }"""
    (review,) = ask_one(hub, queue)["nodes"]
    assert len(review["entities"]) == len(review["records"]) == 2
    ask(hub, UPSERT, r=[ACME[1] | {"city": "Hull"}])
    assert refusal(hub, decide, id=review["id"], seen=review["seen"])["code"] == "OUTDATED"
    ask(hub, "mutation ($id: ID!) { markReviewsRead(ids: [$id]) }", id=review["id"])
    (review,) = ask_one(hub, queue)["nodes"]
    assert review["read"]
    assert twice(hub, decide, id=review["id"], seen=review["seen"]) == {"outcome": {"merged": 1}}


def test_the_feed_is_paged_without_gaps(hub):
    hub.merge("E1", "E2")
    text = (
        "query ($a: String) { changes(after: $a, first: 3) { cursor hasMore nodes { kind entity { id } } } }"
    )
    first = ask_one(hub, text)
    second = ask_one(hub, text, a=first["cursor"])
    events = first["nodes"] + second["nodes"]
    assert (first["hasMore"], second["hasMore"]) == (True, False)
    assert sorted(event["kind"] for event in events) == ["CREATED", "CREATED", "MERGED", "UPDATED"]
    assert {event["entity"]["id"] for event in events} == {"E1"}
    assert ask_one(hub, text, a=second["cursor"])["nodes"] == []


def test_each_language_answers_as_a_table(hub):
    found = ask(
        hub,
        """{ sql(query: "SELECT name, name, 1.50 AS n FROM Supplier WHERE code = $1", parameters: ["A"])
               { columns { name } rows }
             optic(query: "op.fromView('Supplier', 'Supplier')") { rowCount }
             sparql(query: "SELECT ?s { ?s a ?type }") { rowCount }
             overview { entityType records openReviews } }""",
    )
    assert found["sql"]["rows"] == [{"name": "Acme", "name_2": "Acme", "n": 1.5}]
    assert found["optic"] == found["sparql"] == {"rowCount": 2}
    assert found["overview"][1] == {"entityType": "Supplier", "records": 2, "openReviews": 1}


def test_a_hierarchy_is_planned_applied_and_undone(hub):
    tables = {"top_level_matches": [{"masterid": "E1", "non_masterid": "E2"}]}
    plan = ask_one(
        hub,
        "mutation ($t: JSON!) { planHierarchy(tables: $t) { id status summary errors { code }"
        ' table(name: "marked") } }',
        t=tables,
    )
    assert (plan["status"], len(plan["table"])) == ("planned", 1)
    applied = twice(
        hub, "mutation ($id: ID!) { applyHierarchy(id: $id) { outcome { merged } } }", id=plan["id"]
    )
    assert applied == {"outcome": {"merged": 1}}
    twice(hub, "mutation ($id: ID!) { undoHierarchy(id: $id) { changed } }", id=plan["id"])
    assert ask_one(hub, "{ hierarchyPlans { status } }") == [{"status": "undone"}]
    proposed = ask_one(hub, '{ checkDuplicates(keys: {Supplier: ["name"]}) { topLevelMatches } }')
    assert len(proposed["topLevelMatches"]) == 1


def test_a_misspelt_key_is_told_and_reviews_are_found_by_any_id(tmp_path):
    scenario = Scenario(tmp_path)
    with scenario.hub as hub:
        scenario.load({"erp/1": {"name": "Acme"}, "erp/2": {"name": "Acme"}, "erp/3": {"name": "Birch"}})
        found = ask_one(hub, '{ match(record: {nmae: "Acme", city: "Ayr"}) { totalCount warnings } }')
        assert found == {
            "totalCount": 0,
            "warnings": ["nmae is not compared, being no property of Supplier."],
        }
        former = scenario.id_of("erp/3")
        hub.merge("erp/1", "erp/3")
        for reference in (former, "erp/3"):
            counted = ask_one(hub, "query ($id: ID) { reviews(entityId: $id) { totalCount } }", id=reference)
            assert counted == {"totalCount": 1}
