"""An id or a document's name can be as personal as a value, and is spelt in more places."""

import json

import pytest

from semhub import Hub
from semhub.hub.named_options.blocks import Blocks
from semhub.hub.named_options.notifying import Notifying
from semhub.hub.stewardship.reviews import Verdict
from tests.support.flows import HEADER, LOAD, MAP, set_step, write_flow_project
from tests.support.suppliers import match_options, set_matching, write
from tests.support.traces import traces

MARKER = "quillfeather7431"
ID = f"{MARKER}@alder.example"
KEY = f"crm/{ID}"


@pytest.fixture
def flow(tmp_path):
    with Hub.open(write_flow_project(tmp_path)) as hub:
        yield hub


def erase_all_traces(hub, *ids):
    assert traces(hub, MARKER)
    hub.erase(*ids)
    assert traces(hub, MARKER) == []
    assert hub.verify() == []


def test_reviews_spell_out_their_records(scenario):
    scenario.load({KEY: {"name": "Alder"}, "erp/1": {"name": "Alder"}, "web/1": {"name": "Alder"}})
    hub = scenario.hub
    own = next(review for review in hub.reviews().reviews if KEY in (review.left, review.right))
    hub.decide(Verdict(own.id, same=False))
    assert Notifying.of(hub).notifications().total == 1
    erase_all_traces(hub, KEY)
    assert scenario.tasks() == [("erp/1", "web/1")]
    hub.erase("web/1")
    assert Notifying.of(hub).notifications().total == 0


def test_a_block_that_waits_for_its_other_document(scenario):
    scenario.load({KEY: {"name": "Alder"}})
    hub = scenario.hub
    Blocks.of(hub).block([hub.sql("SELECT uri FROM semhub.crosswalk").rows()[0][0], "/later.json"])
    Blocks.of(hub).block(["/other.json", "/later.json"])
    erase_all_traces(hub, KEY)
    assert Blocks.of(hub).blocks("/later.json") == ["/other.json"]


@pytest.mark.parametrize("body", ["pass", "raise ValueError"], ids=["done", "to be tried again"])
def test_a_custom_action(scenario, body):
    write(scenario.folder, "modules/own.py", f"def tell(uri, matches, options):\n    {body}\n")
    hook = {"actionModulePath": "/own.py", "actionModuleFunction": "tell"}
    custom = {"thresholdName": "tell", "action": "custom", "score": 30, **hook}
    set_matching(scenario.folder, thresholds=[match_options()["thresholds"][0], custom])
    scenario.load({KEY: {"name": "Alder"}, "aaa/1": {"name": "Alder"}, "web/1": {"name": "Alder"}})
    erase_all_traces(scenario.hub, KEY)


@pytest.mark.parametrize("deleted", [False, True], ids=["live", "deleted"])
def test_a_staged_document_and_the_steps_that_took_it(flow, deleted):
    folder = flow.workspace.folder
    set_step(folder, MAP, excludeAlreadyProcessed=True)
    write(folder, "input/erp.csv", f"{HEADER}{ID},Alder,,2024-03-01\n2,Birch,,2024-03-01\n")
    flow.run()
    if deleted:
        flow.delete(f"erp/{ID}", reason=f"asked for erp/{ID}")
    erase_all_traces(flow, f"erp/{ID}")


def test_a_file_that_is_one_document_and_was_rejected(flow):
    folder = flow.workspace.folder
    plain = {name: LOAD[name] for name in ("name", "stepDefinitionType")}
    set_step(folder, plain, inputFilePath="in", sourceFormat="json", outputURIPrefix="/erp/")
    write(folder, f"in/{MARKER} jr.json", json.dumps({"code": "1", "name": "Alder", "since": "never"}))
    write(folder, "in/other.json", json.dumps({"code": "2", "name": "Birch", "since": "soon"}))
    flow.run()
    erase_all_traces(flow, f"/erp/{MARKER}%20jr.json")
    assert flow.sql("SELECT file FROM semhub.rejects ORDER BY 1").rows() == [("in/other.json",)]


def test_a_tombstone_of_a_record_that_was_never_loaded(scenario):
    scenario.load({"crm/1": {"name": "Alder"}})
    file = write(scenario.folder, "crm.csv", f"id,name,at,gone\n{ID},,2024-03-01,true\n")
    scenario.hub.load(file, "Supplier", id="id", updated="at", deleted="gone")
    erase_all_traces(scenario.hub, KEY)


def test_a_foreign_key_that_a_steward_pointed_at_the_record(scenario):
    scenario.load({KEY: {"code": "S1"}})
    scenario.load({"erp/1": {"number": "N1", "supplier": "S9"}}, "Order")
    scenario.hub.pin("Order:erp/1", "supplier", "S1", reason=f"it is {KEY}")
    scenario.hub.backup(scenario.folder / "earlier.backup")
    erase_all_traces(scenario.hub, KEY)
