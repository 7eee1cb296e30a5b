"""What must hold when files share a name, and when a flow is run again."""

import json

import pytest

from semhub import Hub
from tests.support.flows import ERP, FLOW, MAP, names, set_flow, set_step, write_flow_project
from tests.support.suppliers import write

STEPS = list(FLOW["steps"].values())
EDIT = """
def main(content, options):
    supplier = content["value"]["envelope"]["instance"]["Supplier"]
    if not content["uri"].startswith("/com.marklogic"):
        supplier.update({})
        return content
"""


@pytest.fixture
def folder(tmp_path):
    return write_flow_project(tmp_path)


def with_edit(folder, query, edit):
    write(folder, "modules/tidy.py", EDIT.format(edit))
    custom = {"name": "tidy", "stepDefinitionType": "custom", "modulePath": "/tidy.sjs"}
    step = set_step(
        folder, custom, sourceQuery=f"cts.collectionQuery('{query}')", sourceDatabase="data-hub-FINAL"
    )
    set_flow(folder, "nightly", *STEPS, step)


def test_a_step_that_edits_records_after_merging_changes_nothing_on_a_rerun(folder):
    with_edit(folder, "Supplier", 'name=supplier["name"] + "!"')
    with Hub.open(folder) as hub:
        hub.run()
        commit = hub.commit
        assert hub.run().succeeded
        assert (names(hub), hub.commit) == (["Alder!", "Birch!", "Cedar!"], commit)

        write(folder, "input/erp.csv", ERP.replace("Birch", "Beech"))
        hub.run()
        commit = hub.commit
        hub.run()
        assert (names(hub), hub.commit) == (["Alder!", "Beech!", "Cedar!"], commit)

        with_edit(folder, "Supplier", 'name=supplier["name"] + "??"')
        hub.run()
        assert names(hub) == ["Alder??", "Beech??", "Cedar??"]


def test_an_edit_that_takes_its_record_out_of_the_selection_stays(folder):
    with_edit(folder, "sm-Supplier-mastered", 'name="Alder", tax="T1"')
    with Hub.open(folder) as hub:
        hub.run()
        commit = hub.commit
        hub.run()
        assert (names(hub), hub.commit) == (["Alder"], commit)


@pytest.mark.parametrize("other", ["json", "xml"])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 1, 3)], ids=["source by source", "all staged first"])
def test_files_of_one_name_in_two_sources_stay_apart(folder, other, order):
    steps = []
    for source, format_, name in (("erp", "json", "Alder"), ("crm", other, "Birch")):
        text = json.dumps({"s": {"name": name}}) if format_ == "json" else f"<s><name>{name}</name></s>"
        write(folder, f"{source}/1.{format_}", text)
        load = {"name": source, "stepDefinitionType": "ingestion", "inputFilePath": source}
        steps.append(set_step(folder, load, sourceFormat=format_))
        query, properties = f"cts.collectionQuery('{source}')", {"name": {"sourcedFrom": "s/name"}}
        steps.append(set_step(folder, MAP, name=f"map-{source}", sourceQuery=query, properties=properties))
    set_flow(folder, "nightly", *(steps[n] for n in order), *STEPS[2:])
    with Hub.open(folder) as hub:
        assert hub.run().succeeded
        commit = hub.commit
        assert (hub.entity("erp/1.json").values, hub.entity("crm//crm/1.json").values) == (
            {"name": "Alder"},
            {"name": "Birch"},
        )
        hub.run()
        assert (names(hub), hub.commit) == (["Alder", "Birch"], commit)
