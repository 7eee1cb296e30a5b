"""Options, artifacts, hooks, flows and users."""

import pytest

from semhub.hub.browsing import Browsing
from tests.support.api import ask, ask_one, refusal
from tests.support.suppliers import match_options, write

TRIPLES = '''
from rdflib import Literal, URIRef

def count_records(merge_options, documents, sources, property_spec):
    """Says how many records there are."""
    return URIRef("urn:it"), URIRef(property_spec["predicate"]), Literal(len(documents))
'''


@pytest.fixture
def hub(scenario):
    scenario.load({"erp/1": {"name": "Acme", "city": "Leeds"}, "crm/1": {"name": "Acme", "city": "Kingston"}})
    return scenario.hub


def test_options_are_tried_then_saved(hub):
    looser = match_options(merge_at=30)
    looser["thresholds"].pop()
    tried = ask(
        hub,
        "query ($o: JSON) { validate(matchOptions: $o) { valid } preview(matchOptions: $o) { outcome {"
        " merged changes { kind } } changedValues { new } } }",
        o=looser,
    )
    assert (
        tried["validate"]["valid"],
        tried["preview"]["outcome"]["merged"],
        Browsing.of(hub).count("Supplier"),
    ) == (
        True,
        1,
        2,
    )
    save = "mutation ($o: JSON!) { saveMatchOptions(options: $o) { files outcome { merged } } }"
    assert ask_one(hub, save, o=looser) == {
        "files": ["steps/matching/match.step.json"],
        "outcome": {"merged": 1},
    }
    assert ask_one(hub, save, o=looser)["files"] == []
    assert ask_one(hub, "{ matchOptions }")["thresholds"][0]["score"] == 30


def test_named_options_are_kept_in_their_spelling_and_can_be_deleted(hub):
    xml = ask_one(hub, "{ mergeOptions(spelling: XML) }")
    ask(hub, 'mutation ($o: JSON!) { saveMergeOptions(name: "spare", options: $o) { files } }', o=xml)
    assert ask_one(hub, "{ artifacts(kind: MERGE_OPTIONS) { file } }") == [
        {"file": "merge-options/spare.xml"}
    ]
    assert (
        "options"
        in ask_one(hub, '{ artifact(kind: MERGE_OPTIONS, name: "spare", spelling: JSON) { content } }')[
            "content"
        ]
    )
    delete = 'mutation { deleteArtifact(kind: MERGE_OPTIONS, name: "spare") { files } }'
    assert [len(ask_one(hub, delete)["files"]) for _ in range(2)] == [1, 0]


def test_a_rule_changes_the_golden_record(hub):
    hub.merge("erp/1", "crm/1")
    ask(
        hub,
        'mutation { saveRule(kind: MERGE_RULE, rule: {entityPropertyPath: "city", rankBy: ["longest"]}) { files } }',
    )
    assert hub.entity("erp/1").values["city"] == "Kingston"
    ask(hub, 'mutation { deleteRule(kind: MERGE_RULE, name: "city") { files } }')
    assert hub.entity("erp/1").values["city"] == "Leeds"


def test_faults_name_their_place_and_save_nothing(hub):
    faulty, files = match_options(vetoes=["taxx"]), hub.workspace.project.files
    checked = ask_one(
        hub, "query ($o: JSON) { validate(matchOptions: $o) { valid faults { place message } } }", o=faulty
    )
    assert not checked["valid"] and "taxx" in checked["faults"][0]["message"]
    refused = refusal(hub, "mutation ($o: JSON!) { saveMatchOptions(options: $o) { files } }", o=faulty)
    assert refused["code"] == "BAD_CONFIGURATION" and "vetoes" in refused["place"]
    assert hub.workspace.project.files == files


def test_a_triple_hook_is_listed_tried_and_chosen(hub):
    write(hub.workspace.folder, "modules/triples.py", TRIPLES)
    (listed,) = ask_one(hub, "{ hooks { at function } }")
    hook = listed | {"parameters": {"predicate": "urn:size"}}
    (triple,) = ask_one(hub, 'query ($h: HookCall) { previewTriples(ids: ["E1", "E2"], hook: $h) }', h=hook)
    assert triple.startswith('<urn:it> <urn:size> "2"')
    ask(hub, "mutation ($h: HookCall) { setTripleMerge(hook: $h) { files } }", h=hook)
    assert ask_one(hub, '{ previewTriples(ids: ["E1", "E2"]) }') == [triple]


def test_a_flow_is_built_and_run_once(hub):
    write(hub.workspace.folder, "input/web.csv", "no,firm\n7,Birch\n")
    save = "mutation ($s: JSON!) { saveArtifact(kind: STEP, content: $s) { files } }"
    read = {
        "name": "read",
        "stepDefinitionType": "ingestion",
        "sourceName": "web",
        "sourceFormat": "table",
        "idColumn": "no",
    }
    assert refusal(hub, save, s=read | {"inputFilePath": "../elsewhere.csv"})["code"] == "BAD_CONFIGURATION"
    ask(hub, save, s=read | {"inputFilePath": "input/web.csv"})
    mapping = {"name": "map", "stepDefinitionType": "mapping", "targetEntityType": "Supplier"}
    ask(
        hub,
        save,
        s=mapping
        | {"sourceQuery": "cts.collectionQuery('read')", "properties": {"name": {"sourcedFrom": "firm"}}},
    )
    for step in ("read-ingestion", "map-mapping"):
        ask(hub, 'mutation ($s: ID!) { addStepToFlow(flow: "web", step: $s) { files } }', s=step)
    run = 'mutation { runFlow(jobId: "first") { job { status steps { accepted } } outcome { created } } }'
    job = {"status": "FINISHED", "steps": [{"accepted": 1}] * 2}
    assert [ask_one(hub, run) for _ in range(2)] == [
        {"job": job, "outcome": {"created": 1}},
        {"job": job, "outcome": None},
    ]
    found = ask(
        hub,
        '{ jobs { id ended } flows { steps { kind } } previewMapping(step: "map", uri:'
        ' "/read/web/7.json") { properties { values } } }',
    )
    assert [job["id"] for job in found["jobs"]] == ["first"]
    assert found["flows"] == [{"steps": [{"kind": "INGESTION"}, {"kind": "MAPPING"}]}]
    assert found["previewMapping"] == [{"properties": [{"values": ["Birch"]}]}]


def test_a_user_is_added_and_revoked_and_authors_decisions(hub):
    secret = ask_one(hub, 'mutation { addUser(name: "kim", role: STEWARD) { secret } }')["secret"]
    decided = ask_one(
        hub.sign_in(secret), 'mutation { notSame(id: "E1", other: "E2") { decision { author } } }'
    )
    assert decided == {"decision": {"author": "kim"}}
    assert ask_one(hub, "{ users { name role pii } }") == [{"name": "kim", "role": "STEWARD", "pii": False}]
    assert [ask_one(hub, 'mutation { revokeUser(name: "kim") }') for _ in range(2)] == [True, False]
    assert hub.sign_in(secret) is None
