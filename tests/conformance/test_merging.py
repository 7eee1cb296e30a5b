"""MarkLogic's own merge cases and option examples, run on the engine alone."""

import json
import re

import polars as pl
import pytest
from lxml import etree

from semhub.merging.merger import Merger
from semhub.model.documents import Document, Documents, Format
from semhub.model.merge_options import Event
from semhub.paths.triples import embedded_triples
from semhub.project.merge_options.reading import read_merge_options
from semhub.project.merge_options.writing import write_merge_options
from semhub.project.models import read_models
from semhub.project.resources import ProjectResources
from semhub.project.spelling import Spelling, camel_case

CASES = [
    "dh-merge-json-priority-order",
    "dh-merge-retain-duplicates",
    "dh-merge-xml-time-weight",
    "sm-merge-by-length",
    "sm-merge-by-source",
    "sm-merge-json-array-limit",
    "sm-merge-json-full",
    "sm-merge-json-nested-paths",
    "sm-merge-xml-default-strategy",
    "sm-merge-xml-full",
    "sm-merge-xml-nested-paths",
    "sm-merge-xml-remerge",
    "sm-merge-xml-timestamp",
]


def merge(merger, records):
    members = pl.DataFrame({"row": range(len(records)), "entity_id": "E1"})
    merged = merger.merge(records, members)
    assert not merged.failures
    return merged.golden


def holders_at(document, path):
    """The values at a path of local names. A JSON array is left whole at the last step."""
    if document.format is Format.XML:
        found = etree.fromstring(document.content).findall("/".join(f"{{*}}{s}" for s in path.split("/")))
        return [element.text or "" for element in found]
    found = [json.loads(document.content)["envelope"]]
    for step in path.split("/"):
        found = [holder[step] for holder in flattened(found) if step in holder]
    return found


def flattened(values):
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


@pytest.mark.parametrize("name", CASES)
def test_merge_case(shared, tmp_path, name):
    folder = shared / "cases" / "mastering" / name
    case = json.loads((folder / "case.json").read_text())
    call, expected = case["call"], case["expect"]["merged"]
    models = read_models([folder / file for file in case["models"]])
    file = folder / call["merge_options"]
    options = read_merge_options(file.read_bytes(), models, file, in_step=case["dialect"] == "dh")
    merger = Merger(options, models.get(options.entity_type), ProjectResources(tmp_path))
    # There is no merge of merges: an earlier merge stands for its members, and is not listed itself.
    earlier = [uri for before in call.get("before", []) for uri in before["uris"]]
    uris = [member for uri in call["uris"] for member in (earlier if uri == "$merged" else [uri])]
    records = Documents.of(
        Document(uri, (folder / case["documents"][uri]).read_text(), Format(uri.rpartition(".")[2]))
        for uri in uris
    )

    golden = merge(merger, records)

    (document,) = golden
    for check in expected["values"]:
        holders = holders_at(document, check["path"])
        values = flattened(holders)
        if "count" in check:
            assert len(values) == check["count"], check["path"]
            assert isinstance(holders[0], list) or not check.get("is_array")
        elif check["ordered"]:
            assert values == check["equals"], check["path"]
        else:
            assert sorted(values) == sorted(check["equals"]), check["path"]
    assert holders_at(document, "headers/merges/document-uri") == sorted(uris)
    assert set(expected.get("members", uris)) - {"$merged"} == set(uris)
    if "triple_count" in expected:
        assert len(embedded_triples(golden)) == expected["triple_count"]
    for check in expected.get("lineage", []):
        (explained,) = (
            e for e in merger.explain(records) if check["path"].endswith(e.property.replace(".", "/"))
        )
        (value,) = (c for c in explained.candidates if c.kept and c.text == check["value"])
        assert [record.uri for record in value.records] == check["uris"]
    events = {camel_case(event): event for event in Event}
    for event, collections in case["expect"].get("event_collections", {}).items():
        assert set(merger.collections_for(events[event])) == set(collections)


def test_every_merge_case_is_run(shared):
    cases = (shared / "cases" / "mastering").glob("*/case.json")
    assert {file.parent.name for file in cases if json.loads(file.read_text())["kind"] == "merge"} == {*CASES}


@pytest.mark.parametrize("spelling", Spelling)
def test_the_options_of_every_case_survive_each_spelling(shared, spelling):
    for file in (shared / "cases" / "mastering").glob("*/merge-options.*"):
        models = read_models(file.parent.glob("models/*"))
        options = read_merge_options(file.read_bytes(), models, file, in_step=False)
        assert read_merge_options(write_merge_options(options, spelling), models, None, False) == options, (
            file
        )


@pytest.fixture(scope="module")
def printed(shared):
    page = (shared / "background" / "merge-options.txt").read_text()
    examples = re.search(r"^(<options .*?^</options>)\s*^(\{.*?^\})", page, re.DOTALL | re.MULTILINE)
    return [read_merge_options(text.encode(), {}, "example", in_step=False) for text in examples.groups()]


def test_the_printed_examples_mean_the_same(printed):
    from_xml, from_json = printed
    names = from_xml.collection_names  # Only the XML example has these.
    assert names["merged"] == ("mdm-merged",)
    from_json.collection_names.update(names)
    assert from_xml == from_json


@pytest.mark.parametrize("spelling", Spelling)
def test_the_printed_examples_survive_each_spelling(printed, spelling):
    for options in printed:
        assert read_merge_options(write_merge_options(options, spelling), {}, None, False) == options


def test_the_printed_examples_run_with_python_hooks(printed, shared, tmp_path):
    library = "test/suites/customizing-collections/lib"
    for name, code in {
        "custom-triple-merge": "from rdflib import Literal, URIRef\n"
        "def custom_trips(options, documents, sources, spec):\n"
        "    return URIRef('some-param'), URIRef('is'), Literal(int(spec['someParam']))",
        f"{library}/merged-collections": "def collections(event, by_uri, options): return [event]",
        f"{library}/noMatchCollections": "def no_match_collections(event, by_uri, options): return ['alone']",
    }.items():
        file = tmp_path / "modules" / f"{name}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(code)
    files = sorted((shared / "cases" / "mastering" / "sm-merge-xml-full" / "docs").iterdir())
    records = Documents.of(
        Document(f.name, f.read_text(), Format.XML, ["Entity", "mdm-content"]) for f in files
    )

    for options in printed:
        merger = Merger(options, None, ProjectResources(tmp_path))
        golden = merge(merger, records)

        (document,) = golden
        assert document.collections == ["on-merge"]
        assert holders_at(document, "triples/triple/object") == ["3"]
        assert holders_at(document, "headers/custom/this/a/deep/path") == ["deep value 2", "deep value 1"]
        assert holders_at(document, "headers/shallow") == ["shallow value 2", "shallow value 1"]
        assert merger.archived(records).to_list() == [["mdm-archived", "custom-archived"]] * 2


def test_the_merging_steps_of_whole_projects_load(shared):
    projects = shared / "cases" / "projects"
    flow = json.loads((projects / "insurance" / "flows" / "CustomerMastering.flow.json").read_text())
    step = projects / "reference-entity-model" / "steps" / "merging" / "merge-customers.step.json"

    inline = read_merge_options(
        flow["steps"]["2"], read_models(projects.glob("insurance/entities/*")), None, True
    )
    filed = read_merge_options(step.read_bytes(), read_models(projects.glob("ref*/entities/*")), step, True)

    assert list(inline.rules) == ["postal", "id", "updated"]
    assert inline.events[Event.MERGE].add == ("customer-merge",)
    assert (list(filed.rules), filed.step_collections) == (["customerId"], ("merge-customers",))
