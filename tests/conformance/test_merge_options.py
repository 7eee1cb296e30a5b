"""MarkLogic's own merge options: those of its cases, and those that its manual prints."""

import json
import re

import polars as pl
import pytest

from semhub.merging.merger import Merger
from semhub.model.documents import Document, Documents, Format
from semhub.model.merge_options import Event
from semhub.project.merge_options.reader import read_merge_options
from semhub.project.merge_options.writer import write_merge_options
from semhub.project.models import read_models
from semhub.project.resources import ProjectResources
from semhub.project.spelling import Spelling
from tests.support.envelopes import holders_at


def merge(merger, records):
    members = pl.DataFrame({"row": range(len(records)), "entity_id": "E1"})
    merged = merger.merge(records, members)
    assert not merged.failures
    return merged.golden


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
